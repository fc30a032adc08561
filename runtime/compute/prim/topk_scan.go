package prim

import (
	"cmp"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
)

// fewPicks is the most picks that are kept in order while a row is read. Each new one may move all the others.
const fewPicks = 32

// rowScanner ranks the elements of a tensor by comparing them as they are, which is quicker than making their keys.
type rowScanner interface {
	// nextAhead returns the first element from at to end that comes before the element rival, or end.
	nextAhead(at, end, rival int) int
	// pickFew fills picks with the indexes of the best elements of the row from start to end, in order.
	pickFew(picks []int, start, end int)
}

// rowScanners has no entry for the dtypes that are seldom ranked.
var rowScanners = tensor.Table[func(src *tensor.Tensor, descending bool) rowScanner]{
	tensor.Float32: newRowScanner[float32], tensor.Float64: newRowScanner[float64],
	tensor.Int32: newRowScanner[int32], tensor.Int64: newRowScanner[int64], tensor.Uint8: newRowScanner[uint8],
}

type scannerOf[T cmp.Ordered] struct {
	data       []T
	descending bool
	// extreme finds the first in rank of some elements, or a NaN among them.
	extreme *Loop
}

func newRowScanner[T cmp.Ordered](src *tensor.Tensor, descending bool) rowScanner {
	extreme := OpMin
	if descending {
		extreme = OpMax
	}
	return &scannerOf[T]{tensor.Data[T](src), descending, extreme.For(src.DType())}
}

// greater takes NaN as greater than all else.
func greater[T cmp.Ordered](a, b T) bool { return !(a <= b) && b == b } //nolint:gocritic,staticcheck // NaN.

// nextAhead looks at the nearest elements one by one. Further on, it passes over the runs whose extreme is not ahead.
func (s *scannerOf[T]) nextAhead(at, end, rival int) int {
	const run, runsTogether = 64, 8
	bound, near := s.data[rival], min(at+run, end)
	if at = s.firstAhead(at, near, bound); at < near || end-at < run*runsTogether {
		return s.firstAhead(at, end, bound)
	}
	extremes := buffer.NewScratch[T](runsTogether)
	defer extremes.Free()
	for end-at >= run*runsTogether {
		s.extreme.fold(SliceSpan(extremes.Data), SliceSpan(s.data[at:][:run*runsTogether]))
		for _, x := range extremes.Data {
			if isBehind := s.descending && x <= bound || !s.descending && x >= bound; !isBehind {
				if found := s.firstAhead(at, at+run, bound); found < at+run {
					return found
				}
			}
			at += run
		}
	}
	return s.firstAhead(at, end, bound)
}

func (s *scannerOf[T]) firstAhead(at, end int, bound T) int {
	if s.descending {
		for i, x := range s.data[at:end] {
			if greater(x, bound) {
				return at + i
			}
		}
		return end
	}
	for i, x := range s.data[at:end] {
		if greater(bound, x) {
			return at + i
		}
	}
	return end
}

func (s *scannerOf[T]) pickFew(picks []int, start, end int) {
	row, last := s.data[start:end], len(picks)-1
	for i := 0; i < len(row); i++ {
		if i > last {
			i = s.nextAhead(start+i, end, start+picks[last]) - start
			if i == len(row) {
				return
			}
		}
		place := min(i, last)
		for ; place > 0; place-- {
			a, b := row[picks[place-1]], row[i]
			if s.descending {
				a, b = b, a
			}
			if !greater(a, b) {
				break
			}
			picks[place] = picks[place-1]
		}
		picks[place] = i
	}
}
