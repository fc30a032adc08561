package layer

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Stage is a convolution that can work on a band of an image's rows.
type Stage struct {
	*ConvSpec
	run func(team parallel.Team, shape prim.ConvShape, out, in, residual []float32)
}

// Stage returns the layer as a stage. It must not use Winograd's algorithm.
func (l *ConvLayer) Stage() *Stage { return &Stage{&l.ConvSpec, l.runShape} }

// Stage returns the layer as a stage, given that it is a 1x1 convolution that multiplies rows.
func (l *NarrowLayer) Stage(spec *ConvSpec) *Stage {
	widths := []int{spec.InChannels}
	return &Stage{spec, func(team parallel.Team, _ prim.ConvShape, out, in, residual []float32) {
		l.Multiply(team, out, prim.Parts[float32]{Data: [][]float32{in}, Widths: widths, Unit: spec.InChannels}, residual)
	}}
}

// Stack runs convolutions, each on the result of the one before, over a band of rows at a time. What lies between them
// then stays in the cache of one core, and never takes the memory of a whole image. Any number of threads may run it
// at once.
type Stack struct {
	stages []*Stage
	// shapes are those of the whole convolutions.
	shapes []prim.ConvShape
	// A band has up to bandRows rows of the result. The tasks share out the rows of all the images.
	bandRows, tasks int
}

const (
	// bandBytes is about what a band may hold between the stages. It leaves room for the weights in the second cache.
	bandBytes = 256 << 10
	// minBandPixels gives the last stage a few tiles for each panel of weights that it reads.
	minBandPixels = 48
	// Below minStackedBytes for each thread, what lies between the stages stays in the cache anyway.
	minStackedBytes = 512 << 10
	// A thread starts by computing rows that its neighbour computes too. It has this many times as many of its own.
	minRowsPerSharedRow = 6
	// stackTasksPerThread lets a fast thread take over from a slow one.
	stackTasksPerThread = 4
	floatBytes          = 4
)

// NewStack returns nil if the stages do not suit images of that shape.
func NewStack(stages []*Stage, in tensor.Shape, threads int) *Stack {
	s := stackOver(stages, in)
	if s != nil && !s.cut(threads) {
		s.tasks = 0
	}
	return s
}

// HasBands reports false if the images are so small that the stages run one by one. S may be nil.
func (s *Stack) HasBands() bool { return s != nil && s.tasks > 0 }

func stackOver(stages []*Stage, in tensor.Shape) *Stack {
	s := &Stack{stages: stages}
	for _, stage := range stages {
		out, err := stage.OutShape(in)
		if err != nil || in.Count() <= 0 || tensor.Shape(out[:]).Count() <= 0 {
			return nil
		}
		shape := stage.shape(in[0], in[1], in[2])
		if rows := &shape.Axes[1]; rows.Pad >= rows.Reach() || rows.Start(rows.Out-1) >= rows.In {
			return nil // Some windows have nothing but padding.
		}
		s.shapes, in = append(s.shapes, shape), out[:]
	}
	return s
}

// cut chooses the bands and the tasks, and reports whether they pay.
func (s *Stack) cut(threads int) bool {
	out := s.OutShape()
	images, height, width := out[0], out[1], out[2]
	// Both sums are for one row of the result, which stands for rowsPerRow rows between two stages.
	rowBytes, sharedRows, rowsPerRow := 0, 0.0, 1
	for _, shape := range slices.Backward(s.shapes[1:]) {
		rows := &shape.Axes[1]
		rowsPerRow = min(rowsPerRow*rows.Stride, rows.In)
		rowBytes += rowsPerRow * inRow(&shape) * floatBytes
		sharedRows += float64(max(rows.Reach()-rows.Stride, 0)) / float64(rowsPerRow)
	}
	s.bandRows = min(max(bandBytes/rowBytes, prim.DivideUp(minBandPixels, width)), height)
	s.tasks = threads * min(images*height/(threads*s.bandRows), stackTasksPerThread)
	isShared := images%threads == 0 || images*height >= threads*int(minRowsPerSharedRow*sharedRows)
	return s.tasks > 0 && isShared && images*height*rowBytes >= threads*minStackedBytes
}

// inRow and outRow return the elements in a row of an image.
func inRow(s *prim.ConvShape) int  { return s.Axes[2].In * s.Channels }
func outRow(s *prim.ConvShape) int { return s.Axes[2].Out * s.OutChannels }

// OutShape returns the shape of the result.
func (s *Stack) OutShape() [4]int {
	last := &s.shapes[len(s.shapes)-1]
	return [...]int{last.Batch, last.Axes[1].Out, last.Axes[2].Out, last.OutChannels}
}

