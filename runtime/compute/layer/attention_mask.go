package layer

import (
	"math"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// This file finds the keys that a mask hides from a whole block of queries, so that the block can leave them out. A key
// is hidden only if its weight is exactly zero for any score up to some size. Each head then checks that its scores
// cannot be larger and that its values are finite, so the result is that of all the keys.

const (
	// Fewer queries or keys than these do not repay looking at the mask.
	minMaskedQueries, minMaskedKeys = 32, 64
	// hiddenGap is how far a logit must lie below the greatest of its row for the softmax to give zero in float32.
	hiddenGap = 110
	// The keys are left out in at most keyParts parts of whole keyUnits. Each new range of keys is packed anew.
	keyParts, keyUnit = 8, 16
	// For one score, the softmax takes the time of about softmaxCost multiplications, and looking at the mask half of
	// lookingCost. That is doubled since a causal mask hides half as many keys from most queries as from the first.
	softmaxCost, lookingCost = 50, 250
)

// scoreLimits are the sizes of scores for which a mask is tried. The first two suit a mask that adds -10000, to
// scores as they are and to those of heads of 32 or more, which are divided by the root of that.
var scoreLimits = [...]float32{1 << 12, 3 << 13, 1 << 24}

// keyRange is the keys that a block of queries works on, and the layout of its scores.
type keyRange struct {
	first, count int
	layout       *loop.Layout
}

// sight has the keys of each block of a head, which hold for scores between -limit and limit.
type sight struct {
	limit  float32
	blocks []keyRange
}

// findSights returns an entry for each head, or nil if no mask can be used. An entry is nil if its mask hides nothing.
func (a *Attention) findSights(team parallel.Team, data *AttentionData) []*sight {
	if a.LogitSides == 0 || a.Queries < minMaskedQueries || a.Keys < minMaskedKeys {
		return nil
	}
	// Neighbouring heads with the same mask form a group. The last entry ends the last group.
	var firsts []int
	for head := range a.Heads {
		differs := func(side Matrices) bool { return side.start(head, 0) != side.start(head-1, 0) }
		if head == 0 || slices.ContainsFunc(a.Sides[:a.LogitSides], differs) {
			firsts = append(firsts, head)
		}
	}
	groups, sights := len(firsts), make([]*sight, a.Heads)
	firsts = append(firsts, a.Heads)
	forGroup := team
	if groups > 1 {
		forGroup = team.Serial()
	}
	team.Tasks(groups, func(_, group int) {
		heads := sights[firsts[group]:firsts[group+1]]
		found := a.findSight(forGroup, data, firsts[group], len(heads))
		for i := range heads {
			heads[i] = found
		}
	})
	return sights
}

// findSight goes by the first query to tell whether the mask of so many heads is worth a closer look.
func (a *Attention) findSight(team parallel.Team, data *AttentionData, head, heads int) *sight {
	var s sight
	var ofFirstQuery keyRange
	for _, limit := range scoreLimits {
		keys := a.visibleKeys(data, head, 0, 1, limit)
		if keys.count == a.Keys {
			break
		}
		s.limit, ofFirstQuery = limit, keys
	}
	variesByQuery := slices.ContainsFunc(a.Sides[:a.LogitSides], func(side Matrices) bool { return side.Row != 0 })
	saved := heads * (a.Keys - ofFirstQuery.count) * (a.Depth + a.Width + softmaxCost)
	if s.limit == 0 || variesByQuery && saved < lookingCost*a.Keys {
		return nil
	}
	s.blocks = make([]keyRange, a.blocks)
	team.For(a.blocks, parallel.Grain(a.blockRows*a.Keys), func(start, end int) {
		for block := start; block < end; block++ {
			keys, rows := ofFirstQuery, a.rowsIn(block)
			if variesByQuery {
				keys = a.inParts(a.visibleKeys(data, head, block*a.blockRows, rows, s.limit))
			}
			keys.layout = layoutOver(a.Weigh, a.Sides, rows, keys.count)
			s.blocks[block] = keys
		}
	})
	return &s
}

// visibleKeys returns a range with all the keys that some queries of a head can see, if no score exceeds the limit.
func (a *Attention) visibleKeys(data *AttentionData, head, firstQuery, rows int, limit float32) keyRange {
	memory := buffer.NewScratch[float32]((2*rows + 1) * a.Keys)
	defer memory.Free()
	size := rows * a.Keys
	atLow, atHigh, greatest := memory.Data[:size], memory.Data[size:2*size], memory.Data[2*size:]
	a.logitsAt(data, head, firstQuery, atLow, -limit)
	a.logitsAt(data, head, firstQuery, atHigh, limit)

	// A logit lies between its values at the two limits. No row's greatest logit is below floor.
	floats, floor := simd.Floats[float32](), math.Inf(1)
	copy(greatest, atLow)
	for row := range rows {
		low, high := atLow[row*a.Keys:][:a.Keys], atHigh[row*a.Keys:][:a.Keys]
		floats.Max(greatest, greatest, low)
		floats.Max(greatest, greatest, high)
		floats.Min(low, low, high)
		floor = min(floor, float64(floats.Greatest(low)))
	}
	isHidden := func(key int) bool { return floor-float64(greatest[key]) > hiddenGap } // False for a NaN.
	first, end := 0, a.Keys
	for first < end-1 && isHidden(first) {
		first++
	}
	for first < end-1 && isHidden(end-1) {
		end--
	}
	return a.inUnits(keyRange{first: first, count: end - first}, simd.DenseFor[float32]().Lanes)
}

// inParts widens the range of a block so that its neighbours are likely to have the same.
func (a *Attention) inParts(keys keyRange) keyRange {
	return a.inUnits(keys, prim.DivideUp(a.Keys, keyParts*keyUnit)*keyUnit)
}

func (a *Attention) inUnits(keys keyRange, unit int) keyRange {
	first, end := keys.first/unit*unit, min(prim.DivideUp(keys.first+keys.count, unit)*unit, a.Keys)
	return keyRange{first: first, count: end - first}
}

// logitsAt fills whole rows with what would go into the softmax if all their scores were the same.
func (a *Attention) logitsAt(data *AttentionData, head, firstQuery int, logits []float32, score float32) {
	logits[0] = score
	for filled := 1; filled < len(logits); filled *= 2 {
		copy(logits[filled:], logits[:filled])
	}
	scores := unsafe.Pointer(&logits[0])
	ports := a.appendSides([]unsafe.Pointer{scores}, data.Sides[:a.LogitSides], head, firstQuery, 0)
	layout := layoutOver(a.Logits, a.Sides[:a.LogitSides], len(logits)/a.Keys, a.Keys)
	layout.Run(parallel.Team{Limit: 1}, append(ports, scores))
}

// holdsFor reports whether the scores stay within the limit and the values are finite, given the magnitude of each
// operand.
func (s *sight) holdsFor(depth int, queries, keys, values float64) bool {
	const roomForRounding = 1.05
	return roomForRounding*float64(depth)*queries*keys <= float64(s.limit) && roomForRounding*values <= math.MaxFloat32
}

// magnitude returns the largest absolute value. It is infinite if that cannot be found quickly, or if there is a NaN.
func magnitude(m prim.Matrix[float32]) float64 {
	if m.ColStride != 1 {
		m = m.T()
	}
	if m.ColStride != 1 {
		return math.Inf(1)
	}
	whole := simd.Measure(m.Data, m.RowStride, m.Rows, m.Cols)
	if math.IsNaN(float64(whole.Total)) {
		return math.Inf(1)
	}
	return float64(max(-whole.Least, whole.Greatest))
}
