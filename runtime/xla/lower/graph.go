package lower

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/program"
)

// The kernels that nodes have and steps do not.
const (
	Fold     = program.NumKernels + iota // Reduces rows, as part of a fusion.
	Constant                             // Has Elements.
	Given                                // Is provided by the owner of its region: an argument, or the state of a loop.
	Part                                 // Is one result of a loop, a branch or a routine, which is its input.
)

// Node is a flat array and the way to compute it. There are no tuples in a graph of nodes.
type Node struct {
	Kernel program.Kernel
	DType  tensor.DType
	Count  int
	Inputs []Value
	Params []int
	// Epilogue is that of a product or a convolution. Its terms are the inputs after the first two.
	Epilogue program.Epilogue

	id     int
	Region *Region // Nil for a constant.
	constant
	// Places says where a copy puts each input. For a scatter it has the window, and for a transform its result.
	Places []program.View
	// Blocks are the regions that the node runs, and Parts its results if it has several.
	Blocks []*Region
	Parts  []*Node
	// ReadOnly marks memory that a scatter or a loop must not take over.
	ReadOnly bool
}

// Bytes returns the size of the elements.
func (n *Node) Bytes() int { return n.Count * n.DType.Size() }

// Whole returns all the elements, as a row-major array.
func (n *Node) Whole(dims ...int) Value { return Value{n, program.DenseView(n.DType, dims...)} }

// Region is a list of nodes that run together: the entry computation, a branch, or the test or body of a loop.
type Region struct {
	parent  *Region
	Nodes   []*Node // Inputs first.
	Given   []*Node // What the owner of the region provides.
	Results []Value
	// captured are the nodes of enclosing regions that this one reads.
	captured []*Node
	captures map[*Node]bool
	known    map[string]*Node
}

func newRegion(parent *Region) *Region {
	return &Region{parent: parent, captures: map[*Node]bool{}, known: map[string]*Node{}}
}

func (r *Region) read(values []Value) {
	for _, v := range values {
		if n := v.Node; n.Region != nil && n.Region != r && !r.captures[n] {
			r.captures[n], r.captured = true, append(r.captured, n)
		}
	}
}
