package lower

import (
	"crypto/sha256"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// Evaluator runs a region that reads only constants, and writes its one result.
type Evaluator func(r *Region, result []byte)

// constant is the part of a node that only a constant has.
type constant struct {
	// Name, unless it is empty, stands for these elements in every compilation of the module. Such a constant is large,
	// and is computed only if its elements are asked for.
	Name string

	elements []byte
	compute  func() []byte
	// derivations counts the steps that lead here from the module's own constants.
	derivations int
}

// Elements returns those of a constant, aligned.
func (c *constant) Elements() []byte {
	if c.compute != nil {
		c.elements, c.compute = c.compute(), nil
	}
	return c.elements
}

// maxFolded is the most elements of a constant that folding makes, unless it only rearranges a larger one.
const maxFolded = 4096

// maxDerivations bounds the arrays that are held while one derived constant is computed.
const maxDerivations = 8

// constant keeps data, which is aligned to its elements.
func (b *builder) constant(dtype tensor.DType, data []byte, dims ...int) Value {
	key := ""
	if len(data) <= maxFolded {
		key = string(append([]byte{byte(dtype)}, data...))
	}
	n := b.constants[key]
	if n == nil {
		n = &Node{Kernel: Constant, DType: dtype, Count: len(data) / dtype.Size(), id: b.spend()}
		n.elements = data
		if key != "" {
			b.constants[key] = n
		}
	}
	return n.Whole(dims...)
}

// named returns the one node for a named constant.
func (b *builder) named(dtype tensor.DType, count int, c constant) *Node {
	key := "\x00" + c.Name // No dtype is zero.
	if b.constants[key] == nil {
		b.constants[key] = &Node{Kernel: Constant, DType: dtype, Count: count, id: b.spend(), constant: c}
	}
	return b.constants[key]
}

func lowerConstant(b *builder, in *hlo.Instruction, _ []Value) (leaves []Value) {
	for _, literal := range in.Literals() {
		shape := literal.Shape
		aligned := func() []byte {
			if literal.Name != "" && uintptr(unsafe.Pointer(unsafe.SliceData(literal.Data)))%uintptr(shape.DType.Size()) == 0 {
				return literal.Data
			}
			return append(program.AlignedBytes(len(literal.Data))[:0], literal.Data...)
		}
		var n *Node
		if literal.Name != "" && len(literal.Data) > maxFolded {
			n = b.named(shape.DType, shape.Dims.Count(), constant{Name: literal.Name, compute: aligned})
		} else {
			n = b.constant(shape.DType, aligned()).Node
		}
		leaves = append(leaves, n.Whole().with(shape.Dims, shape.Strides()))
	}
	return leaves
}

// compute returns the elements of a node whose inputs are constants.
func (b *builder) compute(n *Node) []byte {
	data := program.AlignedBytes(n.Bytes())
	n.Region = &Region{Nodes: []*Node{n}, Results: []Value{n.Whole(n.Count)}}
	b.evaluate(n.Region, data)
	return data
}

func (n *Node) canFold() bool {
	limit := maxFolded
	if n.Kernel == program.Copy && n.Inputs[0].Node.Name == "" {
		limit = max(limit, n.Inputs[0].Node.Count)
	}
	return n.Count <= limit && n.Kernel != program.Replica && n.Kernel != program.Exchange &&
		!slices.ContainsFunc(n.Inputs, func(v Value) bool { return v.Node.Kernel != Constant || v.Count() > limit })
}

// isDerived reports whether n only rearranges, converts or scales named constants, as is done to weights.
func (n *Node) isDerived() bool {
	if n.Kernel != program.Copy && n.Kernel != program.Map || n.Bytes() <= maxFolded {
		return false
	}
	room := 0
	for _, v := range n.Inputs {
		if v.Node.Kernel != Constant || v.Node.derivations >= maxDerivations {
			return false
		}
		if v.Node.Name != "" {
			room += v.Node.Count
		}
	}
	return n.Count <= room
}

// derive returns the constant for a node for which isDerived holds. Its name says how it is made.
func (b *builder) derive(n *Node) *Node {
	name := sha256.Sum256([]byte(n.key(func(input *Node) []byte {
		identity := append([]byte{0}, input.Name...)
		if input.Name == "" {
			identity = append([]byte{1}, input.Elements()...)
		}
		sum := sha256.Sum256(identity)
		return sum[:]
	})))
	derived := constant{Name: string(name[:]), compute: func() []byte { return b.compute(n) }}
	for _, v := range n.Inputs {
		derived.derivations = max(derived.derivations, v.Node.derivations+1)
	}
	return b.named(n.DType, n.Count, derived)
}

// uniformBytes returns the one element that v repeats, if it is such a constant.
func (v Value) uniformBytes() []byte {
	varies := func(s int) bool { return s != 0 }
	if v.Node.Kernel != Constant || v.Count() == 0 || slices.ContainsFunc(v.Merged().Strides, varies) {
		return nil
	}
	return v.Node.Elements()[v.Offset:][:v.DType.Size()]
}
