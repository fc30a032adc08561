package main

import (
	"fmt"
	"math"

	"libtfgo/runtime/compute/simd/gen/arm"
)

const minOverlapPixels, windowPixels = 4, 8

// The folds, by their names in package simd.
const (
	weightedSum = "WeightedSum"
	mean        = "Mean"
	greatest    = "Greatest"
)

func allWindows(file *arm.File) {
	for _, fold := range []string{weightedSum, mean, greatest} {
		for pixels := 1; pixels <= windowPixels; pixels++ {
			symbol := routine(file, fmt.Sprintf("windows%s%d", fold, pixels), 4, "Windows", func(a arguments) {
				w := newWindow(a, fold, pixels)
				inStride := a.get("InStride")
				w.emit(func(access arm.Access, in, weights arm.R) { w.taps(access, 0, in, weights, inStride) })
			})
			file.Install("windowsF32[NEON][%s][%d] = %s", fold, pixels-1, symbol)
		}
	}
}

func allOverlaps(file *arm.File) {
	for _, taps := range []int{3, 5, 7} {
		for stride := 1; stride <= 2; stride++ {
			for pixels := minOverlapPixels; pixels <= windowPixels; pixels++ {
				name := fmt.Sprintf("overlap%dBy%dx%d", taps, stride, pixels)
				symbol := routine(file, name, 4, "Windows", func(a arguments) {
					o := overlap{newWindow(a, weightedSum, pixels), taps, stride, [...]arm.R{a.get("Outside", 0), a.get("Outside", 1)}}
					o.emit(o.lines)
				})
				file.Install("overlaps[NEON][WeightedSum][%d][%d][%d] = %s", taps, stride, pixels, symbol)
			}
		}
	}
}

// window emits the routine that folds a group of windows, one vector of channels at a time.
type window struct {
	arguments
	fold       string
	results    []arm.V
	pixelBytes arm.R
}

func newWindow(a arguments, fold string, pixels int) window {
	return window{a, fold, a.Vecs(pixels), a.get("OutStride")}
}

// emit writes the routine. AddTaps emits the part that folds the windows into the results.
func (w window) emit(addTaps func(a arm.Access, in, weights arm.R)) {
	whole, rest := w.Split(w.field("Channels"))
	bounds, divisor, lowest := w.bounds(), w.SplatDouble(w.field("Divisor")), w.Splat(-math.MaxFloat32)
	w.Repeat(w.field("Count"), func() {
		w.AcrossRow(whole, rest, func(a arm.Access, offset arm.R) {
			at := func(name string) arm.R {
				address := w.get(name)
				w.Advance(address, offset)
				return address
			}
			w.Zero(w.results[0])
			if w.fold == greatest {
				w.Move(w.results[0], lowest)
			}
			for _, result := range w.results[1:] {
				w.Move(result, w.results[0])
			}
			w.Scope(func() { addTaps(a, at("In"), at("Weights")) })
			if w.fold == weightedSum {
				w.finishChannels(a, w.results, offset)
				w.ifFlag("Clamped", func() { w.limit(w.results, bounds) })
			}
			out := at("Out")
			for _, result := range w.results {
				if w.fold == mean {
					w.Do(arm.Div, result, result, divisor)
				}
				a.Store(out, 0, result)
				w.Advance(out, w.pixelBytes)
			}
		})
		w.moveByStrides("In", len(w.results))
		w.moveByStrides("Out", len(w.results))
	})
}

// taps emits the loop over one dimension of the window, and within it those over the next ones.
func (w window) taps(a arm.Access, dimension int, in, weights, inStride arm.R) {
	const dimensions = 3
	w.Repeat(w.field("Taps", dimension), func() {
		w.Scope(func() {
			if dimension == dimensions-1 {
				w.tap(a, w.From(in), weights, inStride)
			} else {
				w.taps(a, dimension+1, w.From(in), w.From(weights), inStride)
			}
		})
		w.Advance(in, w.get("TapStrides", dimension))
		if w.fold == weightedSum {
			w.Advance(weights, w.get("WeightStrides", dimension))
		}
	})
}

func (w window) tap(a arm.Access, in, weights, inStride arm.R) {
	var weight arm.V
	if w.fold == weightedSum {
		weight = a.Loaded(weights, 0)
	}
	for _, result := range w.results {
		x := a.Loaded(in, 0)
		switch w.fold {
		case weightedSum:
			w.Do(arm.AddProduct, result, x, weight)
		case mean:
			w.Do(arm.Add, result, result, x)
		default:
			w.Do(arm.MaxNumber, result, result, x)
		}
		w.Advance(in, inStride)
	}
}

// overlap is a weighted sum that loads each input once for all the windows of a group that hold it.
type overlap struct {
	window
	width, stride int
	outside       [2]arm.R
}

func (o overlap) lines(a arm.Access, line, weights arm.R) {
	lineStride, columnStride := o.get("TapStrides", 1), o.get("TapStrides", 2)
	columns := (len(o.results)-1)*o.stride + o.width
	o.Repeat(o.field("Taps", 1), func() {
		in, factors, passing := o.From(line), o.Vecs(o.width), o.Vecs(4)
		for _, factor := range factors {
			a.Load(factor, weights, 0)
			o.Advance(weights, o.pixelBytes)
		}
		for column := range columns {
			add := func() {
				x := passing[column%len(passing)]
				a.Load(x, in, 0)
				for i, sum := range o.results {
					if tap := column - i*o.stride; tap >= 0 && tap < o.width {
						o.Do(arm.AddProduct, sum, x, factors[tap])
					}
				}
			}
			if inward := min(column, columns-1-column); inward < o.width/2 {
				o.Emit("CMP $%d, %v", inward, o.outside[2*column/columns])
				o.Unless("BGT", add)
			} else {
				add()
			}
			o.Advance(in, columnStride)
		}
		o.Advance(line, lineStride)
	})
}
