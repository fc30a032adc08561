package textual

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
)

func TestPlainDecimalsReadAsInStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "-", ".", "-.", "-0", "5.", ".5", "1..2", "1-", "16777217", "2147483648", "-2147483648"}
	for range 5000 {
		// The middle between two floats is where rounding twice goes wrong.
		low := float32(random.NormFloat64() * 1000)
		middle := (float64(low) + float64(math.Nextafter32(low, 0))) / 2
		texts = append(texts, fmt.Sprintf("%.*f", random.IntN(15), middle))
	}
	single, double, whole := tensor.Scalar[float32](0), tensor.Scalar(0.0), tensor.Scalar[int32](0)
	for _, text := range texts {
		check := func(dst *tensor.Tensor, want *tensor.Tensor, err error) {
			ok := Parsers[dst.DType()](dst, 0, text)
			if ok != (err == nil) || ok && !slices.Equal(dst.Bytes(), want.Bytes()) {
				t.Fatalf("%q as %v: got %x and %v, want %x and %v", text, dst.DType(), dst.Bytes(), ok, want.Bytes(), err)
			}
			want.Release()
		}
		x, err := strconv.ParseFloat(text, 32)
		check(single, tensor.Scalar(float32(x)), err)
		x, err = strconv.ParseFloat(text, 64)
		check(double, tensor.Scalar(x), err)
		n, err := strconv.ParseInt(text, 10, 32)
		check(whole, tensor.Scalar(int32(n)), err)
	}
}

func TestLaterStringsLeaveEarlierOnesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var arena Arena
	var store tensor.TextStore
	var built, copied, want []string
	for i := range 2000 {
		text := strings.Repeat(string(rune('a'+i%26)), random.IntN(1<<random.IntN(14)))
		want, built = append(want, text), append(built, arena.Keep(append(arena.Scratch, text...)))
		store.Expected = random.IntN(5000)
		copied = append(copied, store.Copy(text))
	}
	if !slices.Equal(built, want) || !slices.Equal(copied, want) {
		t.Error("a string has changed")
	}
}
