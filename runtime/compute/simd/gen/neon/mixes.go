package main

import (
	"math"

	"libtfgo/runtime/compute/simd/gen/arm"
	"libtfgo/runtime/compute/simd/gen/winograd"
)

func allMixes(file *arm.File) {
	for _, program := range winograd.Programs() {
		symbol := routine(file, program.Name(), 4, "Mix", func(a arguments) {
			mix{a, program, map[float64]arm.V{}}.emit()
		})
		file.Install("mixes[NEON][%s][%d] = %s", program.Stage, program.Tile, symbol)
	}
}

type mix struct {
	arguments
	program *winograd.Program
	factors map[float64]arm.V
}

func (m mix) emit() {
	for _, step := range m.program.Steps {
		if _, held := m.factors[step.Factor]; !held && (math.Abs(step.Factor) != 1 || step.Base == winograd.None) {
			m.factors[step.Factor] = m.Splat(step.Factor)
		}
	}
	whole, rest := m.Split(m.field("Length"))
	out, stride, rows, bounds := m.get("Out"), m.get("OutStride"), make([]arm.R, m.program.Inputs), m.bounds()
	for i := range rows {
		rows[i] = m.get("In", i)
	}
	m.Repeat(m.field("Count"), func() {
		m.AcrossRow(whole, rest, func(a arm.Access, offset arm.R) {
			values := m.Vecs(len(rows))
			for i, row := range rows {
				m.Scope(func() { a.Load(values[i], m.Plus(row, offset), 0) })
			}
			results, place := m.evaluate(values), m.Plus(out, offset)
			if m.program.Finishes() {
				m.finishChannels(a, results, offset)
				m.ifFlag("Adds", func() {
					addend := m.Plus(place, m.get("AddendOffset"))
					m.eachOutput(results, addend, stride, func(result arm.V) { m.Do(arm.Add, result, result, a.Loaded(addend, 0)) })
				})
				m.ifFlag("Clamped", func() { m.limit(results, bounds) })
			}
			m.eachOutput(results, place, stride, func(result arm.V) { a.Store(place, 0, result) })
		})
		step := m.get("InStep")
		for _, row := range rows {
			m.Advance(row, step)
		}
		m.Advance(out, m.get("OutStep"))
	})
}

func (m mix) evaluate(values []arm.V) (results []arm.V) {
	for _, step := range m.program.Steps {
		value := m.Vec()
		term := values[step.Term]
		switch {
		case step.Base == winograd.None:
			m.Do(arm.Mul, value, term, m.factors[step.Factor])
		case step.Factor == 1:
			m.Do(arm.Add, value, values[step.Base], term)
		case step.Factor == -1:
			m.Do(arm.Sub, value, values[step.Base], term)
		default:
			m.Move(value, values[step.Base])
			m.Do(arm.AddProduct, value, term, m.factors[step.Factor])
		}
		values = append(values, value)
	}
	for _, output := range m.program.Outputs {
		results = append(results, values[output])
	}
	return results
}

// eachOutput visits the results that are wanted, and moves place from one to the next.
func (m mix) eachOutput(results []arm.V, place, stride arm.R, visit func(arm.V)) {
	done := m.NewLabel()
	for i, result := range results {
		m.Scope(func() {
			if i > 0 && m.program.Finishes() {
				m.Emit("CMP $%d, %v", i, m.get("Outputs"))
				m.Emit("BEQ %s", done)
			}
			visit(result)
			m.Advance(place, stride)
		})
	}
	m.Label(done)
}
