package special

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
)

// A term of this share of a sum no longer matters in float64, or in a result that is rounded to float32.
const fullPrecision, roughPrecision = 0x1p-54, 0x1p-32

// block is some whole vectors of arguments, and as much room several times.
type block struct {
	*simd.FloatRoutines[float64]
	precision float64
	// The arguments may be overwritten.
	x, y, z      []float64
	power, spare []float64
	more         [4][]float64
	// numbers holds the scalar operands of one routine.
	numbers    [2]float64
	lastNumber int
}

// number returns a scalar operand, which lasts until the next but one is made.
func (b *block) number(value float64) []float64 {
	b.lastNumber ^= 1
	b.numbers[b.lastNumber] = value
	return b.numbers[b.lastNumber:][:1]
}

// keepWhere gives up the results for which a value is not between two bounds.
func (b *block) keepWhere(dst []float64, low float64, values []float64, high float64) {
	if b.Least(values) > low && b.Greatest(values) < high {
		return
	}
	b.WhereGreater(dst, values, b.number(low), dst, b.number(math.NaN()))
	b.WhereGreater(dst, b.number(high), values, dst, b.number(math.NaN()))
}

// mostlyOnVectors is a function of up to three arguments. Where fill gives NaN, anywhere computes the element.
type mostlyOnVectors struct {
	arity, cost int
	fill        func(dst []float64, b *block)
	anywhere    func(x, y, z float64) float64
}

func (f mostlyOnVectors) formula() mapping.Formula {
	return mapping.Formula{
		Single: func() *prim.Loop { return f.loop(roughPrecision).For(tensor.Float32, tensor.Float64) },
		Double: func() *prim.Loop { return f.loop(fullPrecision) },
	}
}

func (f mostlyOnVectors) loop(precision float64) *prim.Loop {
	switch f.arity {
	case 1:
		return prim.Loop1(f.cost, func(dst, x []float64) { f.run(precision, dst, x, x, x) })
	case 2:
		return prim.Loop2(f.cost, func(dst, x, y []float64) { f.run(precision, dst, x, y, y) })
	}
	return prim.Loop3(f.cost, func(dst, x, y, z []float64) { f.run(precision, dst, x, y, z) })
}

func (f mostlyOnVectors) element(i int, x, y, z []float64) float64 {
	return f.anywhere(x[i&simd.IndexMask(x)], y[i&simd.IndexMask(y)], z[i&simd.IndexMask(z)])
}

func (f mostlyOnVectors) run(precision float64, dst, x, y, z []float64) {
	const blockSize, fewElements = 256, 16
	if len(dst) < fewElements {
		for i := range dst {
			dst[i] = f.element(i, x, y, z)
		}
		return
	}
	b, lanes := &block{FloatRoutines: simd.Floats[float64](), precision: precision}, simd.ActiveWalks().Lanes
	var values []float64
	parts := [...]*[]float64{&b.x, &b.y, &b.z, &b.power, &b.spare, &b.more[0], &b.more[1], &b.more[2], &b.more[3], &values}
	scratch := buffer.NewScratch[float64](len(parts) * blockSize)
	defer scratch.Free()
	for start := 0; start < len(dst); start += blockSize {
		end := min(start+blockSize, len(dst))
		for i, part := range parts {
			*part = scratch.Data[i*blockSize:][:prim.DivideUp(end-start, lanes)*lanes]
		}
		for i, given := range [][]float64{x, y, z}[:f.arity] {
			part := *parts[i]
			for filled := copy(part, simd.Part(given, start, end)); filled < len(part); filled *= 2 {
				copy(part[filled:], part[:filled])
			}
		}
		f.fill(values, b)
		hasGaps := math.IsNaN(b.Greatest(values))
		for i := start; hasGaps && i < end; i++ {
			if math.IsNaN(values[i-start]) {
				values[i-start] = f.element(i, x, y, z)
			}
		}
		copy(dst[start:end], values)
	}
}
