# What each language adds to a run, for a model with float32 inputs: make overhead MODEL=path/to/model
.PHONY: overhead

build/overhead-cpp: bench/overhead/overhead.cpp $(HEADERS) $(CXX_HEADERS) | $(LIBRARY) $(ALIASES)
	$(CXX) -std=c++17 $(CFLAGS) $(WARNINGS) -Iinclude -o $@ $< -Lbuild -ltfgo -Wl,-rpath,'$$ORIGIN'

overhead: build/overhead-cpp
	@build/overhead-cpp $(MODEL)
	@$(GO) run ./bench/overhead/go $(MODEL)
	@PYTHONPATH=python $(PYTHON) bench/overhead/overhead.py $(MODEL)
