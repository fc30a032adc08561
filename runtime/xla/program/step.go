// Package program describes a compiled XLA module as plain data that suits any CPU: a list of steps, each of which
// calls a kernel on views of memory. It stores programs as bytes, and checks those that it reads back.
package program

import "libtfgo/runtime/compute/prim"

// Kernel says what a step does. Stored programs hold these numbers, so new ones go at the end.
type Kernel int

// The kernels. A step's first operand is its result, unless the comment says otherwise.
const (
	// Copy copies its second operand.
	Copy Kernel = iota
	// Map runs a fused loop: see FusionParams.
	Map
	// Reduce reduces its second operand. The params are an operation and the axes.
	Reduce
	// Product multiplies two batches of matrices.
	Product
	// Convolve convolves an image with a filter. The params are the number of groups and then, for each spatial
	// axis, the size of the result, the stride, the dilation and the padding at the start.
	Convolve
	// Gather copies a window (the second operand) from each of a list of distances (the third).
	Gather
	// Scatter moves its first operand, a window, by each of the distances in the second, and there combines it
	// with an update from the third. The param is the operation.
	Scatter
	// Rank gives the places of the least keys in each row of its second operand. The params are how many to take,
	// and 1 to take the greatest instead.
	Rank
	// Sort gives the order of each row, whose length is the param. For each comparison it writes two places to its
	// second and third operands, and its block writes to the fourth whether they are in order.
	Sort
	// Iota counts from zero.
	Iota
	// While has no result. Its first block sets its one operand, and while that is true the second block runs.
	While
	// Branch has no result. Its one operand says which of its blocks runs.
	Branch
	// Replica gives the number of the replica.
	Replica
	// Exchange offers the pieces in its second operand to the other replicas, and copies some of theirs. For each
	// replica the params have the leader and the size of its group, which piece it copies, and the replicas that it
	// copies from. A source of -1 gives zeros.
	Exchange
	// Fourier transforms its second operand. The params are XLA's number for the transform, and how many axes it has.
	Fourier
	// Lapack has the results and then the operands of a routine. The params are a lapack.Plan.
	Lapack
	// NumKernels counts the kernels.
	NumKernels
)

// MaxImageAxes is the most spatial dimensions of a convolution.
const MaxImageAxes = 3

// The spaces of memory. The leaves of the arguments follow, and then those of the result.
const (
	SpaceConstants = iota
	SpaceArena
	FirstArgumentSpace
)

// Operand is a view of one of a run's spaces.
type Operand struct {
	View
	Space int
}

// Step is one call of a kernel. It is plain data that suits any CPU.
type Step struct {
	Kernel   Kernel
	Operands []Operand
	Params   []int
	Blocks   [][]Step
	Epilogue Epilogue
}

// Epilogue is what a float32 product or convolution does to each sum before storing it. Each step is rounded:
// activation((sum + shift)*scale + bias + residual). The zero value does nothing.
type Epilogue struct {
	// Terms says which arrays follow the step's three operands.
	Terms      Terms
	Activation prim.Operation
	// Constant is the second operand of an activation that has two.
	Constant float32
}

// Terms is a set of the arrays in an epilogue, whose bits are in the order of their use.
type Terms int

// The terms. A residual is laid out like the result. The other terms have an element for each column or channel.
const (
	TermShift Terms = 1 << iota
	TermScale
	TermBias
	TermResidual
)

// IsScalar reports whether s copies or computes a single element.
func (s *Step) IsScalar() bool {
	return s.Kernel == Copy && s.Operands[0].Count() == 1 || s.Kernel == Map && s.Params[0]*s.Params[1] == 1
}

func (k Kernel) hasEpilogue() bool { return k == Product || k == Convolve }
