package prim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

func randomWindow(random *rand.Rand, channels int) Window {
	w := Window{Batch: 1 + random.IntN(2), Axes: [3]Axis{UnitAxis, UnitAxis, UnitAxis}, Channels: channels}
	for i := oneOf(random, 0, 1, 1, 1, 2); i < len(w.Axes); i++ {
		a := Axis{
			In: 1 + random.IntN([]int{3, 6, 24}[i]), Taps: 1 + random.IntN(2+i),
			Stride: oneOf(random, 1, 1, 2, 3), Dilation: oneOf(random, 1, 1, 1, 2),
		}
		a.Pad = oneOf(random, 0, 0, 1, 4)
		a.Out = max(a.In+a.Pad+oneOf(random, 0, 0, 1, 4)-(a.Taps-1)*a.Dilation-1, 0)/a.Stride + 1
		w.Axes[i] = a
	}
	return w
}

// eachPair is the definition of a window: it visits each output pixel with each tap that is inside the input.
func eachPair(w Window, visit func(out, tap, in int)) {
	for out := range w.OutPixels() {
		for tap := range w.Taps() {
			in, inStride, inside, outRest, tapRest := 0, 1, true, out, tap
			for _, a := range slices.Backward(w.Axes[:]) {
				at := outRest%a.Out*a.Stride + tapRest%a.Taps*a.Dilation - a.Pad
				in, inStride, inside = in+at*inStride, inStride*a.In, inside && at >= 0 && at < a.In
				outRest, tapRest = outRest/a.Out, tapRest/a.Taps
			}
			if inside {
				visit(out, tap, in+outRest*inStride)
			}
		}
	}
}

// eachProduct is the definition of a convolution: it visits the elements that meet in each product.
func eachProduct(s ConvShape, visit func(out, filter, in int)) {
	inGroup, outGroup := s.Channels/s.Groups, s.OutChannels/s.Groups
	eachPair(s.Window, func(out, tap, in int) {
		for j := range s.OutChannels {
			for k := range inGroup {
				visit(out*s.OutChannels+j, (tap*inGroup+k)*s.OutChannels+j, in*s.Channels+j/outGroup*inGroup+k)
			}
		}
	})
}

func randomConvShape(random *rand.Rand) ConvShape {
	groups, inGroup, outGroup := 1, 1+random.IntN(9), 1+random.IntN(20)
	switch random.IntN(12) {
	case 0, 1:
		groups = 2 + random.IntN(2)
	case 2, 3, 4, 5:
		groups, inGroup, outGroup = 2+random.IntN(40), 1, oneOf(random, 1, 1, 1, 3)
	case 6:
		inGroup, outGroup = oneOf(random, 200, 530), 2
	case 7:
		inGroup, outGroup = 2, 150
	}
	return ConvShape{Window: randomWindow(random, groups*inGroup), OutChannels: groups * outGroup, Groups: groups}
}

// guards is the elements after a result that must not change.
const guards = 20

func checkConv[T simd.Factor](t *testing.T, random *rand.Rand) {
	checkConvOf[T](t, random, randomConvShape(random))
}

func checkConvOf[T simd.Factor](t *testing.T, random *rand.Rand, shape ConvShape) {
	c := Conv[T]{ConvShape: shape}
	count := c.OutPixels() * c.OutChannels
	c.In, c.Out = smallIntegers[T](random, c.InPixels()*c.Channels), smallIntegers[T](random, count+guards)
	c.Filter, c.Epilogue = smallIntegers[T](random, c.depth()*c.OutChannels), randomEpilogue(random, c.Out, c.OutChannels)
	before, want, packed := slices.Clone(c.Out), slices.Clone(c.Out), random.IntN(3) == 0
	clear(want[:count])
	eachProduct(c.ConvShape, func(out, filter, in int) { want[out] += c.In[in] * c.Filter[filter] })
	for i, sum := range want[:count] {
		want[i] = finished(c.Epilogue, sum, i, i%c.OutChannels)
	}
	simd.ForEachLevel(func(level simd.Level) {
		copy(c.Out, before)
		run := c
		if packed {
			run.Packed, run.Filter = PackFilter(parallel.Team{}, c.ConvShape, c.Filter), nil
			defer run.Packed.Free()
		}
		run.Run(parallel.Team{})
		if !slices.Equal(c.Out, want) {
			t.Fatalf("%v, %T: %+v is wrong, packed %v", level, want, c.ConvShape, packed)
		}
	})
}

func TestConvMatchesDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		for range 4 {
			checkConv[float32](t, random)
		}
		oneOf(random, checkConv[float64], checkConv[int32])(t, random)
	}
}

