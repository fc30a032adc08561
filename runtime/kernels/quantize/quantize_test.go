package quantize

import (
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

const invalid = status.InvalidArgument

func number(x float32) *tensor.Tensor { return tensor.Scalar(x) }

func TestFakeQuant(t *testing.T) {
	twoBits, x, dy := Attrs{"num_bits": 2}, Floats(-3, 0.4, 0.6, 9), Floats(1, 2, 4, 8)
	Check(t, []Case{
		{Op: "FakeQuantWithMinMaxArgs", Attrs: Attrs{"num_bits": 2, "min": -1.25, "max": 1.75}, In: []any{x},
			Want: List{Floats(-1, 0, 1, 2)}},
		{Op: "FakeQuantWithMinMaxArgs", Attrs: Attrs{"min": 7.0}, In: []any{x}, Code: invalid, Says: "less than max"},
		{Op: "FakeQuantWithMinMaxVars", Attrs: Attrs{"num_bits": 17}, In: []any{x, number(0), number(1)},
			Code: invalid, Says: "17"},
		{Op: "FakeQuantWithMinMaxVarsPerChannel", Attrs: twoBits, In: []any{Shaped(x, 2, 2), Floats(-2, 0), Floats(1, 0)},
			Want: List{Shaped(Floats(-2, 0, 1, 0), 2, 2)}},
		{Op: "FakeQuantWithMinMaxVarsPerChannel", In: []any{x, Floats(0), Floats(1)}, Code: invalid, Says: "4 channels"},
		{Op: "FakeQuantWithMinMaxVarsGradient", Attrs: twoBits, In: []any{dy, x, number(-1), number(2)},
			Want: List{Floats(0, 2, 4, 0), number(1), number(8)}},
		{Op: "FakeQuantWithMinMaxVarsGradient", In: []any{dy, x, number(0), number(0)}, Want: List{dy, number(0), number(0)}},
	})
}

func TestRoundTrip(t *testing.T) {
	x := Floats(-9, 0.5, 1.5, 9)
	given := func(mode string) Attrs { return Attrs{"num_bits": 3, "range_given": true, "round_mode": mode} }
	Check(t, []Case{
		{Op: "QuantizeAndDequantizeV2", Attrs: given(halfToEven), In: []any{x, number(-4), number(3)},
			Want: List{Floats(-4, 0, 2, 3)}},
		{Op: "QuantizeAndDequantizeV4", Attrs: given(halfUp), In: []any{x, number(-4), number(3)},
			Want: List{Floats(-4, 1, 2, 3)}},
		{Op: "QuantizeAndDequantizeV4", Attrs: given(halfUp), In: []any{x, number(4), number(3)},
			Code: invalid, Says: "above its maximum"},
		{Op: "QuantizeAndDequantizeV3", Attrs: Attrs{"range_given": false, "axis": 0},
			In:   []any{Shaped(Floats(-2, 0.7, 1, 5), 2, 2), Floats(), Floats(), Int(2)},
			Want: List{Shaped(Floats(-2, 1, 0, 5), 2, 2)}},
		{Op: "QuantizeAndDequantizeV3", In: []any{x, number(0), number(1), Int(0)}, Code: invalid, Says: "num_bits"},
		{Op: "QuantizeAndDequantizeV4Grad", In: []any{Iota(4), x, number(0), number(1)},
			Want: List{Floats(0, 1, 0, 0), number(0), number(0)}},
	})
}

func TestIntegersStayWithinHalfAStep(t *testing.T) {
	s, x := NewScript(t), Floats(-1, -0.37, 0, 0.01, 0.52, 1.5)
	for _, mode := range []string{minCombined, minFirst, scaled} {
		for dtype, step := range map[tensor.DType]float64{
			tensor.QInt8: 1.5 / 127, tensor.QInt16: 1.5 / 32767, tensor.QInt32: 1e-6,
		} {
			q := s.All("QuantizeV2", Attrs{"T": dtype, "mode": mode}, x, number(-1), number(1.5))
			Equal(t, s.Do("Dequantize", Attrs{"mode": mode}, q[0], q[1], q[2]), x, step/2)
		}
	}
}

func TestQuantize(t *testing.T) {
	Check(t, []Case{
		{Op: "QuantizeV2", Attrs: Attrs{"T": tensor.QUint8, "axis": 0},
			In:   []any{Floats(2.5, 600), Floats(1, 0), Floats(255, 510)},
			Want: List{As(tensor.QUint8, Floats(3, 255)), Floats(0, 0), Floats(255, 510)}},
		{Op: "QuantizeV2", Attrs: Attrs{"T": tensor.QUint8, "axis": 0, "mode": minFirst},
			In: []any{Iota(2), Iota(2), Iota(2)}, Code: status.Unimplemented, Says: "one range"},
		{Op: "QuantizeV2", Attrs: Attrs{"T": tensor.QUint8, "round_mode": halfToEven},
			In: []any{Iota(2), number(0), number(1)}, Code: invalid, Says: scaled},
	})
}
