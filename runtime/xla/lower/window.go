package lower

import (
	"math"
	"slices"

	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
)

// slide is how a window moves along one axis of an array that has been padded.
type slide struct{ places, taps, stride, dilation int }

func (s slide) extent() int { return (s.places-1)*s.stride + (s.taps-1)*s.dilation + 1 }

// windowing is the geometry of an instruction's window.
type windowing struct {
	slides        []slide
	starts, steps []int // Where the elements lie among the padding.
}

func windowingOf(in *hlo.Instruction, places []int) (w windowing) {
	for axis, p := range in.Window.GetDimensions() {
		w.slides = append(w.slides, slide{places[axis], int(p.Size), int(p.Stride), int(p.WindowDilation)})
		w.starts, w.steps = append(w.starts, int(p.PaddingLow)), append(w.steps, int(p.BaseDilation))
	}
	return w
}

func (b *builder) padFor(w windowing, x, filler Value) Value {
	dims := make([]int, len(w.slides))
	for axis, s := range w.slides {
		dims[axis] = s.extent()
	}
	return b.pad(x, filler, dims, w.starts, w.steps)
}

// windows replaces an axis of v with the places of the window, and appends an axis for its taps.
func (s slide) windows(v Value, axis int) Value {
	tapStride := v.Strides[axis] * s.dilation
	v = v.sliced(axis, 0, s.places, s.stride)
	return v.with(append(v.Dims, s.taps), append(v.Strides, tapStride))
}

// reduceWindows joins the windows of padded arrays one axis at a time, from the last, which keeps their order.
func (b *builder) reduceWindows(c combiner, arrays []Value, w windowing) []Value {
	const fewTaps = 8
	for axis, s := range slices.Backward(w.slides) {
		var total []Value
		join := func(runs []Value, tap int) {
			part := slicedAll(runs, axis, tap*s.dilation, s.places, s.stride)
			if total != nil {
				part = c.join(total, part)
			}
			total = part
		}
		switch {
		case s.taps <= fewTaps:
			for tap := range s.taps {
				join(arrays, tap)
			}
		case s.places <= 2*s.extent()/s.taps:
			total = b.reduce(c, each(arrays, func(v Value) Value { return s.windows(v, axis) }), []int{len(w.slides)})
		default:
			// Windows that overlap much share the totals of runs of 1, 2, 4 and more taps.
			for run, done := 1, 0; done < s.taps; run *= 2 {
				if s.taps&run != 0 {
					join(arrays, done)
					done += run
				}
				if done < s.taps {
					shift := run * s.dilation
					count := arrays[0].Dims[axis] - shift
					arrays = c.join(slicedAll(arrays, axis, 0, count, 1), slicedAll(arrays, axis, shift, count, 1))
				}
			}
		}
		arrays = total
	}
	return arrays
}

// neutral returns a value whose presence does not change what f makes of the initial value and any others.
func (b *builder) neutral(f prim.Operation, initial Value) Value {
	switch f {
	case prim.OpAdd, prim.OpXor:
		return b.number(initial.DType, math.Copysign(0, -1))
	case prim.OpMul:
		return b.number(initial.DType, 1)
	}
	return initial
}

func lowerReduceWindow(b *builder, in *hlo.Instruction, x []Value) []Value {
	dims := in.Shape.Leaves()[0].Dims
	if dims.Count() == 0 {
		return b.zeros(in.Shape)
	}
	c, w, count := b.combinerOf(in.Called[0]), windowingOf(in, dims), len(x)/2
	x = b.accumulating(c, x)
	padded := make([]Value, count)
	for i := range padded {
		padded[i] = b.padFor(w, x[i], b.neutral(c.known, x[count+i]))
	}
	return b.castTo(in.Shape, c.join(x[count:], b.reduceWindows(c, padded, w)))
}

// lowerSelectAndScatter reduces each window to the index of its chosen element, where padding has the index -1.
func lowerSelectAndScatter(b *builder, in *hlo.Instruction, operands []Value) Value {
	x, source, initial := operands[0], operands[1], operands[2]
	if source.Count() == 0 {
		return initial.filling(x.Dims)
	}
	choice := combiner{join: func(left, right []Value) []Value {
		preferred := b.mapOver(in.Called[0], []Value{left[0], right[0]})[0]
		leftWins := b.apply(prim.OpAnd, preferred, b.apply(prim.OpLessEqual, b.index(0), left[1]))
		keeps := b.apply(prim.OpOr, b.with(prim.OpLess, right[1], 0), leftWins)
		return []Value{b.choose(keeps, left[0], right[0]), b.choose(keeps, left[1], right[1])}
	}}
	w, indexes := windowingOf(in, source.Dims), b.reshape(b.iota([]int{x.Count()}, 0), x.Dims...)
	chosen := b.reduceWindows(choice, []Value{b.padFor(w, x, initial), b.padFor(w, indexes, b.index(-1))}, w)[1]
	return b.scatterWith(in.Called[1], []Value{initial.filling(x.Dims)}, nil, chosen, []Value{source})[0]
}