func TestSmallImagesArePaddedOnceAndLargeOnesAtTheirEdges(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 14))
	for _, c := range []struct {
		side, channels, taps, stride int
		isPadded                     bool
	}{{5, 3, 3, 1, true}, {9, 2, 5, 2, true}, {4, 24, 3, 1, true}, {60, 8, 3, 1, false}, {50, 12, 3, 2, false}} {
		w := squareWindow(c.side, c.channels, c.taps, c.stride)
		if image := (sourceImage[float32]{Window: w, pixelStride: c.channels}); image.repaysPadding() != c.isPadded {
			t.Errorf("%+v takes the other way", c)
		}
		checkConvOf[float32](t, random, ConvShape{w, 17, 1})
	}
}

func TestConvolutionsOfIntegersAreExactAndWrap(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 16))
	for _, limit := range []int32{100, 1 << 20, math.MaxInt32} {
		c := Conv[int32]{ConvShape: ConvShape{squareWindow(7, 5, 3, 1), 9, 1}}
		c.In, c.Filter = make([]int32, c.InPixels()*c.Channels), make([]int32, c.depth()*c.OutChannels)
		for _, values := range [][]int32{c.In, c.Filter} {
			for i := range values {
				values[i] = random.Int32N(limit) - limit/2
			}
		}
		want := make([]int32, c.OutPixels()*c.OutChannels)
		eachProduct(c.ConvShape, func(out, filter, in int) { want[out] += c.In[in] * c.Filter[filter] })
		c.Out = make([]int32, len(want))
		c.Run(parallel.Team{})
		if !slices.Equal(c.Out, want) {
			t.Errorf("with values up to %d the sums are wrong", limit/2)
		}
	}
}

func TestAnImageOfOneColumn(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 15))
	for range 60 {
		shape := randomConvShape(random)
		shape.Axes = [3]Axis{shape.Axes[1], shape.Axes[2], UnitAxis}
		checkConvOf[float32](t, random, shape)
	}
}

func TestDepthwiseWithOverlappingWindows(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 300 {
		channels := 2 + random.IntN(35)
		w := Window{Batch: 1, Axes: [3]Axis{UnitAxis}, Channels: channels}
		for i, limit := range []int{4, 60} {
			a := Axis{In: 4 + random.IntN(limit), Taps: oneOf(random, 3, 5, 7), Stride: 1 + random.IntN(2), Dilation: 1}
			w.Axes[1+i] = a.Padded(random.IntN(4), random.IntN(4), false)
			w.Axes[1+i].Out = max(w.Axes[1+i].Out, 1)
		}
		checkConvOf[float32](t, random, ConvShape{w, channels, channels})
	}
}

func TestNarrowGroups(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for i := range 200 {
		groups := 2 + random.IntN(8)
		w := randomWindow(random, groups*oneOf(random, 2, 4, 8))
		if i%2 == 0 {
			w = squareWindow(3+random.IntN(18), w.Channels, 3, 1+random.IntN(2))
		}
		checkConvOf[float32](t, random, ConvShape{w, w.Channels, groups})
	}
}

func TestConvWithFewOutputs(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 12))
	for range 16 {
		w := Window{Batch: 1 + random.IntN(2), Channels: 18 + random.IntN(9)}
		for i, size := range []int{oneOf(random, 1, 1, 2), 34, 36} {
			a := Axis{In: size, Taps: min(2+random.IntN(2), size), Stride: 1, Dilation: 1 + random.IntN(2)}
			w.Axes[i] = a.Padded(0, random.IntN(min(size, 5)), i == 0 || random.IntN(2) == 0)
		}
		checkConvOf[float32](t, random, ConvShape{w, 1 + random.IntN(4), 1})
	}
}

func TestJoinedPixels(t *testing.T) {
	random, joined := rand.New(rand.NewPCG(13, 13)), 0
	for range 40 {
		across := Axis{In: 500 + random.IntN(40), Taps: oneOf(random, 3, 6, 40), Stride: 1 + random.IntN(2), Dilation: 1}
		down := Axis{In: 12, Taps: 1 + random.IntN(2), Stride: 1, Dilation: 1}
		axes := [3]Axis{UnitAxis, down.Padded(0, 0, true), across.Padded(random.IntN(4), 0, random.IntN(2) == 0)}
		shape := ConvShape{Window{Batch: 2, Axes: axes, Channels: 1 + random.IntN(2)}, oneOf(random, 1, 2, 3, 8), 1}
		joined += OneIf(pixelsToJoin(&shape) > 1)
		checkConvOf[float32](t, random, shape)
	}
	if joined < 20 {
		t.Errorf("only %d convolutions had their pixels joined", joined)
	}
}

