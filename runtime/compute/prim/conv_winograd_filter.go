package prim

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// WinogradFilter is a filter of 3x3 taps, transformed for Winograd's algorithm. That needs far fewer multiplications,
// but spreads rounding errors over a tile of outputs. Any number of threads may use it at once.
type WinogradFilter struct {
	tile int
	// points has a matrix of the input and output channels for each point of a tile.
	points *Packed[float32]
	// importance says for each input channel how strongly the filter weighs it, from 0 to 1.
	importance []float32
}

// PackWinograd transforms a filter for tiles of the side that WinogradTile gives. It returns nil for a filter whose
// results might be wanted exactly, such as one of whole numbers or with many zeros.
func PackWinograd(team parallel.Team, shape ConvShape, filter []float32, tile int) *WinogradFilter {
	importance := channelImportance(MatrixOf(filter, shape.depth(), shape.OutChannels), shape.Channels)
	if importance == nil {
		return nil
	}
	return &WinogradFilter{tile, transformFilter(team, &shape, filter, tile), importance}
}

// Free releases the memory.
func (f *WinogradFilter) Free() { f.points.Free() }

// mixCost is the time to transform one channel at one point of a tile, in multiplications.
const mixCost = 12

// WinogradTile returns the side of the tiles with which Winograd's algorithm pays best, or zero if the plain one
// is as good. Costs are in multiplications for each pair of an input and an output channel.
func (s *ConvShape) WinogradTile() (best int) {
	const (
		minChannels = 16
		fetchCost   = 14 // For a weight from main memory, which overlaps with the arithmetic.
		keepCost    = 30 // What a weight must save in each run to be worth its memory.
		margin      = 1.2
	)
	depth, height, width := &s.Axes[0], &s.Axes[1], &s.Axes[2]
	suits := func(a *Axis) bool { return a.Taps == 3 && a.Stride == 1 && a.Dilation == 1 && a.Out > 0 }
	if *depth != UnitAxis || !suits(height) || !suits(width) || s.Groups != 1 ||
		min(s.Channels, s.OutChannels) < minChannels || s.Channels%simd.MixUnit != 0 || s.OutChannels%simd.MixUnit != 0 {
		return 0
	}
	least := 9*max(float64(s.Batch)*float64(height.Out)*float64(width.Out), fetchCost)/margin + 9*keepCost
	for tile := 2; tile <= simd.MaxTile; tile += 2 {
		tiles := float64(s.Batch) * float64(DivideUp(height.Out, tile)) * float64(DivideUp(width.Out, tile))
		cost := keepCost + max(tiles, fetchCost) + tiles*mixCost*(1/float64(s.Channels)+1/float64(s.OutChannels))
		cost *= float64((tile + 2) * (tile + 2))
		if cost < least {
			best, least = tile, cost
		}
	}
	return best
}

func transformFilter(team parallel.Team, shape *ConvShape, filter []float32, tile int) *Packed[float32] {
	const stripElements = 1024 // Of each point's matrix, so that a strip stays in the cache until it is packed.
	side, cols := tile+2, shape.OutChannels
	p := newPacked[float32](shape.Channels, cols, side*side)
	mix, width, stripRows := simd.Mixer(simd.FromFilter, tile), p.panelWidth, max(stripElements/cols, 4)
	plane := spread[float32](stripRows * cols)
	p.fill(team, DivideUp(p.depth, stripRows), side*side*plane, func(start, end int) {
		w, scratch := borrowWorkspace[float32](), buffer.NewScratch[float32]((3+side)*side*plane)
		defer w.recycle()
		defer scratch.Free()
		halfway, points := scratch.Data[:3*side*plane], scratch.Data[3*side*plane:]
		for strip := start; strip < end; strip++ {
			row := strip * stripRows
			rows := min(stripRows, p.depth-row)
			w.mix = simd.Mix{Count: 3, Length: rows * cols, Out: simd.Address(halfway)}
			setMixRows(&w.mix, addressIn(filter, row*cols), 3*p.depth*cols, p.depth*cols, 3*plane, plane)
			mix(&w.mix)
			w.mix.Count, w.mix.Out = side, simd.Address(points)
			setMixRows(&w.mix, simd.Address(halfway), plane, 3*plane, plane, side*plane)
			mix(&w.mix)
			for point := range side * side {
				for col := 0; col < cols; col += width {
					part := MatrixOf(points[point*plane:], rows, cols).Block(0, col, rows, min(width, cols-col))
					packPanel(p.dense, p.memory.Data[p.index(point, row, col):], part)
				}
			}
		}
	})
	return p
}

// spread returns a stride for planes of count elements that puts their starts in different sets of the cache.
func spread[T any](count int) int {
	line := buffer.Alignment / bytesOf[T]()
	return (DivideUp(count, line) | 1) * line
}

// setMixRows lays out the rows of a mix by strides in elements.
func setMixRows(m *simd.Mix, in uintptr, inStride, inStep, outStride, outStep int) {
	const size = 4
	fillAddresses(m.In[:], in, inStride*size)
	m.InStep, m.OutStride, m.OutStep = uintptr(inStep*size), uintptr(outStride*size), uintptr(outStep*size)
}
