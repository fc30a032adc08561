package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// spread emits a routine that adds the gradient of a window to some of its pixels, a vector of channels at a time.
type spread struct {
	access
	offset Register
}

// allSpreads returns the statements that install the routines. See simd.Spread.
func allSpreads(t isa.Target) string {
	var table strings.Builder
	kinds := []func(spread, VecVirtual){spread.evenly, spread.toFirstGreatest, spread.toAllNear}
	for i, name := range []string{"Evenly", "ToFirstGreatest", "ToAllNear"} {
		t.Func("spread"+name, "func(sums, in, greatest, gradient *T, starts *int, taps, channels int)")
		channels := parameter("channels")
		acrossRow(t, channels, wholeBytes(t, channels, t.Bytes), func(a access, offset Register) {
			kinds[i](spread{a, offset}, a.load(plus(parameter("gradient"), offset)))
		})
		isa.End()
		fmt.Fprintf(&table, "spreads[%s][%s] = %s\n", t.Name, name, t.Symbol("spread"+name))
	}
	return table.String()
}

// eachTap emits a loop over the pixels. Body gets their places in the sums and the input, and a vector that counts.
func (s spread) eachTap(body func(sum, in Mem, label VecVirtual)) {
	sums, in, starts := parameter("sums"), parameter("in"), parameter("starts")
	ADDQ(s.offset, sums)
	ADDQ(s.offset, in)
	label, one := s.Splat(0), s.Splat(1)
	countDown(parameter("taps"), func() {
		start := copyOf(Mem{Base: starts})
		body(s.Element(sums, start), s.Element(in, start), label)
		s.Add(label, label, one)
		ADDQ(U8(8), starts)
	})
}

func (s spread) addWhere(place Mem, mask isa.Mask, term VecVirtual) {
	sum, more := s.load(place), s.Vec()
	s.Add(more, term, sum)
	s.Select(sum, mask, more, sum)
	s.store(place, sum)
}

func (s spread) evenly(gradient VecVirtual) {
	taps := s.Splat(0)
	VCVTSI2SSQ(parameter("taps"), taps.AsX(), taps.AsX())
	s.Broadcast(taps, taps.AsX())
	s.Div(gradient, gradient, taps)
	s.eachTap(func(place, _ Mem, _ VecVirtual) {
		sum := s.load(place)
		s.Add(sum, sum, gradient)
		s.store(place, sum)
	})
}

func (s spread) toFirstGreatest(gradient VecVirtual) {
	first := parameter("in")
	ADDQ(s.offset, first)
	greatest, best := s.load(s.Element(first, copyOf(Mem{Base: parameter("starts")}))), s.Splat(0)
	s.eachTap(func(_, in Mem, label VecVirtual) {
		next := s.load(in)
		s.Select(best, s.Compare(next, isa.GT, greatest), label, best)
		s.Max(greatest, next, greatest)
	})
	s.eachTap(func(place, _ Mem, label VecVirtual) { s.addWhere(place, s.Compare(label, isa.EQ, best), gradient) })
}

func (s spread) toAllNear(gradient VecVirtual) {
	greatest, tolerance := s.load(plus(parameter("greatest"), s.offset)), s.Splat(1e-5)
	s.eachTap(func(place, in Mem, _ VecVirtual) {
		distance := s.load(in)
		s.Sub(distance, distance, greatest)
		VANDPS(s.ConstBits(0x7fff_ffff), distance, distance)
		s.addWhere(place, s.Compare(distance, isa.LT, tolerance), gradient)
	})
}
