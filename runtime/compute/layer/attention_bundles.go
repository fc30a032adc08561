package layer

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
)

// A head over a few features or words takes less time than starting its products and its loop does. So a bundle of
// heads shares those.

// A head in a bundle has at most maxSmallProducts multiplications, and a bundle maxBundleProducts.
const maxSmallProducts, maxBundleProducts = 64 << 10, 256 << 10

// bundles are some lines of heads each. In every operand, the heads of a line lie evenly apart, and so do the lines.
type bundles struct {
	// The last bundle may have fewer lines than the others.
	usual, last bundle
}

// bundle has the batches of both products, and the layout of the scores.
type bundle struct {
	heads           int
	scoring, mixing prim.Batch
	layout          *loop.Layout
}

// chooseBundles returns nil if the heads are large, or no two lie alike.
func (a *Attention) chooseBundles() *bundles {
	scores := a.Queries * a.Keys
	products := scores * (a.Depth + a.Width)
	most := min(scoresPerBlock/scores, maxBundleProducts/products, a.Heads)
	most = min(most, max(a.Heads/2, maxSmallProducts/products)) // If it pays, a second thread gets some.
	if products > maxSmallProducts || most < 2 {
		return nil
	}
	all := append([]Matrices{a.Query, a.Key, a.Value, a.Out}, a.Sides...)
	line := most
	for slices.ContainsFunc(all, func(m Matrices) bool { return m.evenHeads()%line != 0 }) {
		line--
	}
	lines := most / line
	if slices.ContainsFunc(all, func(m Matrices) bool { return !m.hasEvenLines(line) }) {
		lines = 1
	}
	if lines*line < 2 {
		return nil
	}
	return &bundles{a.bundleOf(lines, line), a.bundleOf((a.Heads/line-1)%lines+1, line)}
}

// evenHeads returns how many heads at a time lie evenly apart.
func (m *Matrices) evenHeads() int {
	heads, _ := m.Heads.Innermost()
	return heads
}

func (m *Matrices) hasEvenLines(line int) bool {
	return len(m.Heads.Dims) == 1 || len(m.Heads.Dims) == 2 && m.evenHeads() == line
}

func (a *Attention) bundleOf(lines, line int) bundle {
	shape, inScores := []int{lines, line}, []int{line * a.Queries * a.Keys, a.Queries * a.Keys}
	return bundle{
		heads:   lines * line,
		scoring: prim.Batch{Shape: shape, A: a.Query.steps(shape), B: a.Key.steps(shape), C: inScores},
		mixing:  prim.Batch{Shape: shape, A: inScores, B: a.Value.steps(shape), C: a.Out.steps(shape)},
		layout:  layoutOver(a.Weigh, a.Sides, lines, line, a.Queries, a.Keys),
	}
}

func (a *Attention) runBundles(team parallel.Team, data *AttentionData) {
	usual, serial := &a.bundles.usual, team.Serial()
	count := prim.DivideUp(a.Heads, usual.heads)
	team.For(count, 1, func(start, end int) {
		scores := buffer.NewScratch[float32](usual.heads * a.Queries * a.Keys)
		defer scores.Free()
		// The scores of the other heads follow those of the first.
		weights := prim.MatrixOf(scores.Data, a.Queries, a.Keys)
		for i := start; i < end; i++ {
			b, h := usual, a.headIn(data, i*usual.heads)
			if i == count-1 {
				b = &a.bundles.last
			}
			prim.Product[float32]{C: weights, A: h.queries, B: h.keys.T(), Batch: b.scoring}.Run(serial)
			a.weigh(serial, b.layout, scores.Pointer(), data, h.index, 0, 0)
			out := a.Out.of(data.Out, h.index, a.Queries, a.Width)
			prim.Product[float32]{C: out, A: weights, B: h.values, Batch: b.mixing}.Run(serial)
		}
	})
}