// Run fills out from in. Residual is for the last stage, and is nil or laid out like out. Both must lie apart from
// out. Run throws if memory runs out or the team is cancelled.
func (s *Stack) Run(team parallel.Team, out, in, residual []float32) {
	if !s.HasBands() {
		s.runInTurn(team, out, in, residual)
		return
	}
	walks, last := make([]stackWalk, team.Size()), &s.shapes[len(s.shapes)-1]
	defer func() {
		for i := range walks {
			walks[i].memory.Free()
		}
	}()
	lines := last.Batch * last.Axes[1].Out
	team.Tasks(s.tasks, func(seat, task int) {
		walk := &walks[seat]
		if walk.Stack == nil {
			walk.Stack, walk.team = s, team.Serial()
			walk.makeRoom()
		}
		walk.computeLines(task*lines/s.tasks, (task+1)*lines/s.tasks, out, in, residual)
	})
}

func (s *Stack) runInTurn(team parallel.Team, out, in, residual []float32) {
	var before, after buffer.Scratch[float32]
	defer func() {
		before.Free()
		after.Free()
	}()
	last := len(s.stages) - 1
	for i, shape := range s.shapes[:last] {
		after = buffer.NewScratch[float32](shape.OutPixels() * shape.OutChannels)
		s.stages[i].run(team, shape, after.Data, in, nil)
		before.Free()
		before, after, in = after, buffer.Scratch[float32]{}, after.Data
	}
	s.stages[last].run(team, s.shapes[last], out, in, residual)
}

// stackWalk is one thread's way down the images. A task that follows on from its last one finds the rows it shares.
type stackWalk struct {
	*Stack
	team parallel.Team
	// held has the input of each stage.
	held     []heldRows
	memory   buffer.Scratch[float32]
	nextLine int
}

// computeLines fills some rows of the result, which are counted through the batch.
func (w *stackWalk) computeLines(line, end int, out, in, residual []float32) {
	last := &w.shapes[len(w.shapes)-1]
	height, imageSize := last.Axes[1].Out, len(in)/last.Batch
	for line < end {
		image, y := line/height, line%height
		if y == 0 || line != w.nextLine {
			w.startImage(in[image*imageSize:][:imageSize])
		}
		rows := min(height-y, end-line)
		bands := prim.DivideUp(rows, w.bandRows)
		for band := range bands {
			from, to := band*rows/bands, (band+1)*rows/bands
			w.compute(len(w.stages)-1, y+from, y+to,
				rowsOf(out, outRow(last), line+from, line+to), rowsOf(residual, outRow(last), line+from, line+to))
		}
		line += rows
		w.nextLine = line
	}
}

// heldRows are the rows of an image from first to end, which lie at the start of data.
type heldRows struct {
	data       []float32
	first, end int
}

// makeRoom gives each stage but the first the room for the input of a band.
func (w *stackWalk) makeRoom() {
	const lineFloats = buffer.Alignment / floatBytes
	sizes, total, rows := make([]int, len(w.stages)), 0, w.bandRows
	for i := len(sizes) - 1; i > 0; i-- {
		axis := &w.shapes[i].Axes[1]
		rows = min((rows-1)*axis.Stride+axis.Reach(), axis.In)
		sizes[i] = prim.DivideUp(rows*inRow(&w.shapes[i]), lineFloats) * lineFloats
		total += sizes[i]
	}
	w.held, w.memory = make([]heldRows, len(w.stages)), buffer.NewScratch[float32](total)
	free := w.memory.Data
	for i, size := range sizes {
		w.held[i].data, free = free[:size:size], free[size:]
	}
}

func (w *stackWalk) startImage(image []float32) {
	for i := range w.held {
		w.held[i].first, w.held[i].end = 0, 0
	}
	w.held[0] = heldRows{image, 0, w.shapes[0].Axes[1].In}
}

// compute fills out with a stage's rows from start to end. Each call for an image asks for rows further down.
func (w *stackWalk) compute(stage, start, end int, out, residual []float32) {
	shape, held := w.shapes[stage], &w.held[stage]
	band, from := shape.Axes[1].Band(start, end)
	to, width := from+band.In, inRow(&shape)
	if to > held.end {
		kept := max(held.end-from, 0)
		if kept > 0 && from > held.first {
			copy(held.data, rowsOf(held.data, width, from-held.first, held.end-held.first))
		}
		held.first, held.end = from, to
		w.compute(stage-1, from+kept, to, rowsOf(held.data, width, kept, to-from), nil)
	}
	shape.Batch, shape.Axes[1] = 1, band
	w.stages[stage].run(w.team, shape, out, rowsOf(held.data, width, from-held.first, to-held.first), residual)
}
