package main

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

const (
	tileRows = 6
	// unrolled is the number of steps along the depth in one turn of the main loop.
	unrolled = 4
	// sumsInFlight is enough independent sums to keep the multipliers busy. They fit in the registers at every level.
	sumsInFlight = 12
)

// tileVectors is the widest tile whose sums leave registers for a row of B and an element of A.
func tileVectors(t isa.Target) int { return (t.Registers - 2) / (tileRows + 1) }

// allTiles emits a routine for each size of tile, and returns the rows of their table. Kind is nil for floats.
func allTiles(t isa.Target, prefix string, kind *narrow) string {
	var table strings.Builder
	for rows := 1; rows <= tileRows; rows++ {
		var symbols []string
		for vectors := 1; vectors <= tileVectors(t); vectors++ {
			name := fmt.Sprintf("%s%dx%d", prefix, rows, vectors)
			tile{arguments: start(t, name, "Tiles"), narrow: kind, rows: rows, vectors: vectors}.emit()
			symbols = append(symbols, t.Symbol(name))
		}
		fmt.Fprintf(&table, "{%s},\n", strings.Join(symbols, ", "))
	}
	return table.String()
}

type tile struct {
	arguments
	narrow        *narrow
	rows, vectors int
	sums          [][]VecVirtual
	// wide is nil unless the tile is coarse.
	wide *wideSums
}

func (t tile) newSums() (sums [][]VecVirtual) {
	for range t.rows {
		sums = append(sums, t.Vecs(t.vectors))
	}
	return sums
}

func (t tile) emit() {
	t.sums = t.newSums()
	count := local(copyOf(t.field("Count")))
	mainBytes := local(wholeBytes(t.Target, t.field("Depth"), unrolled*t.Size))
	allBytes := local(wholeBytes(t.Target, t.field("Depth"), t.Size))
	countDown(count, func() {
		t.prefetchRows("C", isa.PrefetchToWrite)
		ifSet(CMPQ, t.field("Addend"), func() { t.prefetchRows("Addend", PREFETCHT0) })
		t.multiply(mainBytes, allBytes)
		t.finish()
		t.next()
	})
	isa.End()
}

// next moves the fields to the tile below, or to the one beside.
func (t tile) next() {
	below, done := isa.NewLabel("below"), isa.NewLabel("done")
	step := copyOf(t.field("NextB"))
	TESTQ(step, step)
	JEQ(LabelRef(below))
	ADDQ(step, t.field("B"))
	byColumn := []string{"C", "Shifts", "Scales", "Bias", "Addend"}
	if t.narrow.hasIntegers() {
		byColumn = append(byColumn, "ColumnSums")
	}
	for _, name := range byColumn {
		ifSet(CMPQ, t.field(name), func() { ADDQ(I32(t.vectors*t.Bytes), t.field(name)) })
	}
	JMP(LabelRef(done))
	Label(below)
	ADDQ(U8(8*t.rows), t.field("Table"))
	if t.narrow.hasIntegers() {
		ifSet(CMPQ, t.field("RowFactors"), func() { ADDQ(U8(8*t.rows), t.field("RowFactors")) })
	}
	for _, name := range []string{"C", "Addend"} {
		ifSet(CMPQ, t.field(name), func() {
			IMUL3Q(U8(t.rows), t.field(name+"Stride"), step)
			ADDQ(step, t.field(name))
		})
	}
	Label(done)
}

func (t tile) prefetchRows(name string, prefetch func(Op)) {
	row, stride := copyOf(t.field(name)), copyOf(t.field(name+"Stride"))
	for range t.rows {
		t.eachLine(Mem{Base: row}, prefetch)
		ADDQ(stride, row)
	}
}

func (t tile) eachLine(row Mem, prefetch func(Op)) {
	for offset := 0; offset < t.vectors*t.Bytes; offset += cacheLine {
		prefetch(row.Offset(offset))
	}
}

// finish applies the epilogue and stores the sums. Only the last vector of a row may be partial.
func (t tile) finish() {
	all := slices.Concat(t.sums...)
	lastLanes := copyOf(t.field("Columns"))
	SUBQ(U8((t.vectors-1)*t.Lanes()), lastLanes)
	mask := t.FirstLanes(lastLanes)
	accesses := slices.Repeat([]access{{Target: t.Target}}, t.vectors)
	accesses[t.vectors-1].mask = &mask
	addElements := func(name string) {
		t.eachVector(name, func(j int, sum Op, place Mem) { t.Add(sum, sum, accesses[j].operand(place)) })
	}
	const finished = "finished"
	if t.narrow.hasIntegers() {
		t.convertIntegers(accesses, finished)
	}
	ifSet(CMPB, t.field("Resumes"), func() { addElements("C") })
	if t.narrow.hasIntegers() {
		t.dequantize()
	}
	ifSet(CMPB, t.field("Scaled"), func() {
		scale := t.splat("Scale")
		for _, sum := range all {
			t.Mul(sum, sum, scale)
		}
	})
	t.byChannel(func(values Register, combine func(sum, value Op)) {
		for j, a := range accesses {
			value := a.load(t.At(values, j))
			for _, sums := range t.sums {
				combine(sums[j], value)
			}
		}
	})
	ifSet(CMPQ, t.field("Addend"), func() { addElements("Addend") })
	t.clamp(all)
	Label(finished)
	store := func() { t.eachVector("C", func(j int, sum Op, place Mem) { accesses[j].store(place, sum) }) }
	if t.Is512() {
		store()
		return
	}
	whole, done := isa.NewLabel("whole"), isa.NewLabel("done")
	CMPQ(lastLanes, U8(t.Lanes()))
	JEQ(LabelRef(whole))
	store()
	JMP(LabelRef(done))
	Label(whole)
	accesses[t.vectors-1].mask = nil
	store()
	Label(done)
}

// eachVector visits the sums with their places in the named matrix.
func (t tile) eachVector(name string, visit func(j int, sum Op, place Mem)) {
	row, stride := copyOf(t.field(name)), copyOf(t.field(name+"Stride"))
	for _, sums := range t.sums {
		for j, sum := range sums {
			visit(j, sum, t.At(row, j))
		}
		ADDQ(stride, row)
	}
}
