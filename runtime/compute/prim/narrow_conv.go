package prim

import (
	"sync/atomic"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// maxNarrowPadding bounds the zeros along an axis, which a narrow convolution writes out.
const maxNarrowPadding = 256

// SuitsNarrow reports whether Narrow.Convolve takes convolutions like s, of images of any size, with such tiles.
func (s *ConvShape) SuitsNarrow(tiles *simd.Narrow) bool {
	isCompact := func(a Axis) bool {
		return a.Pad >= 0 && max(a.Pad, (a.Taps-1)*a.Dilation, a.paddedIn()-a.In) <= maxNarrowPadding
	}
	return s.Axes[0] == UnitAxis && isCompact(s.Axes[1]) && isCompact(s.Axes[2]) && !s.depthwise() &&
		s.Channels/s.Groups%tiles.Left.PerWord() == 0 && s.depth() <= MaxNarrowDepth
}

// paddedIn returns the size of the input with its padding.
func (a *Axis) paddedIn() int { return max(a.Pad+a.In, (a.Out-1)*a.Stride+a.Reach()) }

// Convolve is c.Run with n as the filter, for images that are not empty. Each image has a scale of its own. It returns
// those that the narrow type cannot hold, whose outputs are left undefined.
func (n *Narrow) Convolve(team parallel.Team, c Conv[float32]) (declined []int) {
	if n.needsRanges() && c.hasRowsForPatches() {
		return n.convolveRows(team, c)
	}
	q := imageQuantizer{Narrow: n, Window: c.Window, in: c.In}
	q.piecePixels = evenPartUpTo(c.Axes[2].In, max(quantizedTogether/c.Channels, 1), 1)
	q.linePieces = DivideUp(c.Axes[2].In, q.piecePixels)
	undoing, declined := q.chooseFactors(team)

	c.Channels = n.Tiles.Left.Words(c.Channels)
	for i := range c.Axes {
		c.Axes[i].In, c.Axes[i].Pad = c.Axes[i].paddedIn(), 0
	}
	words := buffer.NewScratch[float32](c.InPixels() * c.Channels)
	defer words.Free()
	c.In = words.Data
	q.quantize(team, &c)

	product := c.product()
	product.Narrow = n
	m := c.patchMultiplier(product)
	defer m.recycle()
	m.imageFactors = undoing
	m.run(team)
	return declined
}

// hasRowsForPatches reports whether each patch is one run of an image of one line, and no element is in more than two.
func (s *ConvShape) hasRowsForPatches() bool {
	width := &s.Axes[2]
	return s.Axes[1].paddedIn() == 1 && s.Groups == 1 && width.Dilation == 1 && width.paddedIn() == width.In &&
		width.Taps <= 2*width.Stride
}

// convolveRows gives each patch a scale of its own, so that the quiet parts of a sound keep their digits.
func (n *Narrow) convolveRows(team parallel.Team, c Conv[float32]) (declined []int) {
	width, fails := &c.Axes[2], make([]atomic.Bool, c.Batch)
	inSize, outSize := width.In*c.Channels, width.Out*c.OutChannels
	Product[float32]{
		C:      MatrixOf(c.Out, width.Out, c.OutChannels),
		A:      Matrix[float32]{c.In, width.Out, c.depth(), width.Stride * c.Channels, 1},
		Narrow: n, Decline: func(row int) { fails[row/width.Out].Store(true) },
		Batch:    Batch{Shape: []int{c.Batch}, A: []int{inSize}, B: []int{0}, C: []int{outSize}},
		Epilogue: c.Epilogue,
	}.Run(team)
	for image := range fails {
		if fails[image].Load() {
			declined = append(declined, image)
		}
	}
	return declined
}

// imageQuantizer works on pieces of the lines of images. The pieces are the same for any batch.
type imageQuantizer struct {
	*Narrow
	Window
	in                      []float32
	piecePixels, linePieces int
	factors                 []simd.RowFactor
}

// piece returns the elements of a piece of a line, which is counted through all images.
func (q *imageQuantizer) piece(line, piece int) []float32 {
	width, x := q.Axes[2].In, piece*q.piecePixels
	return q.in[(line*width+x)*q.Channels:][:min(q.piecePixels, width-x)*q.Channels]
}

func (q *imageQuantizer) grain() int { return parallel.Grain(q.piecePixels * q.Channels) }

func (q *imageQuantizer) chooseFactors(team parallel.Team) (undoing []simd.RowFactor, declined []int) {
	perImage := q.Axes[1].In * q.linePieces
	ranges := buffer.NewScratch[simd.Range](q.Batch * perImage)
	defer ranges.Free()
	clear(ranges.Data)
	if q.needsRanges() {
		team.For(len(ranges.Data), q.grain(), func(start, end int) {
			for i := start; i < end; i++ {
				piece := q.piece(i/q.linePieces, i%q.linePieces)
				simd.MeasureRows(ranges.Data[i:i+1], piece, 0, len(piece))
			}
		})
	}
	q.factors, undoing = make([]simd.RowFactor, q.Batch), make([]simd.RowFactor, q.Batch)
	for image := range q.Batch {
		var whole simd.Range
		for _, r := range ranges.Data[image*perImage:][:perImage] {
			whole = whole.Join(r)
		}
		var fits bool
		q.factors[image], undoing[image], fits = q.factorsFor(whole, len(q.in)/q.Batch)
		if !fits {
			declined = append(declined, image)
		}
	}
	return undoing, declined
}

// quantize fills the input of a convolution of words, whose images have their padding around them.
func (q *imageQuantizer) quantize(team parallel.Team, padded *Conv[float32]) {
	operand, height, lineWords := q.Tiles.Left, padded.Axes[1].In, padded.Axes[2].In*padded.Channels
	left, right := q.Axes[2].Pad*padded.Channels, (q.Axes[2].Pad+q.Axes[2].In)*padded.Channels
	// Each image's padding is what zero becomes. For whole numbers it is zero after the offset.
	paddings, zero := make([]float32, q.Batch), make([]float32, 1)
	for image, factor := range q.factors {
		if q.isExact {
			factor.Offset = q.exactZero()
		}
		operand.Quantize(paddings[image:], zero, 0, 0, 1, []simd.RowFactor{factor})
	}
	team.For(q.Batch*height*q.linePieces, q.grain(), func(start, end int) {
		for i := start; i < end; i++ {
			line, piece := i/q.linePieces, i%q.linePieces
			image, y := line/height, line%height-q.Axes[1].Pad
			words, isPadding := padded.In[line*lineWords:][:lineWords], y < 0 || y >= q.Axes[1].In
			switch {
			case piece > 0:
			case isPadding:
				fillWith(words, paddings[image])
			default:
				fillWith(words[:left], paddings[image])
				fillWith(words[right:], paddings[image])
			}
			if !isPadding {
				from := q.piece(image*q.Axes[1].In+y, piece)
				to := words[left+piece*q.piecePixels*padded.Channels:]
				operand.Quantize(to, from, 0, 0, len(from), q.factors[image:image+1])
			}
		}
	})
}
