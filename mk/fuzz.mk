# `make fuzz` runs each Fuzz function of the project in turn, for FUZZTIME. FUZZ narrows them by a regular expression:
#   make fuzz FUZZ='Graph|Checkpoint' FUZZTIME=10m FUZZFLAGS='-parallel 1'
# `make test` only replays their seeds. Go writes an input that fails under the package's testdata/fuzz.
FUZZ ?= .
FUZZTIME ?= 1m

.PHONY: fuzz

# By default Go would spend up to a minute on shortening each input that reaches new code.
fuzz:
	@found=$$(grep -Eo '^func Fuzz\w*' -H $(call sources,*_test.go) | sed 's|/[^/]*:func |:|' | grep -E ':.*($(FUZZ))') \
		|| { echo 'No fuzz test matches "$(FUZZ)".' >&2; exit 1; }; \
	for test in $$found; do \
		echo "$$test"; \
		$(GO) test $${test%:*} -run '^$$' -fuzz "^$${test#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $(FUZZFLAGS) || failed="$$failed $$test"; \
	done; \
	test -z "$$failed" || { echo "Failed:$$failed" >&2; exit 1; }
