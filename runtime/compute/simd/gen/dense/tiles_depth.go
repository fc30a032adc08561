package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// multiply leaves A*B in the sums.
func (t tile) multiply(mainBytes, allBytes Mem) {
	t.zero(t.sums)
	segments := local(copyOf(t.field("Segments")))
	if t.narrow.takesSums() {
		ifSet(CMPQ, t.field("Sums"), t.loadSums)
	}
	if t.narrow.isCoarse() {
		t.wide = t.newWideSums()
		defer t.eachWideSum(t.widen)
	}
	if t.narrow != nil {
		t.addRunsInSets(segments, mainBytes, allBytes)
		return
	}
	stepped, done := isa.NewLabel("stepped"), isa.NewLabel("done")
	CMPQ(t.field("Starts"), U8(0))
	JNE(LabelRef(stepped))
	if t.takesPairs() {
		ifSet(CMPQ, mainBytes, func() {
			t.addRunsInPairs(segments, mainBytes, allBytes)
			JMP(LabelRef(done))
		})
	}
	t.addRunsInSets(segments, mainBytes, allBytes)
	JMP(LabelRef(done))
	Label(stepped)
	t.inSets(func(sets [][][]VecVirtual) { t.addSteppedRuns(sets, segments) })
	Label(done)
}

func (t tile) addRunsInSets(segments, mainBytes, allBytes Mem) {
	t.inSets(func(sets [][][]VecVirtual) {
		t.addRuns(segments, mainBytes, allBytes, func(at position) {
			for k := range unrolled {
				t.step(sets[k%len(sets)], at, k)
			}
		}, func(at position) { t.step(t.sums, at, 0) })
	})
}

func (t tile) zero(sums [][]VecVirtual) [][]VecVirtual {
	for _, sum := range slices.Concat(sums...) {
		t.Zero(sum)
	}
	return sums
}

// inSets gives a small tile several sets of sums that take turns, or each addition would wait for the one before. The
// first set is the tile's own, and gets the others in the end.
func (t tile) inSets(body func(sets [][][]VecVirtual)) {
	sets := [][][]VecVirtual{t.sums}
	addsAtOnce := t.narrow != nil && t.narrow.dot == nil // An addition of integers takes one cycle.
	for !addsAtOnce && len(sets) < unrolled && 2*len(sets)*t.rows*t.vectors <= sumsInFlight {
		for range sets {
			sets = append(sets, t.zero(t.newSums()))
		}
	}
	body(sets)
	all := slices.Concat(t.sums...)
	for i, sum := range slices.Concat(slices.Concat(sets[1:]...)...) {
		t.addSums(all[i%len(all)], sum)
	}
}

// position is a place along the depth: an offset from the address of each row of A, and a row of B.
type position struct {
	rows              []Register
	offset, b, stride Register
}

// takesPairs reports whether the tile would wait for its loads.
func (t tile) takesPairs() bool { return t.vectors == 1 && t.Size == 4 && (t.Is512() || t.rows >= 4) }

