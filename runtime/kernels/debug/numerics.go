package debug

import (
	"strings"
	"sync/atomic"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "CheckNumerics", New: newCheckNumerics},
		op.Def{Name: "CheckNumericsV2", New: newCheckNumerics},
	)
}

// The kinds of values that are not finite, as bits of a set.
const (
	minusInfinity = 1 << iota
	plusInfinity
	notANumber
)

// scanBits returns a function that reports which kinds of non-finite value occur in a range of a tensor. It reads the
// floats as integers, given the bits of their positive infinity.
func scanBits[T uint16 | uint32 | uint64](infinity T) func(*tensor.Tensor, int, int) uint32 {
	magnitude := ^T(0) >> 1
	return func(t *tensor.Tensor, start, end int) (kinds uint32) {
		for _, bits := range tensor.Data[T](t)[start:end] {
			switch {
			case bits&magnitude < infinity:
			case bits&magnitude > infinity:
				kinds |= notANumber
			case bits == infinity:
				kinds |= plusInfinity
			default:
				kinds |= minusInfinity
			}
		}
		return kinds
	}
}

var scanners = tensor.Table[func(*tensor.Tensor, int, int) uint32]{
	tensor.Float16: scanBits[uint16](0x7c00), tensor.BFloat16: scanBits[uint16](0x7f80),
	tensor.Float32: scanBits[uint32](0x7f8 << 20), tensor.Float64: scanBits[uint64](0x7ff << 52),
}

func newCheckNumerics(a *op.Attrs) op.Kernel {
	message, scan, withSigns := a.String("message"), scanners[a.Type("T")], a.Op() == "CheckNumericsV2"
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		in := c.SetOut(0, c.In(0))
		var kinds atomic.Uint32
		c.Team().For(in.Count(), parallel.Grain(2), func(start, end int) { kinds.Or(scan(in, start, end)) })
		if kinds.Load() == 0 {
			return
		}
		// Programs match on this wording.
		status.Refusef("%s : Tensor had %s values", message, nameKinds(kinds.Load(), withSigns))
	}}
}

func nameKinds(kinds uint32, withSigns bool) string {
	var names []string
	add := func(name string, kind uint32) {
		if kinds&kind != 0 {
			names = append(names, name)
		}
	}
	if withSigns {
		add("-Inf", minusInfinity)
		add("+Inf", plusInfinity)
	} else {
		add("Inf", minusInfinity|plusInfinity)
	}
	add("NaN", notANumber)
	if len(names) == 3 {
		return "-Inf, +Inf, and NaN"
	}
	return strings.Join(names, " and ")
}
