package array

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Builder collects the elements of one input from their text.
type Builder struct {
	model.Spec
	strings []string
	// floats has two numbers for a complex element, and integers the bits of signed ones.
	floats   []float64
	integers []uint64
}

// overflows are the least magnitudes that round to infinity.
var overflows = map[tensor.DType]float64{
	tensor.Float16: 0x1.ffep15, tensor.BFloat16: 0x1.ffp127,
	tensor.Float32: 0x1.ffffffp127, tensor.Complex64: 0x1.ffffffp127,
}

// IsNumber reports whether s is a decimal number, NaN or infinity.
func IsNumber(s string) bool {
	_, err := strconv.ParseFloat(s, 64)
	return !errors.Is(err, strconv.ErrSyntax) && !strings.ContainsAny(s, "xX_")
}

// IsBool reports whether s is true or false, in any case.
func IsBool(s string) bool { return strings.EqualFold(s, "true") || strings.EqualFold(s, "false") }

// Add appends an element: any text to strings, and otherwise a number, or true or false for 1 or 0.
func (b *Builder) Add(s string) error {
	switch {
	case b.DType == tensor.String:
		b.strings = append(b.strings, s)
		return nil
	case strings.EqualFold(s, "true"):
		s = "1"
	case strings.EqualFold(s, "false"):
		s = "0"
	}
	switch {
	case b.DType.Is(tensor.Complexes):
		return b.AddComplex(s, "0")
	case b.DType.Is(model.Inexact):
		return b.addFloat(s)
	}
	return b.addInteger(s)
}

// AddComplex appends a complex element.
func (b *Builder) AddComplex(re, im string) error {
	if !b.DType.Is(tensor.Complexes) {
		return fmt.Errorf("the input %v cannot hold a complex number", b.Spec)
	}
	if err := b.addFloat(re); err != nil {
		return err
	}
	return b.addFloat(im)
}

func (b *Builder) refuse(s string) error {
	if !IsNumber(s) {
		return fmt.Errorf("%s is not a number, and the input %v needs one", text.Quote(s), b.Spec)
	}
	return fmt.Errorf("the input %v cannot hold %.40s", b.Spec, s)
}

func (b *Builder) addFloat(s string) error {
	x, err := strconv.ParseFloat(s, 64)
	limit, limited := overflows[b.DType]
	if err != nil || strings.ContainsAny(s, "xX_") || limited && !math.IsInf(x, 0) && math.Abs(x) >= limit {
		return b.refuse(s)
	}
	b.floats = append(b.floats, x)
	return nil
}

func (b *Builder) addInteger(s string) error {
	digits, bits := strings.TrimPrefix(wholeDigits(s), "+"), 8*b.DType.Size()
	if b.DType == tensor.Bool {
		bits = 1
	}
	value, err := strconv.ParseUint(digits, 10, bits)
	if !b.DType.Is(model.Unsigned | 1<<tensor.Bool) {
		var signed int64
		signed, err = strconv.ParseInt(digits, 10, bits)
		value = uint64(signed)
	}
	if err != nil {
		return b.refuse(s)
	}
	b.integers = append(b.integers, value)
	return nil
}

// wholeDigits writes a whole number such as 12.0 or 1e3 as its digits, exactly. It returns other text as it is.
func wholeDigits(s string) string {
	const longest = 100
	if !strings.ContainsAny(s, ".eE") || len(s) > longest || !IsNumber(s) {
		return s
	}
	if x, _ := strconv.ParseFloat(s, 64); x == 0 && strings.Trim(strings.Split(strings.ToLower(s), "e")[0], "+-.0") == "" {
		return "0"
	} else if math.Abs(x) < 1 || math.Abs(x) > 0x1p64 { // This also keeps a vast exponent from big.Rat.
		return s
	}
	if exact, ok := new(big.Rat).SetString(s); ok && exact.IsInt() {
		return exact.Num().String()
	}
	return s
}

// Tensor returns the elements so far, which have the given shape, as the input wants them.
func (b *Builder) Tensor(shape tensor.Shape) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	var wide *tensor.Tensor
	defer func() { wide.Release() }()
	switch {
	case b.DType == tensor.String:
		wide = tensor.Of(shape, b.strings...)
	case b.DType.Is(tensor.Complexes):
		pairs := tensor.Vector(b.floats...)
		defer pairs.Release()
		wide = status.Must(pairs.Bitcast(tensor.Complex128, shape))
	case b.DType.Is(model.Inexact):
		wide = tensor.Of(shape, b.floats...)
	case b.DType.Is(tensor.Plain):
		bits := tensor.Of(shape, b.integers...)
		defer bits.Release()
		wide = model.Cast(bits, b.DType)
	default:
		return nil, fmt.Errorf("the input %v cannot come from a file", b.Spec)
	}
	return b.Fit(wide)
}
