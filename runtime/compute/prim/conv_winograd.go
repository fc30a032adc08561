package prim

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// ConvolveHidden is Conv.Run with Winograd's algorithm where that suits, for a filter that is used only once.
func ConvolveHidden(c Conv[float32], team parallel.Team) {
	const pixelsPerThread = 512 // One thread inspects the filter, which fewer would not repay.
	if tile := c.WinogradTile(); tile > 0 && c.OutPixels() >= pixelsPerThread*team.Size() {
		if filter := PackWinograd(team, c.ConvShape, c.Filter, tile); filter != nil {
			defer filter.Free()
			if filter.Run(team, c) {
				return
			}
		}
	}
	c.Run(team)
}

// Run computes c, which has no common scale, by Winograd's algorithm. Where the image is so uneven that an output could
// lose accuracy relative to its own window, c.Filter is then applied plainly. If that would be in many places, Run does
// nothing and returns false.
func (f *WinogradFilter) Run(team parallel.Team, c Conv[float32]) bool {
	c.Window = c.upright()
	if c.OutPixels() == 0 || c.InPixels() == 0 || c.scales() || !slices.Contains(c.winogradTiles(), f.tile) {
		return false
	}
	uneven := f.unevenBands(team, &c)
	writesTwice := len(uneven) > 0 || f.middle != nil
	if writesTwice && simd.Address(c.Residual) == simd.Address(c.Out) || !c.repaysMending(uneven) {
		return false
	}
	if f.middle != nil {
		f.runStrided(team, c)
	} else {
		newWinograd(team, team.Size(), &c, f).run()
	}
	for _, b := range uneven {
		c.within(b).Run(team)
	}
	return true
}

// runStrided sums the outer taps by tiles, and then adds the middle one and applies the epilogue.
func (f *WinogradFilter) runStrided(team parallel.Team, c Conv[float32]) {
	outer, middle := c, c
	outer.Epilogue = Epilogue[float32]{}
	newWinograd(team, team.Size(), &outer, f).run()
	middle.Packed, middle.Axes[1].Taps = f.middle, 1
	middle.Axes[1].Pad--
	product := middle.product()
	product.Start = c.Out
	m := middle.patchMultiplier(product)
	defer m.recycle()
	m.run(team)
}

// outputBand is some neighbouring lines of the outputs of one image.
type outputBand struct{ image, top, end int }

// repaysMending reports whether computing some bands again costs less than the tiles save.
func (c *Conv[T]) repaysMending(bands []outputBand) bool {
	const share = 5
	cost := 0
	for _, b := range bands {
		cost += (b.end-b.top)*c.Axes[2].Out + weightCost
	}
	return cost*share <= c.OutPixels()
}

// within returns the convolution for a band alone.
func (c Conv[T]) within(b outputBand) Conv[T] {
	height, width, then := c.Axes[1], c.Axes[2], c.Then
	lines, first := height.Band(b.top, b.end)
	lines.In, first = max(lines.In, 0), min(first, height.In)
	offset := (b.image*height.Out + b.top) * width.Out * c.OutChannels
	c.Batch, c.Axes[1] = 1, lines
	c.In, c.Out = c.In[(b.image*height.In+first)*width.In*c.Channels:], c.Out[offset:]
	if c.Residual != nil {
		c.Residual = c.Residual[offset:]
	}
	if then != nil {
		c.Then = func(at int, part []T) { then(offset+at, part) }
	}
	return c
}
