// Package signal holds the Fourier transforms, and the ops that read, write and analyse sound.
package signal

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	for i, suffix := range []string{"", "2D", "3D"} {
		op.Register(
			op.Def{Name: "FFT" + suffix, New: transform{axes: i + 1}.newComplex},
			op.Def{Name: "IFFT" + suffix, New: transform{axes: i + 1, inverse: true}.newComplex},
			op.Def{Name: "RFFT" + suffix, New: transform{axes: i + 1}.newReal},
			op.Def{Name: "IRFFT" + suffix, New: transform{axes: i + 1, inverse: true}.newReal},
		)
	}
}

// transform is a Fourier transform over the last axes of a tensor. Each line is computed in float64.
type transform struct {
	axes    int
	inverse bool
}

// costPerPoint is a rough cost of a transform, in additions for each point.
const costPerPoint = 64

func (t transform) newComplex(a *op.Attrs) op.Kernel {
	shape := func(s *op.Shapes) {
		s.AtLeast(0, t.axes)
		op.ShapeUnchanged(s)
	}
	return op.Kernel{Shape: shape, Run: a.Typed("Tcomplex", op.Runs{
		tensor.Complex64: runComplex[complex64](t), tensor.Complex128: runComplex[complex128](t),
	})}
}

func runComplex[C tensor.Complex](t transform) func(*op.Call) {
	return func(c *op.Call) {
		src, out := c.In(0), c.OutReusing(0, 0)
		for axis := out.Rank() - 1; axis >= out.Rank()-t.axes && out.Count() > 0; axis-- {
			alongAxis[C](c.Team(), out, src, axis, t.inverse)
			src = out
		}
	}
}

// alongAxis transforms each line along one axis. Out may be in.
func alongAxis[C tensor.Complex](team parallel.Team, out, in *tensor.Tensor, axis int, inverse bool) {
	dst, src, n, step := tensor.Data[C](out), tensor.Data[C](in), in.Dim(axis), in.Shape()[axis+1:].Count()
	team.For(len(src)/n, parallel.Grain(costPerPoint*n), func(start, end int) {
		withPlan(n, func(p *plan) {
			for line := start; line < end; line++ {
				first := line/step*n*step + line%step
				for k := range p.line {
					p.line[k] = complex128(src[first+k*step])
				}
				p.forward()
				if inverse { // The inverse is the forward transform, reversed and scaled.
					slices.Reverse(p.line[1:])
					scale := 1 / float64(n)
					for k, value := range p.line {
						p.line[k] = complex(real(value)*scale, imag(value)*scale)
					}
				}
				for k, value := range p.line {
					dst[first+k*step] = C(value)
				}
			}
		})
	})
}

func (t transform) newReal(a *op.Attrs) op.Kernel {
	realType, complexType := a.Type("Treal"), a.Type("Tcomplex")
	run := runReal[float32, complex64]
	if realType == tensor.Float64 {
		run = runReal[float64, complex128]
	}
	return op.Kernel{Shape: t.shapeReal, Run: func(c *op.Call) {
		if 2*realType.Size() != complexType.Size() {
			status.Refusef("Treal and Tcomplex must have the same precision, got %v and %v", realType, complexType)
		}
		run(c, t)
	}}
}

// sides returns how many elements a real transform of the given length reads and writes along one of its axes.
func (t transform) sides(axis, length int) (read, written int) {
	spectrum := length
	if axis == t.axes-1 && length > 0 {
		spectrum = length/2 + 1
	}
	if t.inverse {
		return spectrum, length
	}
	return length, spectrum
}

func (t transform) shapeReal(s *op.Shapes) {
	if given := s.Ranked(1, 1); !tensor.SizesMatch(given[0], t.axes) {
		status.Refusef("fft_length must have shape [%d], got %v", t.axes, given)
	}
	in := s.AtLeast(0, t.axes)
	first := len(in) - t.axes
	out := slices.Concat(in[:first], tensor.UnknownShape(t.axes))
	s.Set(0, out...)
	for axis, length := range s.AsShape(1) {
		read, written := t.sides(axis, length)
		if size := in[first+axis]; size > 0 && size < read {
			status.Refusef("axis %d of the input has size %d, and an fft_length of %d needs at least %d",
				first+axis, size, length, read)
		}
		out[first+axis] = written
	}
	s.Set(0, out...)
}

func runReal[R tensor.Float, C tensor.Complex](c *op.Call, t transform) {
	in, out, lengths := c.In(0), c.Out(0), c.Ints(1)
	if in.Count() == 0 || out.Count() == 0 {
		clear(out.Bytes())
		return
	}
	first, last, n := in.Rank()-t.axes, in.Rank()-1, lengths[t.axes-1]
	used := slices.Clone(in.Shape())
	for axis, length := range lengths {
		used[first+axis], _ = t.sides(axis, length)
	}
	if !used[:last].Equal(in.Shape()[:last]) || t.inverse && t.axes > 1 {
		part := c.Temp(in.DType(), used...)
		prim.Copy(c.Team(), used, prim.Whole(part), prim.Whole(in))
		in = part
	}
	if t.inverse {
		for axis := first; axis < last; axis++ {
			alongAxis[C](c.Team(), in, in, axis, true)
		}
		rowsToSamples(c.Team(), tensor.Data[R](out), tensor.Data[C](in), n, in.Dim(last))
		return
	}
	rowsToSpectra(c.Team(), tensor.Data[C](out), tensor.Data[R](in), n, in.Dim(last))
	for axis := first; axis < last; axis++ {
		alongAxis[C](c.Team(), out, out, axis, false)
	}
}

// rowsToSpectra transforms the first n samples of each row of src, which has a row every stride elements.
func rowsToSpectra[R tensor.Float, C tensor.Complex](team parallel.Team, dst []C, src []R, n, stride int) {
	team.For(len(src)/stride, parallel.Grain(costPerPoint*n), func(start, end int) {
		withPlan(n, func(p *plan) {
			for row := start; row < end; row++ {
				for k, sample := range src[row*stride:][:n] {
					p.samples[k] = float64(sample)
				}
				p.forwardReal()
				spectrum := dst[row*(n/2+1):]
				for k, value := range p.half() {
					spectrum[k] = C(value)
				}
			}
		})
	})
}

// rowsToSamples undoes rowsToSpectra. Here the spectra lie stride elements apart.
func rowsToSamples[R tensor.Float, C tensor.Complex](team parallel.Team, dst []R, src []C, n, stride int) {
	team.For(len(src)/stride, parallel.Grain(costPerPoint*n), func(start, end int) {
		withPlan(n, func(p *plan) {
			for row := start; row < end; row++ {
				for k, value := range src[row*stride:][:n/2+1] {
					p.line[k] = complex128(value)
				}
				p.inverseReal()
				samples, scale := dst[row*n:], 1/float64(n)
				for k, sample := range p.samples {
					samples[k] = R(sample * scale)
				}
			}
		})
	})
}
