package layer

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// AttentionSpec describes Weigh(Query * Keyᵀ) * Value for each of a batch of heads. No size is zero.
type AttentionSpec struct {
	// Query is Queries by Depth, Key is Keys by Depth, Value is Keys by Width, and Out is Queries by Width.
	Heads, Queries, Keys, Depth, Width int
	// The columns of Out must lie together.
	Query, Key, Value, Out Matrices
	// Weigh turns each row of scores into weights, as a scale, a mask and a softmax do. Its ports are the scores, one for
	// each of the Sides, and the weights.
	Weigh *loop.Program
	// Sides are the masks and biases, each Queries by Keys.
	Sides []Matrices
	// Logits is nil, or the part of Weigh before its softmax, with the first LogitSides of the Sides. It must work on each
	// score alone and never change direction, and the rest of Weigh must keep a zero. Masked keys can then be skipped.
	Logits     *loop.Program
	LogitSides int
	// Below float32, the products of long sequences have 16 bits. Fewer would not do for what goes into a softmax.
	Precision Precision
}

// Matrices say where the elements of each head's matrix are.
type Matrices struct {
	Heads       loop.View
	Row, Column int
}

// start returns how many elements come before a row of a head's matrix.
func (m *Matrices) start(head, row int) int { return m.Heads.DistanceTo(head) + row*m.Row }

// steps returns the strides of a batch of heads that lie evenly apart along each of its axes.
func (m *Matrices) steps(batch tensor.Shape) []int {
	steps := make([]int, len(batch), len(batch)+2)
	for axis := range steps {
		steps[axis] = m.start(batch[axis+1:].Count(), 0)
	}
	return steps
}

func (m *Matrices) of(data []float32, head, rows, columns int) prim.Matrix[float32] {
	return prim.Matrix[float32]{
		Data: data[m.start(head, 0):], Rows: rows, Cols: columns, RowStride: m.Row, ColStride: m.Column,
	}
}

// Attention works on a block of queries at a time, so the scores stay in the cache, and take memory in proportion to
// the keys and not to their square. Any number of threads may run it at once.
type Attention struct {
	AttentionSpec
	// A head has so many blocks of blockRows queries. The last may be shorter.
	blocks, blockRows int
	// allKeys has an entry for each block.
	allKeys []keyRange
	// tiles is nil if the products are in float32.
	tiles *simd.Narrow
	// bundles is nil unless the heads are so small that several are better computed together.
	bundles *bundles
}

const (
	// scoresPerBlock fit in the first cache. Long rows do not, since fewer queries would not repay reading the keys.
	scoresPerBlock     = 6 << 10
	minQueriesPerBlock = 8 * simd.TileRows
	// attentionTasksPerThread lets a fast thread take over from a slow one.
	attentionTasksPerThread = 4
	// From minSharedKeys on, threads that would get no block of their own are better used on each product.
	minSharedKeys = 2048
	// Fewer than minNarrowQueries do not repay quantizing the keys and values, nor do rows below minNarrowSize.
	minNarrowQueries, minNarrowSize = 256, 64
)

// NewAttention chooses the blocks.
func NewAttention(spec AttentionSpec) *Attention {
	a := &Attention{AttentionSpec: spec}
	blocks := prim.DivideUp(a.Queries, max(scoresPerBlock/a.Keys, minQueriesPerBlock))
	a.blockRows = min(prim.DivideUp(prim.DivideUp(a.Queries, blocks), simd.TileRows)*simd.TileRows, a.Queries)
	a.blocks = prim.DivideUp(a.Queries, a.blockRows)
	a.allKeys = slices.Repeat([]keyRange{{0, a.Keys, layoutOver(a.Weigh, a.Sides, a.blockRows, a.Keys)}}, a.blocks)
	a.allKeys[a.blocks-1].layout = layoutOver(a.Weigh, a.Sides, a.rowsIn(a.blocks-1), a.Keys)
	tiles := min(a.Precision, BFloat16).Tiles()
	if len(tiles) > 0 && tiles[0].Gain() > 1 && a.Queries >= minNarrowQueries && a.Query.Column == 1 &&
		min(a.Keys, a.Depth, a.Width) >= minNarrowSize && max(a.Keys, a.Depth) <= prim.MaxNarrowDepth {
		a.tiles = tiles[0]
	}
	a.bundles = a.chooseBundles()
	return a
}

func (a *Attention) rowsIn(block int) int { return min(a.blockRows, a.Queries-block*a.blockRows) }

// layoutOver lays a program over scores with those sizes: any of a batch of heads, the queries and the keys.
func layoutOver(program *loop.Program, sides []Matrices, dims ...int) *loop.Layout {
	scores, batch, keys := loop.Whole(dims), dims[:len(dims)-2], dims[len(dims)-1]
	views := []loop.View{scores}
	for _, side := range sides {
		views = append(views, loop.View{Dims: dims, Strides: append(side.steps(batch), side.Row, side.Column)})
	}
	return program.Over(tensor.Shape(dims).Count()/keys, keys, append(views, scores))
}

// weigh turns the scores into weights, from a query and a key of a head on.
func (a *Attention) weigh(
	team parallel.Team, layout *loop.Layout, scores unsafe.Pointer, data *AttentionData, head, query, key int,
) {
	var room [8]unsafe.Pointer
	ports := a.appendSides(append(room[:0], scores), data.Sides, head, query, key)
	layout.Run(team, append(ports, scores))
}

