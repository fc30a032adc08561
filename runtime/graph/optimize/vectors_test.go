package optimize_test

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
	. "libtfgo/runtime/run/session/sessiontest"
)

func TestEachOutputOfADecompositionIsRightAlone(t *testing.T) {
	matrices := Random(1, 2, 40, 40)
	decompositions := map[string]Attrs{"Svd": {}, "Qr": {}, "SelfAdjointEigV2": {}, "Eig": {"Tout": tensor.Complex64}}
	for name, attrs := range decompositions {
		b := New(t)
		x := b.Input(tensor.Float32)
		node := b.Op(name, x, attrs).Node
		for o, want := range Run(t, NewEnv(), name, attrs, matrices) {
			for range 2 { // The second run has the optimised plan.
				Equal(t, b.Fetch(Feeds{x: matrices}, node.Out(o)), want, 1e-5)
				Equal(t, b.Fetch(Feeds{x: matrices}, b.Op("Identity", node.Out(o))), want, 1e-5)
			}
		}
	}
}
