package quantize

import (
	"math"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

type dims = []int

func quantized(dtype tensor.DType) func(dims, ...int32) *tensor.Tensor {
	return func(shape dims, values ...int32) *tensor.Tensor { return Shaped(As(dtype, Ints(values...)), shape...) }
}

var quint8s, qint8s, qint32s = quantized(tensor.QUint8), quantized(tensor.QInt8), quantized(tensor.QInt32)

var (
	image      = quint8s(dims{1, 2, 2, 2}, 0, 255, 17, 90, 200, 3, 128, 61)
	signed     = qint8s(dims{1, 2, 2, 2}, -128, 127, 17, -90, -72, 3, 0, -61)
	pair       = quint8s(dims{2}, 9, 240)
	matrix     = quint8s(dims{2, 3}, 0, 255, 17, 90, 200, 3)
	words      = qint32s(dims{1, 2, 2, 1}, -2000000001, -70001, 123456789, 1900000003)
	filter     = quint8s(dims{2, 2, 2, 1}, 5, 250, 77, 0, 130, 99, 181, 42)
	one        = quint8s(dims{}, 77)
	signedPair = qint8s(dims{2}, -100, 45)
	low        = number(-1.3)
	high       = number(7.1)
	low2       = number(-0.4)
	high2      = number(0.25)
	above      = number(1.5)
	floats     = Shaped(Floats(1, 4), 1, 1, 2, 1)
	axis       = Int(1)
	size       = Ints(3, 1)
	size2      = Ints(1, 4)
	flat       = Ints(-1)

	toBytes = Attrs{"out_type": tensor.QUint8}
	toWords = Attrs{"out_type": tensor.QInt32}
	window  = Attrs{"ksize": []int{1, 2, 2, 1}, "strides": []int{1, 1, 1, 1}, "padding": "SAME"}
)

// The expected values are those of TensorFlow 2.19.1.
func TestOpsOnLevelsMatchTensorFlow(t *testing.T) {
	Check(t, []Case{
		{Op: "QuantizedMatMul", Attrs: Attrs{"transpose_b": true},
			In:   []any{matrix, matrix, low, high, low2, high2},
			Want: List{qint32s(dims{2, 2}, 30371, 15289, 12811, 9050), number(-180319.25), number(180319.25)}},
		{Op: "QuantizedMatMul", Attrs: Attrs{"transpose_a": true},
			In: []any{matrix, matrix, above, high, low2, high2},
			Want: List{
				qint32s(dims{3, 3}, -21262, 13458, -33852, -68667, 43178, -86492, -18102, 11383, -22834),
				number(-120212.836), number(120212.836),
			}},
		{Op: "QuantizedConv2D", Attrs: Attrs{"strides": []int{1, 1, 1, 1}, "padding": "SAME"},
			In:   []any{image, filter, low, high, low2, high2},
			Want: List{qint32s(dims{1, 2, 2, 1}, 17116, 4408, -38394, -11482), number(-180319.25), number(180319.25)}},
		{Op: "QuantizedConv2D", Attrs: Attrs{"strides": []int{1, 2, 2, 1}, "padding": "VALID"},
			In:   []any{image, filter, above, high, low2, high2},
			Want: List{qint32s(dims{1, 1, 1, 1}, -33388), number(-120212.836), number(120212.836)}},
		{Op: "QuantizedBiasAdd", Attrs: toWords, In: []any{image, pair, low, high, low2, high2},
			Want: List{
				qint32s(dims{1, 2, 2, 2}, -3836, 16907, -2543, 4365, 11367, -2249, 5894, 2160),
				number(-930611.2), number(930611.2),
			}},
		{Op: "QuantizedBiasAdd", Attrs: toWords, In: []any{signed, signedPair, low2, high2, low2, high2},
			Want: List{
				qint32s(dims{1, 2, 2, 2}, -29861, 11903, -14722, -10754, -24014, -1044, -16497, -7726),
				number(-52428.8), number(52428.8),
			}},
		{Op: "QuantizedAdd", In: []any{pair, image, low, high, low2, high2},
			Want: List{
				qint32s(dims{1, 2, 2, 2}, -25633, 126800, -24834, 119045, -16233, 114956, -19617, 117682),
				number(-116326.4), number(116326.4),
			}},
		{Op: "QuantizedAdd", In: []any{pair, one, low, high, low2, high2},
			Want: List{qint32s(dims{2}, -22010, 118438), number(-116326.4), number(116326.4)}},
		{Op: "QuantizedMul", In: []any{pair, image, low, high, low2, high2},
			Want: List{
				qint32s(dims{1, 2, 2, 2}, 4710, 19698, 4200, -13467, -1290, -30954, 870, -19296),
				number(-180319.25), number(180319.25),
			}},
		{Op: "QuantizedRelu", In: []any{image, low, high},
			Want: List{quint8s(dims{1, 2, 2, 2}, 39, 255, 39, 90, 200, 39, 128, 61), low, high}},
		{Op: "QuantizedRelu6", In: []any{image, low, high},
			Want: List{quint8s(dims{1, 2, 2, 2}, 39, 221, 39, 90, 200, 39, 128, 61), low, high}},
		{Op: "QuantizedRelu6", Attrs: toWords, In: []any{words, low, high},
			Want: List{qint32s(dims{1, 2, 2, 1}, -1482786323, -70001, 123456789, 1585047598), low, high}},
		{Op: "QuantizedMaxPool", Attrs: window, In: []any{image, low, high},
			Want: List{quint8s(dims{1, 2, 2, 2}, 200, 255, 128, 90, 200, 61, 128, 61), low, high}},
		{Op: "QuantizedMaxPool", Attrs: window, In: []any{signed, low, high},
			Want: List{qint8s(dims{1, 2, 2, 2}, 17, 127, 17, -61, 0, 3, 0, -61), low, high}},
		{Op: "QuantizedAvgPool", Attrs: window, In: []any{image, low, high},
			Want: List{quint8s(dims{1, 2, 2, 2}, 86, 102, 72, 75, 164, 32, 128, 61), low, high}},
		{Op: "QuantizedAvgPool", Attrs: window, In: []any{signed, low, high},
			Want: List{qint8s(dims{1, 2, 2, 2}, -45, -5, 8, -75, -36, -29, 0, -61), low, high}},
		{Op: "QuantizedConcat", In: []any{axis, List{matrix, matrix}, List{low, low2}, List{high, high2}},
			Want: List{quint8s(dims{2, 6}, 0, 255, 17, 27, 47, 28, 90, 200, 3, 34, 42, 27), low, high}},
		{Op: "QuantizedConcat", In: []any{axis, List{words, words}, List{low, low2}, List{high, high2}},
			Want: List{
				qint32s(dims{1, 4, 2, 1},
					-305957408, 877099776, 950171968, 2001084800, -114233992, -22687898, -17033502, 64287136),
				number(-7.1), number(7.1),
			}},
		{Op: "QuantizedReshape", In: []any{matrix, flat, low, high},
			Want: List{quint8s(dims{6}, 0, 255, 17, 90, 200, 3), low, high}},
		{Op: "QuantizedResizeBilinear", In: []any{image, size, low, high},
			Want: List{quint8s(dims{1, 3, 1, 2}, 0, 255, 133, 88, 200, 3), low, high}},
		{Op: "QuantizedResizeBilinear", Attrs: Attrs{"align_corners": true}, In: []any{words, size2, low, high},
			Want: List{qint32s(dims{1, 1, 4, 1}, -1999999999, -1333356646, -666713293, -70000), low, high}},
		{Op: "QuantizedResizeBilinear", Attrs: Attrs{"half_pixel_centers": true},
			In:   []any{floats, size2, low, high},
			Want: List{Shaped(Floats(1, 1.75, 3.25, 4), 1, 1, 4, 1), low, high}},
		{Op: "QuantizedInstanceNorm", In: []any{image, low, high},
			Want: List{
				quint8s(dims{1, 2, 2, 2}, 0, 255, 20, 88, 231, 0, 148, 58),
				number(-1.0605003), number(1.6321554),
			}, Tolerance: 1e-6},
		{Op: "QuantizedInstanceNorm",
			Attrs: Attrs{"output_range_given": true, "given_y_min": -1.0, "given_y_max": 0.5, "min_separation": 2.0},
			In:    []any{image, low, high},
			Want:  List{quint8s(dims{1, 2, 2, 2}, 0, 255, 20, 111, 255, 0, 193, 72), number(-1), number(1)}},
		{Op: "QuantizedBatchNormWithGlobalNormalization",
			Attrs: Attrs{"out_type": tensor.QInt32, "variance_epsilon": 0.01, "scale_after_normalization": true},
			In:    []any{image, low, high, pair, low2, high2, pair, above, high, pair, low2, high2, pair, low, high},
			Want: List{
				qint32s(dims{1, 2, 2, 2}, 635, 36401, -234, 8084, -9589, -6848, -5907, 3106),
				number(-1.048576e+06), number(1.048576e+06),
			}},
		{Op: "QuantizeDownAndShrinkRange", Attrs: toBytes, In: []any{words, low, high},
			Want: List{quint8s(dims{1, 2, 2, 1}, 0, 131, 139, 255), number(-1.0115548), number(6.615977)}},
		{Op: "RequantizationRange", In: []any{words, low, high},
			Want: List{number(-1.0115548), number(6.615977)}},
		{Op: "RequantizationRange", In: []any{words, above, high},
			Want: List{number(0), number(6.777318)}},
		{Op: "Requantize", Attrs: toBytes, In: []any{words, low, high, low2, high},
			Want: List{quint8s(dims{1, 2, 2, 1}, 0, 112, 120, 239), number(-0.4), number(7.1)}},
		{Op: "Requantize", Attrs: Attrs{"out_type": tensor.QInt8}, In: []any{words, low, high, low2, high},
			Want: List{qint8s(dims{1, 2, 2, 1}, -128, -15, -7, 111), number(-0.4), number(7.1)}},
	})
}

func TestOpsOnLevelsRefuse(t *testing.T) {
	sliding := func(strides ...int) Attrs { return Attrs{"strides": strides, "padding": "SAME"} }
	convolved, nan := []any{image, filter, low, high, low, high}, number(float32(math.NaN()))
	cases := []Case{
		{Op: "QuantizedMatMul", In: []any{matrix, matrix, low, high, low, high}, Says: "3 columns"},
		{Op: "QuantizedMatMul", Attrs: Attrs{"transpose_a": true}, In: []any{matrix, matrix, low, high, low, low},
			Says: "min_b must be less than max_b"},
		{Op: "QuantizedConv2D", Attrs: sliding(1, 1, 2, 1), In: convolved, Says: "must be equal"},
		{Op: "QuantizedConv2D", Attrs: sliding(2, 1, 1, 1), In: convolved, Says: "for the batch"},
		{Op: "QuantizedConv2D", Attrs: Attrs{"strides": dims{1, 1, 1, 1}, "padding": "SAME", "dilations": dims{1, 2, 2, 1}},
			In: convolved, Says: "dilations"},
		{Op: "QuantizedConv2D", Attrs: sliding(1, 1, 1, 1), In: []any{filter, filter, low, high, low, high},
			Says: "same depth"},
		{Op: "QuantizedConv2D", Attrs: sliding(1, 1, 1, 1), In: []any{image, quint8s(dims{1, 1, 2, 0}), low, high, low, high},
			Says: "filter must not be empty"},
		{Op: "QuantizedBiasAdd", Attrs: toWords, In: []any{matrix, pair, low, high, low, high}, Says: "3 channels"},
		{Op: "QuantizedAdd", In: []any{matrix, pair, low, high, low, high}, Says: "[2"},
		{Op: "QuantizedAdd", In: []any{pair, pair, nan, high, low, high}, Says: "NaN"},
		{Op: "QuantizedMul", In: []any{pair, pair, low, high, high, low}, Says: "min_y must be less"},
		{Op: "QuantizedRelu", In: []any{pair, Floats(), high}, Says: "min_features"},
		{Op: "QuantizedRelu6", In: []any{words, low, high}, Code: status.Unimplemented, Says: "out_type"},
		{Op: "QuantizedMaxPool", Attrs: window, In: []any{matrix, low, high}, Says: "input"},
		{Op: "QuantizedAvgPool", Attrs: Attrs{"ksize": dims{1, 1, 1, 2}, "strides": dims{1, 1, 1, 2}, "padding": "SAME"},
			In: []any{image, low, high}, Code: status.Unimplemented, Says: "pools the channels"},
		{Op: "QuantizedConcat", In: []any{Int(-1), List{pair, pair}, List{low, low}, List{high, high}}, Says: "negative"},
		{Op: "QuantizedConcat", In: []any{Int(0), List{pair, pair}, List{low, low}, List{high, Floats()}},
			Says: "input_maxes[1]"},
		{Op: "QuantizedReshape", In: []any{matrix, size, low, high}, Says: "cannot reshape 6"},
		{Op: "QuantizedResizeBilinear", In: []any{image, Ints(0, 1), low, high}, Says: "at least 1"},
		{Op: "QuantizedInstanceNorm", In: []any{image, high, high}, Says: "x_min must be less"},
		{Op: "QuantizedInstanceNorm", Attrs: Attrs{"output_range_given": true}, In: []any{image, low, high},
			Says: "given_y_min"},
		{Op: "QuantizedBatchNormWithGlobalNormalization",
			Attrs: Attrs{"out_type": tensor.QInt32, "variance_epsilon": 0.01, "scale_after_normalization": false},
			In:    []any{filter, low, high, pair, low, high, pair, low, high, pair, low, high, pair, low, high}, Says: "m must"},
		{Op: "QuantizeDownAndShrinkRange", Attrs: toBytes, In: []any{words, low, Floats(1)}, Says: "input_max"},
		{Op: "RequantizationRange", In: []any{words, Floats(), high}, Says: "one number"},
		{Op: "Requantize", Attrs: toBytes, In: []any{words, low, high, above, high}, Says: "at most 0"},
		{Op: "Requantize", Attrs: toBytes, In: []any{words, low, high, low2, low}, Says: "requested_output_max"},
	}
	for i := range cases {
		if cases[i].Code == status.OK {
			cases[i].Code = invalid
		}
	}
	Check(t, cases)
}

// The range of 2 to the 32 makes each level stand for itself.
func TestRangeOfALargeTensorFindsExtremesAnywhere(t *testing.T) {
	const count = 300_001
	s := NewScript(t)
	for _, at := range []int{0, 257, count / 2, count - 2} {
		values := make([]int32, count)
		values[at], values[at+1] = -1000, 3000
		ends := s.All("RequantizationRange", nil, qint32s(dims{count}, values...), number(-1<<31), number(1<<31))
		Equal(t, ends[0], number(-1000), 1e-3)
		Equal(t, ends[1], number(3000), 1e-3)
	}
}
