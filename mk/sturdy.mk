# The Go tests, the C tests, and the tests of the library inside other programs.
.PHONY: test-go test-race test-unraced test-c test-asan test-hosts test-cxx test-abi test-soak abi soak

test: test-race test-unraced test-c test-asan test-hosts test-cxx test-abi test-soak

# The quick way to run the Go tests. `make test` runs the next two in its place.
test-go:
	$(GO) test ./...

# The detector would wait a second after each package. `make lint` has vet's checks.
test-race:
	GORACE=atexit_sleep_ms=0 CGO_ENABLED=1 $(GO) test -race -vet=off ./...

# The packages with tests that the detector leaves out or shortens.
test-unraced:
	$(GO) test -vet=off $(sort $(dir $(shell grep -l '"libtfgo/internal/race"' $(call sources,*_test.go))))

build/every_export.c: build/entries.c ;

TEST_HEADERS := $(wildcard tests/c/*.h tests/soak/*.h) $(HEADERS)
TEST_OBJECTS := $(patsubst %.c,%.o,$(wildcard tests/c/*.c) build/every_export.c)
# Without optimisation the tests compile in a moment.
COMPILE_TEST = $(CC) -std=gnu11 $(CFLAGS) $(WARNINGS) -O0 -Iinclude -Itests/c -c -o $@ $<
LINK_TEST = $(CC) $(CFLAGS) -o $@ $^ -Lbuild -ltfgo -ldl -lm -pthread -Wl,-rpath,'$$ORIGIN'

build/objects/%.o: %.c $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE_TEST)

build/conformance: $(addprefix build/objects/,$(TEST_OBJECTS)) | $(LIBRARY) $(ALIASES)
	$(LINK_TEST)

test-c: build/conformance
	build/conformance

# The sanitizer watches the tests, the library's C, and all that Go takes from malloc.
SANITIZE := -fsanitize=address -fno-omit-frame-pointer -g

build/asan/%.o: %.c $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE_TEST) $(SANITIZE)

build/asan/libtensorflow.so.2: $(LIBRARY)
	@mkdir -p $(@D)
	$(filter-out -s,$(call link_library,libtensorflow.so.2)) $(SANITIZE) -z undefs

build/asan-conformance: $(addprefix build/asan/,$(TEST_OBJECTS) libtensorflow.so.2)
	$(CC) $(SANITIZE) -o $@ $^ -ldl -lm -pthread -Wl,-rpath,'$$ORIGIN/asan'

# Some compilers lack the sanitizer, and some containers do not let its leak detector run.
test-asan:
	@mkdir -p build
	@if echo 'int main(void) { return 0; }' | $(CC) $(SANITIZE) -x c -o build/asan-probe - 2>/dev/null && build/asan-probe 2>/dev/null; \
	then $(MAKE) --no-print-directory build/asan-conformance && build/asan-conformance; \
	else echo "test-asan was left out: $(CC) cannot build and run a program with -fsanitize=address here."; fi

build/reload: tests/hosts/reload.c $(HEADERS)
	@mkdir -p build
	$(CC) -std=gnu11 $(CFLAGS) $(WARNINGS) -Iinclude -o $@ $< -ldl -pthread

test-hosts: build/reload $(LIBRARY) $(ALIASES)
	build/reload $(LIBRARY)
	cd tests/hosts/go && CGO_ENABLED=1 LD_LIBRARY_PATH="$(CURDIR)/build" $(GO) test -count=1 .

build/model-cpp: tests/hosts/model.cpp $(HEADERS) $(CXX_HEADERS) | $(LIBRARY) $(ALIASES)
	$(CXX) -std=c++17 $(CFLAGS) $(WARNINGS) -O0 -Iinclude -o $@ $< -Lbuild -ltfgo -Wl,-rpath,'$$ORIGIN'

test-cxx: $(LIBRARY) $(ALIASES)
	@if command -v $(CXX) >/dev/null; then $(MAKE) --no-print-directory ASK_GO= build/model-cpp && \
		build/model-cpp examples/classify/model examples/classify/samples/bag.png build/saved-from-cpp; \
	else echo "test-cxx was left out: there is no $(CXX)."; fi

build/abi.txt: $(LIBRARY) FORCE
	CC="$(CC)" $(GO) run ./tools/abilist $(LIBRARY) include >$@

abi: build/abi.txt
	cp build/abi.txt tests/abi.txt

test-abi: build/abi.txt
	diff tests/abi.txt build/abi.txt # A line that goes breaks existing programs. If lines are only added, run `make abi`.

SOAK_SECONDS ?= 1200

build/soak: $(patsubst %,build/objects/tests/%.o,soak/soak soak/work c/checks c/graphs c/support c/usage c/wire) | $(LIBRARY) $(ALIASES)
	$(LINK_TEST)

soak: build/soak
	build/soak $(SOAK_SECONDS)

test-soak: build/soak
	build/soak 4
