package optimize

import (
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/einsum"
)

// labelled is a tensor with a letter for each axis.
type labelled struct {
	graph.Output
	labels string
}

// contraction is a batch of matrix products, however it is spelt. Its factor b gives the last axis of the result.
type contraction struct {
	a, b, out     labelled
	inner, column byte
}

// headLabels name the axes of a batch. Nobody writes them in an equation.
const headLabels = "\x01\x02\x03\x04\x05\x06\x07\x08"

// equationOf spells a product in the notation of Einsum.
func equationOf(n *graph.Node) (left, right, result string) {
	if is(n, "Einsum") {
		e := einsum.Parse(stringAttr(n, "equation"), 2)
		return e.Inputs[0], e.Inputs[1], e.Output
	}
	left, right = "ik", "kj"
	if n.Attrs["adj_x"].GetB() || n.Attrs["transpose_a"].GetB() {
		left = "ki"
	}
	if n.Attrs["adj_y"].GetB() || n.Attrs["transpose_b"].GetB() {
		right = "jk"
	}
	return einsum.Ellipsis + left, einsum.Ellipsis + right, einsum.Ellipsis + "ij"
}

// label gives each axis of a float32 tensor a letter of its own, and reports whether the term allows that.
func label(o graph.Output, term string) (labelled, bool) {
	rank := len(shapeOf(o).Dims)
	if heads := rank - len(term) + 1; heads >= 0 && heads <= len(headLabels) {
		term = strings.Replace(term, einsum.Ellipsis, headLabels[len(headLabels)-heads:], 1)
	}
	distinct := einsum.Labels(term, func(letter rune) bool { return letter < 128 && string(letter) != einsum.Ellipsis })
	return labelled{o, term}, o.DType() == tensor.Float32 && shapeOf(o).Ranked && len(term) == rank && distinct == term
}

func (t labelled) has(letter byte) bool { return strings.IndexByte(t.labels, letter) >= 0 }

// contractionOf reads a product that sums over one axis, and whose factor b is not fixed.
func (f *fuser) contractionOf(n *graph.Node) (c contraction, ok bool) {
	if !is(n, "Einsum", "MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3") || !f.isFree(n) || len(n.Inputs) != 2 {
		return c, false
	}
	left, right, result := equationOf(n)
	var fits [3]bool
	c.a, fits[0] = label(n.Inputs[0], left)
	c.b, fits[1] = label(n.Inputs[1], right)
	c.out, fits[2] = label(n.Out(0), result)
	summed := einsum.Labels(c.a.labels+c.b.labels, func(letter rune) bool { return !c.out.has(byte(letter)) })
	if slices.Contains(fits[:], false) || len(summed) != 1 || len(c.out.labels) < 2 {
		return c, false
	}
	c.inner, c.column = summed[0], c.out.labels[len(c.out.labels)-1]
	if c.a.has(c.column) {
		c.a, c.b = c.b, c.a
	}
	return c, c.a.has(c.inner) && c.b.has(c.inner) && !c.a.has(c.column) && !f.fixed.has(c.b.Output)
}

// roles divide the letters of the scores, but for that of the keys, into the heads and the queries.
type roles struct {
	heads string
	query byte
}

// rolesIn takes for the queries the last axis of the scores that the other factor lacks, and reports whether there is
// one.
func rolesIn(scores, other labelled, key byte) (roles, bool) {
	own := einsum.Labels(scores.labels, func(letter rune) bool { return !other.has(byte(letter)) })
	if own == "" {
		return roles{}, false
	}
	query := own[len(own)-1]
	isHead := func(letter rune) bool { return byte(letter) != query && byte(letter) != key }
	return roles{einsum.Labels(scores.labels, isHead), query}, true
}

// placed is a tensor whose axes have letters, and places in some memory.
type placed struct {
	labels string
	axes   axes
}

// along returns an axis, which has one element if the tensor lacks it.
func (p placed) along(letter byte) loop.View {
	if axis := strings.IndexByte(p.labels, letter); axis >= 0 {
		return p.axes[axis]
	}
	return loop.View{}
}

// matrices returns p as a matrix of a given size for each head of the scores. It throws if it is no such thing.
func (p placed) matrices(scores placed, heads string, row, column byte, rows, columns int) layer.Matrices {
	var all axes
	for _, letter := range []byte(heads) {
		size, own := scores.along(letter).Count(), p.along(letter)
		if own.Count() != size && own.Count() != 1 {
			status.Refusef("the scores are broadcast")
		}
		all = append(all, axes{own}.repeated(tensor.Shape{size})...)
	}
	if p.along(row).Count() != rows || p.along(column).Count() != columns {
		status.Refusef("a matrix is broadcast")
	}
	return layer.Matrices{Heads: all.joined(), Row: stride(p.along(row)), Column: stride(p.along(column))}
}
