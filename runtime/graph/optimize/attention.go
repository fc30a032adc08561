package optimize

import (
	"slices"
	"strings"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/einsum"
)

// labelled is a tensor of known shape with a letter for each axis.
type labelled struct {
	graph.Output
	labels string
}

func (t labelled) size(label byte) int {
	return shapeOf(t.Output).Dims[strings.IndexByte(t.labels, label)]
}

// stride is zero along an axis that the tensor is broadcast over.
func (t labelled) stride(label byte) int {
	axis := strings.IndexByte(t.labels, label)
	if axis < 0 {
		return 0
	}
	return shapeOf(t.Output).Dims.BroadcastStrides(make([]int, len(t.labels)))[axis]
}

func (t labelled) strides(heads []byte, row, column byte) layer.Strides {
	s := layer.Strides{Row: t.stride(row), Column: max(t.stride(column), 1)}
	for _, label := range heads {
		s.Heads = append(s.Heads, t.stride(label))
	}
	return s
}

// contraction is a batch of matrix products: a has the axes heads, row and inner, and b has heads, inner and column.
type contraction struct {
	a, b, out          labelled
	heads              []byte
	row, inner, column byte
}

// equationOf spells a product in the notation of Einsum.
func equationOf(n *graph.Node) (left, right, result string) {
	if is(n, "Einsum") {
		e := einsum.Parse(stringAttr(n, "equation"), 2)
		return e.Inputs[0], e.Inputs[1], e.Output
	}
	const headLabels = "abcdef"
	heads := headLabels[:min(max(len(n.Static[0].Shape.Dims)-2, 0), len(headLabels))]
	matrix := map[bool][2]string{false: {"ik", "kj"}, true: {"ki", "jk"}}
	return heads + matrix[n.Attrs["adj_x"].GetB()][0], heads + matrix[n.Attrs["adj_y"].GetB()][1], heads + "ij"
}

