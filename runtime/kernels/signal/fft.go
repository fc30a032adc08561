// Package signal holds the Fourier transforms, and the ops that read, write and analyse sound.
package signal

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/fourier"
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

// transform is a Fourier transform over the last axes of a tensor.
type transform struct {
	axes    int
	inverse bool
}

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
		fourier.Complex(c.Team(), tensor.Data[C](c.OutReusing(0, 0)), op.In[C](c, 0), c.Shape(0), t.axes, t.inverse)
	}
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
	first := in.Rank() - t.axes
	used := slices.Clone(in.Shape())
	for axis, length := range lengths {
		used[first+axis], _ = t.sides(axis, length)
	}
	if !used.Equal(in.Shape()) {
		part := c.Temp(in.DType(), used...)
		prim.Copy(c.Team(), used, prim.Whole(part), prim.Whole(in))
		in = part
	}
	if t.inverse {
		fourier.InverseReal(c.Team(), tensor.Data[R](out), tensor.Data[C](in), out.Shape(), t.axes)
	} else {
		fourier.Real(c.Team(), tensor.Data[C](out), tensor.Data[R](in), used, t.axes)
	}
}
