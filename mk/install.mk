PREFIX ?= /usr/local

.PHONY: install

# This takes the place of a libtensorflow under the same prefix.
install: all
	mkdir -p "$(DESTDIR)$(PREFIX)/lib" "$(DESTDIR)$(PREFIX)/bin"
	cp --remove-destination build/tfgo "$(DESTDIR)$(PREFIX)/bin"
	cp -P --remove-destination $(LIBRARY) $(ALIASES) "$(DESTDIR)$(PREFIX)/lib"
	cp -R include "$(DESTDIR)$(PREFIX)"
