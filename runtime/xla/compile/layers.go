package compile

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
)

// A layer is a float32 product or convolution. An elementwise node that is the only reader of a layer becomes that
// layer with a longer epilogue, and the old one is then dead.

func (n *node) isLayer() bool {
	return n.dtype == tensor.Float32 && (n.kernel == kernelProduct || n.kernel == kernelConvolve)
}

// fuseLayers moves what it can into the epilogues of the current region's layers. The region must be complete.
func (b *builder) fuseLayers() {
	r, nodes := b.region, b.region.nodes
	if !slices.ContainsFunc(nodes, (*node).isLayer) {
		return
	}
	reads := map[*node]int{}
	for _, v := range r.results {
		reads[v.node]++
	}
	for _, n := range slices.Backward(nodes) {
		for _, v := range n.inputs {
			reads[v.node] += min(reads[n], 1) // The reads of a dead node do not count.
		}
	}
	// The list is made again, since a node that an epilogue needs must come before its layer.
	r.nodes = nil
	clear(r.known)
	for _, n := range nodes {
		if reads[n] > 0 && n.kernel == kernelMap && n.dtype == tensor.Float32 && !b.fuseArithmetic(n, reads) {
			b.fuseActivation(n, reads)
		}
		r.nodes = append(r.nodes, n)
	}
}

// become makes n a copy of a layer, with more inputs.
func (n *node) become(layer *node, more ...value) {
	n.kernel, n.params, n.epilogue = layer.kernel, layer.params, layer.epilogue
	n.inputs = slices.Concat(layer.inputs, more)
}

// isLocalFloats reports whether v is the whole of a float32 node of the current region.
func (b *builder) isLocalFloats(v value) bool {
	return v.dtype == tensor.Float32 && v.node.dtype == v.dtype && v.isWhole() && v.node.region == b.region
}

// fuseArithmetic reports whether n shifts or scales the channels of a layer or adds a residual, and then fuses the two.
func (b *builder) fuseArithmetic(n *node, reads map[*node]int) bool {
	f := n.function()
	if f != fnAdd && f != fnSub && f != fnMul {
		return false
	}
	for i, x := range n.inputs {
		layer, other := x.node, n.inputs[1-i]
		if !layer.isLayer() || !b.isLocalFloats(x) || reads[layer] > 1 || layer.epilogue.activation != fnNone ||
			f == fnSub && i == 1 {
			continue
		}
		filter, done := layer.inputs[1], layer.epilogue.terms
		channels := filter.Dims[len(filter.Dims)-1]
		rows, ok := other.reshaped([]int{n.count / channels, channels})
		var term terms
		switch perChannel := ok && (rows.Dims[0] == 1 || rows.Strides[0] == 0); {
		case perChannel && f == fnMul:
			term = termScale
		case perChannel && done == 0:
			term = termShift
		case perChannel && done < termBias:
			term = termBias
		case f == fnAdd && other.IsDense():
			term = termResidual
		}
		if term <= done { // The epilogue has no such term, or has passed it.
			continue
		}
		if term != termResidual {
			other = rows.at(0, 0)
		}
		if f == fnSub {
			other = b.apply(fnNeg, other)
		}
		n.become(layer, b.dense(other))
		n.epilogue.terms |= term
		b.region.read(n.inputs)
		return true
	}
	return false
}

// fuseActivation fuses n with a layer if it is one activation of that, and nothing else reads what lies between them.
func (b *builder) fuseActivation(n *node, reads map[*node]int) {
	s := spelling{builder: b, values: map[*node]loop.Value{}, reads: map[*node]int{}}
	result, ok := s.add(n.whole(n.count))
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
	operation, constant, ok := code.Activation()
	activation := functionOf(operation)
	switch earlier := s.layer.epilogue.activation; {
	case !ok || !activation.isActivation():
		return
	case earlier == fnRelu && activation == fnMin && constant == 6:
		activation = fnRelu6
	case earlier != fnNone:
		return
	case activation == fnMax && constant == 0:
		activation = fnRelu
	}
	n.become(s.layer)
	n.epilogue.activation, n.epilogue.constant = activation, constant
}

// spelling writes as a loop the elementwise nodes that depend only on one layer and on constant numbers.
type spelling struct {
	*builder
	loop   loop.Builder
	layer  *node
	values map[*node]loop.Value
	reads  map[*node]int
}

// maxSpellingNodes is more than any activation takes.
const maxSpellingNodes = 16

// add returns the loop's value for v, and reports whether there is one.
func (s *spelling) add(v value) (_ loop.Value, ok bool) {
	if bits := v.uniformBytes(); bits != nil {
		return s.loop.Constant(v.dtype, bits), true
	}
	n := v.node
	s.reads[n]++
	switch {
	case !s.isLocalFloats(v) || len(s.reads) > maxSpellingNodes:
		return 0, false
	case s.reads[n] > 1:
	case n.isLayer() && s.layer == nil:
		s.layer, s.values[n] = n, s.loop.Input(tensor.Float32, loop.PerElement)
	case n.kernel == kernelMap:
		args, operation := make([]loop.Value, len(n.inputs)), operations[n.function()]
		for i, input := range n.inputs {
			args[i], ok = s.add(input)
			if !ok {
				return 0, false
			}
		}
		if (operation == prim.OpMin || operation == prim.OpMax) && n.inputs[0].uniformBytes() != nil {
			slices.Reverse(args) // An activation takes its constant second.
		}
		s.values[n] = s.loop.Apply(operation, args...)
	default:
		return 0, false
	}
	return s.values[n], true
}
