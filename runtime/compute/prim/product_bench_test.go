package prim

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

var oneThread = parallel.Team{Limit: 1}

// reportSpeed reports the best run by the thread's own clock, which other programs disturb least.
func reportSpeed(b *testing.B, products int, run func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	now := func() int64 {
		var t unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
			b.Fatal(err)
		}
		return t.Nano()
	}
	best := int64(math.MaxInt64)
	repeats := int64(max(1<<21/products, 1)) // Reading the clock takes a system call.
	for b.Loop() {
		start := now()
		for range repeats {
			run()
		}
		best = min(best, (now()-start)/repeats)
	}
	b.ReportMetric(float64(best), "ns/op")
	b.ReportMetric(2*float64(products)/float64(best), "GFLOP/s")
}

func ones[T simd.Factor](b *testing.B, count int) []T {
	memory := buffer.NewScratch[T](count)
	b.Cleanup(memory.Free)
	fillWith(memory.Data, 1)
	return memory.Data
}

// coldWeights returns another copy each time, so that the weights come from memory, as those of a large model do.
func coldWeights(b *testing.B, count int) func() []float32 {
	const beyondCaches = 24 << 20
	all, at := ones[float32](b, beyondCaches), 0
	return func() []float32 {
		at += count
		if at+count > len(all) {
			at = 0
		}
		return all[at:][:count]
	}
}

func benchmarkProduct[T simd.Factor](b *testing.B, rows, depth, cols int, form string) {
	b.Run(fmt.Sprintf("%T/%dx%dx%d/%s", T(0), rows, depth, cols, form), func(b *testing.B) {
		p := Product[T]{
			C: MatrixOf(ones[T](b, rows*cols), rows, cols), A: MatrixOf(ones[T](b, rows*depth), rows, depth),
			B: MatrixOf(ones[T](b, depth*cols), depth, cols),
		}
		switch form {
		case "transposedA":
			p.A = MatrixOf(p.A.Data, depth, rows).T()
		case "transposedB":
			p.B = MatrixOf(p.B.Data, cols, depth).T()
		case "packed":
			p.Packed = PackMatrix(oneThread, p.B)
			defer p.Packed.Free()
		}
		reportSpeed(b, rows*depth*cols, func() { p.Run(oneThread) })
	})
}

func BenchmarkProduct(b *testing.B) {
	for _, size := range [][3]int{
		{1024, 1024, 1024}, {64, 64, 64}, {128, 64, 128}, {1, 1024, 1024}, {2, 1024, 1024},
		{3, 1024, 1024}, {16, 256, 1024}, {128, 512, 2048}, {1, 128, 512}, {1, 64, 256},
	} {
		benchmarkProduct[float32](b, size[0], size[1], size[2], "plain")
		benchmarkProduct[float32](b, size[0], size[1], size[2], "packed")
	}
	benchmarkProduct[float32](b, 197, 771, 1003, "transposedB")
	benchmarkProduct[float32](b, 1, 1024, 1024, "transposedB")
	benchmarkProduct[float32](b, 512, 512, 512, "transposedA")
	benchmarkProduct[float64](b, 512, 512, 512, "plain")
}

func squareWindow(size, channels, taps, stride int) Window {
	out := DivideUp(size, stride)
	axis := Axis{In: size, Out: out, Taps: taps, Stride: stride, Dilation: 1, Pad: max((out-1)*stride+taps-size, 0) / 2}
	return Window{Batch: 1, Axes: [3]Axis{UnitAxis, axis, axis}, Channels: channels}
}

