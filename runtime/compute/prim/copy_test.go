package prim

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

var movedDTypes = []tensor.DType{
	tensor.Uint8, tensor.Int16, tensor.Float32, tensor.Float64, tensor.Complex128, tensor.String,
}

// patterned returns a tensor in which misplaced elements show.
func patterned(dtype tensor.DType, seed int, dims ...int) *tensor.Tensor {
	t := status.Must(tensor.New(dtype, dims))
	for i := range t.Bytes() {
		t.Bytes()[i] = byte((i + seed) * 2654435761 >> 13)
	}
	if dtype == tensor.String {
		for i := range t.Count() {
			tensor.Data[string](t)[i] = strconv.Itoa(i + seed)
		}
	}
	return t
}

func sameElements(a, b *tensor.Tensor) bool {
	if a.DType() == tensor.String {
		return slices.Equal(tensor.Data[string](a), tensor.Data[string](b))
	}
	return slices.Equal(a.Bytes(), b.Bytes())
}

func copyOneByOne(shape tensor.Shape, dst, src Strided) {
	for flat := range shape.Count() {
		to, from, rest := dst.Offset, src.Offset, flat
		for axis, size := range slices.Backward(shape) {
			to, from, rest = to+rest%size*dst.Strides[axis], from+rest%size*src.Strides[axis], rest/size
		}
		tensor.Copy(dst.Tensor, to, src.Tensor, from, 1)
	}
}

// drawStrided lays shape out in a new tensor, with its axes in any order, and with gaps, reversals and repeats.
func drawStrided(t *rapid.T, dtype tensor.DType, shape tensor.Shape, steps []int, seed int) Strided {
	view, extent := Strided{Strides: make([]int, len(shape))}, 1
	order := make([]int, len(shape))
	for i := range order {
		order[i] = len(shape) - 1 - i
	}
	for _, axis := range rapid.Permutation(order).Draw(t, "order") {
		step := rapid.SampledFrom(steps).Draw(t, "step")
		view.Strides[axis] = step * extent
		view.Offset -= min(step, 0) * extent * max(shape[axis]-1, 0)
		extent *= max(shape[axis]*max(step, -step), 1)
	}
	view.Tensor = patterned(dtype, seed, extent)
	return view
}

func TestCopyMatchesElementByElement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom(movedDTypes).Draw(t, "dtype")
		shape := tensor.Shape(rapid.SliceOfN(rapid.SampledFrom([]int{2, 3, 1, 4, 9, 17, 0}), 0, 4).Draw(t, "shape"))
		dst := drawStrided(t, dtype, shape, []int{1, 1, 1, 2, -1}, 0)
		src := drawStrided(t, dtype, shape, []int{1, 1, 0, 2, -1}, 7)
		want := Strided{status.Must(dst.Tensor.Clone()), dst.Offset, dst.Strides}
		defer tensor.ReleaseAll([]*tensor.Tensor{dst.Tensor, src.Tensor, want.Tensor})
		Copy(parallel.Team{}, shape, dst, src)
		copyOneByOne(shape, want, src)
		if !sameElements(dst.Tensor, want.Tensor) {
			t.Fatalf("copying %v from %v to %v went wrong", shape, src, dst)
		}
	})
}

func TestLargeCopiesAreSplitIntoBlocks(t *testing.T) {
	shape := tensor.Shape{2, 150, 301}
	for _, dtype := range []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Float32, tensor.Float64} {
		src, want := patterned(dtype, 1, shape...), patterned(dtype, 2, shape...)
		for _, strides := range [][]int{{150 * 301, 301, 1}, {150 * 301, 1, 150}, {1, 2, 300}, {0, 0, 0}, {0, 301, 1}} {
			copyOneByOne(shape, Whole(want), Strided{Tensor: src, Strides: strides})
			simd.ForEachLevel(func(level simd.Level) {
				got := patterned(dtype, 3, shape...)
				defer got.Release()
				Copy(parallel.Team{}, shape, Whole(got), Strided{Tensor: src, Strides: strides})
				if !sameElements(got, want) {
					t.Errorf("%v: copying %v with strides %v went wrong", level, dtype, strides)
				}
			})
		}
	}
}

func TestCopyRefusesToLeaveItsTensors(t *testing.T) {
	dst, src := tensor.Vector[int32](0, 0, 0), tensor.Vector[int32](1, 2, 3)
	err := status.Try(func() { Copy(parallel.Team{}, dst.Shape(), Whole(dst), Strided{src, 1, []int{1}}) })
	if status.CodeOf(err) != status.Internal {
		t.Errorf("got %v, want an internal error", err)
	}
}

func TestPadSurroundsWithAValueOrZeros(t *testing.T) {
	dst, src := patterned(tensor.String, 0, 3, 3), tensor.Of(tensor.Shape{1, 2}, "a", "b")
	for value, border := range map[*tensor.Tensor]string{nil: "", tensor.Scalar("-"): "-"} {
		want := slices.Repeat([]string{border}, 9)
		want[4], want[5] = "a", "b"
		Pad(parallel.Team{}, dst, src, value, []int{1, 1})
		if !slices.Equal(tensor.Data[string](dst), want) {
			t.Errorf("got %q, want %q", tensor.Data[string](dst), want)
		}
	}
}

func TestGatherAndScatterMatchSliceBySlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := func(label string) int { return rapid.IntRange(1, 5).Draw(t, label) }
		dtype, count := rapid.SampledFrom(movedDTypes).Draw(t, "dtype"), size("count")
		p := Picks{Batches: size("batches"), Outer: size("outer"), Limit: size("limit"), Width: size("width")}
		p.Indexes = rapid.SliceOfN(rapid.IntRange(-1, p.Limit-1), p.Batches*count, p.Batches*count).Draw(t, "indexes")
		table := func(seed int) *tensor.Tensor { return patterned(dtype, seed, p.Batches, p.Outer, p.Limit, p.Width) }
		chosen := func() *tensor.Tensor { return patterned(dtype, 0, p.Batches, p.Outer, count, p.Width) }
		src, gathered, wantGathered, scattered, wantScattered := table(1), chosen(), chosen(), table(2), table(2)
		Gather(parallel.Team{}, gathered, src, p)
		Scatter(parallel.Team{}, scattered, gathered, p)
		Fill(parallel.Team{}, wantGathered, nil)
		for slice := range p.Batches * p.Outer * count {
			if index := p.Indexes[slice/count/p.Outer*count+slice%count]; index >= 0 {
				at := (slice/count*p.Limit + index) * p.Width
				tensor.Copy(wantGathered, slice*p.Width, src, at, p.Width)
				tensor.Copy(wantScattered, at, src, at, p.Width)
			}
		}
		if !sameElements(gathered, wantGathered) || !sameElements(scattered, wantScattered) {
			t.Fatalf("moving %v with %+v went wrong", dtype, p)
		}
	})
}
