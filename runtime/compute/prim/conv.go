package prim

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// ConvShape is the geometry of a convolution. The channels of the input and of the output each form Groups equal
// ranges, and an output sees only the inputs of its group. The filter is laid out as the taps, the input channels of
// one group, and the output channels. A depthwise convolution has as many groups as input channels.
type ConvShape struct {
	Window
	OutChannels, Groups int
}

// depth returns how many products are summed for one element of the output.
func (s *ConvShape) depth() int { return s.Taps() * (s.Channels / s.Groups) }

// depthwise reports whether the groups are too narrow for tiles.
func (s *ConvShape) depthwise() bool {
	const minTileColumns = 16
	return s.Groups > 1 && s.Groups == s.Channels && s.OutChannels/s.Groups < minTileColumns
}

// Conv is a convolution with every option: Out = Epilogue(In convolved with Filter).
type Conv[T simd.Factor] struct {
	ConvShape
	Out, In, Filter []T
	// Packed, if not nil, is what PackFilter made of Filter, and takes its place.
	Packed *Packed[T]
	Epilogue[T]
}

// PacksPlainly reports whether PackFilter lays the filter out as the matrix that Packed.Unpack gives back.
func (s *ConvShape) PacksPlainly() bool { return !s.depthwise() && !hasNarrowGroups[float32](s) }

// PackFilter packs a filter for Conv.Packed. It serves for images of any size.
func PackFilter[T simd.Factor](team parallel.Team, shape ConvShape, filter []T) *Packed[T] {
	if !shape.PacksPlainly() { // Windows read the filter as it is.
		p := &Packed[T]{depth: shape.depth(), cols: shape.OutChannels, groups: 1, panelWidth: shape.OutChannels}
		p.memory = buffer.NewScratch[T](p.depth * p.cols)
		copy(p.memory.Data, filter)
		return p
	}
	return packGroups(team, MatrixOf(filter, shape.depth(), shape.OutChannels), shape.Groups)
}

// Run computes each output from the products of its own window.
func (c Conv[T]) Run(team parallel.Team) {
	pixels, depth, cols := c.OutPixels(), c.depth(), c.OutChannels/c.Groups
	if pixels == 0 || cols == 0 {
		return
	}
	c.Window, c.In = c.levelled(), c.In[:c.InPixels()*c.Channels]
	if len(c.In) == 0 || depth == 0 {
		Product[T]{
			C: MatrixOf(c.Out, pixels, c.OutChannels), A: Matrix[T]{Rows: pixels}, B: Matrix[T]{Cols: c.OutChannels},
			Epilogue: c.Epilogue,
		}.Run(team)
		return
	}
	if c.Packed != nil && c.Packed.dense == nil {
		c.Filter, c.Packed = c.Packed.memory.Data, nil
	}
	switch {
	case isInteger[T]() && convolveInFloats(team, &c):
	case c.depthwise():
		convolveDepthwise(team, c)
	case slideGroups(team, &c), addUpGroups(team, &c), addUpTaps(team, &c), joinPixels(team, &c):
	default:
		c.multiplyPatches(team)
	}
}

// multiplyPatches makes a matrix product in which a row of the left factor is the patch of the input under one
// position of the window.
func (c *Conv[T]) multiplyPatches(team parallel.Team) {
	product := c.product()
	if c.Groups == 1 && c.pointwise() {
		product.A = MatrixOf(c.In, c.OutPixels(), c.depth())
		product.Run(team)
		return
	}
	conv := *c
	if source := (sourceImage[T]{c.Window, c.In, c.Channels}); c.Groups == 1 && source.repaysPadding() {
		padded := source.padded()
		memory := buffer.NewScratch[T](padded.InPixels() * c.Channels)
		defer memory.Free()
		padded.image = memory.Data
		padded.fill(team, &source)
		conv.Window, conv.In = padded.Window, padded.image
	}
	m := conv.patchMultiplier(product)
	defer m.recycle()
	m.run(team)
}

// product returns all of the convolution's product but its left factor.
func (c *Conv[T]) product() Product[T] {
	cols := c.OutChannels / c.Groups
	product := Product[T]{
		C: Matrix[T]{c.Out, c.OutPixels(), cols, c.OutChannels, 1}, B: Matrix[T]{c.Filter, c.depth(), cols, c.OutChannels, 1},
		Packed: c.Packed, Epilogue: c.Epilogue,
	}
	if c.Groups > 1 {
		product.Batch = Batch{Shape: []int{c.Groups}, A: []int{c.Channels / c.Groups}, B: []int{cols}, C: []int{cols}}
	}
	return product
}

