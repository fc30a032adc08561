package main

import (
	"fmt"
	"math/bits"

	"libtfgo/runtime/compute/simd/gen/arm"
)

// neonStream walks one slice.
type neonStream struct {
	format
	at arm.R
	// An operand that may be a scalar is read through a pointer and a step, which for a scalar is zero. The pointer
	// then aims at copies of it on the stack.
	mayRepeat bool
	step      arm.R
}

// neonLoop holds the registers of a routine while it is written.
type neonLoop struct {
	routine
	layout
	neonEmitter
	inputs []neonStream
	output neonStream
	left   arm.R
	sums   []arm.V
}

const (
	sliceBytes = 24
	// repeatBytes is the room for the copies of one scalar: as many as the widest loop reads at once.
	repeatBytes = 4 * arm.Bytes
)

func emitNEON(file *arm.File, t target, r routine) string {
	l := neonLoop{routine: r, layout: r.layoutFor(t, neonRegisters)}
	argumentBytes, frameBytes := sliceBytes*len(r.in), 0
	if r.out != nil {
		argumentBytes += sliceBytes
	}
	if len(r.in) > 1 {
		frameBytes = repeatBytes * len(r.in)
	}
	resultBytes := 0
	if r.fold != nil {
		resultBytes = t.size
	}
	signature := r.signature()[len("func"):]
	name := file.FuncWithFrame(r.symbol(), t.size, signature, frameBytes, argumentBytes+resultBytes, func(f *arm.Func) {
		l.Func, l.vectors = f, newPool(neonRegisters-l.totals, func(i int) arm.V { return arm.V(i) })
		l.open()
		l.run(l.width * l.Lanes())
		if !r.converts() {
			l.run(l.Lanes())
			l.run(1)
		}
		if r.fold != nil {
			l.Emit("FMOV%s F%d, ret+%d(FP)", l.Letter(), l.foldLanes(), argumentBytes)
		}
	})
	l.emitTable()
	return name
}

func (l *neonLoop) open() {
	names, formats := operandNames[:len(l.in)], l.in
	if l.out != nil {
		names, formats = append([]string{"dst"}, names...), append([]format{*l.out}, formats...)
	}
	l.left = l.From(names[0] + "_len+8(FP)")
	for i, name := range names {
		s := neonStream{format: formats[i], at: l.From(fmt.Sprintf("%s_base+%d(FP)", name, sliceBytes*i))}
		if name == "dst" {
			l.output = s
			continue
		}
		if len(l.in) > 1 {
			l.allowScalar(&s, fmt.Sprintf("%s_len+%d(FP)", name, sliceBytes*i+8))
		}
		l.inputs = append(l.inputs, s)
	}
	if l.fold != nil || l.formula.has(opConstant) {
		l.table = l.From("$" + l.tableName() + "(SB)")
	}
	for i := range l.totals {
		l.sums = append(l.sums, arm.V(neonRegisters-1-i))
		l.loadIdentity(l.sums[i])
	}
}

func (l *neonLoop) loadIdentity(dst arm.V) {
	l.step(dst, step[arm.V]{node: node{operation: opConstant, immediate: l.identity}})
}

func (l *neonLoop) allowScalar(s *neonStream, length string) {
	s.mayRepeat, s.step = true, l.From(fmt.Sprintf("$%d", s.size))
	l.Scope(func() { l.Emit("CMP $1, %v", l.From(length)) })
	l.Unless("BNE", func() {
		if s.size == arm.Bytes {
			l.Emit("FMOVQ (%v), F0", s.at)
		} else {
			l.Emit("VLD1R (%v), [V0.%s]", s.at, map[int]string{1: "B16", 4: "S4", 8: "D2"}[s.size])
		}
		l.Emit("MOVD $copies%d-%d(SP), %v", len(l.inputs), repeatBytes*(len(l.inputs)+1), s.at)
		for offset := 0; offset < repeatBytes; offset += arm.Bytes {
			l.Emit("FMOVQ F0, %d(%v)", offset, s.at)
		}
		l.Emit("MOVD $0, %v", s.step)
	})
}

