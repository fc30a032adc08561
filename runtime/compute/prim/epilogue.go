package prim

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/compute/simd"
)

// Epilogue is what happens to the sums of a product or a convolution before they are stored, in the order of its
// fields. Each step is rounded, so the result is what separate ops would give. The zero value does nothing.
type Epilogue[T simd.Factor] struct {
	// Scale, unless it is zero, multiplies the sums.
	Scale float64
	// Shifts, Scales and Bias are nil, or hold a value for each column or channel: (sum + shift)*scale + bias.
	Shifts, Scales, Bias []T
	// Residual is added to the result, and is laid out like it. It may be the result's own memory.
	Residual []T
	// Clamp limits the result to the range from Min to Max. NaN stays NaN.
	Clamp    bool
	Min, Max float64
	// Then is called on each finished run of the result while that is still in cache, from many threads at once.
	// Offset is where part starts in the result's memory.
	Then func(offset int, part []T)
}

func (e *Epilogue[T]) scales() bool { return e.Scale != 0 && e.Scale != 1 }

// isPlain reports whether sums are stored as they are.
func (e *Epilogue[T]) isPlain() bool {
	return !e.scales() && e.Shifts == nil && e.Scales == nil && e.Bias == nil && e.Residual == nil && !e.Clamp
}

// checkChannels panics unless the steps have a value for that many channels, since the routines check nothing.
func (e *Epilogue[T]) checkChannels(channels int) {
	for _, values := range [...][]T{e.Shifts, e.Scales, e.Bias} {
		if values != nil && len(values) < channels {
			panic("an epilogue has too few channels")
		}
	}
}

// channelsFrom returns the addresses that the routines take, from a channel on.
func (e *Epilogue[T]) channelsFrom(channel int) (shifts, scales, bias uintptr) {
	return addressIn(e.Shifts, channel), addressIn(e.Scales, channel), addressIn(e.Bias, channel)
}

// finished returns the element of the result at an offset and in a channel, given its sum. It leaves out Then.
//
//nolint:unconvert // The conversions keep the compiler from joining a product to the sum after it.
func (e *Epilogue[T]) finished(sum T, offset, channel int) T {
	if e.Scale != 0 {
		sum = T(sum * T(e.Scale))
	}
	if e.Shifts != nil {
		sum += e.Shifts[channel]
	}
	if e.Scales != nil {
		sum = T(sum * e.Scales[channel])
	}
	if e.Bias != nil {
		sum += e.Bias[channel]
	}
	if e.Residual != nil {
		sum += e.Residual[offset]
	}
	if e.Clamp {
		sum = min(max(sum, T(e.Min)), T(e.Max))
	}
	return sum
}

// addRuns sets dst to x + y, which may be longer.
func addRuns[T simd.Factor](dst, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	switch any(T(0)).(type) {
	case float32:
		simd.Floats[float32]().Add(slicex.As[float32](dst), slicex.As[float32](x), slicex.As[float32](y))
	case float64:
		simd.Floats[float64]().Add(slicex.As[float64](dst), slicex.As[float64](x), slicex.As[float64](y))
	default:
		simd.PlainAdd(dst, x, y)
	}
}

// announce passes to Then a finished part of the result, which starts at offset into part.Data.
func (e *Epilogue[T]) announce(part Matrix[T], offset int) {
	if e.Then == nil {
		return
	}
	if part.Cols == part.RowStride {
		part.Rows, part.Cols = 1, part.Rows*part.Cols
	}
	for range part.Rows {
		e.Then(offset, part.Data[offset:][:part.Cols])
		offset += part.RowStride
	}
}