// addRunsInPairs loads two elements of A at once, and interleaves two rows of B to meet them.
func (t tile) addRunsInPairs(segments, mainBytes, allBytes Mem) {
	const evenLanes, oddLanes = 0x88, 0xdd
	low, high := t.sums, t.zero(t.newSums())
	// The second row of B becomes the high pairs.
	addPairs := func(at position, k int, first, second VecVirtual, loadPair func(Mem, VecVirtual)) {
		lowPairs := t.Vec()
		VUNPCKLPS(second, first, lowPairs)
		VUNPCKHPS(second, first, second)
		for i, row := range at.rows {
			pair := t.Vec()
			loadPair(plus(row, at.offset).Offset(k*t.Size), pair)
			t.AddProduct(low[i][0], pair, lowPairs)
			t.AddProduct(high[i][0], pair, second)
		}
	}
	t.addRuns(segments, mainBytes, allBytes, func(at position) {
		for k := 0; k < unrolled; k += 2 {
			addPairs(at, k, t.nextRow(at)[0], t.nextRow(at)[0], func(from Mem, pair VecVirtual) { VBROADCASTSD(from, pair) })
		}
	}, func(at position) { // A single step has a zero beside both its factors.
		zeros := t.Vec()
		t.Zero(zeros)
		addPairs(at, 0, t.nextRow(at)[0], zeros, func(from Mem, pair VecVirtual) {
			VMOVSS(from, pair.AsX())
			VBROADCASTSD(pair.AsX(), pair)
		})
	})
	for i, sums := range t.sums {
		evens := t.Vec()
		VSHUFPS(U8(evenLanes), high[i][0], sums[0], evens)
		VSHUFPS(U8(oddLanes), high[i][0], sums[0], sums[0])
		t.Add(sums[0], sums[0], evens)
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
					skip := isa.NewLabel("skip")
					TESTQ(U32(unrolled-1), left)
					JNE(LabelRef(skip))
					t.eachLine(Mem{Base: ahead}, PREFETCHT1)
					ADDQ(aheadStride, ahead)
					Label(skip)
				}
				for _, set := range sets[:count] {
					t.step(set, position{rows, at, b, stride}, 0)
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

// addRuns adds the products of all segments to the sums. Turn emits the steps of one turn of the main loop, and
// single one of the steps that are left.
func (t tile) addRuns(segments, mainBytes, allBytes Mem, turn, single func(position)) {
	b, stride, table := copyOf(t.field("B")), copyOf(t.field("BStride")), copyOf(t.field("Table"))
	ahead, aheadStride := t.lookAhead(b)
	countDown(segments, func() {
		rows, offset := t.readTable(table), GP64()
		XORL(offset.As32(), offset.As32())
		at := position{rows, offset, b, stride}
		whileBelow(offset, mainBytes, func() {
			t.eachLine(Mem{Base: ahead}, PREFETCHT1)
			ADDQ(aheadStride, ahead)
			t.makeRoomFor(unrolled)
			turn(at)
			ADDQ(U8(unrolled*t.Size), offset)
		})
		whileBelow(offset, allBytes, func() {
			t.makeRoomFor(1)
			single(at)
			ADDQ(U8(t.Size), offset)
		})
		ADDQ(t.field("TableStride"), table)
	})
	ifSet(CMPQ, aheadStride, func() { MOVQ(ahead, t.field("Ahead")) })
}

// streamLead returns how many bytes ahead a tile that streams asks for B. A whole page also hides the walk of the page
// tables. The thin panels of AVX2 would lose such lines again, where B is read in place.
func (t tile) streamLead() int {
	if t.Is512() {
		return 4096
	}
	return 512
}

// streams reports whether the tile does so little with each row of B that it should ask for B early. On AVX-512, tiles
// of narrow types gain nothing from that.
func (t tile) streams() bool { return t.rows <= 4 && t.vectors > 1 && (t.narrow == nil || !t.Is512()) }

// nextRow loads a row of B, and moves on.
func (t tile) nextRow(at position) []VecVirtual {
	if t.streams() {
		t.eachLine(Mem{Base: at.b, Disp: t.streamLead()}, PREFETCHT0)
	}
	row := make([]VecVirtual, t.vectors)
	for j := range row {
		row[j] = t.Load(t.At(at.b, j))
	}
	ADDQ(at.stride, at.b)
	return row
}

// step adds the product of a row of B and the column of A that is k after the offset.
func (t tile) step(set [][]VecVirtual, at position, k int) {
	row := t.nextRow(at)
	for i, sums := range set {
		element := plus(at.rows[i], at.offset).Offset(k * t.Size)
		if t.vectors == 1 && t.Is512() && t.narrow == nil { // The element is used once, so the product may load it.
			isa.Pick(t.Target, VFMADD231PS_BCST, VFMADD231PD_BCST)(element, row[0], sums[0])
			continue
		}
		x := t.Vec()
		t.Broadcast(x, element)
		for j, sum := range sums {
			t.addProduct(sum, x, row[j])
		}
	}
}
