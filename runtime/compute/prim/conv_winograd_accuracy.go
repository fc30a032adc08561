package prim

import (
	"math"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// Winograd's algorithm gives each output an error of about 1e-6 of a typical output of its tile. This file decides
// when that is also small for every single output: the filter must mix all its inputs, and the image must have no
// window that is much weaker than a pixel near it.

const (
	// Energies, which are sums of squares, must stay in this range, far from underflow and overflow.
	minEnergy, maxEnergy = 1e-24, 1e24
	// maxContrast is the greatest allowed ratio of a pixel's energy to that of a window in the same tile.
	maxContrast = 64
	// A weight counts as zero if its square is below this part of what is typical of its two channels.
	negligible = 1e-10
	// At most one in so many weights of an output channel may count as zero.
	weightsPerZero = 24
	// Weights that are all multiples of one unit, and at most so many bits long, can give exact sums.
	exactBits = 20
)

// channelImportance returns the energy of each input channel's weights, relative to the greatest. The rows of the
// filter are the taps and input channels. It returns nil unless the filter looks like that of a trained network.
func channelImportance(filter Matrix[float32], channels int) []float32 {
	r := simd.Floats[float32]()
	ofInputs, ofOutputs, squares := make([]float32, channels), make([]float32, filter.Cols), make([]float32, filter.Cols)
	for row := range filter.Rows {
		r.Square(squares, filter.Data[row*filter.Cols:][:filter.Cols])
		r.Add(ofOutputs, ofOutputs, squares)
		ofInputs[row%channels] += r.Sum(squares)
	}
	total := r.Sum(ofInputs)
	if !(total > minEnergy && total < maxEnergy) || hasFewBits(filter.Data[:filter.span()]) {
		return nil
	}
	zeros, taps := make([]int, filter.Cols), float32(filter.Rows/channels)
	for row := range filter.Rows {
		least := negligible * ofInputs[row%channels] / total / taps
		for col, weight := range filter.Data[row*filter.Cols:][:filter.Cols] {
			if weight*weight < least*ofOutputs[col] {
				zeros[col]++
			}
		}
	}
	if slices.Max(zeros)*weightsPerZero > filter.Rows {
		return nil
	}
	r.Div(ofInputs, ofInputs, []float32{slices.Max(ofInputs)})
	return ofInputs
}

// hasFewBits reports whether finite weights are whole numbers, perhaps times a power of two.
func hasFewBits(weights []float32) bool {
	r := simd.Floats[float32]()
	_, exponent := math.Frexp(float64(max(r.Greatest(weights), -r.Least(weights))))
	perUnit := math.Ldexp(1, exactBits-exponent)
	return !slices.ContainsFunc(weights, func(weight float32) bool {
		units := float64(weight) * perUnit
		return units != math.Trunc(units)
	})
}

// unevenBands returns the rows of tiles that are not even enough, such as those with a NaN or an infinity. Each thread
// looks at some rows, since their pixels are likely to be in its cache.
func (f *WinogradFilter) unevenBands(team parallel.Team, c *Conv[float32]) (bands []outputBand) {
	const minPartElements = 4 << 10
	height := c.Axes[1].Out
	down := DivideUp(height, f.tile)
	rows := c.Batch * down
	parts := min(team.Size(), rows, DivideUp(c.InPixels()*c.Channels, minPartElements))
	uneven := buffer.NewScratch[bool](rows)
	defer uneven.Free()
	team.Tasks(parts, func(_, part int) {
		for row, end := part*rows/parts, (part+1)*rows/parts; row < end; {
			count, top := min(end-row, down-row%down), row%down*f.tile
			f.inspect(uneven.Data[row:row+count], c, outputBand{row / down, top, min(top+count*f.tile, height)})
			row += count
		}
	})
	for row, isUneven := range uneven.Data[:rows] {
		if !isUneven {
			continue
		}
		top := row % down * f.tile
		if top == 0 || !uneven.Data[row-1] {
			bands = append(bands, outputBand{image: row / down, top: top})
		}
		bands[len(bands)-1].end = min(top+f.tile, height)
	}
	return bands
}

// inspect is markUneven for a band.
func (f *WinogradFilter) inspect(uneven []bool, c *Conv[float32], b outputBand) {
	height, width := &c.Axes[1], &c.Axes[2]
	lines, first := height.Band(b.top, b.end)
	if lines.In <= 0 {
		fillWith(uneven, true)
		return
	}
	if b.end == height.Out { // The last tile may reach further than its outputs.
		lines.In = height.In - first
	}
	energies := buffer.NewScratch[float32](lines.In * width.In)
	defer energies.Free()
	f.measure(energies.Data, c.In[(b.image*height.In+first)*width.In*c.Channels:])
	f.markUneven(uneven, energies.Data, &lines, width)
}

// measure gives each pixel its energy, with the channels weighed by their importance.
func (f *WinogradFilter) measure(energies, pixels []float32) {
	const blockElements = 4096
	channels, square, dots := len(f.importance), simd.Floats[float32]().Square, simd.DenseFor[float32]().Dots
	blockPixels := max(blockElements/channels, 1)
	squares := buffer.NewScratch[float32](blockPixels * channels)
	defer squares.Free()
	for first := 0; first < len(energies); first += blockPixels {
		count := min(blockPixels, len(energies)-first)
		square(squares.Data[:count*channels], pixels[first*channels:][:count*channels])
		dots(&energies[first], &f.importance[0], &squares.Data[0], channels, count, channels)
	}
}

// markUneven says for each row of tiles whether a window has too little energy beside the strongest pixel of its tile.
func (f *WinogradFilter) markUneven(uneven []bool, energies []float32, height, width *Axis) {
	r := simd.Floats[float32]()
	weakest, strongest := r.Least(energies), r.Greatest(energies)
	isInRange := strongest < maxEnergy
	fillWith(uneven, !isInRange)
	switch {
	case !isInRange:
	case height.alwaysMeetsInput() && width.alwaysMeetsInput() && weakest > max(strongest/maxContrast, minEnergy):
	case f.isLine():
		for row := range uneven {
			for x := 0; x < width.In && !uneven[row]; x++ {
				uneven[row] = !f.isEvenColumn(energies[x:], width.In, height, row*f.tile)
			}
		}
	default:
		f.markUnevenSquares(uneven, energies, height, width)
	}
}

// isEvenColumn judges the tile of one column that starts at an output. The energies of its lines lie stride apart.
func (f *WinogradFilter) isEvenColumn(energies []float32, stride int, height *Axis, top int) bool {
	var strongest float32
	weakest := float32(maxEnergy)
	for out := top; out < top+f.tile; out++ {
		var sum float32
		for y := max(height.Start(out), 0); y < min(height.Start(out)+height.Taps, height.In); y++ {
			sum += energies[y*stride]
			strongest = max(strongest, energies[y*stride])
		}
		if out < height.Out {
			weakest = min(weakest, sum)
		}
	}
	return weakest >= max(strongest/maxContrast, minEnergy)
}

func (f *WinogradFilter) markUnevenSquares(uneven []bool, energies []float32, height, width *Axis) {
	length := evenPart(width.Out, 1, f.tile) + 2
	memory := buffer.NewScratch[float32](3 * (f.tile + 2) * length)
	defer memory.Free()
	lines, spare := memory.Data[:(f.tile+2)*length], memory.Data[(f.tile+2)*length:]
	before, skipped := min(max(width.Pad, 0), length), min(max(-width.Pad, 0), width.In)
	for row := range uneven {
		top := row * f.tile
		clear(lines)
		for i := range f.tile + 2 {
			if y := height.Start(top + i); y >= 0 && y < height.In {
				copy(lines[i*length:][before:length], energies[y*width.In:][skipped:width.In])
			}
		}
		uneven[row] = !f.isEvenRow(lines, spare, min(f.tile, height.Out-top), width.Out)
	}
}

// isEvenRow judges one row of square tiles with rows by cols outputs. Lines holds the energies under the tiles, with
// zeros for padding. It is overwritten, and so is spare, which is twice as long.
func (f *WinogradFilter) isEvenRow(lines, spare []float32, rows, cols int) bool {
	r, length := simd.Floats[float32](), len(lines)/(f.tile+2)
	columns, windows := spare[:rows*length], spare[len(lines):][:rows*length-2]
	r.Add(columns, lines[:len(columns)], lines[length:][:len(columns)])
	r.Add(columns, columns, lines[2*length:][:len(columns)])
	r.Add(windows, columns[:len(windows)], columns[1:][:len(windows)])
	r.Add(windows, windows, columns[2:])
	weakest, strongest := windows[:cols], lines[:length]
	for i := 1; i < rows; i++ {
		r.Min(weakest, weakest, windows[i*length:][:cols])
	}
	for i := 1; i < f.tile+2; i++ {
		r.Max(strongest, strongest, lines[i*length:][:length])
	}
	// Each element of near is the greatest of as many neighbours as a tile has columns of inputs.
	near := columns[:length-f.tile-1]
	copy(near, strongest)
	for i := 1; i < f.tile+2; i++ {
		r.Max(near, near, strongest[i:][:len(near)])
	}
	for left := 0; left < cols; left += f.tile {
		needed := max(near[left]/maxContrast, minEnergy)
		for _, sum := range weakest[left:min(left+f.tile, cols)] {
			if sum < needed {
				return false
			}
		}
	}
	return true
}

// alwaysMeetsInput reports whether no window of neighbouring taps is all padding.
func (a *Axis) alwaysMeetsInput() bool { return a.Start(0)+a.Taps > 0 && a.Start(a.Out-1) < a.In }
