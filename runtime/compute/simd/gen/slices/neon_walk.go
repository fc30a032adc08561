package main

import (
	"fmt"

	"libtfgo/runtime/compute/simd/gen/arm"
)

// walkFields are those of simd.Walk, in order.
var walkFields = []string{"Dst", "Src", "Factors", "Runs", "Steps", "DstLeg", "SrcLeg", "DstSkip", "SrcSkip",
	"SrcLegSkip"}

// emitNEONWalk returns the routine's symbol.
func emitNEONWalk(file *arm.File, t target, w walk) string {
	n, e := neonEmitter{}, w.record(t)
	name := file.Func("walk"+w.name, t.size, "(w Walk)", 8*len(walkFields), func(f *arm.Func) {
		n.Func, n.vectors = f, newPool(neonRegisters, func(i int) arm.V { return arm.V(i) })
		fields := map[string]arm.R{}
		for i, name := range walkFields {
			fields[name] = f.From(fmt.Sprintf("w_%s+%d(FP)", name, 8*i))
		}
		if e.has(opConstant) {
			n.table = f.From("$" + n.tableName() + "(SB)")
		}
		f.Repeat(fields["Runs"], func() {
			f.Repeat(fields["Steps"], func() {
				n.walkStep(w, e, fields)
				f.Emit("ADD $%d, %v", w.parts*w.vectorBytes(opStore, arm.Bytes), fields["Dst"])
				f.Emit("ADD $%d, %v", w.parts*w.vectorBytes(opLoad, arm.Bytes), fields["Src"])
			})
			for _, name := range []string{"Dst", "Src", "SrcLeg"} {
				f.Advance(fields[name], fields[name+"Skip"])
			}
			f.Emit("ADD $%d, %v", e.factorBytes(), fields["Factors"])
		})
	})
	n.emitTable()
	return name
}

func (n *neonEmitter) walkStep(w walk, e *formula, fields map[string]arm.R) {
	at := n.Reg()
	address := func(side string, s step[arm.V]) string {
		leg, part := w.place(s.node)
		offset := part * w.vectorBytes(s.operation, arm.Bytes)
		if leg == 0 {
			return fmt.Sprintf("%d(%v)", offset, fields[side])
		}
		n.Emit("MOVD $%d, %v", leg, at)
		n.Emit("MADD %v, %v, %v, %[3]v", fields[side+"Leg"], fields[side], at)
		return fmt.Sprintf("%d(%v)", offset, at)
	}
	interleave(e, nil, func(s step[arm.V]) arm.V {
		const none = -1
		result := arm.V(none)
		switch s.operation {
		case opLoad:
			result = n.vectors.take()
			n.loadLeg(result, address("Src", s), w.readsSingles)
		case opFactor:
			result = n.vectors.take()
			n.Emit("ADD $%d, %v, %v", int(s.immediate)*n.Size, fields["Factors"], at)
			n.Emit("VLD1R (%v), [%s]", at, n.Whole(result))
		case opStore:
			n.storeLeg(address("Dst", s), s.in[0], w.writesSingles)
		default:
			return n.result(s)
		}
		return n.vectors.finish(s, result)
	})
}

func (n *neonEmitter) loadLeg(dst arm.V, address string, singles bool) {
	if !singles {
		n.Emit("FMOVQ %s, F%d", address, dst)
		return
	}
	n.Emit("FMOVD %s, F%d", address, dst)
	n.do(neonToDoubles, dst, dst)
}

// storeLeg overwrites src if it converts.
func (n *neonEmitter) storeLeg(address string, src arm.V, singles bool) {
	if !singles {
		n.Emit("FMOVQ F%d, %s", src, address)
		return
	}
	n.do(neonFromDoubles, src, src)
	n.Emit("FMOVD F%d, %s", src, address)
}
