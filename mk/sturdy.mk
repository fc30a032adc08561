# The Go tests and the C tests.
.PHONY: test-go test-race test-c

test: test-go test-race test-c

build/every_export.c: build/entries.c ;

# Without optimisation the tests compile in a moment.
build/conformance: $(wildcard tests/c/*.[ch]) build/every_export.c $(HEADERS) | all
	$(LINK_PROGRAM) -O0 -Itests/c

test-go:
	$(GO) test ./...

test-race:
	$(GO) test -race ./runtime/collective ./runtime/cluster/server

# The two examples start several processes, and check their own results.
test-c: build/conformance build/allreduce build/transport
	build/conformance
	build/allreduce
	build/transport
