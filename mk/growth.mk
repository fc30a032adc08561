.PHONY: bench-growth

# For example: make bench-growth GROWTH='-rounds 1 chain loop'
bench-growth:
	$(GO) run ./bench/growth $(GROWTH)
