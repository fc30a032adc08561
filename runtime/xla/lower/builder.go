package lower

import (
	"encoding/binary"
	"unsafe"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// builder makes nodes. It folds those whose inputs are constant, and makes equal ones only once.
type builder struct {
	region    *Region
	replicas  int
	evaluate  Evaluator
	constants map[string]*Node
	// work counts the nodes that have been made and the instructions that have been lowered.
	work int
	// lanewise remembers the answers of isLanewise.
	lanewise map[*hlo.Computation]bool
	// captured has the leaves of the instructions that nested computations read.
	captured map[*hlo.Instruction][]Value
}

func newBuilder(replicas int, evaluate Evaluator) *builder {
	loweringsOnce.Do(fillLowerings)
	return &builder{
		replicas: replicas, evaluate: evaluate, constants: map[string]*Node{}, lanewise: map[*hlo.Computation]bool{},
		captured: map[*hlo.Instruction][]Value{},
	}
}

func (b *builder) spend() int {
	b.work++
	CheckWork(b.work)
	return b.work
}

// CheckWork throws if a module has that many operations, and those are too many.
func CheckWork(work int) {
	if work > limits.XLAOperations {
		status.Throw(status.Errorf(status.ResourceExhausted,
			"the module has more than %d operations once its calls are inlined", limits.XLAOperations))
	}
}

// inlinedSize counts instructions, so that calls which multiply are refused before they take any memory.
func inlinedSize(c *hlo.Computation, known map[*hlo.Computation]int) int {
	if known[c] == 0 {
		size := len(c.Instructions)
		for _, in := range c.Instructions {
			for _, called := range in.Called {
				size += inlinedSize(called, known)
			}
		}
		CheckWork(size)
		known[c] = size
	}
	return known[c]
}

// record appends n to the current region as it is.
func (b *builder) record(n *Node) *Node {
	for _, block := range n.Blocks {
		for _, captured := range block.captured {
			n.Inputs = append(n.Inputs, captured.Whole(captured.Count))
		}
	}
	n.id, n.Region = b.spend(), b.region
	b.region.read(n.Inputs)
	b.region.Nodes = append(b.region.Nodes, n)
	return n
}

// given returns an array that the owner of the current region provides.
func (b *builder) given(dtype tensor.DType, dims ...int) Value {
	n := b.record(&Node{Kernel: Given, DType: dtype, Count: tensor.Shape(dims).Count(), ReadOnly: true})
	b.region.Given = append(b.region.Given, n)
	return n.Whole(dims...)
}

// unknown returns a placeholder like v, to which a computation is applied only to find out what it computes.
// Nothing that runs may depend on it.
func (b *builder) unknown(v Value) Value {
	return b.record(&Node{Kernel: Given, DType: v.DType, Count: v.Count()}).Whole(v.Dims...)
}

// add returns the result of n, which has the given dimensions.
func (b *builder) add(n *Node, dims ...int) Value {
	status.Check(hlo.Array(n.DType, dims...).Validate())
	n.Count = tensor.Shape(dims).Count()
	if n.Count == 0 {
		return b.constant(n.DType, nil, dims...)
	}
	if n.Blocks != nil {
		return b.record(n).Whole(dims...)
	}
	key := n.key(func(input *Node) []byte { return binary.AppendVarint(nil, int64(input.id)) })
	for r := b.region; r != nil; r = r.parent {
		if same := r.known[key]; same != nil {
			return same.Whole(dims...)
		}
	}
	switch {
	case n.isDerived():
		n = b.derive(n)
	case n.canFold():
		n = b.constant(n.DType, b.compute(n)).Node
	default:
		b.record(n)
	}
	b.region.known[key] = n
	return n.Whole(dims...)
}

// key is equal for nodes that compute the same, given bytes that tell their inputs apart.
func (n *Node) key(identify func(input *Node) []byte) string {
	var key []byte
	add := func(numbers ...int) {
		key = binary.AppendVarint(key, int64(len(numbers)))
		for _, number := range numbers {
			key = binary.AppendVarint(key, int64(number))
		}
	}
	addView := func(v program.View) {
		add(int(v.DType), v.Offset)
		add(v.Dims...)
		add(v.Strides...)
	}
	add(int(n.Kernel), int(n.DType), n.Count, len(n.Inputs))
	add(n.Params...)
	for _, v := range n.Inputs {
		if n.Kernel == program.Map {
			v.View = v.Merged()
		}
		key = append(key, identify(v.Node)...)
		addView(v.View)
	}
	for _, place := range n.Places {
		addView(place)
	}
	return string(key)
}

// block returns the region that body builds.
func (b *builder) block(body func() []Value) *Region {
	r := newRegion(b.region)
	b.region = r
	r.Results = body()
	r.read(r.Results)
	b.fuseLayers()
	b.region = r.parent
	return r
}

// withParts records a node that has a result like each of the values.
func (b *builder) withParts(n *Node, like []Value) []Value {
	n.DType = tensor.Uint8
	b.record(n)
	return each(like, func(v Value) Value {
		part := b.record(&Node{Kernel: Part, DType: v.DType, Count: v.Count(), Inputs: []Value{n.Whole(0)}})
		n.Parts = append(n.Parts, part)
		return part.Whole(v.Dims...)
	})
}

// dense returns v with its elements together, in row-major order.
func (b *builder) dense(v Value) Value {
	if v.IsDense() {
		return v.with(v.Dims, v.Dims.Strides())
	}
	return b.assemble(v.Dims, []Value{v}, []program.View{program.DenseView(v.DType, v.Dims...)})
}

// assemble copies each piece to its place in a new array, in order.
func (b *builder) assemble(dims []int, pieces []Value, places []program.View) Value {
	return b.add(&Node{Kernel: program.Copy, DType: pieces[0].DType, Inputs: pieces, Places: places}, dims...)
}

func (b *builder) reshape(v Value, dims ...int) Value {
	result, ok := v.reshaped(dims)
	if !ok {
		result, _ = b.dense(v).reshaped(dims)
	}
	return result
}

// iota returns the index along an axis at each place of dims.
func (b *builder) iota(dims []int, axis int) Value {
	if tensor.Shape(dims).Count() == 0 {
		return b.constant(tensor.Int64, nil, dims...)
	}
	return b.add(&Node{Kernel: program.Iota, DType: tensor.Int64}, dims[axis]).broadcast(dims, axis)
}

// integer returns a scalar that holds the low bits of number.
func (b *builder) integer(dtype tensor.DType, number int64) Value {
	data := program.AlignedBytes(8)
	*(*int64)(unsafe.Pointer(&data[0])) = number
	return b.constant(dtype, data[:dtype.Size()])
}

func (b *builder) index(number int) Value { return b.integer(tensor.Int64, int64(number)) }

// number returns a scalar of any dtype.
func (b *builder) number(dtype tensor.DType, number float64) Value {
	return b.cast(b.constant(tensor.Float64, slicex.As[byte]([]float64{number})), dtype)
}
