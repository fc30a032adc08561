package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
	"libtfgo/runtime/compute/simd/gen/winograd"
)

// allMixes emits Winograd's transforms, and returns the statements that install them.
func allMixes(t isa.Target) string {
	var table strings.Builder
	for _, program := range winograd.Programs() {
		mix{start(t, program.Name(), "Mix"), program}.emit()
		fmt.Fprintf(&table, "mixes[%s][%s][%d] = %s\n", t.Name, program.Stage, program.Tile, t.Symbol(program.Name()))
	}
	return table.String()
}

type mix struct {
	arguments
	*winograd.Program
}

func (m mix) emit() {
	count, whole := local(copyOf(m.field("Count"))), local(wholeBytes(m.Target, m.field("Length"), m.Bytes))
	out, stride, rows := local(copyOf(m.field("Out"))), copyOf(m.field("OutStride")), make([]Register, m.Inputs)
	for i := range rows {
		rows[i] = copyOf(m.field("In", i))
	}
	clamp := func([]VecVirtual) {}
	if m.Finishes() {
		clamp = m.clampFromStack()
	}
	countDown(count, func() {
		acrossRow(m.Target, m.field("Length"), whole, func(a access, offset Register) {
			values := make([]VecVirtual, len(rows))
			for i, row := range rows {
				values[i] = a.load(plus(row, offset))
			}
			results, place := m.evaluate(values), copyOf(out)
			ADDQ(offset, place)
			if m.Finishes() {
				m.addTerms(a, results, offset, place, stride)
				clamp(results)
			}
			m.eachOutput(results, place, stride, func(result VecVirtual, at Mem) { a.store(at, result) })
		})
		for _, row := range rows {
			ADDQ(m.field("InStep"), row)
		}
		ADDQ(copyOf(m.field("OutStep")), out)
	})
	isa.End()
}

func (m mix) evaluate(values []VecVirtual) (results []VecVirtual) {
	for _, step := range m.Steps {
		value := m.Vec()
		term := values[step.Term]
		switch {
		case step.Base == winograd.None:
			m.Mul(value, term, m.Const(step.Factor))
		case step.Factor == 1:
			m.Add(value, values[step.Base], term)
		case step.Factor == -1:
			m.Sub(value, values[step.Base], term)
		default:
			m.Move(value, values[step.Base])
			m.AddProduct(value, term, m.Const(step.Factor))
		}
		values = append(values, value)
	}
	for _, output := range m.Outputs {
		results = append(results, values[output])
	}
	return results
}

func (m mix) addTerms(a access, results []VecVirtual, offset, place, stride Register) {
	m.finishChannels(a, results, offset)
	ifSet(CMPB, m.field("Adds"), func() {
		addend := copyOf(place)
		ADDQ(m.field("AddendOffset"), addend)
		m.eachOutput(results, addend, stride, func(result VecVirtual, at Mem) { m.Add(result, result, a.operand(at)) })
	})
}

// eachOutput visits the results that are wanted with their places, and moves place.
func (m mix) eachOutput(results []VecVirtual, place, stride Register, visit func(VecVirtual, Mem)) {
	done := isa.NewLabel("done")
	for i, result := range results {
		if i > 0 {
			ADDQ(stride, place)
			if m.Finishes() {
				CMPQ(m.field("Outputs"), U8(i))
				JEQ(LabelRef(done))
			}
		}
		visit(result, Mem{Base: place})
	}
	if m.Finishes() {
		Label(done)
	}
}
