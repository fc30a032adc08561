package prim

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// WinogradFilter is a filter of 3x3 taps, or of three in a line, transformed for Winograd's algorithm. That needs far
// fewer multiplications, but spreads rounding errors over a tile of outputs. Any number of threads may use it at once.
type WinogradFilter struct {
	// A tile has so many rows of outputs. It has as many columns, or one if the taps lie in a line.
	tile, tileWidth int
	// points has a matrix of the input and output channels for each point of a tile.
	points *Packed[float32]
	// middle is nil unless a line of taps has a stride of 2. Neighbouring windows then share only their outer taps, and
	// this one is multiplied plainly.
	middle *Packed[float32]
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
	f := &WinogradFilter{tile: tile, tileWidth: tile, importance: importance}
	if shape.Taps() == 3 {
		f.tileWidth = 1
	}
	f.transform(team, &shape, filter)
	if tile == simd.TwoTapTile {
		middle := MatrixOf(filter[shape.Channels*shape.OutChannels:], shape.Channels, shape.OutChannels)
		if err := status.Try(func() { f.middle = PackMatrix(team, middle) }); err != nil {
			f.Free()
			status.Throw(err)
		}
	}
	return f
}

// Free releases the memory.
func (f *WinogradFilter) Free() {
	f.points.Free()
	if f.middle != nil {
		f.middle.Free()
	}
}

// isLine reports whether the tiles have one dimension.
func (f *WinogradFilter) isLine() bool { return f.tileWidth == 1 }

// sides returns how many points a tile has down and across.
func (f *WinogradFilter) sides() (down, across int) {
	if f.isLine() {
		return simd.MixPoints(f.tile), 1
	}
	return simd.MixPoints(f.tile), simd.MixPoints(f.tile)
}

// upright returns the same window, with a single line of taps along the height. Each row of the input is then an image.
func (w Window) upright() Window {
	if w.Axes[1].isPointwise() {
		w.Batch *= w.Axes[1].In
		w.Axes[1], w.Axes[2] = w.Axes[2], UnitAxis
	}
	return w
}

// winogradTiles returns the sides of the tiles that suit an upright window.
func (w *Window) winogradTiles() []int {
	height, width := &w.Axes[1], &w.Axes[2]
	hasThree := func(a *Axis, stride int) bool {
		return a.Taps == 3 && a.Stride == stride && a.Dilation == 1 && a.Out > 0
	}
	switch {
	case w.Axes[0] != UnitAxis:
	case hasThree(height, 1) && (hasThree(width, 1) || width.isPointwise()):
		return smallTiles
	case hasThree(height, 2) && width.isPointwise():
		return twoTapTiles
	}
	return nil
}

var smallTiles, twoTapTiles = []int{2, 4}, []int{simd.TwoTapTile}

// mixCost is the time to transform one channel at one point of a square tile, in multiplications.
const mixCost = 12

// WinogradTile returns the side of the tiles with which Winograd's algorithm pays best, or zero if the plain one
// is as good. Costs are in multiplications for each pair of an input and an output channel.
func (s *ConvShape) WinogradTile() (best int) {
	const (
		minChannels = 16
		fetchCost   = 14 // For a weight from main memory, which overlaps with the arithmetic.
		keepCost    = 30 // What a weight must save in each run to be worth its memory.
	)
	if s.Groups != 1 || min(s.Channels, s.OutChannels) < minChannels ||
		s.Channels%simd.MixUnit != 0 || s.OutChannels%simd.MixUnit != 0 {
		return 0
	}
	w, margin, mixing := s.upright(), 1.2, mixCost*(1/float64(s.Channels)+1/float64(s.OutChannels))
	if w.Taps() == 3 {
		margin = 1.1
	}
	pixels := float64(w.Batch) * float64(w.Axes[1].Out) * float64(w.Axes[2].Out)
	least := float64(w.Taps()) * (max(pixels, fetchCost)/margin + keepCost)
	for _, tile := range w.winogradTiles() {
		across, points := w.Axes[2].Out, simd.MixPoints(tile)
		if w.Taps() > 3 {
			across, points = DivideUp(across, tile), points*points
		}
		tiles := float64(w.Batch) * float64(DivideUp(w.Axes[1].Out, tile)) * float64(across)
		cost := float64(points) * (keepCost + max(tiles, fetchCost) + tiles*mixing)
		if tile == simd.TwoTapTile {
			cost += keepCost + pixels
		}
		if cost < least {
			best, least = tile, cost
		}
	}
	return best
}

// transform fills in the points.
func (f *WinogradFilter) transform(team parallel.Team, shape *ConvShape, filter []float32) {
	const stripElements = 1024 // Of each point's matrix, so that a strip stays in the cache until it is packed.
	side, across := f.sides()
	cols := shape.OutChannels
	p := newPacked[float32](shape.Channels, cols, side*across)
	mix, width, stripRows := simd.Mixer(simd.FromFilter, f.tile), p.panelWidth, max(stripElements/cols, 4)
	plane, tapsAcross := spread[float32](stripRows*cols), shape.Taps()/3
	tapStride := tapsAcross * p.depth * cols
	if f.tile == simd.TwoTapTile {
		tapStride *= 2
	}
	p.fill(team, DivideUp(p.depth, stripRows), side*across*plane, func(start, end int) {
		w, scratch := borrowWorkspace[float32](), buffer.NewScratch[float32]((tapsAcross+across)*side*plane)
		defer w.recycle()
		defer scratch.Free()
		for strip := start; strip < end; strip++ {
			row, points := strip*stripRows, scratch.Data
			rows := min(stripRows, p.depth-row)
			w.mix = simd.Mix{Count: tapsAcross, Length: rows * cols, Out: simd.Address(points)}
			setMixRows(&w.mix, addressIn(filter, row*cols), tapStride, p.depth*cols, tapsAcross*plane, plane)
			mix(&w.mix)
			if !f.isLine() {
				points = points[tapsAcross*side*plane:]
				w.mix.Count, w.mix.Out = side, simd.Address(points)
				setMixRows(&w.mix, simd.Address(scratch.Data), plane, tapsAcross*plane, plane, side*plane)
				mix(&w.mix)
			}
			for point := range side * across {
				for col := 0; col < cols; col += width {
					part := MatrixOf(points[point*plane:], rows, cols).Block(0, col, rows, min(width, cols-col))
					packPanel(p.dense, p.memory.Data[p.index(point, row, col):], part)
				}
			}
		}
	})
	f.points = p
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
