package layer

import (
	"math"

	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// Activation is a function that a layer applies to its results while they are in registers or in the cache.
type Activation int

// The activations. All keep a NaN.
const (
	ActivationNone Activation = iota
	ActivationRelu
	ActivationRelu6
	ActivationLeakyRelu
	ActivationElu
	ActivationSigmoid
	ActivationTanh
	// ActivationSwish is x * sigmoid(x).
	ActivationSwish
	// ActivationGelu is x * erfc(-x/√2) / 2, and ActivationGeluTanh its approximation by tanh.
	ActivationGelu
	ActivationGeluTanh
	// ActivationHardSwish is x * relu6(x+3) / 6.
	ActivationHardSwish
)

// epilogue returns the steps of a product or convolution that apply a. Slope is for ActivationLeakyRelu.
func (a Activation) epilogue(slope float32) (e prim.Epilogue[float32]) {
	f := &simd.Slices().Float32
	inPlace := func(routine func(dst, x []float32)) func(int, []float32) {
		return func(_ int, part []float32) { routine(part, part) }
	}
	switch a {
	case ActivationNone:
	case ActivationRelu:
		e.Clamp, e.Max = true, math.Inf(1)
	case ActivationRelu6:
		e.Clamp, e.Max = true, 6
	case ActivationLeakyRelu:
		slopes := []float32{slope}
		e.Then = func(_ int, part []float32) { f.LeakyRelu(part, part, slopes) }
	case ActivationElu:
		e.Then = inPlace(f.Elu)
	case ActivationSigmoid:
		e.Then = inPlace(f.Sigmoid)
	case ActivationTanh:
		e.Then = inPlace(f.Tanh)
	case ActivationSwish:
		e.Then = inPlace(simd.Slices().Swish)
	case ActivationGelu:
		e.Then = inPlace(simd.Slices().Gelu)
	case ActivationGeluTanh:
		e.Then = inPlace(simd.Slices().GeluTanh)
	case ActivationHardSwish:
		e.Then = inPlace(simd.Slices().HardSwish)
	}
	return e
}
