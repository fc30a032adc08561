package conv

import (
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	. "libtfgo/runtime/op/optest"
)

func TestPooling(t *testing.T) {
	in, pairs, greatest := line(1, 5, 5, 2), along("SAME", 1, "ksize", []int{1, 1, 2, 1}), line(5, 5, 5, 2)
	gradient, argmax := line(1, 10, 100, 1000), As(tensor.Int64, line(1, 1, 2, 3))
	volume := func(t *tensor.Tensor) *tensor.Tensor { return Shaped(t, 1, t.Count(), 1, 1, 1) }
	inDepth := Attrs{"padding": "SAME", "strides": []int{1, 1, 1, 1, 1}, "ksize": []int{1, 2, 1, 1, 1}}
	Check(t, []Case{
		{Name: "bytes", Op: "MaxPool", Attrs: pairs, In: []any{As(tensor.Uint8, in)}, Want: List{As(tensor.Uint8, greatest)}},
		{Name: "channels", Op: "MaxPoolV2", Attrs: Attrs{"padding": "VALID"},
			In:   []any{Iota(1, 1, 1, 4), Ints(1, 1, 1, 2), Ints(1, 1, 1, 2)},
			Want: List{Shaped(Floats(1, 3), 1, 1, 1, 2)}},
		{Name: "padding does not count", Op: "AvgPool", Attrs: pairs, In: []any{in}, Want: List{line(3, 5, 3.5, 2)}},
		{Name: "nor gets a share", Op: "AvgPoolGrad", Attrs: pairs, In: []any{Ints(1, 1, 4, 1), gradient},
			Want: List{line(0.5, 5.5, 55, 1050)}},
		{Name: "the first of equals", Op: "MaxPoolGrad", Attrs: pairs, In: []any{in, greatest, gradient},
			Want: List{line(0, 11, 100, 1000)}},
		{Name: "all equals", Op: "MaxPool3DGrad", Attrs: inDepth, In: []any{volume(in), volume(greatest), volume(gradient)},
			Want: List{volume(line(0, 11, 110, 1000))}},
		{Name: "second", Op: "MaxPoolGradGrad", Attrs: pairs, In: []any{in, greatest, gradient},
			Want: List{line(10, 10, 100, 1000)}},
		{Name: "argmax", Op: "MaxPoolWithArgmax", Attrs: pairs, In: []any{in}, Want: List{greatest, argmax}},
		{Name: "scatter", Op: "MaxPoolGradWithArgmax", Attrs: pairs, In: []any{in, gradient, argmax},
			Want: List{line(0, 11, 100, 1000)}},
		{Name: "gather", Op: "MaxPoolGradGradWithArgmax", Attrs: pairs, In: []any{in, gradient, argmax},
			Want: List{line(10, 10, 100, 1000)}},
		{Name: "argmax outside", Op: "MaxPoolGradWithArgmax", Attrs: pairs, In: []any{in, gradient, As(tensor.Int64, in)},
			Code: status.InvalidArgument, Says: "range"},
		{Name: "huge window", Op: "MaxPool", Attrs: along("SAME", 4, "ksize", []int{1, 1<<31 - 1, 1<<31 - 1, 1}),
			In: []any{in}, Want: List{line(5)}},
		{Name: "batch", Op: "AvgPool", Attrs: along("SAME", 1, "ksize", []int{2, 1, 1, 1}), In: []any{in},
			Code: status.Unimplemented, Says: "batch"},
	})
}

// Each channel has its own ties, and the strips are whole and broken.
func TestPoolsOfManyChannelsMatchThoseOfEach(t *testing.T) {
	s, attrs := NewScript(t), Attrs{"padding": "SAME", "strides": []int{1, 2, 2, 1}, "ksize": []int{1, 3, 3, 1}}
	const height, width, pooledHeight, pooledWidth = 5, 6, 3, 3
	for _, channels := range []int{3, 37, 530} {
		in, gradient := Iota(1, height, width, channels), Iota(1, pooledHeight, pooledWidth, channels)
		values, sums, places := tensor.Data[float32](in), make([]float32, in.Count()), make([]int64, gradient.Count())
		for i, value := range tensor.Data[float32](Random(1, in.Count())) {
			values[i] = float32(int(3 * value))
		}
		for out := range places {
			row, col, best := out/channels/pooledWidth, out/channels%pooledWidth, -1
			for y := max(2*row-1, 0); y < min(2*row+2, height); y++ {
				for x := 2 * col; x < min(2*col+3, width); x++ {
					if at := (y*width+x)*channels + out%channels; best < 0 || values[at] > values[best] {
						best = at
					}
				}
			}
			places[out] = int64(best)
			sums[best] += float32(out)
		}
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int32} {
			pooled := s.All("MaxPoolWithArgmax", attrs, As(dtype, in))
			got := As(tensor.Float32, s.Do("MaxPoolGrad", attrs, As(dtype, in), pooled[0], As(dtype, gradient)))
			if !slices.Equal(tensor.Data[int64](pooled[1]), places) || !slices.Equal(tensor.Data[float32](got), sums) {
				t.Errorf("the places or the gradient of %d channels of %v are wrong", channels, dtype)
			}
		}
	}
}