// contractionOf reads a product without broadcasts, in which b gives the last axis of the result.
func (f *fuser) contractionOf(n *graph.Node) (c contraction, ok bool) {
	if !is(n, "Einsum", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3") || !f.isFree(n) || len(n.Inputs) != 2 ||
		strings.Contains(stringAttr(n, "equation"), einsum.Ellipsis) {
		return c, false
	}
	left, right, result := equationOf(n)
	c.a, c.b, c.out = labelled{n.Inputs[0], left}, labelled{n.Inputs[1], right}, labelled{n.Out(0), result}
	sizes := map[byte]int{}
	for _, t := range []labelled{c.a, c.b, c.out} {
		shape := shapeOf(t.Output)
		if t.DType() != tensor.Float32 || !shape.Known() || len(shape.Dims) != len(t.labels) || len(t.labels) != len(result) || len(result) < 2 {
			return c, false
		}
		for axis, label := range []byte(t.labels) {
			if size := shape.Dims[axis]; size == 0 || strings.IndexByte(t.labels, label) != axis || sizes[label] != 0 && sizes[label] != size {
				return c, false
			}
			sizes[label] = shape.Dims[axis]
		}
	}
	c.column = result[len(result)-1]
	if strings.IndexByte(left, c.column) >= 0 {
		c.a, c.b = c.b, c.a
	}
	for _, label := range []byte(c.a.labels) {
		switch inB, inResult := strings.IndexByte(c.b.labels, label) >= 0, strings.IndexByte(result, label) >= 0; {
		case inB && inResult:
			c.heads = append(c.heads, label)
		case inB:
			c.inner = label
		case inResult:
			c.row = label
		}
	}
	// In the order of the result, in which the next product will see them.
	slices.SortFunc(c.heads, func(x, y byte) int { return strings.IndexByte(result, x) - strings.IndexByte(result, y) })
	return c, len(c.heads) == len(result)-2 && c.inner != 0 && c.row != 0 && c.row != c.column && !slices.Contains(c.heads, c.column)
}

// attentionMatch is a product, an optional scale and mask, a softmax and a second product.
type attentionMatch struct {
	layer.Attention
	group []*graph.Node
	mask  labelled
}

// fuseAttention computes attention a block of queries at a time. It needs the sizes to be known.
func fuseAttention(f *fuser) {
	for _, n := range f.body.Nodes {
		first, ok := f.contractionOf(n)
		if !ok {
			continue
		}
		m := &attentionMatch{Attention: layer.Attention{Scale: 1, Divisor: 1}, group: []*graph.Node{n}}
		for _, step := range []func(*graph.Node, labelled) bool{m.scales, m.masks} {
			if next := f.soleUser(n); next != nil && sameShape(next.Out(0), n.Out(0)) && step(next, labelled{n.Out(0), first.out.labels}) {
				m.group, n = append(m.group, next), next
			}
		}
		softmax := f.soleUser(n)
		if !is(softmax, "Softmax") {
			continue
		}
		if second, ok := f.contractionOf(f.soleUser(softmax)); ok && second.a.Node == softmax && m.join(first, second) {
			inputs := []graph.Output{first.a.Output, first.b.Output, second.b.Output}
			if m.mask.Node != nil {
				inputs = append(inputs, m.mask.Output)
			}
			f.replace(append(m.group, softmax, second.out.Node), "_Attention", inputs, attentionKernel(m.Attention, shapeOf(second.out.Output).Dims))
		}
	}
}

func (m *attentionMatch) scales(n *graph.Node, scores labelled) bool {
	if !is(n, "Mul") && (!is(n, "RealDiv") || n.Inputs[0] != scores.Output) || !isScalar(otherOperand(n, scores.Output)) {
		return false
	}
	switch number := floats(otherOperand(n, scores.Output))[0]; {
	case number == 0:
		return false
	case is(n, "Mul"):
		m.Scale = number
	case hasExactInverse(number):
		m.Scale = 1 / number
	default:
		m.Divisor = number
	}
	return true
}

func (m *attentionMatch) masks(n *graph.Node, scores labelled) bool {
	var mask graph.Output
	switch {
	case is(n, "Add", "AddV2"):
		mask = otherOperand(n, scores.Output)
	case is(n, "SelectV2") && n.Inputs[1] == scores.Output && isScalar(n.Inputs[2]):
		mask, m.Hidden = n.Inputs[0], floats(n.Inputs[2])[0]
	default:
		return false
	}
	if !shapeOf(mask).Known() || lastSize(mask) != lastSize(scores.Output) {
		return false
	}
	m.mask = labelled{mask, scores.labels[len(scores.labels)-len(shapeOf(mask).Dims):]}
	return true
}

// join checks that the second product sums over the keys and keeps the queries, and works out the strides.
func (m *attentionMatch) join(first, second contraction) bool {
	// renamed returns the second product's letter for an axis of the scores.
	renamed := func(label byte) byte { return second.a.labels[strings.IndexByte(first.out.labels, label)] }
	if renamed(first.column) != second.inner || renamed(first.row) != second.row {
		return false
	}
	var heads []byte
	for _, label := range first.heads {
		heads, m.Heads = append(heads, renamed(label)), append(m.Heads, first.out.size(label))
	}
	m.Queries, m.Keys = first.out.size(first.row), first.out.size(first.column)
	m.Depth, m.Width = first.a.size(first.inner), second.out.size(second.column)
	m.Query, m.Key = first.a.strides(first.heads, first.row, first.inner), first.b.strides(first.heads, first.column, first.inner)
	m.Value, m.Out = second.b.strides(heads, second.inner, second.column), second.out.strides(heads, second.row, second.column)
	m.Mask = m.mask.strides(first.heads, first.row, first.column)
	return true
}

func attentionKernel(attention layer.Attention, shape tensor.Shape) op.Kernel {
	rule := func(s *op.Shapes) {
		s.Set(0, shape...)
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		var mask layer.AttentionMask
		if c.NumInputs() > 3 && c.In(3).DType() == tensor.Bool {
			mask.Keep = op.In[bool](c, 3)
		} else if c.NumInputs() > 3 {
			mask.Add = op.In[float32](c, 3)
		}
		attention.Run(c.Team(), op.Out[float32](c, 0), op.In[float32](c, 0), op.In[float32](c, 1), op.In[float32](c, 2), mask)
	}}
}
