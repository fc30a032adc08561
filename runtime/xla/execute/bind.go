package execute

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/program"
)

// frame is the state of one replica's run.
type frame struct {
	spaces  []unsafe.Pointer
	team    parallel.Team
	replica int
	peers   peers
}

func (f *frame) at(o *program.Operand) unsafe.Pointer { return unsafe.Add(f.spaces[o.Space], o.Offset) }

func elements[T any](f *frame, o *program.Operand) []T { return unsafe.Slice((*T)(f.at(o)), o.Count()) }

// routine is steps whose loops have been chosen for this CPU. It throws what goes wrong.
type routine func(*frame)

// binder chooses the loops of a program's steps.
type binder struct {
	// own has what has been packed of the program's own constants.
	own packings
	// shared has the constants of the spaces from firstShared on.
	shared      []*Constant
	firstShared int
}

func (b *binder) bind(steps []program.Step) routine {
	var routines []routine
	for i := 0; i < len(steps); {
		scalars := 0
		for i+scalars < len(steps) && steps[i+scalars].IsScalar() {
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

func (b *binder) bindStep(s *program.Step) routine {
	return [program.NumKernels]func(*program.Step) routine{
		program.Copy: bindCopy, program.Map: bindFusion, program.Reduce: bindReduce, program.Product: b.bindProduct,
		program.Convolve: b.bindConvolve, program.Gather: bindGather, program.Scatter: bindScatter, program.Rank: bindRank,
		program.Sort: b.bindSort, program.Iota: bindIota, program.While: b.bindWhile, program.Branch: b.bindBranch,
		program.Replica: bindReplica, program.Exchange: bindExchange, program.Fourier: bindFourier,
		program.Lapack: bindLapack,
	}[s.Kernel](s)
}

func (b *binder) bindWhile(s *program.Step) routine {
	if !slices.ContainsFunc(slices.Concat(s.Blocks...), func(inner program.Step) bool { return !inner.IsScalar() }) {
		return bindScalarWhile(s)
	}
	test, body, verdict := b.bind(s.Blocks[0]), b.bind(s.Blocks[1]), &s.Operands[0]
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

func (b *binder) bindBranch(s *program.Step) routine {
	branches := make([]routine, len(s.Blocks))
	for i, block := range s.Blocks {
		branches[i] = b.bind(block)
	}
	// A negative number is as far out of range as a large one.
	return func(f *frame) { branches[min(*(*uint32)(f.at(&s.Operands[0])), uint32(len(branches)-1))](f) }
}

// Once runs steps that have no operand in program.SpaceConstants and no collective, on the calling thread. It throws
// what goes wrong.
func Once(steps []program.Step, spaces []unsafe.Pointer) {
	new(binder).bind(steps)(&frame{spaces: spaces})
}
