package special

import (
	"testing"

	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	x := Floats(-1.5, 0.3, 2.5, 9)
	positives := Floats(0.3, 2.5, 9)
	a := Floats(0.5, 3, 7)
	Check(t, []Case{
		{Op: "BesselI0", In: []any{x}, Want: List{Floats(1.6467233, 1.022627, 3.2898395, 1093.5884)}, Tolerance: 1e-5},
		{Op: "BesselI0e", In: []any{x}, Want: List{Floats(0.36743364, 0.7575807, 0.27004647, 0.13495953)},
			Tolerance: 1e-5},
		{Op: "BesselI1", In: []any{x}, Want: List{Floats(-0.9816664, 0.15169387, 2.5167162, 1030.9148)},
			Tolerance: 1e-5},
		{Op: "BesselI1e", In: []any{x}, Want: List{Floats(-0.21903938, 0.11237757, 0.20658465, 0.127225)},
			Tolerance: 1e-5},
		{Op: "BesselJ0", In: []any{x}, Want: List{Floats(0.5118277, 0.9776262, -0.048383795, -0.09033362)},
			Tolerance: 1e-5},
		{Op: "BesselJ1", In: []any{x}, Want: List{Floats(-0.55793655, 0.14831883, 0.49709406, 0.24531177)},
			Tolerance: 1e-5},
		{Op: "Dawsn", In: []any{x}, Want: List{Floats(-0.42824906, 0.28263167, 0.22308373, 0.055905048)},
			Tolerance: 1e-5},
		{Op: "FresnelCos", In: []any{x}, Want: List{Floats(-0.44526115, 0.29940102, 0.457413, 0.5353661)},
			Tolerance: 1e-5},
		{Op: "Lgamma", In: []any{x}, Want: List{Floats(0.86004704, 1.095798, 0.28468287, 10.604603)}, Tolerance: 1e-5},
		{Op: "BesselK0", In: []any{positives}, Want: List{Floats(1.3724602, 0.062347557, 5.0881317e-5)},
			Tolerance: 1e-5},
		{Op: "BesselK1", In: []any{positives}, Want: List{Floats(3.0559921, 0.07389082, 5.3637013e-5)},
			Tolerance: 1e-5},
		{Op: "BesselK1e", In: []any{positives}, Want: List{Floats(4.1251583, 0.90017444, 0.43462524)}, Tolerance: 1e-5},
		{Op: "BesselY0", In: []any{positives}, Want: List{Floats(-0.8072735, 0.49807036, 0.2499367)}, Tolerance: 1e-5},
		{Op: "BesselY1", In: []any{positives}, Want: List{Floats(-2.2931051, 0.14591809, 0.10431462)}, Tolerance: 1e-5},
		{Op: "Expint", In: []any{positives}, Want: List{Floats(-0.3026685, 7.0737658, 1037.8783)}, Tolerance: 1e-5},
		{Op: "Spence", In: []any{positives}, Want: List{Floats(0.8893776, -1.1473807, -3.685676)}, Tolerance: 1e-5},
		{Op: "Erfinv", In: []any{Floats(-0.9, 0.1, 0.6)}, Want: List{Floats(-1.1630871, 0.088856004, 0.5951161)},
			Tolerance: 1e-5},
		{Op: "Igamma", In: []any{a, positives}, Want: List{Floats(0.561422, 0.45618692, 0.79321915)}, Tolerance: 1e-5},
		{Op: "IgammaGradA", In: []any{a, positives}, Want: List{Floats(-0.7705704, -0.24711737, -0.10549944)},
			Tolerance: 1e-5},
		{Op: "Igammac", In: []any{a, positives}, Want: List{Floats(0.43857798, 0.5438131, 0.20678087)},
			Tolerance: 1e-5},
		{Op: "RandomGammaGrad", In: []any{a, positives}, Want: List{Floats(1.0098021, 0.96336174, 1.1581846)},
			Tolerance: 1e-5},
		{Op: "Polygamma", In: []any{Floats(0, 1, 3), positives},
			Want: List{Floats(-3.502524, 0.49035773, 0.0032343955)}, Tolerance: 1e-5},
	})
}
