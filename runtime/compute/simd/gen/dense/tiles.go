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

// allTiles emits a routine for each size of tile, and returns the rows of their table.
func allTiles(t isa.Target) string {
	var table strings.Builder
	for rows := 1; rows <= tileRows; rows++ {
		var symbols []string
		for vectors := 1; vectors <= tileVectors(t); vectors++ {
			name := fmt.Sprintf("tiles%dx%d", rows, vectors)
			tile{arguments: start(t, name, "Tiles"), rows: rows, vectors: vectors}.emit()
			symbols = append(symbols, t.Symbol(name))
		}
		fmt.Fprintf(&table, "{%s},\n", strings.Join(symbols, ", "))
	}
	return table.String()
}

type tile struct {
	arguments
	rows, vectors int
	sums          [][]VecVirtual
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
		t.prefetchRows("C")
		ifSet(CMPQ, t.field("Addend"), func() { t.prefetchRows("Addend") })
		t.multiply(mainBytes, allBytes)
		t.finish()
		t.next()
	})
	isa.End()
}

// next moves the fields to the tile below, or to the one beside.
func (t tile) next() {
	below, done := newLabel("below"), newLabel("done")
	step := copyOf(t.field("NextB"))
	TESTQ(step, step)
	JEQ(LabelRef(below))
	ADDQ(step, t.field("B"))
	for _, name := range []string{"C", "Shifts", "Scales", "Bias", "Addend"} {
		ifSet(CMPQ, t.field(name), func() { ADDQ(I32(t.vectors*t.Bytes), t.field(name)) })
	}
	JMP(LabelRef(done))
	Label(below)
	ADDQ(U8(8*t.rows), t.field("Table"))
	for _, name := range []string{"C", "Addend"} {
		ifSet(CMPQ, t.field(name), func() {
			IMUL3Q(U8(t.rows), t.field(name+"Stride"), step)
			ADDQ(step, t.field(name))
		})
	}
	Label(done)
}

func (t tile) prefetchRows(name string) {
	row := copyOf(t.field(name))
	for range t.rows {
		t.eachLine(Mem{Base: row}, PREFETCHT0)
		ADDQ(t.field(name+"Stride"), row)
	}
}

func (t tile) eachLine(row Mem, prefetch func(Op)) {
	for offset := 0; offset < t.vectors*t.Bytes; offset += cacheLine {
		prefetch(row.Offset(offset))
	}
}

// multiply leaves A*B in the sums.
func (t tile) multiply(mainBytes, allBytes Mem) {
	// A small tile has several sets of sums that take turns, or each addition would wait for the one before.
	sets := [][][]VecVirtual{t.sums}
	for len(sets) < unrolled && 2*len(sets)*t.rows*t.vectors <= sumsInFlight {
		for range sets {
			sets = append(sets, t.newSums())
		}
	}
	for _, sum := range slices.Concat(slices.Concat(sets...)...) {
		t.Zero(sum)
	}
	segments, stepped, done := local(copyOf(t.field("Segments"))), newLabel("stepped"), newLabel("done")
	CMPQ(t.field("Starts"), U8(0))
	JNE(LabelRef(stepped))
	t.addRuns(sets, segments, mainBytes, allBytes)
	JMP(LabelRef(done))
	Label(stepped)
	t.addSteppedRuns(sets, segments)
	Label(done)
	all := slices.Concat(t.sums...)
	for i, sum := range slices.Concat(slices.Concat(sets[1:]...)...) {
		t.Add(all[i%len(all)], all[i%len(all)], sum)
	}
}

// readTable returns a register for each row.
func (t tile) readTable(table Register) []Register {
	rows := make([]Register, t.rows)
	for i := range rows {
		rows[i] = copyOf(Mem{Base: table, Disp: 8 * i})
	}
	return rows
}

