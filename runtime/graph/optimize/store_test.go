package optimize_test

import (
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

const (
	side        = 512
	matrixBytes = 4 * side * side
)

// meter watches how much tensor memory a session holds.
type meter struct {
	*builder
	t       *testing.T
	atStart int64
}

func newMeter(t *testing.T) *meter {
	buffer.Trim() // A spare block of another test could serve for smaller weights, and would count in full.
	return &meter{sessiontest.New(t), t, buffer.InUse()}
}

// run drops the results, and returns the error.
func (m *meter) run(run session.Run) error {
	results, _, err := m.Session.Run(run)
	tensor.ReleaseAll(results)
	return err
}

// holdsAtMost counts in float32 matrices of side by side.
func (m *meter) holdsAtMost(matrices float64) {
	m.t.Helper()
	if held := float64(buffer.InUse()-m.atStart) / matrixBytes; held > matrices+0.1 {
		m.t.Errorf("the session holds %.2f times the weights, want at most %v", held, matrices)
	}
}

// filled returns a variable, and an op that gives it a new tensor full of a fed number.
func (m *meter) filled(dtype tensor.DType, number output) (read output, handle output, assign *graph.Node) {
	handle = m.Variable(optest.As(dtype, scalar(0)))
	value := m.Op("Fill", optest.Ints(side, side), m.Op("Cast", number, attrs{"DstT": dtype}))
	return m.Op("ReadVariableOp", handle, attrs{"dtype": dtype}), handle, m.Op("AssignVariableOp", handle, value).Node
}

func assigning(number output, value float32, targets ...*graph.Node) session.Run {
	run := sessiontest.Request(feeds{number: scalar(value)})
	run.Targets = targets
	return run
}

func TestWeightsAreKeptOnceForAllRequests(t *testing.T) {
	row := drawn([]int{1, side}, func(int) float32 { return 1 })
	scales := drawn([]int{side}, func(int) float32 { return 1 })
	for name, c := range map[string]struct {
		dtype    tensor.DType
		changes  bool
		matrices float64
	}{
		"that change":              {tensor.Float32, true, 1},
		"widened from halves":      {tensor.Float16, false, 1.5},
		"widened, and that change": {tensor.Float16, true, 1.5},
		"widened and scaled":       {tensor.Int8, false, 1.25},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMeter(t)
			x, number := m.Input(tensor.Float32), m.Input(tensor.Float32)
			w, _, assign := m.filled(c.dtype, number)
			w = m.Op("Cast", w, attrs{"DstT": tensor.Float32})
			if c.dtype == tensor.Int8 {
				w = m.Op("Mul", w, scales)
			}
			y, value := m.Op("MatMul", x, w), float32(0)
			for request := range 10 {
				if request == 0 || c.changes {
					value++
					m.Check(m.run(assigning(number, value, assign)))
				}
				m.Gives(scalar(value*side), feeds{x: row}, m.Op("Max", y, optest.Ints(0, 1)))
			}
			m.holdsAtMost(c.matrices)
		})
	}
}

func TestAWriteFreesTheOldWeightsAndKeepsTheOthers(t *testing.T) {
	row := optest.Random(1, 1, side)
	m := newMeter(t)
	x, number := m.Input(tensor.Float32), m.Input(tensor.Float32)
	y, assigns := x, []*graph.Node(nil)
	for range 3 {
		w, _, assign := m.filled(tensor.Float16, number)
		y, assigns = m.Op("MatMul", y, m.Op("Cast", w, attrs{"DstT": tensor.Float32})), append(assigns, assign)
	}
	for _, assign := range assigns {
		m.Check(m.run(assigning(number, 1, assign)))
	}
	m.Check(m.run(sessiontest.Request(feeds{x: row}, y)))
	for written, assign := range assigns {
		m.Check(m.run(assigning(number, 2, assign)))
		want := 1.5 + float64(len(assigns)-1-written)
		m.holdsAtMost(want)
		if held := float64(buffer.InUse()-m.atStart) / matrixBytes; held < want {
			t.Errorf("after %d writes the session holds %.2f matrices, so it has dropped weights that did not change",
				written+1, held)
		}
	}
}

func TestAVariableThatKeepsChangingCostsOnlyItsOwnLayer(t *testing.T) {
	b := sessiontest.New(t)
	steady, changing, x := b.Variable(optest.Iota(2, 2)), b.Variable(optest.Iota(2, 2)), b.Input(tensor.Float32)
	run := sessiontest.Request(feeds{x: optest.Iota(1, 2)},
		b.Op("MatMul", b.Op("MatMul", x, b.Read(steady)), b.Read(changing)))
	change := b.Op("AssignAddVariableOp", changing, optest.Iota(2, 2)).Node
	for range 4 {
		agrees(t, b, run)
		b.Do(change)
	}
	if steps := b.Steps(run); steps != "_Dense VarHandleOp ReadVariableOp MatMul" {
		t.Errorf("the steps are %q", steps)
	}
}

func TestARowOfATableIsUpdatedInPlace(t *testing.T) {
	for name, lookUp := range map[string]func(b *builder, read, handle, rows output) output{
		"by its handle": func(b *builder, _, handle, rows output) output {
			return b.Op("ResourceGather", handle, rows, attrs{"dtype": tensor.Float32})
		},
		"by its value": func(b *builder, read, _, rows output) output { return b.Op("GatherV2", read, rows, optest.Int(0)) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMeter(t)
			number, rows := m.Input(tensor.Float32), m.Input(tensor.Int32)
			read, handle, assign := m.filled(tensor.Float32, number)
			m.Check(m.run(assigning(number, 0, assign)))
			found := m.Op("Max", lookUp(m.builder, read, handle, rows), optest.Ints(0, 1))
			update := m.Op("ResourceScatterAdd", handle, optest.Ints(3), scalar(1)).Node
			buffer.LowerLimit(matrixBytes / 2) // A copy of the table would now fail.
			defer buffer.LowerLimit(0)
			for round := range 4 {
				for range 10 {
					m.Gives(scalar(float32(round)), feeds{rows: optest.Ints(3)}, found)
				}
				m.Do(update)
			}
		})
	}
}

func TestOddRequestsAndOneReadLeaveNoSecondCopy(t *testing.T) {
	good, empty, wrong := optest.Random(1, 1, side), optest.Random(1, 0, side), optest.Random(1, 1, 3)
	m := newMeter(t)
	x, number := m.Input(tensor.Float32), m.Input(tensor.Float32)
	w, _, assign := m.filled(tensor.Float32, number)
	m.Check(m.run(assigning(number, 1, assign)))
	y := m.Op("Relu", m.Op("MatMul", x, w))
	m.Check(m.run(sessiontest.Request(feeds{x: good}, y)))
	for range 3 {
		m.Check(m.run(sessiontest.Request(feeds{x: empty}, y)))
		m.Refuses(m.run(sessiontest.Request(feeds{x: wrong}, y)), status.InvalidArgument, "MatMul")
	}
	save := sessiontest.Request(nil, w)
	save.Once = true
	m.Check(m.run(save))
	m.holdsAtMost(1)
}
