package simd

import (
	"cmp"

	"libtfgo/runtime/base/tensor"
)

// The Plain functions are the Go twins that also serve the dtypes that have no assembly.

// PlainNeg is -x.
func PlainNeg[T tensor.Number](dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = -v
	}
}

// PlainSquare is x*x.
func PlainSquare[T tensor.Number](dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = v * v
	}
}

// PlainSign is -1, 0 or 1, and keeps a NaN.
func PlainSign[T tensor.Real](dst, x []T) {
	for i, v := range x[:len(dst)] {
		switch {
		case v > 0:
			v = 1
		case v < 0:
			v = 0
			v--
		case v == 0:
			v = 0
		}
		dst[i] = v
	}
}

// PlainRelu is x, or 0 if that is more.
func PlainRelu[T tensor.Real](dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = max(v, 0)
	}
}

// PlainRelu6 is x within 0 and 6.
func PlainRelu6[T tensor.Real](dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = min(max(v, 0), 6)
	}
}

// PlainAdd is x + y.
func PlainAdd[T tensor.Number | string](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] + y[i&my]
	}
}

// PlainSub is x - y.
func PlainSub[T tensor.Number](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] - y[i&my]
	}
}

// PlainMul is x * y.
func PlainMul[T tensor.Number](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] * y[i&my]
	}
}

// PlainDiv is x / y.
func PlainDiv[T tensor.Number](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] / y[i&my]
	}
}

// PlainMin is the lesser of x and y.
func PlainMin[T tensor.Real](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = min(x[i&mx], y[i&my])
	}
}

// PlainMax is the greater of x and y.
func PlainMax[T tensor.Real](dst, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = max(x[i&mx], y[i&my])
	}
}

// PlainEqual is x == y.
func PlainEqual[T comparable](dst []bool, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] == y[i&my]
	}
}

// PlainNotEqual is x != y.
func PlainNotEqual[T comparable](dst []bool, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] != y[i&my]
	}
}

// PlainLess is x < y.
func PlainLess[T cmp.Ordered](dst []bool, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] < y[i&my]
	}
}

// PlainLessEqual is x <= y.
func PlainLessEqual[T cmp.Ordered](dst []bool, x, y []T) {
	mx, my := IndexMask(x), IndexMask(y)
	for i := range dst {
		dst[i] = x[i&mx] <= y[i&my]
	}
}

// PlainSquaredDifference is (x - y) squared.
func PlainSquaredDifference[T tensor.Real](dst, x, y []T) {
	PlainSub(dst, x, y)
	PlainSquare(dst, dst)
}

// PlainClamp is as FloatRoutines.Clamp.
func PlainClamp[T tensor.Real](dst, x, low, high []T) {
	mx, ml, mh := IndexMask(x), IndexMask(low), IndexMask(high)
	for i := range dst {
		value := x[i&mx]
		if bound := high[i&mh]; bound < value {
			value = bound
		}
		if bound := low[i&ml]; bound > value {
			value = bound
		}
		dst[i] = value
	}
}

// PlainSelect is x where the condition holds, and y elsewhere.
func PlainSelect[T any](dst []T, condition []bool, x, y []T) {
	mc, mx, my := IndexMask(condition), IndexMask(x), IndexMask(y)
	for i := range dst {
		value, other := x[i&mx], y[i&my]
		if !condition[i&mc] {
			value = other
		}
		dst[i] = value
	}
}

// PlainConvert is Go's conversion.
func PlainConvert[D, T tensor.Real](dst []D, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = D(v)
	}
}

// PlainReluGrad is dy times 1 where x is positive, and times 0 elsewhere.
func PlainReluGrad[T tensor.Real](dst, dy, x []T) {
	md, mx := IndexMask(dy), IndexMask(x)
	for i := range dst {
		var slope T
		if x[i&mx] > 0 {
			slope = 1
		}
		dst[i] = dy[i&md] * slope
	}
}

// PlainWhereGreater is as FloatRoutines.WhereGreater.
func PlainWhereGreater[T tensor.Real](dst, x, y, yes, no []T) {
	mx, my, mYes, mNo := IndexMask(x), IndexMask(y), IndexMask(yes), IndexMask(no)
	for i := range dst {
		dst[i] = choice(x[i&mx] > y[i&my], yes[i&mYes], no[i&mNo])
	}
}

// PlainAddWhereEqual is as FloatRoutines.AddWhereEqual.
func PlainAddWhereEqual[T tensor.Real](dst, x, y, term, sum []T) {
	mx, my, mt, ms := IndexMask(x), IndexMask(y), IndexMask(term), IndexMask(sum)
	for i := range dst {
		dst[i] = choice(x[i&mx] == y[i&my], term[i&mt]+sum[i&ms], sum[i&ms])
	}
}
