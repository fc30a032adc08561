package arm

import (
	"fmt"
	"log"
	"math"
	"math/bits"
)

// Bytes is the size of a vector.
const Bytes = 16

// V is a vector register.
type V int

// Lanes returns the elements in a vector.
func (f *Func) Lanes() int { return Bytes / f.Size }

// Shift returns the base-2 logarithm of Size.
func (f *Func) Shift() int { return bits.TrailingZeros(uint(f.Size)) }

// Letter returns the assembler's letter for an element.
func (f *Func) Letter() string { return map[int]string{4: "S", 8: "D"}[f.Size] }

// Whole returns the assembler's name for all the lanes of v.
func (f *Func) Whole(v V) string { return fmt.Sprintf("V%d.%s%d", v, f.Letter(), f.Lanes()) }

// Vec returns an unused vector register.
func (f *Func) Vec() V {
	const registers = 32
	f.vectors++
	if f.vectors > registers {
		log.Fatalf("%s needs too many vector registers", f.Name)
	}
	return V(f.vectors - 1)
}

// Vecs returns count unused vector registers.
func (f *Func) Vecs(count int) []V {
	vecs := make([]V, count)
	for i := range vecs {
		vecs[i] = f.Vec()
	}
	return vecs
}

// Zero clears dst.
func (f *Func) Zero(dst V) { f.Emit("VMOVI $0, V%d.B16", dst) }

// Move copies a register.
func (f *Func) Move(dst, src V) { f.Emit("VMOV V%d.B16, V%d.B16", src, dst) }

// Splat returns a new register with value in each lane.
func (f *Func) Splat(value float64) V {
	dst, element := f.Vec(), math.Float64bits(value)
	if f.Size == 4 {
		element = uint64(math.Float32bits(float32(value)))
	}
	f.Scope(func() { f.Emit("VDUP %v, %s", f.From(fmt.Sprintf("$%#x", element)), f.Whole(dst)) })
	return dst
}

// SplatDouble returns a new register with a float64 from memory in each lane, rounded to the element type.
func (f *Func) SplatDouble(address string) V {
	dst := f.Vec()
	f.Emit("FMOVD %s, F%d", address, dst)
	if f.Size == 4 {
		f.Emit("FCVTDS F%d, F%[1]d", dst)
	}
	f.Emit("VDUP V%d.%s[0], %s", dst, f.Letter(), f.Whole(dst))
	return dst
}

// Operation is the encoding, for float32, of an instruction with two sources that Go's assembler lacks.
type Operation struct {
	name string
	bits uint32
}

// The operations. Min and Max give NaN if either source is, and MaxNumber passes over one. AddPairs adds neighbouring
// lanes, of the first source and then of the second. AddProduct adds to its destination, rounding once.
var (
	Add        = Operation{"fadd", 0x4e20d400}
	Sub        = Operation{"fsub", 0x4ea0d400}
	Mul        = Operation{"fmul", 0x6e20dc00}
	Div        = Operation{"fdiv", 0x6e20fc00}
	Min        = Operation{"fmin", 0x4ea0f400}
	Max        = Operation{"fmax", 0x4e20f400}
	MaxNumber  = Operation{"fmaxnm", 0x4e20c400}
	AddPairs   = Operation{"faddp", 0x6e20d400}
	AddProduct = Operation{"fmla", 0x4e20cc00}
)

// The operations for lanes of four bytes alone. MinPairs and MaxPairs are like AddPairs.
var (
	AddInts  = Operation{"add", 0x4ea08400}
	MinPairs = Operation{"fminp", 0x6ea0f400}
	MaxPairs = Operation{"fmaxp", 0x6e20f400}
)

// The operations for DoAlone.
var (
	Abs           = Operation{"fabs", 0x4ea0f800}
	FromInts      = Operation{"scvtf", 0x4e21d800}
	ToNearestInts = Operation{"fcvtns", 0x4e21a800}
)

// The operations for DoWithLane. AddDotByLane adds the products of the signed bytes in each lane.
var (
	MulByLane        = Operation{"fmul", 0x4f809000}
	AddProductByLane = Operation{"fmla", 0x4f801000}
	AddDotByLane     = Operation{"sdot", 0x4f80e000}
)