// run emits the loop that takes count elements at a time while there are so many. Count is 1, or fills whole vectors.
func (l *neonLoop) run(count int) {
	again := l.NewLabel()
	l.Emit("CMP $%d, %v", count, l.left)
	l.Unless("BLT", func() {
		l.Label(again)
		l.vectors.freeAll()
		var in [][]arm.V
		for _, s := range l.inputs {
			in = append(in, l.read(s, count)...)
		}
		values := l.apply(l.formula, in...)
		if l.out != nil {
			l.write(values, count)
		}
		if l.fold != nil {
			l.include(values, count)
		}
		l.Emit("SUB $%d, %v", count, l.left)
		l.Emit("CMP $%d, %v", count, l.left)
		l.Emit("BGE %s", again)
	})
}

// read returns the vectors of each part.
func (l *neonLoop) read(s neonStream, count int) [][]arm.V {
	var parts [2][]arm.V
	if count == 1 {
		parts[0] = []arm.V{l.vectors.take()}
		l.Emit("FMOV%s (%v), F%d", l.Letter(), s.at, parts[0][0])
	}
	for i := range count / l.Lanes() {
		if offset := i * l.Lanes() * s.size; s.paired {
			re, im := l.loadPairs(s.at, offset)
			parts[0], parts[1] = append(parts[0], re), append(parts[1], im)
		} else {
			parts[0] = append(parts[0], l.load(s.format, s.at, offset))
		}
	}
	l.advance(s, count)
	return parts[:s.parts()]
}

func (l *neonLoop) write(values []arm.V, count int) {
	if count == 1 {
		l.Emit("FMOV%s F%d, (%v)", l.Letter(), values[0], l.output.at)
	}
	for i := range count / l.Lanes() {
		if offset := i * l.Lanes() * l.output.size; l.output.paired {
			l.storePairs(l.output.at, offset, values[i], values[len(values)/2+i])
		} else {
			l.store(l.output.format, l.output.at, offset, values[i])
		}
	}
	l.advance(l.output, count)
}

// advance moves a stream past count elements. If the stream may repeat a scalar, count must be a power of two.
func (l *neonLoop) advance(s neonStream, count int) {
	if s.mayRepeat {
		l.Emit("ADD %v<<%d, %v", s.step, bits.TrailingZeros(uint(count)), s.at)
	} else {
		l.Emit("ADD $%d, %v", count*s.size, s.at)
	}
}

// include folds values into the totals. Of a single element's vector, only the first lane counts.
func (l *neonLoop) include(values []arm.V, count int) {
	if count == 1 {
		padded := l.vectors.take()
		l.loadIdentity(padded)
		l.Emit("VMOV V%d.%s[0], V%d.%[2]s[0]", values[0], l.Letter(), padded)
		values = []arm.V{padded}
	}
	values = l.foldTo(l.totals, values)
	for i, sum := range l.apply(l.folding, l.sums[:len(values)], values) {
		l.Move(l.sums[i], sum)
	}
}

// foldTo folds vectors in pairs until no more than count are left.
func (l *neonLoop) foldTo(count int, vectors []arm.V) []arm.V {
	for len(vectors) > count {
		vectors = l.apply(l.folding, vectors[:len(vectors)/2], vectors[len(vectors)/2:])
	}
	return vectors
}

// foldLanes combines every lane of the totals into the first of one register.
func (l *neonLoop) foldLanes() arm.V {
	l.vectors.freeAll()
	sum := l.foldTo(1, l.sums)[0]
	for distance := arm.Bytes / 2; distance >= l.Size; distance /= 2 {
		turned := l.vectors.take()
		l.Emit("VEXT $%d, V%d.B16, V%[2]d.B16, V%d.B16", distance, sum, turned)
		sum = l.foldTo(1, []arm.V{sum, turned})[0]
	}
	return sum
}