func TestAnInfinityReachesOnlyTheWindowsThatHoldIt(t *testing.T) {
	const taps, place = 32, 5000
	across := Axis{In: 20000, Taps: taps, Stride: 1, Dilation: 1}.Padded(0, 0, false)
	window := Window{Batch: 1, Axes: [3]Axis{UnitAxis, UnitAxis, across}, Channels: 1}
	c := Conv[float32]{ConvShape: ConvShape{window, 1, 1}}
	c.In, c.Filter, c.Out = make([]float32, across.In), slices.Repeat([]float32{1}, taps), make([]float32, across.Out)
	c.In[place] = float32(math.Inf(1))
	c.Run(parallel.Team{})
	want := make([]float32, across.Out)
	fillWith(want[place-taps+1:place+1], c.In[place])
	if pixelsToJoin(&c.ConvShape) == 1 || !slices.Equal(c.Out, want) {
		t.Errorf("around the infinity the result is %v", c.Out[place-2*taps:place+taps])
	}
}

func TestDepthwiseWithCrowdedPixels(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 13))
	for taps := 2; taps <= 7; taps++ {
		checkConvOf[float32](t, random, ConvShape{squareWindow(6, 1024, taps, 1), 1024, 1024})
		checkConvOf[float64](t, random, ConvShape{squareWindow(5, 256, taps, 2), 512, 256})
	}
}

func TestGroupsWithOneOutput(t *testing.T) {
	random := rand.New(rand.NewPCG(10, 10))
	for range 100 {
		groups := 2 + random.IntN(10)
		c := Conv[float32]{ConvShape: ConvShape{randomWindow(random, groups*(2+random.IntN(8))), groups, groups}}
		c.In = smallIntegers[float32](random, c.InPixels()*c.Channels)
		c.Filter = smallIntegers[float32](random, c.depth()*groups)
		want := make([]float32, c.OutPixels()*groups)
		eachProduct(c.ConvShape, func(out, filter, in int) { want[out] += c.In[in] * c.Filter[filter] })
		simd.ForEachLevel(func(level simd.Level) {
			c.Out = smallIntegers[float32](random, len(want))
			c.Run(parallel.Team{})
			if !slices.Equal(c.Out, want) {
				t.Fatalf("%v: %+v is wrong", level, c.ConvShape)
			}
		})
	}
}

func TestNarrowGroupsMultiplyInfinitiesByPadding(t *testing.T) {
	c := Conv[float32]{ConvShape: ConvShape{squareWindow(1, 4, 3, 1), 4, 2}, In: []float32{1, 1, 1, 1}}
	c.Out, c.Filter = make([]float32, 4), make([]float32, c.depth()*4)
	c.Filter[0] = float32(math.Inf(1))
	simd.ForEachLevel(func(level simd.Level) {
		c.Run(parallel.Team{})
		if !math.IsNaN(float64(c.Out[0])) || slices.Max(c.Out[1:]) != 0 {
			t.Errorf("%v: got %v", level, c.Out)
		}
	})
}

func checkPools[T simd.Factor](t *testing.T, random *rand.Rand) {
	w := randomWindow(random, 1+random.IntN(40))
	count := w.OutPixels() * w.Channels
	in, before := smallIntegers[T](random, w.InPixels()*w.Channels), smallIntegers[T](random, count+guards)
	greatest, means, taps := slices.Clone(before), slices.Clone(before), make([]T, w.OutPixels())
	fillWith(greatest[:count], simd.LowestFinite[T]())
	clear(means[:count])
	eachPair(w, func(out, _, pixel int) {
		taps[out]++
		for c, value := range in[pixel*w.Channels:][:w.Channels] {
			at := out*w.Channels + c
			greatest[at], means[at] = max(greatest[at], value), means[at]+value
		}
	})
	for i := range count {
		means[i] /= max(taps[i/w.Channels], 1)
	}
	simd.ForEachLevel(func(level simd.Level) {
		got := slices.Clone(before)
		MaxPool(parallel.Team{}, w, got, in)
		if !slices.Equal(got, greatest) {
			t.Fatalf("%v, %T: the greatest of %+v is wrong", level, got, w)
		}
		AvgPool(parallel.Team{}, w, got, in)
		if !slices.Equal(got, means) {
			t.Fatalf("%v, %T: the mean of %+v is wrong", level, got, w)
		}
	})
}

func TestPoolsMatchDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 300 {
		oneOf(random, checkPools[float32], checkPools[float32], checkPools[float64], checkPools[int64])(t, random)
	}
}
