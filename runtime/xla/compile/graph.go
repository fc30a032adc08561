package compile

import (
	"slices"
	"unsafe"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// node is a flat array and the way to compute it. There are no tuples in a graph of nodes.
type node struct {
	kernel kernel
	dtype  tensor.DType
	count  int
	inputs []value
	params []int
	// epilogue is that of a product or a convolution. Its terms are the inputs after the first two.
	epilogue epilogue

	id     int
	region *region // Nil for a constant.
	data   []byte  // The elements of a constant.
	// places says where kernelCopy puts each input.
	places []view
	// blocks are the regions that the node runs, and parts its results if it has several.
	blocks []*region
	parts  []*node
	// readOnly marks memory that a scatter or a loop must not take over.
	readOnly bool

	// Scheduling fills in the rest.
	uses    []use
	group   *group
	storage *storage
}

func (n *node) whole(dims ...int) value { return value{n, denseView(n.dtype, dims...)} }

// region is a list of nodes that run together: the entry computation, a branch, or the test or body of a loop.
type region struct {
	parent  *region
	nodes   []*node // Inputs first.
	given   []*node // What the owner of the region provides.
	results []value
	// captured are the nodes of enclosing regions that this one reads.
	captured []*node
	captures map[*node]bool
	known    map[string]*node
}

func newRegion(parent *region) *region {
	return &region{parent: parent, captures: map[*node]bool{}, known: map[string]*node{}}
}

func (r *region) read(values []value) {
	for _, v := range values {
		if n := v.node; n.region != nil && n.region != r && !r.captures[n] {
			r.captures[n], r.captured = true, append(r.captured, n)
		}
	}
}

// builder makes nodes. It folds those whose inputs are constant, and makes equal ones only once.
type builder struct {
	region    *region
	replicas  int
	constants map[string]*node
	// work counts the nodes that have been made and the instructions that have been lowered.
	work int
	// lanewise remembers the answers of isLanewise.
	lanewise map[*hlo.Computation]bool
}

// maxFolded is the most elements of a constant that folding makes, unless it only rearranges a larger one.
const maxFolded = 4096

func (b *builder) spend() int {
	b.work++
	checkWork(b.work)
	return b.work
}

func checkWork(work int) {
	if work > limits.XLAOperations {
		status.Throw(status.Errorf(status.ResourceExhausted, "the module has more than %d operations once its calls are inlined", limits.XLAOperations))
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
		checkWork(size)
		known[c] = size
	}
	return known[c]
}

// constant keeps data, which is aligned to its elements.
func (b *builder) constant(dtype tensor.DType, data []byte, dims ...int) value {
	key := ""
	if len(data) <= maxFolded {
		key = string(append([]byte{byte(dtype)}, data...))
	}
	n := b.constants[key]
	if n == nil {
		n = &node{kernel: kernelConstant, dtype: dtype, count: len(data) / dtype.Size(), data: data, id: b.spend()}
		if key != "" {
			b.constants[key] = n
		}
	}
	return n.whole(dims...)
}

// alignedBytes returns zeros in Go memory that suit any dtype.
func alignedBytes(count int) []byte {
	return slicex.As[byte](buffer.Make[uint64](count/8 + 1))[:count:count]
}

// record appends n to the current region as it is.
func (b *builder) record(n *node) *node {
	for _, block := range n.blocks {
		for _, captured := range block.captured {
			n.inputs = append(n.inputs, captured.whole(captured.count))
		}
	}
	n.id, n.region = b.spend(), b.region
	b.region.read(n.inputs)
	b.region.nodes = append(b.region.nodes, n)
	return n
}

// given returns an array that the owner of the current region provides.
func (b *builder) given(dtype tensor.DType, dims ...int) value {
	n := b.record(&node{kernel: kernelGiven, dtype: dtype, count: tensor.Shape(dims).Count(), readOnly: true})
	b.region.given = append(b.region.given, n)
	return n.whole(dims...)
}

// unknown returns an array like v with which to see what a computation does. Nothing that runs may depend on it.
func (b *builder) unknown(v value) value {
	return b.record(&node{kernel: kernelGiven, dtype: v.dtype, count: v.Count()}).whole(v.Dims...)
}

// add returns the result of n, which has the given dimensions.
func (b *builder) add(n *node, dims ...int) value {
	status.Check(hlo.Array(n.dtype, dims...).Validate())
	n.count = tensor.Shape(dims).Count()
	if n.count == 0 {
		return b.constant(n.dtype, nil, dims...)
	}
	if n.blocks != nil {
		return b.record(n).whole(dims...)
	}
	key := n.key()
	for r := b.region; r != nil; r = r.parent {
		if same := r.known[key]; same != nil {
			return same.whole(dims...)
		}
	}
	if n.canFold() {
		n = b.constant(n.dtype, evaluate(n)).node
	} else {
		b.record(n)
	}
	b.region.known[key] = n
	return n.whole(dims...)
}

func (n *node) key() string {
	var e encoder
	e.ints([]int{int(n.kernel), int(n.dtype), n.count, len(n.inputs)})
	e.ints(n.params)
	for _, v := range n.inputs {
		e.int(v.node.id)
		if n.kernel == kernelMap {
			v.view = v.merged()
		}
		e.view(v.view)
	}
	for _, place := range n.places {
		e.view(place)
	}
	return string(e.data)
}

func (n *node) canFold() bool {
	limit := maxFolded
	if n.kernel == kernelCopy {
		limit = max(limit, n.inputs[0].node.count)
	}
	return n.count <= limit && n.kernel != kernelReplica && n.kernel != kernelExchange &&
		!slices.ContainsFunc(n.inputs, func(v value) bool { return v.node.kernel != kernelConstant || v.Count() > limit })
}

// block returns the region that body builds.
func (b *builder) block(body func() []value) *region {
	r := newRegion(b.region)
	b.region = r
	r.results = body()
	r.read(r.results)
	b.fuseLayers()
	b.region = r.parent
	return r
}

// withParts records a node that has a result like each of the values.
func (b *builder) withParts(n *node, like []value) []value {
	n.dtype = tensor.Uint8
	b.record(n)
	return each(like, func(v value) value {
		part := b.record(&node{kernel: kernelPart, dtype: v.dtype, count: v.Count(), inputs: []value{n.whole(0)}})
		n.parts = append(n.parts, part)
		return part.whole(v.Dims...)
	})
}

// dense returns v with its elements together, in row-major order.
func (b *builder) dense(v value) value {
	if v.IsDense() {
		return v.with(v.Dims, v.Dims.Strides())
	}
	return b.assemble(v.Dims, []value{v}, []view{denseView(v.dtype, v.Dims...)})
}

// assemble copies each piece to its place in a new array, in order.
func (b *builder) assemble(dims []int, pieces []value, places []view) value {
	return b.add(&node{kernel: kernelCopy, dtype: pieces[0].dtype, inputs: pieces, places: places}, dims...)
}

func (b *builder) reshape(v value, dims ...int) value {
	result, ok := v.reshaped(dims)
	if !ok {
		result, _ = b.dense(v).reshaped(dims)
	}
	return result
}

// iota returns the index along an axis at each place of dims.
func (b *builder) iota(dims []int, axis int) value {
	if tensor.Shape(dims).Count() == 0 {
		return b.constant(tensor.Int64, nil, dims...)
	}
	return b.add(&node{kernel: kernelIota, dtype: tensor.Int64}, dims[axis]).broadcast(dims, axis)
}

// integer returns a scalar that holds the low bits of number.
func (b *builder) integer(dtype tensor.DType, number int64) value {
	data := alignedBytes(8)
	*(*int64)(unsafe.Pointer(&data[0])) = number
	return b.constant(dtype, data[:dtype.Size()])
}

func (b *builder) index(number int) value { return b.integer(tensor.Int64, int64(number)) }

// number returns a scalar of any dtype.
func (b *builder) number(dtype tensor.DType, number float64) value {
	return b.cast(b.constant(tensor.Float64, slicex.As[byte]([]float64{number})), dtype)
}

// uniformBytes returns the one element that v repeats, if it is such a constant.
func (v value) uniformBytes() []byte {
	if v.node.kernel != kernelConstant || v.Count() == 0 || slices.ContainsFunc(v.merged().Strides, func(s int) bool { return s != 0 }) {
		return nil
	}
	return v.node.data[v.offset:][:v.dtype.Size()]
}
