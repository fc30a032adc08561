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
		ReluGrad: PlainReluGrad[T], Relu6Grad: PlainRelu6Grad[T],
		SoftsignGrad:  Each2(func(dy, x T) T { return dy / ((max(x, -x) + 1) * (max(x, -x) + 1)) }),
		EluGrad:       Each2(func(dy, y T) T { return dy * choice(y < 0, y+1, 1) }),
		SeluGrad:      Each2(func(dy, y T) T { return dy * choice(y < 0, y+seluScale*seluAlpha, seluScale) }),
		LeakyReluGrad: Each3(func(dy, x, slope T) T { return choice(x > 0, dy, dy*slope) }),
		//nolint:unconvert // The conversion rounds the square, as the assembly does.
		TanhGrad:       Each2(func(y, dy T) T { return dy * (1 - T(y*y)) }),
		SigmoidGrad:    Each2(func(y, dy T) T { return dy * y * (1 - y) }),
		SqrtGrad:       Each2(func(y, dy T) T { return xdivy(dy*0.5, y) }),
		RsqrtGrad:      Each2(func(y, dy T) T { return choice(dy == 0, 0, dy*-0.5*y*(y*y)) }),
		ReciprocalGrad: Each2(func(y, dy T) T { return choice(dy == 0, 0, -(dy * y * y)) }),
	}
}

func choice[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// mulNoNaN is x*y, but zero where y is.
func mulNoNaN[T tensor.Float](x, y T) T { return choice(y == 0, 0, x*y) }

// divNoNaN is x/y, but zero where y is.
func divNoNaN[T tensor.Float](x, y T) T { return choice(y == 0, 0, x/y) }

// xdivy is x/y, but zero where x is.
func xdivy[T tensor.Float](x, y T) T { return choice(x == 0, 0, x/y) }

// PlainRelu6Grad is dy times 1 where x is between 0 and 6, and times 0 elsewhere.
func PlainRelu6Grad[T tensor.Real](dst, dy, x []T) {
	maskDy, maskX := IndexMask(dy), IndexMask(x)
	for i := range dst {
		dst[i] = dy[i&maskDy] * choice[T](x[i&maskX] > 0, 1, 0) * choice[T](x[i&maskX] < 6, 1, 0)
	}
}
