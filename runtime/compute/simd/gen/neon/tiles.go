package main

import (
	"fmt"
	"slices"
	"strings"

	"libtfgo/runtime/compute/simd/gen/arm"
)

const (
	// The largest tile leaves a register for each row of A, and two through which B passes.
	tileRows, tileVectors = 6, 4
	// sumsInFlight is enough independent sums to keep four multipliers busy.
	sumsInFlight = 16
)

// allTiles emits a routine for each size of tile, and returns the rows of their table.
func allTiles(file *arm.File, size int, ofBytes bool) string {
	var table strings.Builder
	prefix, multiply, add := "tiles", arm.AddProductByLane, arm.Add
	if ofBytes {
		prefix, multiply, add = "tilesInt8ByNEONDotOf", arm.AddDotByLane, arm.AddInts
	}
	for rows := 1; rows <= tileRows; rows++ {
		var symbols []string
		for vectors := 1; vectors <= tileVectors; vectors++ {
			name := fmt.Sprintf("%s%dx%d", prefix, rows, vectors)
			symbols = append(symbols, routine(file, name, size, "Tiles", func(a arguments) {
				tile{a, rows, vectors, a.Vecs(rows * vectors), ofBytes, multiply, add}.emit()
			}))
		}
		fmt.Fprintf(&table, "{%s},\n", strings.Join(symbols, ", "))
	}
	return table.String()
}

type tile struct {
	arguments
	rows, vectors int
	sums          []arm.V // Row after row.
	// ofBytes is set for a narrow tile, whose sums are int32.
	ofBytes             bool
	addProduct, addSums arm.Operation
}

func (t tile) emit() {
	whole, rest := t.Split(t.field("Depth"))
	_, lastLanes := t.Split(t.field("Columns"))
	t.Repeat(t.field("Count"), func() {
		t.Scope(func() { t.multiply(whole, rest) })
		t.IfSet(lastLanes, func() { t.finish(arm.Access{Func: t.Func, Partial: true, Count: lastLanes}) })
		t.Unless(fmt.Sprintf("CBNZ %v,", lastLanes), func() { t.finish(arm.Access{Func: t.Func}) })
		t.next()
	})
}

// multiply leaves A*B in the sums. A small tile has several sets of them that take turns, or each addition would
// wait for the one before.
func (t tile) multiply(whole, rest arm.R) {
	sets := [][]arm.V{t.sums}
	for len(sets) < t.Lanes() && 2*len(sets)*len(t.sums) <= sumsInFlight {
		for range sets {
			sets = append(sets, t.Vecs(len(t.sums)))
		}
	}
	for _, sum := range slices.Concat(sets...) {
		t.Zero(sum)
	}
	f := factors{column: t.Vecs(t.rows), passing: t.Vecs(2), b: t.get("B"), stride: t.get("BStride")}
	if t.ofBytes {
		t.addRuns(&f, sets, whole, rest)
	} else {
		starts := t.get("Starts")
		t.IfSet(starts, func() { t.addSteppedRuns(&f, starts) })
		t.Unless(fmt.Sprintf("CBNZ %v,", starts), func() { t.addRuns(&f, sets, whole, rest) })
	}
	for i, sum := range slices.Concat(sets[1:]...) {
		t.Do(t.addSums, t.sums[i%len(t.sums)], t.sums[i%len(t.sums)], sum)
	}
}

// factors is the registers for a column of A, and those through which B passes in turn.
type factors struct {
	column, passing []arm.V
	turn            int
	b, stride       arm.R
}

// step adds the product of one lane of the column and a row of B.
func (t tile) step(f *factors, sums []arm.V, lane int) {
	for j := range t.vectors {
		f.turn = 1 - f.turn
		arm.Access{Func: t.Func}.Load(f.passing[f.turn], f.b, j*arm.Bytes)
		for i, x := range f.column {
			t.DoWithLane(t.addProduct, sums[i*t.vectors+j], f.passing[f.turn], x, lane)
		}
	}
	t.Advance(f.b, f.stride)
}

// readTable returns a register for each row.
func (t tile) readTable(table arm.R) []arm.R {
	rows := make([]arm.R, t.rows)
	for i := range rows {
		rows[i] = t.From(fmt.Sprintf("%d(%v)", 8*i, table))
	}
	return rows
}

// addSteppedRuns is addRuns for an A that has Starts.
func (t tile) addSteppedRuns(f *factors, starts arm.R) {
	rows, step := t.readTable(t.get("Table")), t.get("Step")
	t.Repeat(t.field("Segments"), func() {
		at := t.Reg()
		t.Emit("MOVD.P 8(%v), %v", starts, at)
		t.Repeat(t.field("Depth"), func() {
			for i, row := range rows {
				t.Emit("FMOV%s (%v)(%v), F%d", t.Letter(), at, row, f.column[i])
			}
			t.Advance(at, step)
			t.step(f, t.sums, 0)
		})
	})
}

