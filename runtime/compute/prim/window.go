package prim

// Axis is how a window moves along one spatial dimension: tap t of output o is input o*Stride + t*Dilation - Pad.
// Taps outside the input are padding.
type Axis struct {
	In, Out, Taps         int
	Stride, Dilation, Pad int
}

// UnitAxis fills the places in a Window of the dimensions that an image does not have.
var UnitAxis = Axis{In: 1, Out: 1, Taps: 1, Stride: 1, Dilation: 1}

// Padded returns a with the Pad and Out for an input that has zeros before and after it. With same, further zeros are
// spread around those until there is an output for each stride. Out is negative if the window is far too large.
func (a Axis) Padded(before, after int, same bool) Axis {
	size, reach := before+a.In+after, a.Reach()
	a.Pad, a.Out = before, (size-reach+a.Stride)/a.Stride
	if same {
		a.Out = size/a.Stride + min(size%a.Stride, 1)
		a.Pad += max((a.Out-1)*a.Stride+reach-size, 0) / 2
	}
	return a
}

// Reach returns how many inputs lie from the first tap of a window to its last.
func (a *Axis) Reach() int { return (a.Taps-1)*a.Dilation + 1 }

// Start returns the input under the first tap of an output.
func (a *Axis) Start(out int) int { return out*a.Stride - a.Pad }

// Inside returns the range of the taps of an output that are not padding. It may be empty.
func (a *Axis) Inside(out int) (first, end int) {
	start := a.Start(out)
	if a.Dilation == 1 {
		first, end = -start, a.In-start
	} else {
		first, end = DivideUp(max(-start, 0), a.Dilation), DivideUp(max(a.In-start, 0), a.Dilation)
	}
	first = min(max(first, 0), a.Taps)
	return first, max(min(end, a.Taps), first)
}

// OutputsInside returns the range of the outputs for which the taps from first to last are all inside the input.
func (a *Axis) OutputsInside(first, last int) (start, end int) {
	start = min(DivideUp(max(a.Pad-first*a.Dilation, 0), a.Stride), a.Out)
	end = DivideUp(max(a.In+a.Pad-last*a.Dilation, 0), a.Stride)
	return start, max(min(end, a.Out), start)
}

// Window is the geometry of a convolution or of pooling. Images are laid out as batch, depth, height, width and
// channels.
type Window struct {
	Batch int
	Axes  [3]Axis
	// Channels is the number of channels in the input.
	Channels int
}

// InPixels returns the pixels in the whole input.
func (w *Window) InPixels() int { return w.Batch * w.Axes[0].In * w.Axes[1].In * w.Axes[2].In }

// OutPixels returns the pixels in the whole output.
func (w *Window) OutPixels() int { return w.Batch * w.Axes[0].Out * w.Axes[1].Out * w.Axes[2].Out }

// Taps returns the pixels in a window.
func (w *Window) Taps() int { return w.Axes[0].Taps * w.Axes[1].Taps * w.Axes[2].Taps }

// outLine splits the number of a line of the output, which is a row of pixels along the last axis.
func (w *Window) outLine(line int) (image, z, y int) {
	plane := line / w.Axes[1].Out
	return plane / w.Axes[0].Out, plane % w.Axes[0].Out, line % w.Axes[1].Out
}

// inLine returns the first pixel of the line of the input that a line of taps reads for a line of the output.
func (w *Window) inLine(image, z, y, tapZ, tapY int) (pixel int, inside bool) {
	depth, height := &w.Axes[0], &w.Axes[1]
	z, y = depth.Start(z)+tapZ*depth.Dilation, height.Start(y)+tapY*height.Dilation
	return ((image*depth.In+z)*height.In + y) * w.Axes[2].In, uint(z) < uint(depth.In) && uint(y) < uint(height.In)
}

// EachTap calls visit for the taps of one output pixel that are not padding, in order, with the number of the tap
// and of the input pixel.
func (w *Window) EachTap(outPixel int, visit func(tap, inPixel int)) {
	width := &w.Axes[2]
	image, z, y := w.outLine(outPixel / width.Out)
	x := outPixel % width.Out
	firstZ, endZ := w.Axes[0].Inside(z)
	firstY, endY := w.Axes[1].Inside(y)
	firstX, endX := width.Inside(x)
	for tapZ := firstZ; tapZ < endZ; tapZ++ {
		for tapY := firstY; tapY < endY; tapY++ {
			line, _ := w.inLine(image, z, y, tapZ, tapY)
			for tapX := firstX; tapX < endX; tapX++ {
				visit((tapZ*w.Axes[1].Taps+tapY)*width.Taps+tapX, line+width.Start(x)+tapX*width.Dilation)
			}
		}
	}
}

// isPointwise reports whether each output reads just the input of the same number.
func (a *Axis) isPointwise() bool {
	return a.Taps == 1 && a.Pad == 0 && a.In == a.Out && (a.Stride == 1 || a.In == 1)
}

// pointwise reports whether each output pixel reads just the input pixel of the same number.
func (w *Window) pointwise() bool {
	for _, a := range w.Axes {
		if !a.isPointwise() {
			return false
		}
	}
	return true
}

// levelled returns the same window with the height as its width, if the image is a single column. Lines are then long.
func (w *Window) levelled() Window {
	level := *w
	if width := &w.Axes[2]; width.In == 1 && width.isPointwise() {
		level.Axes = [...]Axis{UnitAxis, w.Axes[0], w.Axes[1]}
	}
	return level
}

// Band returns the axis for the outputs from start to end alone, and the first of the inputs that they read.
func (a *Axis) Band(start, end int) (band Axis, first int) {
	band, first = *a, max(a.Start(start), 0)
	band.In, band.Out, band.Pad = min(a.Start(end-1)+a.Reach(), a.In)-first, end-start, first-a.Start(start)
	return band, first
}
