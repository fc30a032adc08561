package data

import "math"

func init() { define(func(b *builder) { b.repeat(b.input()) }, "RepeatDataset") }

// product returns the cardinality of count parts of a positive size, or unknown if that overflows.
func product(count, size int) int {
	if count > math.MaxInt/size {
		return unknown
	}
	return count * size
}

func (b *builder) repeat(input *dataset) {
	count := b.int("count")
	switch n := input.cardinality; {
	case count == 0:
		b.cardinality, b.start = 0, nothing
		return
	case n == 0:
		b.cardinality = 0
	case count < 0 || n == infinite:
		b.cardinality = infinite
	case n > 0:
		b.cardinality = product(count, n)
	}
	// TensorFlow begins one pass more than it reads, which uses up seeds, unless it has fused a shuffle with the repeat.
	beginsOneMore := !input.shuffles
	b.start = func(it *iterator) producer {
		pass, left, isEmpty := input.iterate(it.env), every(count), true
		it.onClose(func() { pass.close() })
		return func() element {
			for {
				if e := pass.next(); e != nil {
					isEmpty = false
					return e
				}
				left--
				isLast := left <= 0 || isEmpty && count < 0
				if !isLast || beginsOneMore {
					pass, isEmpty = input.iterate(it.env), true
				}
				if isLast {
					return nil
				}
			}
		}
	}
}