// addRuns adds the products of all segments to the sets of sums.
func (t tile) addRuns(f *factors, sets [][]arm.V, whole, rest arm.R) {
	table, tableStride := t.get("Table"), t.get("TableStride")
	ahead, aheadStride, aheadEnd := t.get("Ahead"), t.get("AheadStride"), t.get("AheadEnd")
	t.Repeat(t.field("Segments"), func() {
		rows := t.readTable(table)
		steps := func(count int, load string) {
			for i, row := range rows {
				t.Emit("%s.P %d(%v), F%d", load, count*t.Size, row, f.column[i])
			}
			for k := range count {
				t.step(f, sets[k%len(sets)], k)
			}
		}
		t.Repeat(whole, func() {
			t.Emit("CMP %v, %v", aheadEnd, ahead)
			t.Unless("BHS", func() {
				t.Emit("PRFM (%v), PLDL2KEEP", ahead)
				t.Advance(ahead, aheadStride)
			})
			steps(t.Lanes(), "FMOVQ")
		})
		t.Repeat(rest, func() { steps(1, "FMOV"+t.Letter()) })
		t.Advance(table, tableStride)
	})
	t.Emit("MOVD %v, %s", ahead, t.field("Ahead"))
}

// finish applies the epilogue and stores the sums. Last is for the last vector of each row.
func (t tile) finish(last arm.Access) {
	accesses := append(slices.Repeat([]arm.Access{{Func: t.Func}}, t.vectors-1), last)
	eachVector := func(name string, visit func(a arm.Access, sum arm.V, row arm.R, offset int)) {
		t.ifAddress(name, func(row arm.R) {
			stride := t.get(name + "Stride")
			for i, sum := range t.sums {
				j := i % t.vectors
				t.Scope(func() { visit(accesses[j], sum, row, j*arm.Bytes) })
				if j == t.vectors-1 {
					t.Advance(row, stride)
				}
			}
		})
	}
	add := func(a arm.Access, sum arm.V, row arm.R, offset int) { t.Do(arm.Add, sum, sum, a.Loaded(row, offset)) }
	finished := t.NewLabel()
	if t.ofBytes {
		resume := func(a arm.Access, sum arm.V, row arm.R, offset int) { t.Do(t.addSums, sum, sum, a.Loaded(row, offset)) }
		t.ifFlag("Exact", func() {
			t.ifFlag("Resumes", func() { eachVector("C", resume) })
			t.Emit("B %s", finished)
		})
		for _, sum := range t.sums {
			t.DoAlone(arm.FromInts, sum, sum)
		}
	}
	t.ifFlag("Resumes", func() { eachVector("C", add) })
	if t.ofBytes {
		t.dequantize()
	}
	t.ifFlag("Scaled", func() {
		scale := t.SplatDouble(t.field("Scale"))
		for _, sum := range t.sums {
			t.Do(arm.Mul, sum, sum, scale)
		}
	})
	t.byChannel(func(values arm.R, combine arm.Operation) {
		for j, a := range accesses {
			value := a.Loaded(values, j*arm.Bytes)
			for i := j; i < len(t.sums); i += t.vectors {
				t.Do(combine, t.sums[i], t.sums[i], value)
			}
		}
	})
	eachVector("Addend", add)
	t.ifFlag("Clamped", func() { t.limit(t.sums, t.bounds()) })
	t.Label(finished)
	eachVector("C", func(a arm.Access, sum arm.V, row arm.R, offset int) { a.Store(row, offset, sum) })
}

// next moves the fields to the tile below, or to the one beside.
func (t tile) next() {
	step := t.get("NextB")
	t.IfSet(step, func() {
		t.move("B", step)
		for _, name := range []string{"C", "Shifts", "Scales", "Bias", "Addend"} {
			t.move(name, fmt.Sprintf("$%d", t.vectors*arm.Bytes))
		}
		if t.ofBytes {
			t.move("ColumnSums", fmt.Sprintf("$%d", t.vectors*arm.Bytes))
		}
	})
	t.Unless(fmt.Sprintf("CBNZ %v,", step), func() {
		t.move("Table", fmt.Sprintf("$%d", 8*t.rows))
		if t.ofBytes {
			t.move("RowFactors", fmt.Sprintf("$%d", 8*t.rows))
		}
		t.moveByStrides("C", t.rows)
		t.moveByStrides("Addend", t.rows)
	})
}
