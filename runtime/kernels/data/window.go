package data

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() { define(buildWindow, "WindowDataset") }

func buildWindow(b *builder) {
	input, drops := b.input(), b.dropsRemainder()
	size, shift, stride := b.atLeast("size", 1), b.atLeast("shift", 1), b.atLeast("stride", 1)
	span := op.AddSizes(op.MultiplySizes(size-1, stride), 1)
	switch n := input.cardinality; {
	case n < 0:
		b.cardinality = n
	case drops:
		b.cardinality = divideUp(max(n-span+1, 0), shift)
	default:
		b.cardinality = divideUp(n, shift)
	}
	b.start = func(it *iterator) producer {
		source, waiting, toSkip := it.open(input), it.newQueue(), 0
		return func() element {
			source.skip(&toSkip)
			if isFull := waiting.fill(source, span); len(waiting.items) == 0 || !isFull && drops {
				return nil
			}
			windows := make(element, len(input.types))
			for c := range windows {
				windows[c] = newWindow(input.types[c:c+1], strided(waiting, c, stride))
			}
			for toSkip = shift; toSkip > 0 && len(waiting.items) > 0; toSkip-- {
				waiting.pop().release()
			}
			return windows
		}
	}
}

// strided returns a new reference to one component of the first element in a queue, and of each a stride further on.
func strided(q *queue, component, stride int) element {
	return makeElement(divideUp(len(q.items), stride), func(i int) *tensor.Tensor {
		return q.items[i*stride][component].Retain()
	})
}
