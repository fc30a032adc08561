package conv

import (
	"math/rand/v2"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func line(values ...float32) *tensor.Tensor { return Shaped(Floats(values...), 1, 1, len(values), 1) }

func taps(values ...float32) *tensor.Tensor { return Shaped(Floats(values...), 1, len(values), 1, 1) }

// along returns the attributes of a window that moves along the width, and further ones in pairs.
func along(padding string, stride int, more ...any) Attrs {
	attrs := Attrs{"padding": padding, "strides": []int{1, 1, stride, 1}}
	for i := 0; i < len(more); i += 2 {
		attrs[more[i].(string)] = more[i+1]
	}
	return attrs
}

func TestConvolutions(t *testing.T) {
	in, filter := line(1, 2, 3, 4), taps(1, 10)
	mirror := Shaped(Ints(0, 0, 0, 0, 1, 2, 0, 0), 4, 2)
	Check(t, []Case{
		{Name: "same", Op: "Conv2D", Attrs: along("SAME", 1), In: []any{in, filter}, Want: List{line(21, 32, 43, 4)}},
		{Name: "half", Op: "Conv2D", Attrs: along("VALID", 2), In: []any{As(tensor.Float16, in), As(tensor.Float16, filter)},
			Want: List{As(tensor.Float16, line(21, 43))}},
		{Name: "dilated", Op: "Conv2D", Attrs: along("VALID", 1, "dilations", []int{1, 1, 2, 1}), In: []any{in, filter},
			Want: List{line(31, 42)}},
		{Name: "explicit", Op: "Conv2D", Attrs: along("EXPLICIT", 3, "explicit_paddings", []int{0, 0, 0, 0, 1, 0, 0, 0}),
			In: []any{in, filter}, Want: List{line(10, 43)}},
		{Name: "channels first", Op: "Conv2D", Attrs: along("VALID", 1, "data_format", "NCHW"),
			In:   []any{Iota(1, 2, 1, 2), Iota(1, 1, 2, 2)},
			Want: List{Shaped(Floats(4, 6, 6, 10), 1, 2, 1, 2)}},
		{Name: "no images", Op: "Conv2D", Attrs: along("SAME", 2), In: []any{Iota(0, 1, 4, 1), filter},
			Want: List{Iota(0, 1, 2, 1)}},
		{Name: "two batch dimensions", Op: "Conv", Attrs: along("VALID", 1, "batch_dims", 2),
			In: []any{Iota(2, 1, 1, 2, 1), filter}, Want: List{Shaped(Floats(10, 32), 2, 1, 1, 1, 1)}},
		{Name: "multiplier", Op: "DepthwiseConv2dNative", Attrs: along("VALID", 1),
			In:   []any{Shaped(Floats(1, 10), 1, 1, 1, 2), Iota(1, 1, 2, 2)},
			Want: List{Shaped(Floats(0, 1, 20, 30), 1, 1, 1, 4)}},
		{Name: "height and width alone", Op: "Conv2DBackpropInput", Attrs: along("VALID", 3),
			In: []any{Ints(1, 5), filter, line(1, 2)}, Want: List{line(1, 10, 0, 2, 20)}},
		{Name: "reflect", Op: "FusedPadConv2D", Attrs: along("VALID", 1, "mode", "REFLECT"), In: []any{in, mirror, taps(1)},
			Want: List{line(2, 1, 2, 3, 4, 3, 2)}},
		{Name: "resize", Op: "FusedResizeAndPadConv2D",
			Attrs: along("VALID", 1, "mode", "SYMMETRIC", "resize_align_corners", true),
			In:    []any{line(2, 4), Ints(1, 3), mirror, taps(1)}, Want: List{line(2, 2, 3, 4, 4, 3)}},
		{Name: "batch norm", Op: "_FusedDepthwiseConv2dNative",
			Attrs: along("VALID", 1, "fused_ops", []string{"FusedBatchNorm", "Relu"}, "epsilon", 1.0),
			In:    []any{in, filter, List{Floats(4), Floats(1), Floats(30), Floats(3)}}, Want: List{line(0, 5, 27)}},
		{Name: "depths differ", Op: "Conv2D", Attrs: along("SAME", 1), In: []any{Iota(1, 1, 1, 3), Iota(1, 1, 2, 1)},
			Code: status.InvalidArgument, Says: "multiple"},
		{Name: "window too large", Op: "Conv2D", Attrs: along("VALID", 1), In: []any{line(1), taps(1, 2, 3)},
			Code: status.InvalidArgument, Says: "negative"},
		{Name: "no stride", Op: "Conv2D", Attrs: along("VALID", 0), In: []any{in, filter},
			Code: status.InvalidArgument, Says: "strides"},
		{Name: "wrong gradient", Op: "Conv2DBackpropFilter", Attrs: along("VALID", 1), In: []any{in, Ints(1, 2, 1, 1), in},
			Code: status.InvalidArgument, Says: "out_backprop"},
	})
}

func dot(a, b *tensor.Tensor) (sum float32) {
	for i, x := range tensor.Data[float32](a) {
		sum += x * tensor.Data[float32](b)[i]
	}
	return sum
}

// smallIntegers keep every sum exact.
func smallIntegers(random *rand.Rand, shape tensor.Shape) *tensor.Tensor {
	t := Iota(shape...)
	for i := range t.Count() {
		tensor.Data[float32](t)[i] = float32(random.IntN(7) - 3)
	}
	return t
}

func shapeOf(t *tensor.Tensor) *tensor.Tensor {
	return As(tensor.Int32, tensor.Vector(int64sOf(t.Shape())...))
}

func int64sOf(values []int) (wide []int64) {
	for _, value := range values {
		wide = append(wide, int64(value))
	}
	return wide
}

// A convolution is linear in each factor, so dy·conv(x, f), dx·x and df·f are equal.
func TestGradientsAreAdjoint(t *testing.T) {
	random, s := rand.New(rand.NewPCG(5, 5)), NewScript(t)
	upTo := func(limit int) int { return 1 + random.IntN(limit) }
	for round := range 400 {
		name, version := []string{"Conv2D", "Conv2D", "DepthwiseConv2dNative", "Conv3D"}[round%4], ""
		groups, depth, spatial := upTo(2), upTo(3), 2
		if name == "Conv3D" {
			version, spatial = "V2", 3
		}
		image, filter, strides, dilations := tensor.Shape{upTo(2)}, tensor.Shape{}, []int{1}, []int{1}
		for range spatial {
			taps, stride, dilation := upTo(3), upTo(4), upTo(3)
			if round%3 == 0 { // Each phase of the stride has as many taps.
				stride = upTo(3)
				taps, dilation = stride*upTo(2), 1
			}
			image, filter = append(image, 6+upTo(5)), append(filter, taps)
			strides, dilations = append(strides, stride), append(dilations, dilation)
		}
		if name == "DepthwiseConv2dNative" {
			groups = 1
		}
		x := smallIntegers(random, append(image, groups*depth))
		f := smallIntegers(random, append(filter, depth, groups*upTo(3)))
		attrs := Attrs{
			"padding": []string{"SAME", "VALID"}[random.IntN(2)],
			"strides": append(strides, 1), "dilations": append(dilations, 1),
		}
		y := s.Do(name, attrs, x, f)
		dy := smallIntegers(random, y.Shape())
		dx := s.Do(name+"BackpropInput"+version, attrs, shapeOf(x), f, dy)
		df := s.Do(name+"BackpropFilter"+version, attrs, x, shapeOf(f), dy)
		if want := dot(dy, y); dot(dx, x) != want || dot(df, f) != want {
			t.Fatalf("%s %v of %v and %v: got %v and %v, want %v", name, attrs, x, f, dot(dx, x), dot(df, f), want)
		}
	}
}
