package reduce

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	Check(t, []Case{
		// TensorFlow cannot run the next two eagerly. Their values are those of AddN and TopKV2.
		{Op: "AccumulateNV2", Attrs: Attrs{"shape": tensor.Ranked(tensor.Shape{2})},
			In: []any{List{Floats(1, 2), Floats(10, 20), Floats(-4, 0.5)}}, Want: List{Floats(7, 22.5)}},
		{Op: "TopK", Attrs: Attrs{"k": 2}, In: []any{Shaped(Floats(3, -1, 4, 1, 4, 9), 2, 3)},
			Want: List{Shaped(Floats(4, 3, 9, 4), 2, 2), Shaped(Ints(2, 0, 2, 1), 2, 2)}},
		{Op: "All", In: []any{Shaped(tensor.Vector(true, true, true, false), 2, 2), Int(1)},
			Want: List{tensor.Vector(true, false)}},
	})
}
