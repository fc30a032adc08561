package signal

import (
	"math"
	"math/cmplx"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// The lengths are powers of two, smooth and prime, and so take each path of a plan.
func TestTransformsMatchTheDefinition(t *testing.T) {
	s, double := NewScript(t), Attrs{"Treal": tensor.Float64, "Tcomplex": tensor.Complex128}
	for _, n := range []int{1, 2, 4, 8, 15, 64, 128, 77, 101, 106} {
		samples, spectrum := As(tensor.Float64, Random(uint64(n), n)), make([]complex128, n)
		for k := range spectrum {
			for i, sample := range tensor.Data[float64](samples) {
				spectrum[k] += cmplx.Rect(sample, -2*math.Pi*float64(i*k)/float64(n))
			}
		}
		whole, half, length := tensor.Vector(spectrum...), tensor.Vector(spectrum[:n/2+1]...), Ints(int32(n))
		Equal(t, s.Do("FFT", nil, As(tensor.Complex128, samples)), whole, 1e-10)
		Equal(t, s.Do("IFFT", nil, whole), As(tensor.Complex128, samples), 1e-10)
		Equal(t, s.Do("RFFT", double, samples, length), half, 1e-10)
		Equal(t, s.Do("IRFFT", double, half, length), samples, 1e-10)
	}
	volume := Random(1, 2, 3, 4, 5)
	Equal(t, s.Do("IRFFT3D", nil, s.Do("RFFT3D", nil, volume, Ints(3, 4, 5)), Ints(3, 4, 5)), volume, 1e-5)
}

func TestOps(t *testing.T) {
	sound := Shaped(Floats(0, 0.5, -1, 0.25), 2, 2)
	file := Run(t, NewEnv(), "EncodeWav", nil, sound, Int(8000))[0]
	Check(t, []Case{
		{Op: "FFT2D", In: []any{As(tensor.Complex64, Iota(2, 2))},
			Want: List{tensor.Of[complex64](tensor.Shape{2, 2}, 6, -2, -4, 0)}},
		{Name: "a long input is cut", Op: "RFFT", In: []any{Floats(1, 2, 3), Ints(2)},
			Want: List{tensor.Vector[complex64](3, -1)}},
		{Op: "RFFT", In: []any{Floats(1, 2, 3), Ints(4)}, Code: status.InvalidArgument, Says: "at least 4"},
		{Op: "DecodeWav", In: []any{file}, Want: List{sound, Int(8000)}},
		{Op: "DecodeWav", Attrs: Attrs{"desired_channels": 1, "desired_samples": 3}, In: []any{file},
			Want: List{Shaped(Floats(0, -1, 0), 3, 1), nil}},
		{Op: "DecodeWav", In: []any{tensor.Scalar(tensor.Data[string](file)[0][:46])},
			Code: status.InvalidArgument, Says: "cut short"},
		{Op: "EncodeWav", In: []any{sound, Int(0)}, Code: status.InvalidArgument, Says: "sample_rate"},
		{Op: "AudioSpectrogram", Name: "stereo", Attrs: Attrs{"window_size": 4, "stride": 2}, Tolerance: 1e-6,
			In: []any{Shaped(Floats(1, 3, 1, 3, 1, 3, 1, 3), 4, 2)}, Want: List{Shaped(Floats(2, 1, 0, 6, 3, 0), 2, 1, 3)}},
		{Op: "AudioSpectrogram", Attrs: Attrs{"window_size": 4, "stride": 2}, In: []any{Shaped(Floats(1, 1, 1, 1, 1), 5, 1)},
			Want: List{Shaped(Floats(2, 1, 0), 1, 1, 3)}, Tolerance: 1e-6},
		{Name: "silence has the floor in each band", Op: "Mfcc",
			Attrs: Attrs{"filterbank_channel_count": 2, "dct_coefficient_count": 2},
			In:    []any{Shaped(Floats(make([]float32, 9)...), 1, 1, 9), Int(16000)},
			Want:  List{Shaped(Floats(float32(2*math.Log(1e-12)), 0), 1, 1, 2)}, Tolerance: 1e-6},
	})
}