// appendSides appends the address of the element of each side for a query and a key.
func (a *Attention) appendSides(ports, sides []unsafe.Pointer, head, query, key int) []unsafe.Pointer {
	for i, side := range sides {
		element := a.Sides[i].start(head, query) + key*a.Sides[i].Column
		ports = append(ports, unsafe.Add(side, element*a.Weigh.ElementSize(1+i)))
	}
	return ports
}

// AttentionData is the memory of one run.
type AttentionData struct {
	Out, Query, Key, Value []float32
	// Sides has the address of the first element of each.
	Sides []unsafe.Pointer

	sights []*sight
}

// Run fills data.Out. It throws if the team is cancelled.
func (a *Attention) Run(team parallel.Team, data AttentionData) {
	if a.bundles != nil {
		a.runBundles(team, &data)
		return
	}
	data.sights = a.findSights(team, &data)
	if 2*a.Heads*a.blocks <= team.Size() && a.Keys >= minSharedKeys {
		for index := range a.Heads {
			a.runBlocks(team, &data, a.headIn(&data, index), 0, a.blocks)
		}
		return
	}
	parts := min(prim.DivideUp(attentionTasksPerThread*team.Size(), a.Heads), a.blocks)
	const productsPerCost = 16
	cost := max(a.Queries/parts, simd.TileRows) * a.Keys * (a.Weigh.Cost() + (a.Depth+a.Width)/productsPerCost)
	team.For(a.Heads*parts, parallel.Grain(cost), func(start, end int) {
		for task := start; task < end; task++ {
			part := task % parts
			a.runBlocks(team.Serial(), &data, a.headIn(&data, task/parts), part*a.blocks/parts, (part+1)*a.blocks/parts)
		}
	})
}

// head has the operands of one.
type head struct {
	index                 int
	queries, keys, values prim.Matrix[float32]
}

func (a *Attention) headIn(data *AttentionData, index int) head {
	return head{
		index, a.Query.of(data.Query, index, a.Queries, a.Depth),
		a.Key.of(data.Key, index, a.Keys, a.Depth), a.Value.of(data.Value, index, a.Keys, a.Width),
	}
}

func rowRange(m prim.Matrix[float32], first, count int) prim.Matrix[float32] {
	return m.Block(first, 0, count, m.Cols)
}

// runBlocks computes some blocks of one head.
func (a *Attention) runBlocks(team parallel.Team, data *AttentionData, h head, start, end int) {
	ranges := a.allKeys
	if data.sights != nil && data.sights[h.index] != nil {
		first := start * a.blockRows
		queries := rowRange(h.queries, first, min(end*a.blockRows, a.Queries)-first)
		if s := data.sights[h.index]; s.holdsFor(a.Depth, magnitude(queries), magnitude(h.keys), magnitude(h.values)) {
			ranges = s.blocks
		}
	}
	a.runOnRanges(team, data, h, ranges, start, end)
}

// runOnRanges is runBlocks, given the keys of each block of the head.
func (a *Attention) runOnRanges(team parallel.Team, data *AttentionData, h head, ranges []keyRange, start, end int) {
	for start < end {
		next := start + 1
		for next < end && ranges[next].first == ranges[start].first && ranges[next].count == ranges[start].count {
			next++
		}
		a.runOnKeys(team, data, h, start, ranges[start:next])
		start = next
	}
}

// runOnKeys computes the blocks from start on that have the same keys. Several share one packed copy of those.
func (a *Attention) runOnKeys(team parallel.Team, data *AttentionData, h head, start int, ranges []keyRange) {
	firstKey, count := ranges[0].first, ranges[0].count
	keys := headFactor{b: rowRange(h.keys, firstKey, count).T()}
	values := headFactor{b: rowRange(h.values, firstKey, count)}
	out := a.Out.of(data.Out, h.index, a.Queries, a.Width)
	defer keys.free()
	defer values.free()
	keys.pack(team, a.tiles, len(ranges))
	values.pack(team, a.tiles, len(ranges))
	scores := buffer.NewScratch[float32](a.blockRows * count)
	defer scores.Free()
	for i := range ranges {
		first, rows := (start+i)*a.blockRows, a.rowsIn(start+i)
		weights := prim.MatrixOf(scores.Data, rows, count)
		keys.multiply(team, weights, rowRange(h.queries, first, rows))
		a.weigh(team, ranges[i].layout, scores.Pointer(), data, h.index, first, firstKey)
		values.multiply(team, rowRange(out, first, rows), weights)
	}
}

// headFactor is the keys or the values of a head, as the right factor of several products.
type headFactor struct {
	b      prim.Matrix[float32]
	packed *prim.Packed[float32]
	narrow *prim.Narrow
}

// pack gets ready for so many products. Tiles may be nil.
func (f *headFactor) pack(team parallel.Team, tiles *simd.Narrow, products int) {
	if tiles != nil {
		f.narrow = prim.PackNarrow(team, tiles, f.b, 1)
	}
	if f.narrow == nil && products > 1 {
		f.packed = prim.PackMatrix(team, f.b)
	}
}

func (f *headFactor) free() {
	if f.narrow != nil {
		f.narrow.Free()
	}
	if f.packed != nil {
		f.packed.Free()
	}
}

func (f *headFactor) multiply(team parallel.Team, c, a prim.Matrix[float32]) {
	if f.narrow != nil {
		var declined atomic.Bool
		product := prim.Product[float32]{C: c, A: a, Narrow: f.narrow, Decline: func(int) { declined.Store(true) }}
		product.Scales = f.narrow.Scales
		product.Run(team)
		if !declined.Load() {
			return
		}
	}
	prim.Product[float32]{C: c, A: a, B: f.b, Packed: f.packed}.Run(team)
}
