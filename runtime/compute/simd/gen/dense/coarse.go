package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// A coarse tile drops the last bits of each pair of products, so that it can sum several in 16 bits before it widens
// them. That takes half the multiplications. See simd.Narrow.

const (
	coarseName  = "AVX2Coarse"
	droppedBits = 4
	// shortSteps cannot overflow 16 bits.
	shortSteps = 1 << droppedBits
	// restoring has a factor for each half of a word, which puts the bits back and undoes the sign of the second.
	restoring = (1<<16-shortSteps)<<16 | shortSteps
)

func (n *narrow) isCoarse() bool { return n != nil && n.name == coarseName }

// wideSums are on the stack, with the number of steps that the short sums in the registers still have room for.
type wideSums struct{ sums, stepsLeft Mem }

// newWideSums expects the short sums to be zero.
func (t tile) newWideSums() *wideSums {
	t.wide = &wideSums{AllocLocal((t.rows*t.vectors + 1) * t.Bytes), AllocLocal(8)}
	t.eachWideSum(func(short Op, wide Mem) { t.Move(wide, short) })
	MOVQ(U32(shortSteps), t.wide.stepsLeft)
	return t.wide
}

func (t tile) eachWideSum(visit func(short Op, wide Mem)) {
	first := GP64()
	LEAQ(t.wide.sums.Offset(t.Bytes-1), first)
	ANDQ(I8(-t.Bytes), first)
	for i, short := range slices.Concat(t.sums...) {
		visit(short, t.At(first, i))
	}
}

// widen leaves the whole sum in the register of a short one.
func (t tile) widen(short Op, wide Mem) {
	VPMADDWD(t.ConstBits(restoring), short, short)
	VPADDD(wide, short, short)
}

// makeRoomFor empties the short sums of a coarse tile, unless they can take that many more steps.
func (t tile) makeRoomFor(steps int) {
	if t.wide == nil {
		return
	}
	hasRoom := isa.NewLabel("hasRoom")
	SUBQ(U8(steps), t.wide.stepsLeft)
	JGE(LabelRef(hasRoom))
	t.eachWideSum(func(short Op, wide Mem) {
		t.widen(short, wide)
		t.Move(wide, short)
		t.Zero(short)
	})
	MOVQ(U32(shortSteps-steps), t.wide.stepsLeft)
	Label(hasRoom)
}

func (t tile) addCoarseProduct(sum, a, b Op) {
	pairs := t.Vec()
	VPMADDUBSW(b, a, pairs)
	VPSRAW(U8(droppedBits), pairs, pairs)
	VPADDW(pairs, sum, sum)
}
