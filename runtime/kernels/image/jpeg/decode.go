package jpeg

import (
	"cmp"
	"errors"
	"image"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd/pixel"
)

// Options says how to decode.
type Options struct {
	// Ratio shrinks the image by 1, 2, 4 or 8.
	Ratio int
	// SmoothChroma interpolates subsampled colours, in place of repeating them.
	SmoothChroma bool
	// Accurate chooses the slower of the two cosine transforms.
	Accurate bool
	// Partial takes what there is of a file that ends early.
	Partial bool
	// Window, if set, is the top, left, height and width of the part that is wanted.
	Window []int
}

// allocate gives each component its blocks, with arbitrary contents. The caller frees them.
func (f *frame) allocate() buffer.Block {
	across, down := f.units()
	perUnit := 0
	for _, c := range f.components {
		perUnit += c.across * c.down
	}
	memory := buffer.NewScratch[block](across * down * perUnit)
	for i := range f.components {
		c := &f.components[i]
		c.stride = across * c.across
		c.blocks, memory.Data = memory.Data[:c.stride*down*c.down], memory.Data[c.stride*down*c.down:]
	}
	return memory.Block
}

// Decode reads the rest of the file, and fills the memory that room returns with pixels of 1 or 3 channels.
func (f *File) Decode(
	team parallel.Team, options Options, channels int, room func(height, width int) []byte,
) (err error) {
	defer status.Catch(&err)
	paint, uses := f.painterFor(channels)
	window := image.Rect(0, 0, prim.DivideUp(f.Width, options.Ratio), prim.DivideUp(f.Height, options.Ratio))
	if w, whole := options.Window, window; w != nil {
		window = image.Rectangle{Max: image.Pt(w[3], w[2])}.Add(image.Pt(w[1], w[0]))
		if window.Empty() || !window.In(whole) {
			return status.Invalidf("the crop window %v is empty or not inside its %d rows of %d pixels",
				w, whole.Dy(), whole.Dx())
		}
	}
	defer f.allocate().Free()
	for _, c := range f.components {
		team.For(len(c.blocks), parallel.Grain(16), func(start, end int) { clear(c.blocks[start:end]) })
	}
	// Smoothing looks at most two pixels below the window.
	unitRows := prim.DivideUp(window.Max.Y+2, 8/options.Ratio*f.maxDown)
	if err := f.readScans(team, unitRows); err != nil && (!options.Partial || !errors.Is(err, errCutShort)) {
		return err
	}
	// As in libjpeg, chroma is smoothed as if the image began with the window's first unit and ended with the window.
	strip, planes := window, make([]plane, uses)
	strip.Min.X -= strip.Min.X % (8 / options.Ratio * f.maxAcross)
	for i := range planes {
		planes[i] = f.transform(team, &f.components[i], options, strip)
	}
	dst, width := room(window.Dy(), window.Dx()), window.Dx()*channels
	team.For(window.Dy(), parallel.Grain(2*width), func(start, end int) {
		var rows, scratch [4][]byte
		for y := start; y < end; y++ {
			for i, p := range planes {
				rows[i] = p.row(window.Min.Y+y, &scratch[i])[window.Min.X-strip.Min.X:][:window.Dx()]
			}
			paint(dst[y*width:][:width], &rows)
		}
	})
	return nil
}

func (f *File) readScans(team parallel.Team, unitRows int) (err error) {
	defer status.Catch(&err)
	room := buffer.NewScratch[byte](len(f.rest) + wordBytes)
	defer room.Free()
	for range limits.JPEGScans {
		if err := f.readScan(team.Cancel, unitRows, room.Data); err != nil {
			return err
		}
		if err := f.nextScan(); err != nil || f.scanHeader == "" {
			return err
		}
	}
	return status.Invalidf("it has more than %d scans", limits.JPEGScans)
}

// transform turns the blocks under a window into samples. The window's left edge must be that of a unit. Each row of
// blocks is overwritten with its own samples, so no more memory is needed.
func (f *File) transform(team parallel.Team, c *component, options Options, window image.Rectangle) plane {
	if f.maxAcross%c.across != 0 || f.maxDown%c.down != 0 {
		status.Refusef("its sampling factors %d by %d do not divide %d by %d", c.across, c.down, f.maxAcross, f.maxDown)
	}
	p := plane{across: f.maxAcross / c.across, down: f.maxDown / c.down, smooth: options.SmoothChroma && options.Ratio < 8}
	size := 8 / options.Ratio
	for size < 8 && p.across%2 == 0 && p.down%2 == 0 { // Subsampled chroma is shrunk less, or not at all.
		size, p.across, p.down = 2*size, p.across/2, p.down/2
	}
	p.smooth = p.smooth && (p.across == 1 || prim.DivideUp(f.Width*c.across*size, 8*f.maxAcross) > 2)
	p.width, p.height = prim.DivideUp(window.Dx(), p.across), prim.DivideUp(f.Height*c.down*size, 8*f.maxDown)
	// A row of blocks has room for 16 rows of 8 samples a block.
	p.stride, p.samples = 16/size*8*c.stride, slicex.As[byte](c.blocks)
	inverse := pixel.NewInverse(cmp.Or(c.steps, new([64]uint16)), size, options.Accurate)
	first, last := max(window.Min.Y/p.down-1, 0)/size, min(window.Max.Y/p.down+1, p.height-1)/size
	left, right := window.Min.X/p.across/size, prim.DivideUp(window.Max.X, p.across*size)
	team.For(last+1-first, parallel.Grain(128*(right-left)), func(start, end int) {
		blocks := buffer.NewScratch[block](right - left)
		defer blocks.Free()
		for row := first + start; row < first+end; row++ {
			copy(blocks.Data, c.blocks[row*c.stride+left:])
			inverse.Run(p.samples[row*p.stride*size:], p.stride, blocks.Data)
		}
	})
	return p
}