// addSteppedRuns is addRuns for an A that has Starts.
func (t tile) addSteppedRuns(sets [][][]VecVirtual, segments Mem) {
	rows, starts, step := t.readTable(copyOf(t.field("Table"))), copyOf(t.field("Starts")), copyOf(t.field("Step"))
	b, stride := copyOf(t.field("B")), copyOf(t.field("BStride"))
	ahead, moving := t.lookAhead(b)
	aheadStride := local(moving)
	countDown(segments, func() {
		at, left := copyOf(Mem{Base: starts}), copyOf(t.field("Depth"))
		for _, count := range slices.Compact([]int{len(sets), 1}) {
			whileAtLeast(left, count, func() {
				if len(sets) == 1 { // A large tile has loads to spare, for the A of the tiles below and the next B.
					PREFETCHT1(plus(rows[0], at).Offset(2 * cacheLine))
					skip := newLabel("skip")
					TESTQ(U32(unrolled-1), left)
					JNE(LabelRef(skip))
					t.eachLine(Mem{Base: ahead}, PREFETCHT1)
					ADDQ(aheadStride, ahead)
					Label(skip)
				}
				for _, set := range sets[:count] {
					t.step(set, rows, at, 0, b, stride)
					ADDQ(step, at)
				}
			})
		}
		ADDQ(U8(8), starts)
	})
	ifSet(CMPQ, aheadStride, func() { MOVQ(ahead, t.field("Ahead")) })
}

// lookAhead returns the row to prefetch and the stride to the next, which is zero if there is none.
func (t tile) lookAhead(b Register) (ahead, stride GPVirtual) {
	ahead, stride = copyOf(t.field("Ahead")), GP64()
	XORL(stride.As32(), stride.As32())
	CMPQ(ahead, t.field("AheadEnd"))
	CMOVQCS(t.field("AheadStride"), stride)
	CMOVQCC(b, ahead) // With nothing left to prefetch, aim at B, which is already in the cache.
	return ahead, stride
}

// addRuns adds the products of all segments to the sets of sums.
func (t tile) addRuns(sets [][][]VecVirtual, segments, mainBytes, allBytes Mem) {
	b, stride, table := copyOf(t.field("B")), copyOf(t.field("BStride")), copyOf(t.field("Table"))
	ahead, aheadStride := t.lookAhead(b)
	countDown(segments, func() {
		rows, offset := t.readTable(table), GP64()
		XORL(offset.As32(), offset.As32())
		steps := func(count int) {
			for k := range count {
				t.step(sets[k%len(sets)], rows, offset, k, b, stride)
			}
			ADDQ(U8(count*t.Size), offset)
		}
		whileBelow(offset, mainBytes, func() {
			t.eachLine(Mem{Base: ahead}, PREFETCHT1)
			ADDQ(aheadStride, ahead)
			steps(unrolled)
		})
		whileBelow(offset, allBytes, func() { steps(1) })
		ADDQ(t.field("TableStride"), table)
	})
	ifSet(CMPQ, aheadStride, func() { MOVQ(ahead, t.field("Ahead")) })
}

// step adds the product of a column of A and a row of B.
func (t tile) step(set [][]VecVirtual, rows []Register, offset Register, k int, b, stride Register) {
	row := make([]VecVirtual, t.vectors)
	for j := range row {
		row[j] = t.Load(t.At(b, j))
	}
	ADDQ(stride, b)
	for i, sums := range set {
		element := plus(rows[i], offset).Offset(k * t.Size)
		if t.vectors == 1 && t.Is512() { // The element is used once, so the multiplication may load it.
			isa.Pick(t.Target, VFMADD231PS_BCST, VFMADD231PD_BCST)(element, row[0], sums[0])
			continue
		}
		x := t.Vec()
		t.Broadcast(x, element)
		for j, sum := range sums {
			t.AddProduct(sum, x, row[j])
		}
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
	ifSet(CMPB, t.field("Resumes"), func() { addElements("C") })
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
	store := func() { t.eachVector("C", func(j int, sum Op, place Mem) { accesses[j].store(place, sum) }) }
	if t.Is512() {
		store()
		return
	}
	whole, done := newLabel("whole"), newLabel("done")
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
	row := copyOf(t.field(name))
	for _, sums := range t.sums {
		for j, sum := range sums {
			visit(j, sum, t.At(row, j))
		}
		ADDQ(t.field(name+"Stride"), row)
	}
}
