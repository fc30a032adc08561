# Runs each example in C, and the snippets of the README and of docs/models.md. The Python package's tests run its example.
EXAMPLE_RUNS := $(patsubst build/%,test-example-%,$(EXAMPLES))

.PHONY: test-examples test-readme $(EXAMPLE_RUNS)
test: test-examples test-readme
test-examples: $(EXAMPLE_RUNS)

# What follows an example's name. One that is not here takes no arguments, and checks its own result.
RUN_classify := examples/classify/model examples/classify/samples/*.png | grep '^sandal.png  *sandal'
RUN_observe := 0 0.1 build/observe.json
RUN_replicas := examples/replicas/step.pb build/step.aot
RUN_train := build/spirals

$(EXAMPLE_RUNS): test-example-%: build/%
	build/$* $(RUN_$*)

test-readme: all build/classify build/prefix-libtensorflow.so.2
	GO='$(GO)' PYTHON='$(PYTHON)' tests/manual/readme.sh
	GO='$(GO)' PYTHON='$(PYTHON)' tests/manual/readme.sh docs/models.md
