package queue

import (
	"cmp"
	"container/heap"
	"slices"

	"libtfgo/runtime/base/tensor"
)

// order holds the elements of a queue, and decides which leaves next.
type order interface {
	Len() int
	push(element)
	pop() element
	// restore puts back elements that were popped.
	restore([]element)
}

type firstInFirstOut struct{ elements []element }

func (f *firstInFirstOut) Len() int { return len(f.elements) }

func (f *firstInFirstOut) push(e element) { f.elements = append(f.elements, e) }

func (f *firstInFirstOut) pop() element {
	first := f.elements[0]
	f.elements[0], f.elements = nil, f.elements[1:]
	return first
}

func (f *firstInFirstOut) restore(taken []element) {
	f.elements = slices.Insert(f.elements, 0, taken...)
}

type shuffledOrder struct {
	firstInFirstOut
	random func() uint32
}

func (s *shuffledOrder) pop() element {
	last, at := len(s.elements)-1, int(s.random())%len(s.elements)
	chosen := s.elements[at]
	s.elements[at] = s.elements[last]
	s.elements = slices.Delete(s.elements, last, last+1)
	return chosen
}

type ranked struct {
	priority, arrival int64
	element           element
}

// lowestFirst is a heap on the first component. Of equal priorities, the earlier arrival leaves first.
type lowestFirst struct {
	entries  []ranked
	arrivals int64
}

func (l *lowestFirst) Len() int { return len(l.entries) }

func (l *lowestFirst) Less(i, j int) bool {
	a, b := &l.entries[i], &l.entries[j]
	return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.arrival, b.arrival)) < 0
}

func (l *lowestFirst) Swap(i, j int) { l.entries[i], l.entries[j] = l.entries[j], l.entries[i] }

func (l *lowestFirst) Push(entry any) { l.entries = append(l.entries, entry.(ranked)) }

func (l *lowestFirst) Pop() any {
	last := len(l.entries) - 1
	e := l.entries[last].element
	l.entries = slices.Delete(l.entries, last, last+1)
	return e
}

func (l *lowestFirst) push(e element) {
	l.arrivals++
	heap.Push(l, ranked{tensor.Data[int64](e[0])[0], l.arrivals, e})
}

func (l *lowestFirst) pop() element { return heap.Pop(l).(element) }

func (l *lowestFirst) restore(taken []element) {
	for _, e := range taken {
		l.push(e)
	}
}

// discard is the order of a queue that has been destroyed.
type discard struct{}

func (discard) Len() int                { return 0 }
func (discard) push(e element)          { tensor.ReleaseAll(e) }
func (discard) pop() element            { return nil }
func (discard) restore(taken []element) { releaseAll(taken) }
