# `make` builds build/libtfgo.so with Go and a C compiler. CONTRIBUTING.md lists the other targets.
GO ?= go
OBJCOPY ?= objcopy
CFLAGS ?= -O2
WARNINGS := -Wall -Wextra
# Where the library goes. A cross build has a folder of its own.
OUT := build
LIBRARY := $(OUT)/libtfgo.so
# The names under which existing programs ask for the library.
ALIASES := $(addprefix build/,libtensorflow.so libtensorflow.so.2 libtensorflow_framework.so libtensorflow_framework.so.2)
HEADERS := $(shell find include -name '*.h')
CXX_HEADERS := $(wildcard include/tfgo/*.hpp)
FRONT := $(wildcard capi/front/*.c)
# Packed relocations save 3 MB. A C library that can load them defines DT_RELR, as glibc does from 2.36 on.
PACK_RELOCATIONS = $(if $(shell $(CC) -dM -E -include elf.h -x c /dev/null | grep -w DT_RELR),-z pack-relative-relocs)
# Links the library under the SONAME that is given.
link_library = $(CC) -std=gnu11 $(CFLAGS) $(WARNINGS) -shared -fPIC -Iinclude -Icapi/front -o $@ build/entries.c $(FRONT) \
	-Wl,--whole-archive $(OUT)/go.lazy.a -Wl,--no-whole-archive -ldl -pthread -s $(PACK_RELOCATIONS) \
	-Wl,--version-script=capi/exports.map,-soname,$1,-z,nodelete,-z,defs,-Bsymbolic
# Programs in build/ link the library as a user's would.
LINK_PROGRAM = $(CC) -std=gnu11 $(CFLAGS) $(WARNINGS) -Iinclude -o $@ $(filter %.c,$^) -Lbuild -ltfgo -lm -pthread -Wl,-rpath,'$$ORIGIN'
# Each folder of C is a program, but for the library that mk/custom.mk builds.
EXAMPLES := $(filter-out build/custom_op,$(patsubst examples/%/,build/%,$(sort $(dir $(wildcard examples/*/*.c)))))
sources = $(shell find . -name '$1' -not -path './build/*' -not -path './.*')

.PHONY: all arm64 test-arm64 test-avx512 bench demo demo-allreduce examples docs test lint lint-docs lint-go lint-headers clean FORCE
.DELETE_ON_ERROR:

all: $(LIBRARY) $(ALIASES) build/tfgo

# Go knows what has changed, so it always runs, and leaves the archive alone if nothing has. Where it is off the
# PATH, as under `sudo make install`, what was built before stands.
ASK_GO := $(if $(shell command -v $(GO)),FORCE)

build/entries.c: $(ASK_GO)
	@mkdir -p build
	@GOARCH= CC= $(GO) run ./tools/genapi

# Go's build ID would depend on the path of the checkout.
$(OUT)/go.a: build/entries.c $(ASK_GO)
	@mkdir -p $(OUT)
	CGO_ENABLED=1 $(GO) build -trimpath -buildvcs=false -tags exports,grpcnotrace -buildmode=c-archive -ldflags='-s -w -buildid=' -o $(OUT)/go.new.a ./capi/archive
	@cmp -s $(OUT)/go.new.a $@ || cp $(OUT)/go.new.a $@