// BenchmarkConv has layers of ResNet-50, MobileNetV2 and EfficientNet-B0.
func BenchmarkConv(b *testing.B) {
	for _, s := range []struct{ size, in, out, taps, stride, groups int }{
		{224, 3, 64, 7, 2, 1}, {224, 3, 32, 3, 2, 1},
		{56, 64, 64, 3, 1, 1}, {28, 128, 128, 3, 1, 1}, {14, 256, 256, 3, 1, 1}, {7, 512, 512, 3, 1, 1},
		{56, 64, 256, 1, 1, 1}, {56, 256, 64, 1, 1, 1}, {28, 512, 128, 1, 1, 1},
		{28, 128, 512, 1, 1, 1}, {28, 512, 1024, 1, 2, 1},
		{14, 256, 1024, 1, 1, 1}, {14, 1024, 256, 1, 1, 1}, {7, 2048, 512, 1, 1, 1},
		{7, 512, 2048, 1, 1, 1}, {1, 2048, 1000, 1, 1, 1},
		{112, 32, 16, 1, 1, 1}, {112, 16, 96, 1, 1, 1}, {56, 24, 144, 1, 1, 1},
		{56, 144, 24, 1, 1, 1}, {28, 240, 40, 1, 1, 1}, {7, 160, 960, 1, 1, 1},
		{112, 32, 32, 3, 1, 32}, {112, 96, 96, 3, 2, 96}, {56, 144, 144, 3, 1, 144},
		{14, 384, 384, 3, 1, 384}, {7, 960, 960, 3, 1, 960},
		{56, 144, 144, 5, 2, 144}, {14, 672, 672, 5, 1, 672}, {7, 1152, 1152, 5, 1, 1152},
	} {
		for _, form := range []string{"plain", "packed"} {
			b.Run(fmt.Sprintf("%s/%dx%dto%d/taps%d/stride%d/groups%d",
				form, s.size, s.in, s.out, s.taps, s.stride, s.groups), func(b *testing.B) {
				c := Conv[float32]{ConvShape: ConvShape{squareWindow(s.size, s.in, s.taps, s.stride), s.out, s.groups}}
				c.In = ones[float32](b, c.InPixels()*s.in)
				c.Out = ones[float32](b, c.OutPixels()*s.out)
				c.Filter = ones[float32](b, c.depth()*s.out)
				c.Epilogue = Epilogue[float32]{Bias: ones[float32](b, s.out), Clamp: true, Max: 6}
				weights := &c.Filter
				if form == "packed" {
					c.Packed = PackFilter(oneThread, c.ConvShape, c.Filter)
					defer c.Packed.Free()
					weights = &c.Packed.memory.Data
				}
				cold := coldWeights(b, len(*weights))
				reportSpeed(b, len(c.Out)*c.depth(), func() {
					*weights = cold()
					c.Run(oneThread)
				})
			})
		}
	}
}

func BenchmarkMaxPool(b *testing.B) {
	w := squareWindow(112, 64, 3, 2)
	in, out := ones[float32](b, w.InPixels()*w.Channels), ones[float32](b, w.OutPixels()*w.Channels)
	reportSpeed(b, len(out)*w.Taps(), func() { MaxPool(oneThread, w, out, in) })
}

func BenchmarkFilterGradient(b *testing.B) {
	for _, s := range []struct{ size, in, out, taps, stride, groups int }{
		{32, 3, 16, 3, 1, 1}, {32, 16, 16, 3, 1, 1}, {32, 16, 32, 3, 2, 1}, {16, 32, 32, 3, 1, 1}, {8, 64, 64, 3, 1, 1},
		{112, 3, 64, 7, 2, 1}, {28, 128, 128, 3, 1, 1}, {7, 512, 512, 3, 1, 1}, {14, 1024, 256, 1, 1, 1},
		{28, 64, 256, 1, 1, 1}, {14, 256, 256, 3, 1, 8}, {28, 144, 144, 3, 1, 144}, {14, 384, 384, 7, 1, 384},
	} {
		b.Run(fmt.Sprintf("%dx%dto%d/taps%d/stride%d/groups%d", s.size, s.in, s.out, s.taps, s.stride, s.groups),
			func(b *testing.B) {
				shape := ConvShape{squareWindow(s.size, s.in, s.taps, s.stride), s.out, s.groups}
				f := FilterGradient[float32]{ConvShape: shape}
				f.Batch = 16
				f.In, f.Gradient = ones[float32](b, f.InPixels()*s.in), ones[float32](b, f.OutPixels()*s.out)
				f.Out = ones[float32](b, f.depth()*s.out)
				reportSpeed(b, len(f.Gradient)*f.depth(), func() { f.Run(oneThread) })
			})
	}
}