func (c *Conv[T]) patchMultiplier(product Product[T]) *multiplier[T] {
	m := newMultiplier(product)
	m.patches = newPatches(c.ConvShape, c.In)
	m.segmentDepth = m.patches.segmentTaps * (c.Channels / c.Groups)
	m.segments = c.depth() / m.segmentDepth
	return m
}

// sharesPatches reports whether one table has all the patches of a block, and can be moved on from group to group. Its
// entries for padding then move along zeroRun.
func (m *multiplier[T]) sharesPatches() bool {
	return m.patches.image != nil && m.Narrow == nil && m.patches.Channels*bytesOf[T]() <= maxSliceBytes &&
		m.sliceAfter(m.sliceAt(0, 0)).count == 0
}

// patches finds the rows of a convolution's left factor in its input. A segment of a row is one tap or, where they
// lie together in memory, a whole line of taps.
type patches[T simd.Factor] struct {
	Window
	image       []T
	segmentTaps int
	isPadded    bool
}

func newPatches[T simd.Factor](shape ConvShape, image []T) patches[T] {
	p := patches[T]{Window: shape.Window, image: image, segmentTaps: 1, isPadded: shape.readsPadding()}
	if width := &shape.Axes[2]; width.Dilation == 1 && shape.Groups == 1 {
		p.segmentTaps = width.Taps
	}
	return p
}

// tapOf returns the first tap of a segment.
func (p *patches[T]) tapOf(segment int) (z, y, x int) {
	tap, width, height := segment*p.segmentTaps, p.Axes[2].Taps, p.Axes[1].Taps
	return tap / width / height, tap / width % height, tap % width
}

// distance returns the bytes from the start of a window to a segment of it.
func (p *patches[T]) distance(segment int) int {
	z, y, x := p.tapOf(segment)
	line := z*p.Axes[0].Dilation*p.Axes[1].In + y*p.Axes[1].Dilation
	return (line*p.Axes[2].In + x*p.Axes[2].Dilation) * p.Channels * bytesOf[T]()
}

// locate fills the table with the address of each segment of each of the block's pixels.
func (p *patches[T]) locate(w *workspace[T], table []uintptr, b *block, s depthSlice) {
	if p.isPadded {
		p.locateEach(table, &w.copies, b, s)
		return
	}
	first := s
	first.count = 1
	p.locateEach(table, &w.copies, b, first)
	origin := p.distance(s.segment)
	for i := 1; i < s.count; i++ {
		w.shiftAddresses(table[i*b.rows:][:b.rows], table[:b.rows], p.distance(s.segment+i)-origin)
	}
}

// locateEach is locate for any window. A run that is all padding is zeroRun, and one that is partly so is copied.
func (p *patches[T]) locateEach(table []uintptr, copies *[]T, b *block, s depthSlice) {
	width, size := &p.Axes[2], bytesOf[T]()
	var spare []T
	for i := range s.count {
		tapZ, tapY, tapX := p.tapOf(s.segment + i)
		wholeStart, wholeEnd := width.OutputsInside(tapX+s.offset/p.Channels, tapX+(s.offset+s.depth-1)/p.Channels)
		// The run of output x starts at element first + x*step of its line of the input.
		first, step := (tapX*width.Dilation-width.Pad)*p.Channels+b.inA+s.offset, width.Stride*p.Channels
		entries, x := table[i*b.rows:][:b.rows], b.row%width.Out
		image, z, y := p.outLine(b.row / width.Out)
		for len(entries) > 0 {
			end := min(width.Out, x+len(entries))
			linePixel, inside := p.inLine(image, z, y, tapZ, tapY)
			for x < end {
				count, at := 1, first+x*step
				switch from, to := max(at, 0), min(at+s.depth, width.In*p.Channels); {
				case !inside:
					count = end - x
					fillAddresses(entries[:count], simd.Address(zeroRun[:]), 0)
				case x >= wholeStart && x < wholeEnd:
					count = min(end, wholeEnd) - x
					fillAddresses(entries[:count], addressIn(p.image, linePixel*p.Channels+at), step*size)
				case from >= to:
					entries[0] = simd.Address(zeroRun[:])
				default:
					if spare == nil {
						spare = aligned(copies, len(table)*s.depth)
					}
					clear(spare[:s.depth])
					copy(spare[from-at:], p.image[linePixel*p.Channels:][from:to])
					entries[0], spare = simd.Address(spare), spare[s.depth:]
				}
				entries, x = entries[count:], x+count
			}
			x, y = 0, y+1
			if y == p.Axes[1].Out {
				y, z = 0, z+1
				if z == p.Axes[0].Out {
					z, image = 0, image+1
				}
			}
		}
	}
}
