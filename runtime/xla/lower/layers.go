package lower

import (
	"math"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/program"
)

// A layer is a float32 product or convolution. An elementwise node that is the only reader of a layer becomes that
// layer with a longer epilogue, and the old one is then dead.

func (n *Node) isLayer() bool {
	return n.DType == tensor.Float32 && (n.Kernel == program.Product || n.Kernel == program.Convolve)
}

// fuseLayers moves what it can into the epilogues of the current region's layers. The region must be complete.
func (b *builder) fuseLayers() {
	r, nodes := b.region, b.region.Nodes
	if !slices.ContainsFunc(nodes, (*Node).isLayer) {
		return
	}
	reads := map[*Node]int{}
	for _, v := range r.Results {
		reads[v.Node]++
	}
	for _, n := range slices.Backward(nodes) {
		for _, v := range n.Inputs {
			reads[v.Node] += min(reads[n], 1) // The reads of a dead node do not count.
		}
	}
	// The list is made again, since a node that an epilogue needs must come before its layer.
	r.Nodes = nil
	clear(r.known)
	for _, n := range nodes {
		if reads[n] > 0 && n.Kernel == program.Map && n.DType == tensor.Float32 && !b.fuseArithmetic(n, reads) {
			b.fuseActivation(n, reads)
		}
		r.Nodes = append(r.Nodes, n)
	}
}

// become makes n a copy of a layer, with more inputs.
func (n *Node) become(layer *Node, more ...Value) {
	n.Kernel, n.Params, n.Epilogue = layer.Kernel, layer.Params, layer.Epilogue
	n.Inputs = slices.Concat(layer.Inputs, more)
}

// isLocalFloats reports whether v is the whole of a float32 node of the current region.
func (b *builder) isLocalFloats(v Value) bool {
	return v.DType == tensor.Float32 && v.Node.DType == v.DType && v.IsWhole() && v.Node.Region == b.region
}

// fuseArithmetic reports whether n shifts or scales the channels of a layer or adds a residual, and then fuses the two.
func (b *builder) fuseArithmetic(n *Node, reads map[*Node]int) bool {
	f := n.Operation()
	if f != prim.OpAdd && f != prim.OpSub && f != prim.OpMul {
		return false
	}
	for i, x := range n.Inputs {
		layer, other := x.Node, n.Inputs[1-i]
		if !layer.isLayer() || !b.isLocalFloats(x) || reads[layer] > 1 || layer.Epilogue.Activation != prim.OpCopy ||
			f == prim.OpSub && i == 1 {
			continue
		}
		filter, done := layer.Inputs[1], layer.Epilogue.Terms
		channels := filter.Dims[len(filter.Dims)-1]
		rows, ok := other.reshaped([]int{n.Count / channels, channels})
		var term program.Terms
		switch perChannel := ok && (rows.Dims[0] == 1 || rows.Strides[0] == 0); {
		case perChannel && f == prim.OpMul:
			term = program.TermScale
		case perChannel && done == 0:
			term = program.TermShift
		case perChannel && done < program.TermBias:
			term = program.TermBias
		case f == prim.OpAdd && other.IsDense():
			term = program.TermResidual
		}
		if term <= done { // The epilogue has no such term, or has passed it.
			continue
		}
		if term != program.TermResidual {
			other = rows.at(0, 0)
		}
		if f == prim.OpSub {
			other = b.apply(prim.OpNeg, other)
		}
		n.become(layer, b.dense(other))
		n.Epilogue.Terms |= term
		b.region.read(n.Inputs)
		return true
	}
	return false
}

// fuseActivation fuses n with a layer if it is one activation of that, and nothing else reads what lies between them.
func (b *builder) fuseActivation(n *Node, reads map[*Node]int) {
	s := spelling{builder: b, values: map[*Node]loop.Value{}, reads: map[*Node]int{}}
	result, ok := s.add(n.Whole(n.Count))
	if !ok || s.layer == nil {
		return
	}
	for inner, count := range s.reads {
		if inner != n && count != reads[inner] {
			return
		}
	}
	s.loop.Output(result)
	s.loop.RecogniseActivations()
	code := s.loop.Code()
	activation, constant, ok := code.Activation()
	switch earlier := s.layer.Epilogue.Activation; {
	case !ok || activation == prim.OpCopy || !program.IsActivation(activation):
		return
	case earlier == prim.OpRelu && activation == prim.OpMin && constant == 6:
		activation = prim.OpRelu6
	case earlier != prim.OpCopy:
		return
	case activation == prim.OpMax && math.Float32bits(constant) == 0:
		activation = prim.OpRelu
	}
	n.become(s.layer)
	n.Epilogue.Activation, n.Epilogue.Constant = activation, constant
}

// spelling writes as a loop the elementwise nodes that depend only on one layer and on constant numbers.
type spelling struct {
	*builder
	loop   loop.Builder
	layer  *Node
	values map[*Node]loop.Value
	reads  map[*Node]int
}

// maxSpellingNodes is more than any activation takes.
const maxSpellingNodes = 16

// add returns the loop's value for v, and reports whether there is one.
func (s *spelling) add(v Value) (_ loop.Value, ok bool) {
	if bits := v.uniformBytes(); bits != nil {
		return s.loop.Constant(v.DType, bits), true
	}
	n := v.Node
	s.reads[n]++
	switch {
	case !s.isLocalFloats(v) || len(s.reads) > maxSpellingNodes:
		return 0, false
	case s.reads[n] > 1:
	case n.isLayer() && s.layer == nil:
		s.layer, s.values[n] = n, s.loop.Input(tensor.Float32, loop.PerElement)
	case n.Kernel == program.Map:
		args, operation := make([]loop.Value, len(n.Inputs)), n.Operation()
		for i, input := range n.Inputs {
			args[i], ok = s.add(input)
			if !ok {
				return 0, false
			}
		}
		if (operation == prim.OpMin || operation == prim.OpMax) && n.Inputs[0].uniformBytes() != nil {
			slices.Reverse(args) // An activation takes its constant second.
		}
		s.values[n] = s.loop.Apply(operation, args...)
	default:
		return 0, false
	}
	return s.values[n], true
}
