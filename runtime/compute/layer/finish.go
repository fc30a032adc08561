package layer

import (
	"math"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
)

// Finish is what a layer does to its sums while they are in registers or in the cache:
// Activation((sum + Shift)*Scale + Bias + residual), where the residual comes with each run. Each step is rounded.
// The zero value does nothing.
type Finish struct {
	// Shift, Scale and Bias are nil, or hold a value for each output channel.
	Shift, Scale, Bias []float32
	// Activation takes one operand or, as prim.OpLeakyRelu does, Constant as its second.
	Activation prim.Operation
	Constant   float32
	// Formula is nil, or takes the place of the activation. MapsFloats must hold for it.
	Formula *loop.Code
	// Slopes is nil, or has a Constant for each channel.
	Slopes []float32
	// CancelsInfinity turns +Inf into NaN before Slopes apply, as a PReLU does that is spelt with x - |x|.
	CancelsInfinity bool
	// StartsFromResidual adds the residual before the shift instead. It is for a DenseLayer alone.
	StartsFromResidual bool
}

// Epilogue returns the steps for a product or a convolution. They refer to the slices of f.
func (f *Finish) Epilogue() prim.Epilogue[float32] {
	e := prim.Epilogue[float32]{Shifts: f.Shift, Scales: f.Scale, Bias: f.Bias}
	if f.Formula != nil {
		if e.Min, e.Max, e.Clamp = f.Formula.Bounds(); !e.Clamp {
			e.Then = mapping(loop.Bind(*f.Formula))
		}
		return e
	}
	switch f.Activation {
	case prim.OpCopy:
	case prim.OpRelu:
		e.Clamp, e.Max = true, math.Inf(1)
	case prim.OpRelu6:
		e.Clamp, e.Max = true, 6
	default:
		activation, constant := f.Activation.For(tensor.Float32), []float32{f.Constant}
		e.Then = func(_ int, part []float32) { prim.Apply(activation, part, part, constant) }
		if f.Slopes != nil {
			e.Then = f.sloping(activation)
		}
	}
	return e
}

// mapping returns the Epilogue.Then that applies a program to each result.
func mapping(program *loop.Program) func(offset int, part []float32) {
	return func(_ int, part []float32) {
		layout, data := program.Dense(len(part)), prim.SliceSpan(part).Data
		layout.Run(parallel.Team{Limit: 1}, []unsafe.Pointer{data, data})
	}
}

// sloping returns the Epilogue.Then that applies an activation to each result and the slope of its channel.
func (f *Finish) sloping(activation *prim.Loop) func(offset int, part []float32) {
	const longRun = 1024
	channels, cancels := len(f.Slopes), f.CancelsInfinity
	repeated := slices.Repeat(f.Slopes, 1+longRun/channels)
	return func(offset int, part []float32) {
		if cancels && !prim.AreFinite(part) {
			for i, x := range part {
				if x > math.MaxFloat32 {
					part[i] = float32(math.NaN())
				}
			}
		}
		for first := offset % channels; len(part) > 0; first = 0 {
			count := min(len(part), len(repeated)-first)
			prim.Apply(activation, part[:count], part[:count], repeated[first:])
			part = part[count:]
		}
	}
}

// Normalizing returns the finish of a batch norm with fixed statistics.
func Normalizing(gamma, beta, mean, variance []float32, epsilon float32) Finish {
	f := Finish{Shift: make([]float32, len(mean)), Scale: make([]float32, len(mean)), Bias: slices.Clone(beta)}
	for c := range mean {
		f.Shift[c] = -mean[c]
		f.Scale[c] = gamma[c] * (1 / float32(math.Sqrt(float64(variance[c]+epsilon))))
	}
	return f
}

// after returns the finish for sums that must first be multiplied by a scale for each channel, if there are any. It
// folds the steps together, so it is only for layers that are less precise anyway.
func (f *Finish) after(scales []float32) Finish {
	if scales == nil {
		return *f
	}
	folded := *f
	folded.Shift, folded.Scale, folded.Bias = nil, slices.Clone(scales), make([]float32, len(scales))
	copy(folded.Bias, f.Shift)
	for c, scale := range f.Scale {
		folded.Scale[c], folded.Bias[c] = folded.Scale[c]*scale, folded.Bias[c]*scale
	}
	for c, bias := range f.Bias {
		folded.Bias[c] += bias
	}
	return folded
}
