package prim

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// band is some neighbouring lines of one plane of the output.
type band struct {
	image, z   int
	start, end int
}

// byWindows handles groups that have one input channel each. The gradient of a tap is a weighted sum of a window of
// the input, in which the gradients of the outputs are the weights.
func (f *FilterGradient[T]) byWindows(team parallel.Team) {
	const bandBytes, minBandLines = 128 << 10, 4
	if copies := f.OutChannels / f.Channels; copies > 1 {
		repeated := repeatEach(team, f.In, copies)
		defer repeated.Free()
		f.In, f.Channels = repeated.Data, f.OutChannels
	}
	depth, height := f.Axes[0].Out, f.Axes[1].Out
	lines := evenPartUpTo(height, max(bandBytes/(f.Axes[2].Out*f.Channels*bytesOf[T]()), minBandLines), 1)
	planeBands := DivideUp(height, lines)
	bands := f.Batch * depth * planeBands
	parts := max(min(f.OutPixels()/max(parallel.Grain(len(f.Out)/8), f.Taps()), bands, maxSumParts), 1)
	sumParts(team, f.Out, parts, func(all []T) {
		team.Tasks(parts, func(_, part int) {
			w, sums := borrowWorkspace[T](), all[part*len(f.Out):][:len(f.Out)]
			defer w.recycle()
			clear(sums)
			for i := bands * part / parts; i < bands*(part+1)/parts; i++ {
				plane, y := i/planeBands, i%planeBands*lines
				f.addBand(team, w, sums, band{plane / depth, plane % depth, y, min(y+lines, height)})
			}
		})
	})
}

// addBand adds to the sums what a band gives to each line of taps.
func (f *FilterGradient[T]) addBand(team parallel.Team, w *workspace[T], sums []T, b band) {
	height, width := &f.Axes[1], &f.Axes[2]
	firstZ, endZ := f.Axes[0].Inside(b.z)
	for tapY := range height.Taps {
		start, end := height.OutputsInside(tapY, tapY)
		start, end = max(start, b.start), min(end, b.end)
		for tapZ := firstZ; tapZ < endZ && start < end; tapZ++ {
			status.Check(team.Cancel.Err())
			in, _ := f.inLine(b.image, b.z, start, tapZ, tapY)
			out := ((b.image*f.Axes[0].Out+b.z)*height.Out + start) * width.Out
			f.addLines(w, sums[(tapZ*height.Taps+tapY)*width.Taps*f.Channels:], in, out, end-start)
		}
	}
}

// addLines adds to the sums of one line of taps. In and out are the first pixels of the first of the lines. Columns
// whose windows reach into the padding are done one at a time, with the taps that are inside.
func (f *FilterGradient[T]) addLines(space *workspace[T], sums []T, in, out, lines int) {
	w, width, pixel := &space.windows, &f.Axes[2], uintptr(f.Channels*bytesOf[T]())
	*w = simd.Windows{
		Count: 1, Channels: f.Channels, InStride: uintptr(width.Dilation) * pixel, OutStride: pixel,
		TapStrides:    [...]uintptr{0, uintptr(f.Axes[1].Stride*width.In) * pixel, uintptr(width.Stride) * pixel},
		WeightStrides: [...]uintptr{0, uintptr(width.Out) * pixel, pixel},
	}
	results := aligned(&space.copies, min(width.Taps, simd.WindowPixels)*f.Channels)
	wholeStart, wholeEnd := width.OutputsInside(0, width.Taps-1)
	for x := 0; x < width.Out; x += w.Taps[2] {
		w.Taps, w.Weights = [...]int{1, lines, 1}, addressIn(f.Gradient, (out+x)*f.Channels)
		if x == wholeStart {
			w.Taps[2] = max(wholeEnd-x, 1)
		}
		for tap, end := width.Inside(x); tap < end; tap += w.Pixels {
			w.Pixels = min(end-tap, simd.WindowPixels)
			w.In, w.Out = addressIn(f.In, (in+width.Start(x)+tap*width.Dilation)*f.Channels), simd.Address(results)
			simd.Slide[T](simd.WeightedSum, w)
			totals := sums[tap*f.Channels:][:w.Pixels*f.Channels]
			addRuns(totals, totals, results)
		}
	}
}
