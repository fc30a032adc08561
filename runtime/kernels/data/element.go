package data

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/boxed"
)

// element holds a reference to each component of one item of a dataset.
type element []*tensor.Tensor

// release may be called again, and passes over the components that have been taken out.
func (e element) release() { tensor.ReleaseAll(e) }

func (e element) retained() element { return slicex.Map(e, (*tensor.Tensor).Retain) }

// take hands over the references, and leaves nothing for release.
func (e element) take() element {
	taken := slices.Clone(e)
	clear(e)
	return taken
}

func (e element) hasTypes(types []tensor.DType) bool {
	return slices.EqualFunc(e, types, func(t *tensor.Tensor, dtype tensor.DType) bool { return t.DType() == dtype })
}

// bytes returns about how much memory the element takes.
func (e element) bytes() (total int) {
	for _, t := range e {
		total += boxed.Overhead + t.Count()*t.DType().Stride()
		if t.DType() == tensor.String {
			for _, text := range tensor.Data[string](t) {
				total += len(text)
			}
		}
	}
	return total
}

// makeElement returns the results of component, and frees them if it throws.
func makeElement(width int, component func(i int) *tensor.Tensor) element {
	e := make(element, 0, width)
	defer func() {
		if len(e) < width {
			e.release()
		}
	}()
	for i := range width {
		e = append(e, component(i))
	}
	return e
}

// meter watches a collection that grows with the data. Text and the headers of tensors lie on the Go heap, whose own
// failure would end the process.
type meter struct{ unchecked int }

// meterStep is how much may be added between two checks. Each asks for room for twice as much.
const meterStep = 32 << 20

// add throws RESOURCE_EXHAUSTED if the process is running out of memory.
func (m *meter) add(bytes int) {
	m.unchecked += bytes
	if m.unchecked >= meterStep {
		m.unchecked = 0
		status.Check(buffer.CheckProcess(2, meterStep))
	}
}

// queue holds elements in the order of their arrival. The zero value is ready.
type queue struct {
	items []element
	meter meter
}

// push takes over e, even if it throws.
func (q *queue) push(e element) {
	q.items = append(q.items, e)
	q.meter.add(e.bytes())
}

// fill pushes the elements of input until the queue has count of them, and reports whether it has.
func (q *queue) fill(input *iterator, count int) bool {
	for len(q.items) < count {
		e := input.next()
		if e == nil {
			return false
		}
		q.push(e)
	}
	return true
}

func (q *queue) pop() element {
	first := q.items[0]
	q.items[0] = nil
	q.items = q.items[1:]
	return first
}

// release empties the queue, and keeps its memory for later elements.
func (q *queue) release() {
	for _, e := range q.items {
		e.release()
	}
	clear(q.items)
	q.items = q.items[:0]
}

// column returns component i of each element, with no new references.
func (q *queue) column(i int) element {
	return slicex.Map(q.items, func(e element) *tensor.Tensor { return e[i] })
}
