# Installing, and the tarball. docs/install.md explains the two layouts.
PREFIX ?= /usr/local
DIST = libtfgo-$(shell tr -d '[:space:]' <VERSION)-linux-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

.PHONY: install uninstall dist test-install
all: build/THIRD_PARTY_LICENSES
test: test-install

# Through the environment, a path needs no quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

install: all build/prefix-libtensorflow.so.2
	@packaging/install.sh install

uninstall:
	@packaging/install.sh uninstall

dist: all
	@packaging/dist.sh $(DIST)

build/THIRD_PARTY_LICENSES: go.mod packaging/licences.sh $(OUT)/go.a
	@GO='$(GO)' packaging/licences.sh >$@

# An installed library has a SONAME of its own, or ldconfig would turn TensorFlow's link to it.
build/prefix-libtfgo.so.0: $(LIBRARY)
	$(call link_library,libtfgo.so.0)

# This has no code. It has the name and symbol version that built programs ask for, and brings in the library.
build/prefix-libtensorflow.so.2: build/prefix-libtfgo.so.0
	$(CC) -shared -nostdlib -s -o $@ -Wl,--no-as-needed $< -Wl,--version-script=capi/exports.map,-soname,libtensorflow.so.2,-rpath,'$$ORIGIN/..'

test-install: dist build/prefix-libtensorflow.so.2
	CC='$(CC)' tests/install/run.sh build/$(DIST).tar.gz
