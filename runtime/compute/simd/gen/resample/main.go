// Command resample generates the routines that interpolate between the rows of an image.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

func main() {
	isa.UseTypes("resample_types.go")
	for _, t := range isa.Targets {
		lerpRows(t)
		mixRows(t)
		addMovedRows(t)
	}
	isa.Write("resample")
}

// rows is the state of a routine that fills rows of dst from rows of src.
type rows struct {
	isa.Target
	dst, src     Register
	width, whole Register // In elements: a row, and the part of it that fills vectors.
	tail         isa.Mask
	// These are the last addresses in dst and in src at which a whole vector fits.
	lastVector, lastSource Op
}

func newRows(t isa.Target) rows {
	r := rows{Target: t, dst: Load(Param("dst").Base(), GP64()), src: Load(Param("src").Base(), GP64()),
		width: Load(Param("width"), GP64()), whole: GP64()}
	rest := GP64()
	MOVQ(r.width, rest)
	ANDQ(U8(t.Lanes()-1), rest)
	MOVQ(r.width, r.whole)
	SUBQ(rest, r.whole)
	r.tail = t.FirstLanes(rest)
	if !t.Is512() {
		r.lastVector, r.lastSource = r.lastIn("dst", r.dst), r.lastIn("src", r.src)
	}
	return r
}

func (r rows) lastIn(name string, base Register) Mem {
	last, place := Load(Param(name).Len(), GP64()), AllocLocal(8)
	LEAQ(r.Element(base, last).Offset(-r.Bytes), last)
	MOVQ(last, place)
	return place
}

// loadTail reads the end of a row. With AVX2 it reads on into the next rows if there are any, since a mask can be slow.
func (r rows) loadTail(at Mem) VecVirtual {
	loaded, masked, done := r.Vec(), isa.NewLabel("masked"), isa.NewLabel("loaded")
	if !r.Is512() {
		address := GP64()
		LEAQ(at, address)
		CMPQ(address, r.lastSource)
		JA(LabelRef(masked))
		r.Move(loaded, at)
		JMP(LabelRef(done))
		Label(masked)
	}
	r.LoadMasked(loaded, at, r.tail)
	Label(done)
	return loaded
}

// source returns the address of the row whose number is in memory, counted from base.
func (r rows) source(base Register, number Mem) Register {
	row := GP64()
	MOVLQSX(number, row)
	IMULQ(r.width, row)
	LEAQ(r.Element(base, row), row)
	return row
}

// bundle is how many vectors of a row are computed together, where it has so many.
const bundle = 4

// A part gives count vectors from a column on, and reads through load.
type part func(count int, column Register, load func(Mem) VecVirtual) []VecVirtual

// fillVectors writes the whole vectors of a row, and returns the column after them.
func (r rows) fillVectors(dst Register, compute part) Register {
	column := GP64()
	XORQ(column, column)
	for _, count := range []int{bundle, 1} {
		again, done, last := isa.NewLabel("vectors"), isa.NewLabel("done"), GP64()
		Label(again)
		LEAQ(Mem{Base: column, Disp: (count - 1) * r.Lanes()}, last)
		CMPQ(last, r.whole)
		JGE(LabelRef(done))
		for i, vector := range compute(count, column, func(at Mem) VecVirtual { return r.Load(at) }) {
			r.Move(r.Element(dst, column).Offset(i*r.Bytes), vector)
		}
		ADDQ(U8(count*r.Lanes()), column)
		JMP(LabelRef(again))
		Label(done)
	}
	return column
}

// fill writes one row of dst and moves on to the next.
func (r rows) fill(compute part) {
	column := r.fillVectors(r.dst, compute)
	CMPQ(column, r.width)
	JGE(LabelRef("filled"))
	tail := compute(1, column, r.loadTail)[0]
	LEAQ(r.Element(r.dst, column), column)
	if !r.Is512() { // A masked store is slow, so a whole one spills into the rows that are written next.
		CMPQ(column, r.lastVector)
		JA(LabelRef("masked"))
		r.Move(Mem{Base: column}, tail)
		JMP(LabelRef("filled"))
		Label("masked")
	}
	r.StoreMasked(Mem{Base: column}, tail, r.tail)
	Label("filled")
	LEAQ(r.Element(r.dst, r.width), r.dst)
}