func TestDilation(t *testing.T) {
	in, filter, attrs := line(1, 5, 3), Shaped(Floats(0, 3), 1, 2, 1), along("SAME", 1, "rates", []int{1, 1, 1, 1})
	bytes := func(t *tensor.Tensor) *tensor.Tensor { return As(tensor.Uint8, t) }
	Check(t, []Case{
		{Name: "sums", Op: "Dilation2D", Attrs: attrs, In: []any{in, filter}, Want: List{line(8, 6, 3)}},
		{Name: "sums wrap", Op: "Dilation2D", Attrs: attrs, In: []any{bytes(line(9, 255)), bytes(filter)},
			Want: List{bytes(line(9, 255))}},
		{Name: "input", Op: "Dilation2DBackpropInput", Attrs: attrs, In: []any{in, filter, line(1, 10, 100)},
			Want: List{line(0, 1, 110)}},
		{Name: "filter", Op: "Dilation2DBackpropFilter", Attrs: attrs, In: []any{in, filter, line(1, 10, 100)},
			Want: List{Shaped(Floats(100, 11), 1, 2, 1)}},
	})
}

func TestFractionalPartsCoverTheImage(t *testing.T) {
	s := NewScript(t)
	for size := 2; size < 40; size++ {
		attrs := Attrs{
			"pooling_ratio": []float32{1, 1, 1.7, 1}, "pseudo_random": size%2 == 0, "deterministic": true, "seed": size,
		}
		in := Iota(1, 1, size, 1)
		got := s.All("FractionalMaxPool", attrs, in)
		bounds, least := got[2].AppendInts(nil), size/got[0].Count()
		again := s.All("FractionalAvgPool", attrs, in)
		if bounds[0] != 0 || bounds[len(bounds)-1] != size || !slices.Equal(again[2].AppendInts(nil), bounds) {
			t.Fatalf("%d is cut at %v, and then at %v", size, bounds, again[2].AppendInts(nil))
		}
		for i, greatest := range tensor.Data[float32](got[0]) {
			if length := bounds[i+1] - bounds[i]; length < least || length > least+1 || int(greatest) != bounds[i+1]-1 {
				t.Fatalf("%d is cut at %v, and part %d gives %v", size, bounds, i, greatest)
			}
		}
	}
}

func TestFractionalGradients(t *testing.T) {
	rows, cols, overlapping := tensor.Vector[int64](0, 1), tensor.Vector[int64](0, 1, 3), Attrs{"overlapping": true}
	Check(t, []Case{
		{Name: "greatest", Op: "FractionalMaxPoolGrad", Attrs: overlapping,
			In: []any{line(1, 5, 3), line(5, 5), line(1, 10), rows, cols}, Want: List{line(0, 11, 0)}},
		{Name: "mean", Op: "FractionalAvgPoolGrad", In: []any{tensor.Vector[int64](1, 1, 3, 1), line(1, 10), rows, cols},
			Want: List{line(1, 5, 5)}},
		{Name: "outside", Op: "FractionalAvgPoolGrad", In: []any{tensor.Vector[int64](1, 1, 1, 1), line(1, 10), rows, cols},
			Code: status.InvalidArgument, Says: "outside"},
	})
}

// A long line is worked on in pieces, and the gradient by way of the places does not share that code.
func TestMaxPoolGradientOfWideImages(t *testing.T) {
	s := NewScript(t)
	for _, padding := range []string{"SAME", "VALID"} {
		for _, c := range []struct{ size, stride, channels int }{{2, 2, 3}, {3, 2, 1}, {3, 1, 20}, {2, 3, 5}, {5, 1, 600}} {
			attrs := Attrs{"padding": padding, "strides": []int{1, c.stride, c.stride, 1}, "ksize": []int{1, c.size, c.size, 1}}
			in := As(tensor.Float32, As(tensor.Int32, Random(1, 2, 6, 4+3001/c.channels, c.channels)))
			pooled := s.All("MaxPoolWithArgmax", attrs, in)
			gradient := Iota(pooled[0].Shape()...)
			want := s.Do("MaxPoolGradWithArgmax", attrs, in, gradient, pooled[1])
			s.Gives(want, "MaxPoolGrad", attrs, in, pooled[0], gradient)
		}
	}
}

func TestGradientsOfPoolsAreTheSameAtEachLevel(t *testing.T) {
	s := NewScript(t)
	attrs := Attrs{"padding": "SAME", "strides": []int{1, 2, 2, 1, 1}, "ksize": []int{1, 2, 3, 3, 1}}
	in := As(tensor.Float32, As(tensor.Int32, Random(1, 2, 4, 5, 6, 21)))
	pooled := s.Do("MaxPool3D", attrs, in)
	gradient := Random(2, pooled.Shape()...)
	for name, inputs := range map[string][]any{
		"MaxPool3DGrad": {in, pooled, gradient}, "AvgPool3DGrad": {Ints(2, 4, 5, 6, 21), gradient},
	} {
		var first []float32
		simd.ForEachLevel(func(level simd.Level) {
			got := tensor.Data[float32](s.Do(name, attrs, inputs...))
			if first == nil {
				first = got
			}
			if !slices.Equal(got, first) {
				t.Errorf("%s differs at level %v", name, level)
			}
		})
	}
}