# With its constructor out of .init_array, Go starts on first use and not at load.
$(LIBRARY): $(OUT)/go.a build/entries.c $(FRONT) $(wildcard capi/front/*.h) capi/exports.map $(HEADERS)
	$(OBJCOPY) --rename-section .init_array=tfgo_start $(OUT)/go.a $(OUT)/go.lazy.a
	$(call link_library,libtensorflow.so.2)

# The command exports the C functions too, under the installed library's SONAME, for the ops that it loads. Go does
# not see that this file has changed, so the old command must go.
build/command.o: build/entries.c $(FRONT) $(wildcard capi/front/*.h) capi/exports.map $(HEADERS)
	$(CC) -std=gnu11 $(CFLAGS) $(WARNINGS) -r -nostdlib -fPIC -DTFGO_IN_COMMAND -Iinclude -Icapi/front -o $@ build/entries.c $(FRONT)
	@rm -f build/tfgo
LINK_COMMAND = build/command.o -rdynamic $(PACK_RELOCATIONS) -Wl,--version-script=capi/exports.map,-soname,libtfgo.so.0

# As position-independent code, the command shares its compiled packages with the library.
build/tfgo: $(OUT)/go.a build/command.o $(ASK_GO)
	CGO_ENABLED=1 $(GO) build -trimpath -buildvcs=false -tags exports,grpcnotrace -buildmode=pie -ldflags='-s -w -extldflags "$(LINK_COMMAND)"' -o $@ ./cmd/tfgo

$(ALIASES):
	@mkdir -p build
	@ln -sf libtfgo.so $@

demo: build/classify
	build/classify examples/classify/model examples/classify/samples/*.png

demo-allreduce: build/allreduce
	build/allreduce

examples: $(EXAMPLES)

.SECONDEXPANSION:
$(EXAMPLES): build/%: $$(wildcard examples/%/*.[ch]) $(wildcard examples/*.h) $(HEADERS) | all
	$(LINK_PROGRAM)

# These two need Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.
arm64:
	GOARCH=arm64 $(MAKE) OUT=build/arm64 CC=aarch64-linux-gnu-gcc OBJCOPY=aarch64-linux-gnu-objcopy build/arm64/libtfgo.so

# The NEON routines against their Go twins, and a model through the C API.
test-arm64: arm64
	GOARCH=arm64 CGO_ENABLED=0 $(GO) test -exec qemu-aarch64 ./runtime/compute/simd ./runtime/compute/layer
	ln -sf libtfgo.so build/arm64/libtensorflow.so.2
	aarch64-linux-gnu-gcc $(CFLAGS) -Iinclude -o build/arm64/classify examples/classify/classify.c -Lbuild/arm64 -ltfgo -Wl,-rpath,'$$ORIGIN'
	qemu-aarch64 -L /usr/aarch64-linux-gnu build/arm64/classify examples/classify/model examples/classify/samples/*boot*.png | grep -i 'boot.*boot'

# The AVX-512 routines and what is built on them, on a CPU without. The script says what it needs.
test-avx512:
	tools/emulate-avx512 ./runtime/compute/... ./runtime/kernels/random ./runtime/kernels/special

# For example: make bench BENCH='--only mlp'
bench: all
	bench/run $(BENCH)

lint: lint-headers lint-go lint-docs

build/ops.md: FORCE
	@mkdir -p build
	GOARCH= CC= $(GO) run ./tools/genops >$@

docs: build/ops.md
	cp build/ops.md docs/ops.md

lint-docs: build/ops.md
	diff docs/ops.md build/ops.md # If they differ, run `make docs`.

# The generators and tools/lint are modules of their own. The test data of the latter breaks the rules on purpose.
MODULES = $(filter-out ./tools/lint/testdata/,$(dir $(call sources,go.mod)))

# golangci-lint cannot see `import "C"`. tools/lint checks the project's own rules.
lint-go: build/entries.c
	test "$$($(GO) list -f '{{if .CgoFiles}}{{.ImportPath}}{{end}}' ./...)" = libtfgo/capi # Only capi uses cgo.
	for module in $(MODULES); do (cd $$module && golangci-lint run ./...) || exit; done
	$(GO) -C tools/lint test .
	$(GO) -C tools/lint run . $(CURDIR)

# Each header must stand alone, in both languages.
lint-headers:
	for header in $(HEADERS); do \
		echo 'int used;' | $(CC) -std=c99 -pedantic $(WARNINGS) -Werror -Iinclude -fsyntax-only -include $$header -x c - || exit; \
	done
	$(CXX) -std=c++17 -pedantic $(WARNINGS) -Werror -Iinclude -fsyntax-only -x c++ $(HEADERS) $(CXX_HEADERS)

clean:
	rm -rf build capi/exports.gen.go

include $(wildcard mk/*.mk)
