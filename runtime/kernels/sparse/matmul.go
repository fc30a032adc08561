package sparse

import (
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	types := op.Types{"T": tensor.Floats | tensor.Complexes | tensor.Indexes}
	op.Register(op.Def{Name: "SparseTensorDenseMatMul", Types: types, New: newMatMul})
}

// matMul holds the axis of each factor that is not summed over: 0 and 1, unless the factor is adjoint.
type matMul struct{ rowAxis, colAxis int }

func newMatMul(a *op.Attrs) op.Kernel {
	m := matMul{0, 1}
	if a.Bool("adjoint_a") {
		m.rowAxis = 1
	}
	if a.Bool("adjoint_b") {
		m.colAxis = 0
	}
	run := m.run
	if a.Type("T").Is(tensor.Halves) {
		run = a.Typed("T", op.Runs{tensor.Float32: run})
	}
	return op.Kernel{Shape: m.shape, Run: run}
}

func (m matMul) shape(s *op.Shapes) {
	partsAt(0).check(s)
	s.Want(2, 2)
	b := s.Ranked(denseInput, 2)
	s.Set(0, unknown, b[m.colAxis])
	a := s.AsShape(2)
	if len(a) != 2 || !tensor.SizesMatch(a[1-m.rowAxis], b[1-m.colAxis]) {
		status.Refusef("the inner sizes differ: axis %d of a, whose shape is %v, and axis %d of b, whose shape is %v",
			1-m.rowAxis, a, 1-m.colAxis, b)
	}
	s.Set(0, a[m.rowAxis], b[m.colAxis])
}

// terms is the entries from start up to end. Only those whose row is from first up to last are added.
type terms struct {
	coordinates []int
	values      *tensor.Tensor
	start, end  int
	rowAxis     int
	first, last int
}

var termAdders = tensor.Table[func(out, b *tensor.Tensor, t terms)]{
	tensor.Float32: addTerms[float32], tensor.Float64: addTerms[float64],
	tensor.Int32: addTerms[int32], tensor.Int64: addTerms[int64],
	tensor.Complex64: addTerms[complex64], tensor.Complex128: addTerms[complex128],
}

// addTerms adds to a row of out, for each entry, a row of b times the entry's value.
func addTerms[T tensor.Number](out, b *tensor.Tensor, t terms) {
	sums, factors, values, width := tensor.Data[T](out), tensor.Data[T](b), tensor.Data[T](t.values), out.Dim(1)
	rowsAt, innersAt := t.coordinates[t.rowAxis:], t.coordinates[1-t.rowAxis:]
	if width == 1 { // Such a narrow product is never split among threads, so every row is in range.
		for n := t.start; n < t.end; n++ {
			sums[rowsAt[2*n]] += values[n] * factors[innersAt[2*n]]
		}
		return
	}
	for n := t.start; n < t.end; n++ {
		if row, inner := rowsAt[2*n], innersAt[2*n]; row >= t.first && row < t.last {
			sum, value := sums[row*width:][:width], values[n]
			for i, factor := range factors[inner*width:][:width] {
				sum[i] += value * factor
			}
		}
	}
}

// mix is the quick way for float32: with the entries grouped by row, each row of out is written once.
func (m matMul) mix(c *op.Call, out *tensor.Tensor, a *entries, b *tensor.Tensor) {
	rows, values := c.IndexRoom(a.count), tensor.Data[float32](a.values)
	for n := range rows {
		rows[n] = a.coordinates[2*n+m.rowAxis]
	}
	order, splits := groupByRow(c, rows, out.Dim(0))
	taps := tensor.Data[simd.Tap](c.Temp(tensor.Int64, a.count))
	for i, n := range order {
		taps[i] = simd.Tap{Row: int32(a.coordinates[2*n+1-m.rowAxis]), Weight: values[n]}
	}
	prim.MixRows(c.Team(), out, b, out.Dim(1), taps, splits)
}

func (m matMul) run(c *op.Call) {
	a, b, out := partsAt(0).read(c), c.In(denseInput), zeroed(c, c.Out(0))
	if out.Count() == 0 || b.Count() == 0 || a.count == 0 {
		return
	}
	a.checkBounds(c)
	if m.rowAxis == 1 {
		a.values = mapping.Conjugated(c, a.values)
	}
	if m.colAxis == 0 {
		transposed := c.Temp(b.DType(), b.Dim(1), b.Dim(0))
		prim.Transpose(c.Team(), transposed, b, []int{1, 0})
		b = mapping.Conjugated(c, transposed)
	}
	if out.DType() == tensor.Float32 && out.Dim(1) > 1 && b.Dim(0) <= math.MaxInt32 {
		m.mix(c, out, a, b)
		return
	}
	// Each thread owns a range of rows. It reads every entry and adds those of its own rows, so the order of each sum does
	// not depend on the number of threads.
	const minSharedWidth, roundElements = 16, 4 << 20
	rows, width, add := out.Dim(0), out.Dim(1), termAdders[out.DType()]
	owners, round := 1, max(roundElements/width, 1)
	if width >= minSharedWidth {
		owners = max(min(c.Team().Size(), rows, a.count/parallel.Grain(width)/2), 1)
	}
	for start := 0; start < a.count; start += round {
		c.Team().Tasks(owners, func(_, owner int) {
			first, last := rows*owner/owners, rows*(owner+1)/owners
			add(out, b, terms{a.coordinates, a.values, start, min(start+round, a.count), m.rowAxis, first, last})
		})
	}
}
