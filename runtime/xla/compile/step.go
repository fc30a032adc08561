package compile

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
)

// kernel says what a node or a step does. Stored programs hold these numbers, so new ones go at the end.
type kernel int

// A step's first operand is its result, unless the comment says otherwise.
const (
	kernelCopy     kernel = iota // The source.
	kernelMap                    // See fusion.
	kernelReduce                 // The source; the params are a function and the axes.
	kernelProduct                // Two batches of matrices.
	kernelConvolve               // An image and a filter; the groups, and each axis's places, stride, dilation and padding.
	kernelGather                 // A window and its distances.
	kernelScatter                // The result is a window. Its distances and the updates; a function.
	kernelRank                   // The keys; how many to take from a row, and 1 for the greatest.
	kernelSort                   // Two places and a verdict, which a block compares and sets; the length of a row.
	kernelIota                   // Nothing.
	kernelWhile                  // No result, but a predicate. One block sets it, and the other is the body.
	kernelBranch                 // No result, but the number of a block.
	kernelReplica                // Nothing.
	kernelExchange               // The pieces to offer; a route for each replica.
	numStepKernels

	// These are for nodes only.
	kernelFold     // Reduces rows, as part of a fusion.
	kernelConstant // See node.data.
	kernelGiven    // See region.given.
	kernelPart     // See node.parts.
)

// The spaces of memory. The leaves of the arguments follow, and then those of the result.
const (
	spaceConstants = iota
	spaceArena
	firstArgumentSpace
)

// operand is a view of one of a run's spaces.
type operand struct {
	view
	space int
	// storage stands for the space, and for more offset, until memory has been assigned.
	storage *storage
}

// step is one call of a kernel. It is plain data that suits any CPU.
type step struct {
	kernel   kernel
	operands []operand
	params   []int
	blocks   [][]step
	epilogue epilogue
}

// epilogue is what a float32 product or convolution does to each sum before storing it. Each step is rounded:
// activation((sum + shift)*scale + bias + residual). The zero value does nothing.
type epilogue struct {
	// terms says which arrays follow the step's three operands.
	terms      terms
	activation function
	// constant is the second operand of an activation that has two.
	constant float32
}

// terms is a set of the arrays in an epilogue, whose bits are in the order of their use.
type terms int

// A residual is laid out like the result. The other terms have an element for each column or channel.
const (
	termShift terms = 1 << iota
	termScale
	termBias
	termResidual
)

func (k kernel) hasEpilogue() bool { return k == kernelProduct || k == kernelConvolve }

// frame is the state of one replica's run.
type frame struct {
	spaces  []unsafe.Pointer
	team    parallel.Team
	replica int
	peers   peers
}

func (f *frame) at(o *operand) unsafe.Pointer { return unsafe.Add(f.spaces[o.space], o.offset) }

func elements[T any](f *frame, o *operand) []T { return unsafe.Slice((*T)(f.at(o)), o.Count()) }

// routine is steps whose loops have been chosen for this CPU. It throws what goes wrong.
type routine func(*frame)

// binder chooses the loops of a program's steps.
type binder struct{ weights map[string]*weights }

func (b *binder) bind(steps []step) routine {
	var routines []routine
	for i := 0; i < len(steps); {
		scalars := 0
		for i+scalars < len(steps) && steps[i+scalars].isScalar() {
			scalars++
		}
		if scalars > 0 {
			routines, i = append(routines, bindScalars(steps[i:i+scalars])), i+scalars
		} else {
			routines, i = append(routines, b.bindStep(&steps[i])), i+1
		}
	}
	if len(routines) == 1 {
		return routines[0]
	}
	return func(f *frame) {
		for _, run := range routines {
			status.Check(f.team.Cancel.Err())
			run(f)
		}
	}
}

func (b *binder) bindStep(s *step) routine {
	return [numStepKernels]func(*step) routine{
		kernelCopy: bindCopy, kernelMap: bindFusion, kernelReduce: bindReduce, kernelProduct: b.bindProduct,
		kernelConvolve: b.bindConvolve, kernelGather: bindGather, kernelScatter: bindScatter, kernelRank: bindRank,
		kernelSort: b.bindSort, kernelIota: bindIota, kernelWhile: b.bindWhile, kernelBranch: b.bindBranch,
		kernelReplica: bindReplica, kernelExchange: bindExchange,
	}[s.kernel](s)
}

func (b *binder) bindWhile(s *step) routine {
	if !slices.ContainsFunc(slices.Concat(s.blocks...), func(inner step) bool { return !inner.isScalar() }) {
		return bindScalarWhile(s)
	}
	test, body, verdict := b.bind(s.blocks[0]), b.bind(s.blocks[1]), &s.operands[0]
	return func(f *frame) {
		holds := (*byte)(f.at(verdict))
		for test(f); *holds != 0; test(f) {
			if err := f.team.Cancel.Err(); err != nil {
				status.Throw(err)
			}
			body(f)
		}
	}
}

func (b *binder) bindBranch(s *step) routine {
	branches := make([]routine, len(s.blocks))
	for i, block := range s.blocks {
		branches[i] = b.bind(block)
	}
	// A negative number is as far out of range as a large one.
	return func(f *frame) { branches[min(*(*uint32)(f.at(&s.operands[0])), uint32(len(branches)-1))](f) }
}
