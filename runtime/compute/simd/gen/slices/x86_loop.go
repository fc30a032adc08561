package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// stream walks one slice. With a step register, it may stand still on a vector that repeats a scalar.
type stream struct {
	format
	at, step reg.Register
	bytes    int
}

func openStream(t isa.Target, name string, f format) stream {
	return stream{format: f, at: Load(Param(name).Base(), GP64()), bytes: f.size * t.Lanes()}
}

// allowScalar aims the stream at the aligned spare vector if its slice has one element.
func (s *stream) allowScalar(t isa.Target, name string, spare Mem) {
	s.step = GP64()
	MOVQ(U32(s.bytes), s.step)
	CMPQ(Load(Param(name).Len(), GP64()), U8(1))
	JNE(LabelRef(name + "Ready"))
	s.repeat(t, spare)
	XORQ(s.step, s.step)
	Label(name + "Ready")
}

// repeat fills the spare vector with the element that the stream is at, and aims the stream at that.
func (s *stream) repeat(t isa.Target, spare Mem) {
	repeated := t.Vec()
	switch element := (Mem{Base: s.at}); {
	case s.size < 16:
		map[int]func(...Op){1: VPBROADCASTB, 4: VBROADCASTSS, 8: VBROADCASTSD}[s.size](element, repeated)
	case t.Is512():
		VBROADCASTF32X4(element, repeated)
	default:
		VBROADCASTF128(element, repeated)
	}
	LEAQ(spare, s.at)
	for part := range s.parts() {
		t.Move(t.At(s.at, part), repeated)
	}
}

// walk visits the next count vectors, and moves past them. With a step register, count is 1 or even.
func (s stream) walk(count int, visit func(i int, at Mem)) {
	if s.step == nil {
		for i := range count {
			visit(i, Mem{Base: s.at, Disp: i * s.bytes})
		}
		ADDQ(U32(count*s.bytes), s.at)
		return
	}
	if count == 1 {
		visit(0, Mem{Base: s.at})
		s.advance()
	}
	for i := 0; i+1 < count; i += 2 {
		visit(i, Mem{Base: s.at})
		visit(i+1, Mem{Base: s.at, Index: s.step, Scale: 1})
		LEAQ(Mem{Base: s.at, Index: s.step, Scale: 2}, s.at)
	}
}

func (s stream) advance() {
	if s.step == nil {
		ADDQ(U32(s.bytes), s.at)
	} else {
		ADDQ(s.step, s.at)
	}
}

// x86Loop holds the registers of a routine while it is written.
type x86Loop struct {
	routine
	layout
	x86Emitter
	inputs []stream
	output stream
	left   reg.Register
	sums   []vector
}

func emitX86(t isa.Target, r routine) {
	t.Func(r.symbol(), r.signature())
	l := x86Loop{routine: r, layout: r.layoutFor(x86Target(t), t.Registers), x86Emitter: newX86Emitter(t)}
	l.open()
	for range l.totals {
		l.sums = append(l.sums, t.SplatBits(r.identity))
	}
	if hopeful, ok := r.hopefulLayout(x86Target(t), t.Registers); ok {
		first := l
		first.layout = hopeful
		first.hopefulBundles()
	}
	l.wholeBundles()
	if !r.converts() {
		l.tail()
	}
	if r.fold != nil {
		result, err := ReturnIndex(0).Resolve()
		check(err)
		isa.Pick(t, VMOVSS, VMOVSD)(l.foldLanes().AsX(), result.Addr)
	}
	isa.End()
}

func (l *x86Loop) open() {
	counted := operandNames[0]
	if l.out != nil {
		counted, l.output = "dst", openStream(l.Target, "dst", *l.out)
	}
	l.left = Load(Param(counted).Len(), GP64())
	for i, f := range l.in {
		l.inputs = append(l.inputs, openStream(l.Target, operandNames[i], f))
	}
	if len(l.in) > 1 {
		spare := l.spareVectors()
		for i := range l.inputs {
			l.inputs[i].allowScalar(l.Target, operandNames[i], l.At(spare, i*l.in[i].parts()))
		}
	}
}

// spareVectors returns the address of aligned vectors on the stack, one for each part of each input.
func (l *x86Loop) spareVectors() reg.Register { return l.stackVectors(len(l.in) * l.in[0].parts()) }

func (l *x86Loop) stackVectors(count int) reg.Register {
	first := GP64()
	LEAQ(AllocLocal((count+1)*l.Bytes).Offset(l.Bytes), first)
	ANDQ(I8(-l.Bytes), first)
	return first
}

// makeParking gives the routine room for the parked values of a bundle. Its frame is then too large to go unchecked.
func (l *x86Loop) makeParking() {
	if l.bundled.places > 0 {
		Attributes(0)
		l.parking = l.stackVectors(l.bundled.places * maxWidth)
	}
}

// hopefulBundles is wholeBundles up to the first bundle about which the formula has doubts.
func (l *x86Loop) hopefulBundles() {
	count := U8(l.width * l.Lanes())
	CMPQ(l.left, count)
	JLT(LabelRef("tail"))
	l.makeParking()
	l.doubts = l.vectors.take()
	VXORPS(l.doubts, l.doubts, l.doubts)
	Label("hopeful")
	var in [][]vector
	var ahead []reg.Register
	for _, s := range l.inputs {
		ahead = append(ahead, GP64())
		MOVQ(s.at, ahead[len(ahead)-1])
		s.at = ahead[len(ahead)-1]
		in = append(in, l.read(s)...)
	}
	values := l.apply(l.bundled, in...)
	l.jumpIfAnySign(l.doubts, "unusual")
	l.write(values)
	for i, s := range l.inputs {
		MOVQ(ahead[i], s.at)
	}
	SUBQ(count, l.left)
	CMPQ(l.left, count)
	JGE(LabelRef("hopeful"))
	Label("unusual")
	l.vectors.freeAll()
}

