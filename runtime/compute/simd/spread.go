package simd

import "libtfgo/internal/slicex"

// Spread is how the gradient of a pool goes back to the pixels of its window, in each channel.
type Spread int

const (
	// Evenly gives each pixel the same part.
	Evenly Spread = iota
	// ToFirstGreatest gives all of it to the first pixel that no other exceeds.
	ToFirstGreatest
	// ToAllNear gives all of it to each pixel that is within NearEnough of a given greatest value.
	ToAllNear
	numSpreads
)

// NearEnough is TensorFlow's tolerance for pools of three dimensions.
const NearEnough = 1e-5

// MaxSpreadTaps can be counted in a float32.
const MaxSpreadTaps = 1 << 24

var spreads [numLevels][numSpreads]func(sums, in, greatest, gradient *float32, starts *int, taps, channels int)

// HasSpreads reports whether AddSpread has routines for T.
func HasSpreads[T any]() bool {
	_, isSingle := any((*T)(nil)).(*float32)
	return isSingle && spreads[active][Evenly] != nil
}

// AddSpread adds a gradient for each channel to the sums of a window, and reports whether it has a routine for that.
// The pixels start at the same places in sums and in, of which the last is the furthest. Only ToAllNear reads greatest,
// and Evenly does not read in.
func AddSpread[T any](how Spread, sums, in, greatest, gradient []T, starts []int) bool {
	if !HasSpreads[T]() || len(starts) == 0 || len(starts) > MaxSpreadTaps {
		return false
	}
	first := func(values []T) *float32 { return &slicex.As[float32](values)[0] }
	end := starts[len(starts)-1] + len(gradient)
	_, _, _ = sums[end-1], in[end-1], greatest[len(gradient)-1]
	spreads[active][how](first(sums), first(in), first(greatest), first(gradient), &starts[0], len(starts), len(gradient))
	return true
}
