package signal

import (
	"testing"

	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The expected values are those of TensorFlow 2.19.1.
func TestValuesMatchTensorFlow(t *testing.T) {
	cube := Shaped(tensor.Vector[complex64](3+1i, -1, 4, 0+1i, -5, 9-2i, 2, 6), 2, 2, 2)
	samples := Shaped(Floats(3, -1, 4, 1, -5, 9, 2, 6, -7, 8, 0, 5), 2, 2, 3)
	const wav = "RIFF(\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00@\x1f\x00\x00\x80>\x00\x00" +
		"\x02\x00\x10\x00data\x04\x00\x00\x00\x00@\x00\x80"
	Check(t, []Case{
		{Op: "FFT3D", In: []any{cube},
			Want: List{
				Shaped(tensor.Vector[complex64](18, -10+2i, -6-2i, -10+4i, -6+4i, 26-2i, 2+2i, 10), 2, 2, 2),
			}, Tolerance: 1e-5},
		{Op: "IFFT2D", In: []any{cube},
			Want: List{
				Shaped(tensor.Vector[complex64](
					1.5+0.5i, 2, -0.5, 0+0.5i, 3-0.5i, -4.5+0.5i, -1-0.5i, -2.5+0.5i,
				), 2, 2, 2),
			}, Tolerance: 1e-5},
		{Op: "IFFT3D", In: []any{cube},
			Want: List{
				Shaped(tensor.Vector[complex64](
					2.25, -1.25+0.25i, -0.75-0.25i, -1.25+0.5i, -0.75+0.5i, 3.25-0.25i, 0.25+0.25i, 1.25,
				), 2, 2, 2),
			}, Tolerance: 1e-5},
		{Op: "IRFFT2D", In: []any{cube, Ints(2, 3)},
			Want: List{
				Shaped(Floats(
					0.8333334, 1.0446582, 1.6220086, -0.5, 0.28867513, -0.28867513,
					4.5, -2.4226499, -3.5773504, -0.16666667, -1.0893164, -2.2440171,
				), 2, 2, 3),
			}, Tolerance: 1e-5},
		{Op: "RFFT2D", In: []any{samples, Ints(2, 3)},
			Want: List{
				Shaped(tensor.Vector[complex64](
					11, 0.5+16.45448i, 1, 2.5-7.79423i, 14, 8-6.9282i, -12, -3-15.58846i,
				), 2, 2, 2),
			}, Tolerance: 1e-5},
		{Op: "RFFT3D", In: []any{samples, Ints(2, 2, 3)},
			Want: List{
				Shaped(tensor.Vector[complex64](
					25, 8.5+9.52628i, -11, -0.5-23.38269i, -3, -7.5+23.38269i, 13, 5.5+7.79423i,
				), 2, 2, 2),
			}, Tolerance: 1e-5},
		{Op: "EncodeWav", In: []any{Shaped(Floats(0.5, -1), 2, 1), Int(8000)},
			Want: List{
				tensor.Scalar(wav),
			}},
	})
}