// repeat runs body count times, moving item on by size bytes each time, and ends the routine.
func repeat(count, item Register, size U8, body func()) {
	Label("row")
	DECQ(count)
	JL(LabelRef("done"))
	body()
	ADDQ(size, item)
	JMP(LabelRef("row"))
	Label("done")
	isa.End()
}

func lerpRows(t isa.Target) {
	t.Func("lerpRows", "func(dst, src []T, width int, places []Between)")
	r := newRows(t)
	place := Load(Param("places").Base(), GP64())
	repeat(Load(Param("places").Len(), GP64()), place, 12, func() {
		lowRow, highRow, fraction := r.source(r.src, Mem{Base: place}), r.source(r.src, Mem{Base: place, Disp: 4}), t.Vec()
		t.Broadcast(fraction, Mem{Base: place, Disp: 8})
		r.fill(func(count int, column Register, load func(Mem) VecVirtual) (results []VecVirtual) {
			for i := range count {
				low := load(t.Element(lowRow, column).Offset(i * t.Bytes))
				result := load(t.Element(highRow, column).Offset(i * t.Bytes))
				t.Sub(result, result, low)
				t.Mul(result, result, fraction)
				t.Add(result, low, result)
				results = append(results, result)
			}
			return results
		})
	})
}

func mixRows(t isa.Target) {
	t.Func("mixRows", "func(dst, src []T, width int, taps []Tap, bounds []int)")
	r := newRows(t)
	taps := Load(Param("taps").Base(), GP64())
	bound, count := Load(Param("bounds").Base(), GP64()), Load(Param("bounds").Len(), GP64())
	DECQ(count)
	repeat(count, bound, 8, func() {
		r.fill(func(count int, column Register, load func(Mem) VecVirtual) []VecVirtual {
			sums, weight, index, base := t.Vecs(count), t.Vec(), GP64(), GP64()
			tap, again, test := Mem{Base: taps, Index: index, Scale: 8}, isa.NewLabel("tap"), isa.NewLabel("test")
			for _, sum := range sums {
				t.Zero(sum)
			}
			LEAQ(t.Element(r.src, column), base)
			MOVQ(Mem{Base: bound}, index)
			JMP(LabelRef(test))
			Label(again)
			t.Broadcast(weight, tap.Offset(4))
			row := r.source(base, tap)
			for i, sum := range sums {
				t.AddProduct(sum, weight, load(t.At(row, i)))
			}
			INCQ(index)
			Label(test)
			CMPQ(index, Mem{Base: bound, Disp: 8})
			JL(LabelRef(again))
			return sums
		})
	})
}

func addMovedRows(t isa.Target) {
	t.Func("addMovedRows", "func(dst, src []T, width int, moves []Move)")
	r := newRows(t)
	move := Load(Param("moves").Base(), GP64())
	repeat(Load(Param("moves").Len(), GP64()), move, 8, func() {
		from, to := r.source(r.src, Mem{Base: move}), r.source(r.dst, Mem{Base: move, Disp: 4})
		add := func(count int, column Register, load func(Mem) VecVirtual) (sums []VecVirtual) {
			for i := range count {
				sum := load(t.Element(to, column).Offset(i * t.Bytes))
				t.Add(sum, sum, load(t.Element(from, column).Offset(i*t.Bytes)))
				sums = append(sums, sum)
			}
			return sums
		}
		column := r.fillVectors(to, add)
		CMPQ(column, r.width)
		JGE(LabelRef("added"))
		tail := add(1, column, func(at Mem) VecVirtual {
			loaded := t.Vec()
			t.Zero(loaded)
			t.LoadMasked(loaded, at, r.tail)
			return loaded
		})
		t.StoreMasked(t.Element(to, column), tail[0], r.tail)
		Label("added")
	})
}
