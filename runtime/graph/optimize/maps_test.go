package optimize_test

import (
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

// heavyItem takes long enough for rounds to run side by side.
func heavyItem(b *builder, row output) output {
	return b.Op("Sum", b.Op("Sin", b.Op("Mul", row, optest.Random(1, 1<<15, 3))), optest.Ints(0))
}

// mapped is a loop over the rows of x from first up to limit. It lists an item for each, and adds them up.
type mapped struct{ x, first, limit, items, total output }

// newMapped takes what makes an item from a row and the total so far.
func newMapped(b *builder, item func(b *builder, row, total output) output) mapped {
	m := mapped{x: b.Input(tensor.Float32), first: b.Input(tensor.Int32), limit: b.Input(tensor.Int32)}
	floats, shape := attrs{"element_dtype": tensor.Float32}, optest.Ints(3)
	list := b.Op("TensorListReserve", shape, optest.Int(40), floats)
	variables := []output{m.first, m.limit, list, b.Const(optest.Floats(0, 0, 0)), m.x}
	loop := countingLoop(b, variables, func(b *builder, in []output) []output {
		y := item(b, b.Op("GatherV2", in[4], in[0], optest.Int(0)), in[3])
		return []output{b.Op("TensorListSetItem", in[2], in[0], y), b.Op("AddV2", in[3], y), in[4]}
	})
	m.items, m.total = b.Op("TensorListStack", loop.Out(2), shape, floats), loop.Out(3)
	return m
}

func (m mapped) request(x *tensor.Tensor, first, limit int32) session.Run {
	return sessiontest.Request(feeds{m.x: x, m.first: optest.Int(first), m.limit: optest.Int(limit)}, m.items, m.total)
}

func TestTheRoundsOfAMapGiveTheirItemsInOrder(t *testing.T) {
	for name, item := range map[string]func(b *builder, row, total output) output{
		"independent": func(b *builder, row, _ output) output { return heavyItem(b, row) },
		"dependent": func(b *builder, row, total output) output {
			return heavyItem(b, b.Op("AddV2", row, b.Op("Sign", total)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, x := sessiontest.New(t), optest.Random(2, 40, 3)
			m := newMapped(b, item)
			for _, bounds := range [][2]int32{{0, 40}, {0, 0}, {3, 4}, {3, 5}, {7, 18}, {7, 28}} {
				agrees(t, b, m.request(x, bounds[0], bounds[1]))
			}
			if ops := opsRun(b, m.request(x, 0, 25)); ops["GatherV2"] != 25 {
				t.Errorf("25 rounds ran %v", ops)
			}
		})
	}
}

func TestAMapReportsItsFirstFailingRoundAndFreesTheOthers(t *testing.T) {
	b := sessiontest.New(t)
	m := newMapped(b, func(b *builder, row, _ output) output {
		greatest := b.Op("Max", row, optest.Ints(0))
		b.Op("Assert", b.Op("Less", greatest, scalar(100)), []output{greatest})
		return heavyItem(b, row)
	})
	good, bad := optest.Random(2, 20, 3), optest.Random(2, 20, 3)
	tensor.Data[float32](bad)[13*3], tensor.Data[float32](bad)[14*3] = 123, 456
	agrees(t, b, m.request(good, 0, 20))
	for says, run := range map[string]session.Run{
		"123": m.request(bad, 0, 20), "is 20, which is not in": m.request(good, 0, 30),
	} {
		before := buffer.InUse()
		_, _, err := b.Session.Run(run)
		b.Refuses(err, status.InvalidArgument, says)
		if grown := buffer.InUse() - before; grown > 0 {
			t.Errorf("%s: %d bytes are left", says, grown)
		}
	}
}
