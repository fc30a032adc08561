package optimize

import (
	"slices"

	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// normMatch collects the parts of a layer norm while its spelling is matched from the result backwards.
type normMatch struct {
	layer.LayerNorm
	fuser   *fuser
	x, mean graph.Output
}

// fuseLayerNorms replaces the dozen ops of a normalisation over the last axis by one pass over each row.
func fuseLayerNorms(f *fuser) {
	for _, n := range slices.Backward(f.body.Nodes) {
		m := normMatch{fuser: f}
		if !f.isFree(n) || !m.distributed(n.Out(0)) && !m.centred(n.Out(0)) {
			continue
		}
		norm := m.LayerNorm
		f.replace([]*graph.Node{n}, "_LayerNorm", []graph.Output{m.x}, op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
			if c.OutReusing(0, 0).Count() > 0 {
				norm.Run(c.Team(), op.Out[float32](c, 0), op.In[float32](c, 0), nil)
			}
		}})
	}
}

var additions = []string{"Add", "AddV2"}

// distributed matches x*k + (offset - mean*k), where k = rsqrt(variance + epsilon) * scale.
func (m *normMatch) distributed(o graph.Output) bool {
	return eitherOrder(o, func(scaled, shift graph.Output) bool {
		return eitherOrder(scaled, func(x, k graph.Output) bool {
			*m = normMatch{fuser: m.fuser}
			return m.optionally(k, &m.Scale, m.inverseDeviation, "Mul") && x == m.x && m.shift(shift, k)
		}, "Mul")
	}, additions...)
}

func (m *normMatch) shift(o, k graph.Output) bool {
	if n := o.Node; is(n, "Sub") {
		m.Offset = m.fuser.perChannel(n.Inputs[0], m.x, m.Width)
		return m.Offset != nil && eitherOrder(n.Inputs[1], func(a, b graph.Output) bool { return a == m.mean && b == k }, "Mul")
	}
	return m.optionally(o, &m.Offset, func(o graph.Output) bool {
		return eitherOrder(o, func(a, b graph.Output) bool { return is(a.Node, "Neg") && a.Node.Inputs[0] == m.mean && b == k }, "Mul")
	}, additions...)
}

// centred matches (x - mean) * rsqrt(variance + epsilon) * scale + offset.
func (m *normMatch) centred(o graph.Output) bool {
	*m = normMatch{fuser: m.fuser}
	return m.optionally(o, &m.Offset, func(o graph.Output) bool {
		return m.optionally(o, &m.Scale, func(o graph.Output) bool {
			return eitherOrder(o, func(a, b graph.Output) bool { return m.inverseDeviation(b) && m.isDeviation(a) }, "Mul")
		}, "Mul")
	}, additions...)
}

// optionally matches what inner does, or one of the named ops on that and a constant for each element of a row.
func (m *normMatch) optionally(o graph.Output, values *[]float32, inner func(graph.Output) bool, ops ...string) bool {
	return inner(o) || eitherOrder(o, func(a, b graph.Output) bool {
		if !m.fuser.fixed.has(b) || !inner(a) {
			return false
		}
		*values = m.fuser.perChannel(b, m.x, m.Width)
		return *values != nil
	}, ops...)
}

// inverseDeviation matches rsqrt(variance + epsilon), and finds x.
func (m *normMatch) inverseDeviation(o graph.Output) bool {
	return is(o.Node, "Rsqrt") && eitherOrder(o.Node.Inputs[0], func(variance, epsilon graph.Output) bool {
		if !isScalar(epsilon) || !isRowMean(variance) {
			return false
		}
		squares := variance.Node.Inputs[0].Node
		if is(squares, "Square") && is(squares.Inputs[0].Node, "Sub") {
			squares = squares.Inputs[0].Node
		} else if !is(squares, "SquaredDifference") {
			return false
		}
		m.x, m.mean, m.Epsilon = squares.Inputs[0], squares.Inputs[1], floats(epsilon)[0]
		m.Width = lastSize(m.x)
		return m.Width > 0 && isRowMean(m.mean) && m.mean.Node.Inputs[0] == m.x
	}, additions...)
}

func (m *normMatch) isDeviation(o graph.Output) bool {
	return is(o.Node, "Sub") && o.Node.Inputs[0] == m.x && o.Node.Inputs[1] == m.mean
}

func isRowMean(o graph.Output) bool {
	n := o.Node
	if !is(n, "Mean") || !isFloat(n) || !n.Attrs["keep_dims"].GetB() {
		return false
	}
	axes := integers(n.Inputs[1])
	return len(axes) == 1 && (axes[0] == -1 || axes[0] == len(shapeOf(o).Dims)-1)
}