// Do sets dst to the operation of a and b.
func (f *Func) Do(o Operation, dst, a, b V) { f.word(o, dst, a, b, fmt.Sprintf(", v%d", b)) }

// DoAlone is Do for an operation with one source.
func (f *Func) DoAlone(o Operation, dst, a V) { f.word(o, dst, a, 0, "") }

// DoWithLane is Do for an operation that takes one lane of b for all.
func (f *Func) DoWithLane(o Operation, dst, a, b V, lane int) {
	index := uint32(lane * f.Size / 4)
	o.bits |= index>>1<<11 | index&1<<21
	f.word(o, dst, a, b, fmt.Sprintf(", v%d[%d]", b, lane))
}

// AddLaneProduct adds to sum the product of a and one lane of b.
func (f *Func) AddLaneProduct(sum, a, b V, lane int) { f.DoWithLane(AddProductByLane, sum, a, b, lane) }

func (f *Func) word(o Operation, dst, a, b V, suffix string) {
	f.Emit("WORD $%#x // %s v%d, v%d%s",
		o.bits|uint32(f.Size/8)<<22|uint32(b)<<16|uint32(a)<<5|uint32(dst), o.name, dst, a, suffix)
}

// Access reads and writes whole vectors or, if Partial, only as many lanes as the register Count says, which is at
// least one and not all. It changes the flags.
type Access struct {
	*Func
	Partial bool
	Count   R
}

// Load reads the vector at an offset from base. Lanes that are not read are zero.
func (a Access) Load(dst V, base R, offset int) {
	if !a.Partial {
		a.Emit("FMOVQ %d(%v), F%d", offset, base, dst)
		return
	}
	a.Emit("FMOV%s %d(%v), F%d", a.Letter(), offset, base, dst)
	a.laterLanes(base, offset, func(lane int, at R) { a.Emit("VLD1 (%v), V%d.S[%d]", at, dst, lane) })
}

// Loaded is Load to a new register.
func (a Access) Loaded(base R, offset int) V {
	dst := a.Vec()
	a.Load(dst, base, offset)
	return dst
}

// Store writes the vector at an offset from base.
func (a Access) Store(base R, offset int, src V) {
	if !a.Partial {
		a.Emit("FMOVQ F%d, %d(%v)", src, offset, base)
		return
	}
	a.Emit("FMOV%s F%d, %d(%v)", a.Letter(), src, offset, base)
	a.laterLanes(base, offset, func(lane int, at R) { a.Emit("VST1 V%d.S[%d], (%v)", src, lane, at) })
}

func (a Access) laterLanes(base R, offset int, move func(lane int, at R)) {
	for lane := 1; lane < a.Lanes()-1; lane++ {
		a.Emit("CMP $%d, %v", lane, a.Count)
		a.Unless("BLE", func() {
			at := a.Reg()
			a.Emit("ADD $%d, %v, %v", offset+lane*a.Size, base, at)
			move(lane, at)
		})
	}
}

// Split returns new registers with the whole vectors in count elements, and with the elements that are left over.
func (f *Func) Split(count any) (whole, rest R) {
	whole, rest = f.From(count), f.Reg()
	f.Emit("AND $%d, %v, %v", f.Lanes()-1, whole, rest)
	f.Emit("LSR $%d, %v", 4-f.Shift(), whole)
	return whole, rest
}

// AcrossRow emits body twice: in a loop over the whole vectors of a row, and once for the rest. Body gets the offset
// in bytes. Whole and rest come from Split.
func (f *Func) AcrossRow(whole, rest R, body func(a Access, offset R)) {
	f.Scope(func() {
		offset := f.From("$0")
		f.Repeat(whole, func() {
			body(Access{Func: f}, offset)
			f.Emit("ADD $%d, %v", Bytes, offset)
		})
		f.IfSet(rest, func() { body(Access{f, true, rest}, offset) })
	})
}

// Plus returns a new register that holds base + offset.
func (f *Func) Plus(base, offset R) R {
	sum := f.Reg()
	f.Emit("ADD %v, %v, %v", offset, base, sum)
	return sum
}

// Advance adds step to r.
func (f *Func) Advance(r, step R) { f.Emit("ADD %v, %v", step, r) }
