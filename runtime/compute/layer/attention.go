package layer

import (
	"bytes"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// Attention is softmax(mask(Scale * Query * Keyᵀ)) * Value for each of a batch of heads. It works on a block of
// queries at a time, so the scores stay in the cache and take memory in proportion to the keys, not to their square.
type Attention struct {
	// Heads holds the sizes of the axes that count the heads.
	Heads []int
	// Query is Queries by Depth, Key is Keys by Depth, Value is Keys by Width, Out is Queries by Width, and Mask is
	// Queries by Keys. The columns of Out and of Mask must lie together.
	Queries, Keys, Depth, Width  int
	Query, Key, Value, Out, Mask Strides
	// The scores are multiplied by Scale and then divided by Divisor. Neither is zero.
	Scale, Divisor float32
	// Hidden takes the place of the scores that a boolean mask does not keep.
	Hidden float32
}

// Strides say where the elements of each head's matrix are.
type Strides struct {
	Heads       []int
	Row, Column int
}

// AttentionMask has at most one of its fields set.
type AttentionMask struct {
	Keep []bool
	Add  []float32
}

// offset returns where a row of a head's matrix starts.
func (s *Strides) offset(heads []int, head, row int) int {
	at := row * s.Row
	for axis := len(heads) - 1; axis >= 0; axis-- {
		at, head = at+head%heads[axis]*s.Heads[axis], head/heads[axis]
	}
	return at
}

func (a *Attention) matrix(data []float32, s *Strides, head, row, rows, columns int) prim.Matrix[float32] {
	return prim.Matrix[float32]{Data: data[s.offset(a.Heads, head, row):], Rows: rows, Cols: columns, RowStride: s.Row, ColStride: s.Column}
}

const (
	// scoresPerBlock is a quarter of a usual second-level cache.
	scoresPerBlock = 32 << 10
	// Fewer queries would not repay packing the keys and values.
	minQueriesPerBlock = 64
)

// Run fills out. No size may be zero. It throws if the team is cancelled.
func (a *Attention) Run(team parallel.Team, out, query, key, value []float32, mask AttentionMask) {
	heads := 1
	for _, size := range a.Heads {
		heads *= size
	}
	rows := min(a.Queries, max(minQueriesPerBlock, min(scoresPerBlock/a.Keys, heads*a.Queries/team.Size())))
	blocks := (a.Queries + rows - 1) / rows
	team.For(heads*blocks, parallel.Grain(rows*a.Keys*prim.CostScalar), func(start, end int) {
		scratch := buffer.NewScratch[float32](rows * a.Keys)
		defer scratch.Free()
		for task := start; task < end; task++ {
			head, first := task/blocks, task%blocks*rows
			count := min(rows, a.Queries-first)
			scores := prim.MatrixOf(scratch.Data[:count*a.Keys], count, a.Keys)
			prim.Product[float32]{
				C: scores, A: a.matrix(query, &a.Query, head, first, count, a.Depth), B: a.matrix(key, &a.Key, head, 0, a.Keys, a.Depth).T(),
				Epilogue: prim.Epilogue[float32]{Scale: float64(a.Scale)},
			}.Run(team.Serial())
			if a.Divisor != 1 {
				simd.Floats[float32]().Div(scores.Data, scores.Data, unsafe.Slice(&a.Divisor, 1))
			}
			a.applyMask(scores.Data, mask, head, first)
			prim.SoftmaxRows(scores.Data, scores.Data, a.Keys, false)
			prim.MatMul(team.Serial(), a.matrix(out, &a.Out, head, first, count, a.Width), scores, a.matrix(value, &a.Value, head, 0, a.Keys, a.Width))
		}
	})
}

func (a *Attention) applyMask(scores []float32, mask AttentionMask, head, firstRow int) {
	if mask.Keep == nil && mask.Add == nil {
		return
	}
	for at := a.Mask.offset(a.Heads, head, firstRow); len(scores) > 0; scores, at = scores[a.Keys:], at+a.Mask.Row {
		row := scores[:a.Keys]
		if mask.Add != nil {
			simd.Floats[float32]().Add(row, row, mask.Add[at:][:a.Keys])
			continue
		}
		hide(row, mask.Keep[at:][:a.Keys], a.Hidden)
	}
}

// hide overwrites the scores that are not kept. Masks are made of long runs, which it finds a word at a time.
func hide(scores []float32, keep []bool, hidden float32) {
	flags := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(keep))), len(keep)) //nolint:gosec // A bool is a byte.
	for {
		at := bytes.IndexByte(flags, 0)
		if at < 0 {
			return
		}
		for ; at < len(flags) && flags[at] == 0; at++ {
			scores[at] = hidden
		}
		scores, flags = scores[at:], flags[at:]
	}
}
