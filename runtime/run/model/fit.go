package model

import (
	"math"
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

const (
	// Inexact are the dtypes into which a number may be rounded.
	Inexact = tensor.Floats | tensor.Float8s | tensor.Complexes
	// Unsigned are the integers without a sign, quantized or not.
	Unsigned = tensor.Unsigned | 1<<tensor.QUint8 | 1<<tensor.QUint16 | 1<<tensor.Uint4
)

// Storage returns the integer dtype that holds a quantized or 4-bit one, and any other dtype as it is.
func Storage(dtype tensor.DType) tensor.DType {
	switch dtype {
	case tensor.QInt8, tensor.Int4:
		return tensor.Int8
	case tensor.QUint8, tensor.Uint4:
		return tensor.Uint8
	case tensor.QInt16:
		return tensor.Int16
	case tensor.QUint16:
		return tensor.Uint16
	case tensor.QInt32:
		return tensor.Int32
	}
	return dtype
}

// Cast returns t in another plain dtype, whatever that does to its values. It throws if memory runs out.
func Cast(t *tensor.Tensor, dtype tensor.DType) *tensor.Tensor {
	if t.DType() == dtype {
		return t.Retain()
	}
	from, to := status.Must(t.Bitcast(Storage(t.DType()), t.Shape())), status.Must(tensor.New(Storage(dtype), t.Shape()))
	defer from.Release()
	defer to.Release()
	prim.Convert(parallel.Team{}, to, from)
	return status.Must(to.Bitcast(dtype, t.Shape()))
}

// Takes reports whether the graph runs on t as it is.
func (s *Spec) Takes(t *tensor.Tensor) bool {
	return t.DType() == s.DType && (s.Shape.Admits(t.Shape()) || s.graphAdmits(t.Shape()))
}

func (s *Spec) graphAdmits(shape tensor.Shape) bool {
	return s.inGraph != nil && s.inGraph.Admits(shape)
}

// Fit returns t as the spec wants it. It may round a number to a shorter float and add a first or last dimension of
// size 1, and refuses any other change.
func (s Spec) Fit(t *tensor.Tensor) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	if !converts(t.DType(), s.DType) {
		return nil, status.Invalidf("the input %v cannot take elements of the type %s", s, TypeName(t.DType()))
	}
	shape, fits := s.FitShape(t.Shape())
	if !fits && !s.graphAdmits(t.Shape()) {
		return nil, status.Invalidf("the input %v cannot take the shape %s", s, ShapeText(tensor.Ranked(t.Shape())))
	} else if !fits {
		shape = t.Shape()
	}
	converted := Cast(t, s.DType)
	defer converted.Release()
	if at, value := firstChanged(t, converted); at >= 0 {
		point := make([]int, t.Rank())
		t.Shape().Unravel(point, at)
		return nil, status.Invalidf("the input %v cannot hold %v, the element at %v", s, value, tensor.Shape(point))
	}
	return converted.View(0, shape), nil
}

// converts reports whether Fit may turn one dtype into another. It never drops an imaginary part.
func converts(from, to tensor.DType) bool {
	losesImaginary := from.Is(tensor.Complexes) && !to.Is(tensor.Complexes)
	return from == to || from.Is(tensor.Plain) && to.Is(tensor.Plain) && !losesImaginary
}

// FitShape returns the shape, with a first or last dimension of size 1 if that is what makes it fit.
func (s Spec) FitShape(shape tensor.Shape) (tensor.Shape, bool) {
	one := tensor.Shape{1}
	first, last := slices.Concat(one, shape), slices.Concat(shape, one)
	for _, candidate := range []tensor.Shape{shape, first, last, slices.Concat(first, one)} {
		if s.Shape.Admits(candidate) {
			return candidate, true
		}
	}
	return nil, false
}

// firstChanged returns the place and value of the first element that a cast did more to than round it, or -1.
func firstChanged(before, after *tensor.Tensor) (at int, value float64) {
	const chunk = 1 << 14
	if before == after {
		return -1, 0
	}
	rounds := after.DType().Is(Inexact)
	for start := 0; start < before.Count(); start += chunk {
		count := min(chunk, before.Count()-start)
		was, is := floats(before, start, count), floats(after, start, count)
		for i, x := range was {
			if rounds && finite(x) && !finite(is[i]) || !rounds && x != is[i] {
				return start + i, x
			}
		}
	}
	return -1, 0
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func floats(t *tensor.Tensor, start, count int) []float64 {
	part := t.View(start, tensor.Shape{count})
	defer part.Release()
	wide := Cast(part, tensor.Float64)
	defer wide.Release()
	return slices.Clone(tensor.Data[float64](wide))
}