func (l *x86Loop) jumpIfAnySign(v vector, label string) {
	if l.Is512() {
		signs := K()
		isa.Pick(l.Target, VPMOVD2M, VPMOVQ2M)(v, signs)
		KORTESTW(signs, signs)
	} else {
		isa.Pick(l.Target, VTESTPS, VTESTPD)(v, v)
	}
	JNE(LabelRef(label))
}

// wholeBundles takes the layout's width of vectors at a time.
func (l *x86Loop) wholeBundles() {
	count := U8(l.width * l.Lanes())
	CMPQ(l.left, count)
	JLT(LabelRef("tail"))
	l.makeParking()
	Label("bundles")
	var in [][]vector
	for _, s := range l.inputs {
		in = append(in, l.read(s)...)
	}
	values := l.apply(l.bundled, in...)
	if l.out != nil {
		l.write(values)
	}
	if l.fold != nil {
		l.include(l.foldTo(l.totals, values))
	}
	SUBQ(count, l.left)
	CMPQ(l.left, count)
	JGE(LabelRef("bundles"))
	Label("tail")
}

// read loads a bundle, and returns the vectors of each part.
func (l *x86Loop) read(s stream) [][]vector {
	parts := make([][]vector, s.parts())
	s.walk(l.width, func(i int, at Mem) {
		for k := range parts {
			parts[k] = append(parts[k], l.vectors.take())
		}
		if !s.paired {
			loadX86(l.Target, s.format, parts[0][i], at)
			return
		}
		loadPairs(l.Target, s.format, parts[0][i], parts[1][i], at)
		if !l.pairsOnly() {
			sortPairs(l.Target, parts[0][i], parts[1][i])
		}
	})
	return parts
}

func (l *x86Loop) write(values []vector) {
	l.output.walk(l.width, func(i int, at Mem) {
		if !l.out.paired {
			storeX86(l.Target, *l.out, at, values[i])
			return
		}
		if !l.pairsOnly() {
			unsortPairs(l.Target, values[i], values[l.width+i])
		}
		storePairs(l.Target, *l.out, at, values[i], values[l.width+i])
	})
}

// tail does what is left one masked vector at a time.
func (l *x86Loop) tail() {
	TESTQ(l.left, l.left)
	JZ(LabelRef("done"))
	Label("vectors")
	l.vectors.freeAll()
	count := GP64()
	MOVQ(U32(l.Lanes()), count)
	CMPQ(l.left, count)
	CMOVQLT(l.left, count)
	mask := l.FirstLanes(count)
	var in [][]vector
	for range l.inputs {
		in = append(in, []vector{l.vectors.take()})
	}
	l.loadTail(in, count, mask)
	result := l.apply(l.formula, in...)[0]
	if l.out != nil {
		l.StoreMasked(Mem{Base: l.output.at}, result, mask)
		l.output.advance()
	}
	if l.fold != nil {
		kept := l.Vec()
		l.Select(kept, mask, result, l.SplatBits(l.identity))
		l.include([]vector{kept})
	}
	SUBQ(count, l.left)
	JNZ(LabelRef("vectors"))
	Label("done")
}

// loadTail reads count elements of each input. With AVX2 it spares a whole vector the mask, which is slow on early Zen.
func (l *x86Loop) loadTail(in [][]vector, count reg.Register, mask isa.Mask) {
	if !l.Is512() {
		CMPQ(count, U8(l.Lanes()))
		JLT(LabelRef("partial"))
		for i, s := range l.inputs {
			l.Move(in[i][0], Mem{Base: s.at})
		}
		JMP(LabelRef("loaded"))
		Label("partial")
	}
	for i, s := range l.inputs {
		l.LoadMasked(in[i][0], Mem{Base: s.at}, mask)
	}
	Label("loaded")
	for _, s := range l.inputs {
		s.advance()
	}
}

// include folds each value into a total of its own.
func (l *x86Loop) include(values []vector) {
	for i, sum := range l.apply(l.folding, l.sums[:len(values)], values) {
		l.Move(l.sums[i], sum)
	}
}

// foldTo folds vectors in pairs until count are left.
func (l *x86Loop) foldTo(count int, vectors []vector) []vector {
	for len(vectors) > count {
		vectors = l.apply(l.folding, vectors[:len(vectors)/2], vectors[len(vectors)/2:])
	}
	return vectors
}

// foldLanes combines every lane of the totals into the first of one register.
func (l *x86Loop) foldLanes() vector {
	l.vectors.freeAll()
	sum := l.foldTo(1, l.sums)[0]
	for distance := l.Bytes / 2; distance >= l.Size; distance /= 2 {
		swapped := l.Vec()
		swap := map[int]U8{32: 0x4e, 16: 0xb1, 8: 0x4e, 4: 0xb1}[distance]
		switch {
		case distance < 16:
			VPERMILPS(swap, sum, swapped)
		case l.Is512():
			VSHUFF64X2(swap, sum, sum, swapped)
		default:
			VPERMPD(U8(0x4e), sum, swapped)
		}
		sum = l.foldTo(1, []vector{sum, swapped})[0]
	}
	return sum
}
