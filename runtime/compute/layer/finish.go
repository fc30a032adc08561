package layer

import (
	"math"
	"slices"
	"unsafe"

	"libtfgo/internal/slicex"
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
	// Clamp keeps the results from Min to Max, before any activation.
	Clamp    bool
	Min, Max float64
	// Activation takes one operand or, as prim.OpLeakyRelu does, Constant as its second.
	Activation prim.Operation
	Constant   float32
	// Formula is nil, or takes the place of the activation. Its ports are the result, each of the Operands, which hold a
	// value for each channel, and the result again.
	Formula  *loop.Program
	Operands [][]float32
	// CancelsInfinity turns +Inf into NaN before the formula, as a PReLU does that is spelt with x - |x|.
	CancelsInfinity bool
	// StartsFromResidual adds the residual before the shift instead. It is for a DenseLayer alone.
	StartsFromResidual bool
}

// IsLinear reports whether f only scales and shifts.
func (f *Finish) IsLinear() bool { return !f.Clamp && f.Activation == prim.OpCopy && f.Formula == nil }

// Epilogue returns the steps for a product or a convolution. They refer to the slices of f.
func (f *Finish) Epilogue() prim.Epilogue[float32] {
	e := prim.Epilogue[float32]{Shifts: f.Shift, Scales: f.Scale, Bias: f.Bias, Clamp: f.Clamp, Min: f.Min, Max: f.Max}
	switch least, greatest, clamps := f.Activation.Bounds(nil); {
	case f.Formula != nil:
		e.Then = f.applyingFormula()
	case clamps && !e.Clamp:
		e.Clamp, e.Min, e.Max = true, least, greatest
	case f.Activation != prim.OpCopy:
		activation, constant := f.Activation.For(tensor.Float32), []float32{f.Constant}
		e.Then = func(_ int, part []float32) { prim.Apply(activation, part, part, constant) }
	}
	return e
}

func (f *Finish) applyingFormula() func(offset int, part []float32) {
	formula, cancels, channels := f.Formula, f.CancelsInfinity, 1
	if len(f.Operands) > 0 {
		channels = len(f.Operands[0])
	}
	times := max(loop.BlockElements/channels, 1)
	repeated := slicex.Map(f.Operands, func(values []float32) []float32 { return slices.Repeat(values, times) })
	return func(offset int, part []float32) {
		if cancels {
			cancelInfinity(part)
		}
		var room [8]unsafe.Pointer
		for len(part) > 0 {
			first := offset % channels
			count := min(len(part), times*channels-first, loop.BlockElements)
			ports := append(room[:0], unsafe.Pointer(&part[0]))
			for _, values := range repeated {
				ports = append(ports, unsafe.Pointer(&values[first]))
			}
			formula.RunBlock(count, append(ports, ports[0]))
			part, offset = part[count:], offset+count
		}
	}
}

func cancelInfinity(values []float32) {
	if prim.AreFinite(values) {
		return
	}
	for i, x := range values {
		if x > math.MaxFloat32 {
			values[i] = float32(math.NaN())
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
