package simd

import "libtfgo/runtime/base/tensor"

// GradientRoutines give the gradient of a function from that of its result, dy, and its argument x or its result y.
// They follow the rules of FloatRoutines.
type GradientRoutines[T tensor.Float] struct {
	ReluGrad, Relu6Grad, SoftsignGrad func(dst, dy, x []T)
	EluGrad, SeluGrad                 func(dst, dy, y []T)
	LeakyReluGrad                     func(dst, dy, x, slope []T)
	TanhGrad, SigmoidGrad             func(dst, y, dy []T)
	// These are zero where dy is, even at a pole.
	SqrtGrad, RsqrtGrad, ReciprocalGrad func(dst, y, dy []T)
}

func plainGradients[T tensor.Float]() GradientRoutines[T] {
	return GradientRoutines[T]{
		ReluGrad: PlainReluGrad[T], Relu6Grad: Each2(Relu6Grad[T]),
		SoftsignGrad:  Each2(func(dy, x T) T { return dy / ((max(x, -x) + 1) * (max(x, -x) + 1)) }),
		EluGrad:       Each2(func(dy, y T) T { return dy * choice(y < 0, y+1, 1) }),
		SeluGrad:      Each2(func(dy, y T) T { return dy * choice(y < 0, y+seluScale*seluAlpha, seluScale) }),
		LeakyReluGrad: Each3(func(dy, x, slope T) T { return choice(x > 0, dy, dy*slope) }),
		TanhGrad:      Each2(TanhGrad[T]), SigmoidGrad: Each2(SigmoidGrad[T]),
		SqrtGrad: Each2(SqrtGrad[T]), RsqrtGrad: Each2(RsqrtGrad[T]), ReciprocalGrad: Each2(ReciprocalGrad[T]),
	}
}

func choice[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// The functions below are the routines of their names for one element. They also serve dtypes that have no assembly.

// Inexact is a float or a complex number.
type Inexact interface{ tensor.Float | complex128 }

// mulNoNaN is x*y, but zero where y is.
func mulNoNaN[T Inexact](x, y T) T { return choice(y == 0, 0, x*y) }

// divNoNaN is x/y, but zero where y is.
func divNoNaN[T Inexact](x, y T) T { return choice(y == 0, 0, x/y) }

// xdivy is x/y, but zero where x is.
func xdivy[T Inexact](x, y T) T { return choice(x == 0, 0, x/y) }

// Relu6Grad is dy times 1 where x is between 0 and 6, and times 0 elsewhere.
func Relu6Grad[T tensor.Real](dy, x T) T { return dy * choice[T](x > 0 && x < 6, 1, 0) }

// TanhGrad is dy * (1 - y²).
func TanhGrad[T Inexact](y, dy T) T {
	return dy * (1 - T(y*y)) //nolint:unconvert // The conversion rounds the square, as the assembly does.
}

// SigmoidGrad is dy * y * (1 - y).
func SigmoidGrad[T Inexact](y, dy T) T { return dy * y * (1 - y) }

// SqrtGrad is dy / 2y.
func SqrtGrad[T Inexact](y, dy T) T { return xdivy(dy*0.5, y) }

// RsqrtGrad is -dy * y³ / 2.
func RsqrtGrad[T Inexact](y, dy T) T { return choice(dy == 0, 0, dy*-0.5*y*(y*y)) }

// ReciprocalGrad is -dy * y².
func ReciprocalGrad[T Inexact](y, dy T) T { return choice(dy == 0, 0, -(dy * y * y)) }
