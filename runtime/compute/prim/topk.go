package prim

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// Ranking picks elements of each row by their order. NaN is greater than all else, and of equals the first comes first.
type Ranking struct {
	// Skip elements are left out, and the next Take are picked. A row has at least as many as both together.
	Skip, Take int
	// Descending starts from the greatest.
	Descending bool
}

// Rank fills values, and the int64 indexes unless they are nil, with what the ranking picks from each row of the last
// axis of src, in order. The dtype is any real one. Taking whole rows sorts them.
func Rank(team parallel.Team, values, indexes, src *tensor.Tensor, ranking Ranking) {
	if values.Count() == 0 {
		return
	}
	length, kept := src.Dim(-1), ranking.Skip+ranking.Take
	keys := orderKeys(src.DType(), ranking.Descending)
	var scanner rowScanner
	if newScanner := rowScanners[src.DType()]; newScanner != nil {
		scanner = newScanner(src, ranking.Descending)
	}
	team.For(src.Count()/length, parallel.Grain(length*CostScalar+kept*CostFunction), func(start, end int) {
		room := buffer.NewScratch[ranked](min(2*kept+rankSlack, length))
		block := buffer.NewScratch[uint64](min(length, stagedBlock))
		defer room.Free()
		defer block.Free()
		picks := buffer.NewScratch[int](kept)
		defer picks.Free()
		r := ranker{src, keys, scanner, room.Data, block.Data}
		for row := start; row < end; row++ {
			if scanner != nil && kept <= fewPicks {
				scanner.pickFew(picks.Data, row*length, (row+1)*length)
			} else {
				best := r.candidates(kept, row*length, length)
				if len(best) >= minDigitSort && 4*ranking.Take >= len(best) {
					sortByDigits(best)
				} else {
					order(best, ranking.Skip, kept, 2*bits.Len(uint(len(best))))
				}
				for i := ranking.Skip; i < kept; i++ {
					picks.Data[i] = best[i].index
				}
			}
			taken := picks.Data[ranking.Skip:]
			if indexes != nil {
				copy(tensor.Data[int](indexes)[row*ranking.Take:], taken)
			}
			moverOf(src.DType()).gather(values, src, row*ranking.Take, row*length, 1, taken)
		}
	})
}

// rankSlack keeps a small selection from thinning its candidates at every step.
const rankSlack = 16

type ranked struct {
	key   uint64
	index int
}

// ahead is 1 if a comes before b, and else 0. It has no branch, which would be mispredicted half the time.
func (a ranked) ahead(b ranked) int {
	_, borrow := bits.Sub64(uint64(a.index), uint64(b.index), 0)
	_, borrow = bits.Sub64(a.key, b.key, borrow)
	return int(borrow)
}

func (a ranked) compare(b ranked) int {
	if a.key == b.key {
		return a.index - b.index
	}
	return cmp.Compare(a.key, b.key)
}

// orderKeys returns the loop that maps elements to unsigned integers, the first in rank to the least.
func orderKeys(dtype tensor.DType, descending bool) *Loop {
	const top = 1 << 63
	var flip uint64
	if descending {
		flip = ^flip
	}
	wide, floats := meanAccumulator(dtype), dtype.Is(tensor.Floats)
	if floats {
		wide = tensor.Float64
	}
	if wide == tensor.Int64 {
		flip ^= top
	}
	return Conversion(wide, dtype).then(Loop1(CostScalar, func(keys, _ []uint64) {
		if floats {
			floatKeys(keys, flip)
			return
		}
		for i := range keys {
			keys[i] ^= flip
		}
	}))
}

// floatKeys gives both zeros one key, and every NaN the greatest.
func floatKeys(keys []uint64, flip uint64) {
	const top, infinity = 1 << 63, 0x7ff << 52
	for i, key := range keys {
		size, sign := key&^top, uint64(int64(key)>>63)
		key = top + (size ^ sign - sign)
		if size > infinity {
			key = math.MaxUint64
		}
		keys[i] = key ^ flip
	}
}

// ranker is one thread's state while it ranks rows by their keys.
type ranker struct {
	src  *tensor.Tensor
	keys *Loop
	// scanner may be nil.
	scanner rowScanner
	// Candidates gather until the room is full, and then the worse half goes.
	room  []ranked
	block []uint64
}

// candidates returns elements of the row at start that include the count first in rank.
func (r *ranker) candidates(count, start, length int) []ranked {
	// Far into a row, few elements are candidates. The scanner then finds the next, and only a few keys are made.
	const sparseFrom, fewKeys = 32, 8
	best, thinned, worstKept := r.room[:0], false, uint64(0)
	for at := 0; at < length; {
		keys := r.block
		if thinned && r.scanner != nil && at > sparseFrom*count {
			keys, at = keys[:fewKeys], r.scanner.nextAhead(start+at, start+length, start+best[count-1].index)-start
			if at == length {
				break
			}
		}
		keys = keys[:min(len(keys), length-at)]
		r.keys.Run(SliceSpan(keys), Operands{SpanOf(r.src, start+at, len(keys))})
		for i, key := range keys {
			if thinned && key >= worstKept {
				continue
			}
			if len(best) == len(r.room) {
				order(best, count-1, count, 2*bits.Len(uint(len(best))))
				best, thinned, worstKept = best[:count], true, best[count-1].key
			}
			best = append(best, ranked{key, at + i})
		}
		at += len(keys)
	}
	return best
}

// order puts the items of the ranks from first to end in their places, with those that come before them on their left.
// It is a quicksort that leaves out the other parts. After that many pivots it falls back on a full sort.
func order(items []ranked, first, end, pivots int) {
	const few = 6
	for ; len(items) > few && first < len(items) && end > 0; pivots-- {
		if pivots == 0 {
			slices.SortFunc(items, ranked.compare)
			return
		}
		place := partition(items)
		if first < place {
			order(items[:place], first, end, pivots-1)
		}
		items, first, end = items[place+1:], first-place-1, end-place-1
	}
	if len(items) > few {
		return
	}
	var sorted [few]ranked
	for _, item := range items {
		rank := 0
		for _, other := range items {
			rank += other.ahead(item)
		}
		sorted[rank] = item
	}
	copy(items, sorted[:])
}

// partition moves the middle item to its rank, which it returns, and those that come before it to its left.
func partition(items []ranked) (place int) {
	last := len(items) - 1
	items[last/2], items[last] = items[last], items[last/2]
	pivot := items[last]
	for i, item := range items[:last] {
		items[i], items[place] = items[place], item
		place += item.ahead(pivot)
	}
	items[last], items[place] = items[place], pivot
	return place
}
