package prim

import (
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

func checkFilterGradient[T simd.Factor](t *testing.T, random *rand.Rand, shape ConvShape) {
	count := shape.depth() * shape.OutChannels
	f := FilterGradient[T]{
		ConvShape: shape, In: smallIntegers[T](random, shape.InPixels()*shape.Channels),
		Gradient: smallIntegers[T](random, shape.OutPixels()*shape.OutChannels),
	}
	before := smallIntegers[T](random, count+guards)
	want := slices.Clone(before)
	clear(want[:count])
	eachProduct(shape, func(out, filter, in int) { want[filter] += f.In[in] * f.Gradient[out] })
	simd.ForEachLevel(func(level simd.Level) {
		f.Out = slices.Clone(before)
		f.Run(parallel.Team{})
		if !slices.Equal(f.Out, want) {
			t.Fatalf("%v, %T: %+v is wrong", level, want, shape)
		}
	})
}

func TestFilterGradientMatchesDefinition(t *testing.T) {
	random, before := rand.New(rand.NewPCG(7, 7)), buffer.InUse()
	for range 400 {
		oneOf(random, checkFilterGradient[float32], checkFilterGradient[float64])(t, random, randomConvShape(random))
	}
	long := Axis{In: 700, Taps: 11, Stride: 1, Dilation: 1}.Padded(0, 0, true)
	sparse := Axis{In: 5, Taps: 2, Stride: 1 << 30, Dilation: 1 << 30}.Padded(1<<30, 1<<30, false)
	for _, shape := range []ConvShape{
		{squareWindow(48, 3, 3, 1), 17, 1}, {squareWindow(67, 4, 3, 2), 6, 2}, {squareWindow(90, 20, 3, 1), 20, 20},
		{squareWindow(6, 128, 3, 1), 70, 1}, {squareWindow(9, 128, 1, 2), 6, 2}, {squareWindow(40, 1, 1, 1), 600, 1},
		{Window{2, [3]Axis{UnitAxis, UnitAxis, long}, 2}, 5, 1}, {Window{2, [3]Axis{UnitAxis, UnitAxis, long}, 2}, 4, 2},
		{Window{1, [3]Axis{UnitAxis, sparse, sparse}, 2}, 3, 1},
	} {
		checkFilterGradient[float32](t, random, shape)
	}
	if leaked := buffer.InUse() - before; leaked != 0 {
		t.Errorf("%d bytes leaked", leaked)
	}
}
