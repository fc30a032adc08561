package special

import (
	"math"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

func TestScaledBesselFunctionsOfFloat32AreRoundedOnce(t *testing.T) {
	arguments := []float32{0, float32(math.Inf(1)), float32(math.Inf(-1)), math.MaxFloat32}
	for x := 1e-30; x < 1e30; x *= 1.01 {
		arguments = append(arguments, float32(x), float32(-x))
	}
	got := make([]float32, len(arguments))
	for _, n := range []order{0, 1} {
		prim.Apply(n.scaledILoops().For(tensor.Float32), got, arguments)
		for i, x := range arguments {
			if want := n.scaledI(float64(x)); !(math.Abs(float64(got[i])-want) <= 0x1.1p-24*math.Abs(want)) {
				t.Fatalf("order %v at %v gives %v, want %v", n, x, got[i], want)
			}
		}
	}
}
