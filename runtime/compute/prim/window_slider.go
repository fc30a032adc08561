package prim

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// slider folds the windows of an image, channel by channel, for pooling and for convolutions in narrow groups. It lives
// on the heap, so that the slices whose addresses it passes to the vector routines cannot move with a stack.
type slider[T simd.Factor] struct {
	Window
	fold             simd.Fold
	out, in, weights []T
	// members counts the rows of weights for each tap.
	members int
	// pixelStride, unless it is zero, leads from one pixel of in to the next. Tap t reads a pixel from t*tapStride on.
	pixelStride, tapStride int
	Epilogue[T]

	team parallel.Team
	// joined is how many neighbouring windows count as one with more channels. The weights are repeated that often.
	joined int
	// A piece is up to piecePixels of one line of the output.
	piecePixels, linePieces int
	// The windows from wholeStart to wholeEnd of a line have no padding along it.
	wholeStart, wholeEnd int
	// overlaps, if not nil, holds routines that load an input once for all the windows that share it. It is indexed by
	// the pixels in a group. They compute a line in four runs: the first group, the larger middle groups, the smaller
	// middle groups, and the last group.
	overlaps *[simd.WindowPixels + 1]func(*simd.Windows)
	runs     [4]groupRun

	runPieces func(start, end int) // s.pieces, bound once.
}

// groupRun is a number of neighbouring groups of output pixels, all of one size. See simd.Windows for outside.
type groupRun struct {
	count, pixels int
	outside       [2]int
}

var sliders [4]sync.Pool // Indexed by poolOf.

// maxPieceCost bounds the taps times channels between polls for cancellation.
const maxPieceCost = 1 << 20

func slide[T simd.Factor](team parallel.Team, job slider[T]) {
	job.Window = job.levelled()
	pixels, width := job.OutPixels(), job.Axes[2]
	if pixels == 0 || job.Channels == 0 {
		return
	}
	job.pixelStride = max(job.pixelStride, job.Channels)
	job.out, job.in = job.out[:pixels*job.Channels], job.in[:job.InPixels()*job.pixelStride]
	job.checkChannels(job.Channels)
	s, _ := sliders[poolOf[T]()].Get().(*slider[T])
	if s == nil {
		s = new(slider[T])
		s.runPieces = s.pieces
	}
	job.team, job.runPieces = team, s.runPieces
	*s = job
	defer func() {
		*s = slider[T]{runPieces: s.runPieces}
		sliders[poolOf[T]()].Put(s)
	}()
	const vectorChannels = 16
	cost := max(s.Channels, vectorChannels) * max(s.members, 1)
	for _, a := range s.Axes {
		cost *= max(min(a.Taps, a.In), 1)
	}
	s.piecePixels = evenPartUpTo(width.Out, max(maxPieceCost/cost, 1), 1)
	if pixels == width.Out && pixels*cost > maxPieceCost/8 { // Threads can share a single line only in pieces.
		s.piecePixels = min(s.piecePixels, evenPart(pixels, team.Size(), simd.WindowPixels))
	}
	s.linePieces = DivideUp(width.Out, s.piecePixels)
	s.wholeStart, s.wholeEnd = width.OutputsInside(0, width.Taps-1)
	s.joinPixels()
	s.planOverlaps()
	team.For(pixels/width.Out*s.linePieces, parallel.Grain(s.piecePixels*cost/4), s.runPieces)
}

// joinPixels joins windows whose channels would leave many lanes idle, as those of a colour image do.
func (s *slider[T]) joinPixels() {
	lanes := simd.DenseFor[T]().Lanes
	s.joined = 1
	if s.Channels >= lanes || s.Axes[2].Stride > 1 || s.pixelStride > s.Channels || s.fold == simd.GroupSum ||
		s.wholeEnd-s.wholeStart < lanes {
		return
	}
	s.joined = lanes
	for _, values := range [...]*[]T{&s.Shifts, &s.Scales, &s.Bias} {
		if *values != nil {
			*values = slices.Repeat((*values)[:s.Channels], s.joined)
		}
	}
	var repeated []T
	for tap := range slices.Chunk(s.weights, s.Channels) {
		for range s.joined {
			repeated = append(repeated, tap...)
		}
	}
	s.weights = repeated
}

func (s *slider[T]) planOverlaps() {
	width := &s.Axes[2]
	before, after := width.Pad, max(width.Start(width.Out-1)+width.Taps-width.In, 0)
	if s.joined > 1 || s.tapStride != 0 || s.Axes[0].Taps > 1 || width.Dilation > 1 || s.linePieces > 1 ||
		width.Out < simd.MinOverlapPixels || before < 0 || max(before, after) > width.Taps/2 {
		return
	}
	s.overlaps = simd.Overlaps[T](s.fold, width.Taps, width.Stride)
	groups := DivideUp(width.Out, simd.WindowPixels)
	small, larger := width.Out/groups, width.Out%groups
	if groups == 1 {
		s.runs[0] = groupRun{1, small, [2]int{before, after}}
		return
	}
	first := min(larger, 1)
	s.runs = [...]groupRun{
		{1, small + first, [2]int{before, 0}}, {count: larger - first, pixels: small + 1},
		{count: groups - 2 - larger + first, pixels: small}, {1, small, [2]int{0, after}},
	}
}

