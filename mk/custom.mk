# Libraries of custom ops: the example, and those that the tests load. They link nothing, as their host has the functions.
LINK_OPS = $(CC) -std=gnu11 $(CFLAGS) $(WARNINGS) -shared -fPIC -Iinclude -o $@ $<
UNUSUAL_LIBRARIES := $(patsubst %,build/unusual/%.so,constructor mistaken cpp absent device empty)

.PHONY: test-custom-ops
test: test-custom-ops
examples: build/moving_average.so
test-python build/conformance build/asan-conformance: | build/moving_average.so $(UNUSUAL_LIBRARIES)

build/moving_average.so: examples/custom_op/moving_average.c $(HEADERS)
	@mkdir -p build
	$(LINK_OPS)

$(UNUSUAL_LIBRARIES): build/unusual/%.so: tests/c/libraries/unusual.c $(HEADERS)
	@mkdir -p $(@D)
	$(LINK_OPS) -DLIBRARY_$*

# This one asks for the installed library by name, as -ltfgo would make it.
build/unusual/linked.so: examples/custom_op/moving_average.c build/prefix-libtfgo.so.0
	@mkdir -p $(@D)
	$(LINK_OPS) build/prefix-libtfgo.so.0

test-custom-ops: build/tfgo build/moving_average.so build/unusual/linked.so $(UNUSUAL_LIBRARIES)
	tests/hosts/command.sh
