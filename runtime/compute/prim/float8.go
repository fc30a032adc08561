package prim

import (
	"math"

	"libtfgo/runtime/base/tensor"
)

// float8Format describes a float of one byte. Codes above largest are infinite or NaN.
type float8Format struct {
	mantissaBits, bias int
	largest            uint8
	// overflow is the code of what is too large: infinity, or nan in a format that has none.
	overflow, nan uint8
}

// float8Sign is also the one NaN of the formats that have no negative zero.
const float8Sign = 0x80

var float8Formats = tensor.Table[float8Format]{
	tensor.Float8E5M2:        {2, 15, 0x7b, 0x7c, 0x7e},
	tensor.Float8E4M3FN:      {3, 7, 0x7e, 0x7f, 0x7f},
	tensor.Float8E4M3FNUZ:    {3, 8, 0x7f, float8Sign, float8Sign},
	tensor.Float8E4M3B11FNUZ: {3, 11, 0x7f, float8Sign, float8Sign},
	tensor.Float8E5M2FNUZ:    {2, 16, 0x7f, float8Sign, float8Sign},
}

func (f float8Format) decode(code uint8) float64 {
	size, sign := code&^float8Sign, float64(1-2*int(code>>7))
	switch {
	case size == f.overflow && f.overflow != f.nan:
		return math.Inf(int(sign))
	case size > f.largest || code == f.nan:
		return math.Copysign(math.NaN(), sign)
	}
	exponent := max(int(size)>>f.mantissaBits, 1)
	return math.Ldexp(sign*float64(int(size)-(exponent-1)<<f.mantissaBits), exponent-f.bias-f.mantissaBits)
}

func (f float8Format) encode(x float64) uint8 {
	sign := uint8(math.Float64bits(x)>>56) & float8Sign
	if x != x {
		return sign | f.nan
	}
	const beyondAll = 1 << 20
	size := min(math.Abs(x), beyondAll)
	exponent := max(math.Ilogb(size)+f.bias, 1)
	code := (exponent-1)<<f.mantissaBits + int(math.RoundToEven(math.Ldexp(size, f.mantissaBits+f.bias-exponent)))
	switch {
	case code > int(f.largest):
		return sign | f.overflow
	case code == 0 && f.nan == float8Sign:
		return 0
	}
	return sign | uint8(code)
}