func (s *slider[T]) pieces(start, end int) {
	space := borrowWorkspace[T]()
	defer space.recycle()
	w, size := &space.windows, bytesOf[T]()
	*w = simd.Windows{
		InStride: uintptr(s.Axes[2].Stride * s.pixelStride * size), OutStride: uintptr(s.Channels * size),
		Channels: s.Channels, Weights: simd.Address(s.weights), Members: s.members, Min: s.Min, Max: s.Max,
	}
	pixels, taps := 1, 1
	for i := len(s.Axes) - 1; i >= 0; i-- {
		w.TapStrides[i] = uintptr((pixels*s.Axes[i].Dilation*s.pixelStride + taps*s.tapStride) * size)
		w.WeightStrides[i] = uintptr(taps * s.members * s.joined * s.Channels * size)
		pixels, taps = pixels*s.Axes[i].In, taps*s.Axes[i].Taps
	}
	// The routines cannot add a residual or apply a common scale. They then store to scratch memory. A residual that
	// comes last is added here, and otherwise the whole epilogue is applied here.
	late := s.Residual != nil && s.Clamp || s.scales()
	var early Epilogue[T]
	if !late {
		early = s.Epilogue
		early.Residual = nil
		w.Shifts, w.Scales, w.Bias = s.channelsFrom(0)
		w.Clamped = s.Clamp
	}
	for piece := start; piece < end; piece++ {
		status.Check(s.team.Cancel.Err())
		line, x := piece/s.linePieces, piece%s.linePieces*s.piecePixels
		offset := (line*s.Axes[2].Out + x) * s.Channels
		out := s.out[offset:][:min(s.piecePixels, s.Axes[2].Out-x)*s.Channels]
		switch {
		case late:
			sums := aligned(&space.copies, len(out))
			s.line(w, &early, sums, line, x)
			for i := 0; i < len(sums); i += s.Channels {
				for channel, sum := range sums[i:][:s.Channels] {
					out[i+channel] = s.finished(sum, offset+i+channel, channel)
				}
			}
		case s.Residual != nil:
			sums := aligned(&space.copies, len(out))
			s.line(w, &early, sums, line, x)
			addRuns(out, sums, s.Residual[offset:])
		default:
			s.line(w, &early, out, line, x)
		}
		if s.Then != nil {
			s.Then(offset, out)
		}
	}
}

// line fills out with the pixels of a line from x on. Windows that reach into the padding are cut to fit, and so are
// done one at a time. Steps is the part of the epilogue that the routines apply.
func (s *slider[T]) line(w *simd.Windows, steps *Epilogue[T], out []T, line, x int) {
	image, z, y := s.outLine(line)
	firstZ, endZ := s.Axes[0].Inside(z)
	firstY, endY := s.Axes[1].Inside(y)
	linePixel, _ := s.inLine(image, z, y, firstZ, firstY)
	width, end := &s.Axes[2], x+len(out)/s.Channels
	if s.overlaps != nil && endZ > firstZ && endY > firstY {
		w.In, w.Out, w.Taps[1] = addressIn(s.in, (linePixel-width.Pad)*s.pixelStride), simd.Address(out), endY-firstY
		w.Weights = addressIn(s.weights, firstY*width.Taps*s.members*s.Channels)
		for _, run := range s.runs {
			w.Count, w.Pixels, w.Outside = run.count, run.pixels, run.outside
			if run.count > 0 {
				s.overlaps[run.pixels](w)
			}
		}
		return
	}
	for x < end {
		count := 1
		if x >= s.wholeStart && x < s.wholeEnd {
			count = min(end, s.wholeEnd) - x
		}
		firstX, endX := width.Inside(x)
		w.Taps = [...]int{endZ - firstZ, endY - firstY, endX - firstX}
		if taps := w.Taps[0] * w.Taps[1] * w.Taps[2]; taps == 0 {
			s.fillEmpty(steps, out[:count*s.Channels])
		} else {
			pixel, tap := linePixel+width.Start(x)+firstX*width.Dilation, (firstZ*s.Axes[1].Taps+firstY)*width.Taps+firstX
			w.In, w.Out = addressIn(s.in, pixel*s.pixelStride+tap*s.tapStride), simd.Address(out)
			w.Weights = addressIn(s.weights, tap*s.members*s.joined*s.Channels)
			w.Divisor = float64(taps)
			s.neighbours(w, count)
		}
		x, out = x+count, out[count*s.Channels:]
	}
}

// neighbours computes count windows that have the same taps.
func (s *slider[T]) neighbours(w *simd.Windows, count int) {
	if s.joined == 1 {
		s.groups(w, count)
		return
	}
	w.InStride = uintptr(s.joined * s.Channels * bytesOf[T]())
	w.OutStride = w.InStride
	if count >= s.joined {
		w.Channels = s.joined * s.Channels
		s.groups(w, count/s.joined)
	}
	if rest := count % s.joined; rest > 0 {
		w.Channels = rest * s.Channels
		s.groups(w, 1)
	}
}

// groups spreads count windows evenly over groups, because a group with few windows is slow.
func (s *slider[T]) groups(w *simd.Windows, count int) {
	groups, small, larger := 1, count, 0
	if count > simd.WindowPixels {
		groups = DivideUp(count, simd.WindowPixels)
		small, larger = count/groups, count%groups
	}
	w.Count, w.Pixels = larger, small+1
	if larger > 0 {
		simd.Slide[T](s.fold, w)
	}
	w.Count, w.Pixels = groups-larger, small
	simd.Slide[T](s.fold, w)
}

// fillEmpty gives the results of windows that are all padding.
func (s *slider[T]) fillEmpty(steps *Epilogue[T], out []T) {
	if s.fold == simd.Greatest {
		fillWith(out, simd.LowestFinite[T]())
		return
	}
	for i := range out {
		out[i] = steps.finished(0, i, i%s.Channels)
	}
}

func fillWith[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}
