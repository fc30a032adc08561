package simd

import (
	"math"
	"unsafe"
)

// Fold is how a window's pixels become one.
type Fold int

const (
	// WeightedSum is a depthwise convolution.
	WeightedSum Fold = iota
	// Mean is the sum over Windows.Divisor.
	Mean
	// Greatest passes over NaN, and is never below the lowest finite value.
	Greatest
	// GroupSum is a convolution whose groups are narrower than a vector, and have as many outputs as inputs.
	GroupSum
	numFolds
)

// WindowPixels is the most windows in a group.
const WindowPixels = 8

// windowRoutines holds the assembly for one level and element type, indexed by fold and pixels-1.
type windowRoutines [numFolds][WindowPixels]func(*Windows)

var windowsF32, windowsF64 [numLevels]windowRoutines

// MinOverlapPixels is the fewest windows in a group for the routines of Overlaps.
const MinOverlapPixels = 4

// overlaps is indexed by level, fold, taps, stride and pixels.
var overlaps [numLevels][numFolds][8][3][WindowPixels + 1]func(*Windows)

// Overlaps returns, by pixels, faster routines for a fold whose windows are one pixel deep and have that many
// neighbouring taps across. They read In from the first column, padding or not. It returns nil if there are none.
func Overlaps[T Factor](fold Fold, taps, stride int) *[WindowPixels + 1]func(*Windows) {
	table := &overlaps[active][fold]
	if !isFloat32[T]() || taps >= len(table) || stride >= len(table[0]) || table[taps][stride][WindowPixels] == nil {
		return nil
	}
	return &table[taps][stride]
}

// SumsGroups reports whether GroupSum has routines for groups of that many channels, which would leave at least half
// the lanes of a tile idle.
func SumsGroups[T Factor](members int) bool {
	return isFloat32[T]() && windowsF32[active][GroupSum][0] != nil && DenseFor[T]().Lanes/2%members == 0
}

// Weighs reports whether the fold has weights, and with them an epilogue.
func (f Fold) Weighs() bool { return f == WeightedSum || f == GroupSum }

func isFloat32[T Factor]() bool {
	_, is := any(T(0)).(float32)
	return is
}

// Slide computes the windows.
func Slide[T Factor](fold Fold, w *Windows) {
	var routine func(*Windows)
	switch any(T(0)).(type) {
	case float32:
		routine = windowsF32[active][fold][w.Pixels-1]
	case float64:
		routine = windowsF64[active][fold][w.Pixels-1]
	}
	if routine != nil {
		routine(w)
		return
	}
	for range w.Count * w.Pixels {
		foldWindow[T](fold, w)
		w.In, w.Out = w.In+w.InStride, w.Out+w.OutStride
	}
}

// LowestFinite returns the value from which the search for a window's greatest starts.
func LowestFinite[T Factor]() (lowest T) {
	switch value := any(&lowest).(type) {
	case *float32:
		*value = -math.MaxFloat32
	case *float64:
		*value = -math.MaxFloat64
	default:
		return T(int64(-1) << (8*unsafe.Sizeof(lowest) - 1))
	}
	return lowest
}

func foldWindow[T Factor](fold Fold, w *Windows) {
	out, start := elementsAt[T](w.Out, w.Channels), T(0)
	if fold == Greatest {
		start = LowestFinite[T]()
	}
	for c := range out {
		out[c] = start
	}
	for z := range uintptr(w.Taps[0]) {
		for y := range uintptr(w.Taps[1]) {
			for x := range uintptr(w.Taps[2]) {
				in := elementsAt[T](w.In+z*w.TapStrides[0]+y*w.TapStrides[1]+x*w.TapStrides[2], len(out))
				foldTap(fold, w, out, in, w.Weights+z*w.WeightStrides[0]+y*w.WeightStrides[1]+x*w.WeightStrides[2])
			}
		}
	}
	if fold.Weighs() {
		finishChannels(out, 0, w.Shifts, w.Scales, w.Bias)
	}
	switch {
	case fold == Mean:
		for c := range out {
			out[c] /= T(w.Divisor)
		}
	case fold.Weighs() && w.Clamped:
		for c, sum := range out {
			out[c] = min(max(sum, T(w.Min)), T(w.Max))
		}
	}
}

func foldTap[T Factor](fold Fold, w *Windows, out, in []T, weights uintptr) {
	switch fold {
	case WeightedSum:
		for c, weight := range elementsAt[T](weights, len(out)) {
			out[c] += in[c] * weight
		}
	case GroupSum:
		for member := range w.Members {
			for c, weight := range elementsAt[T](weights+uintptr(member)*w.OutStride, len(out)) {
				out[c] += in[c-c%w.Members+member] * weight
			}
		}
	case Mean:
		for c, value := range in {
			out[c] += value
		}
	default:
		for c, value := range in {
			greatest := out[c] // With a store in any case, integers need no branch.
			if value > greatest {
				greatest = value
			}
			out[c] = greatest
		}
	}
}
