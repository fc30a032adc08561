package exec_test

import (
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

// Each branch negates a tensor that they all read, which an op would overwrite if it took itself for the last reader.
func TestManySmallBranches(t *testing.T) {
	const branches, width = 24, 2000
	b := sessiontest.New(t)
	x, picks := b.Input(tensor.Float32), b.Input(tensor.Int32)
	shared, axis := b.Op("Floor", x), b.Const(optest.Int(0))
	var parts outputs
	for i := range int32(branches) {
		shifted := b.Op("AddV2", b.Op("Neg", shared), b.Const(tensor.Scalar(float32(i))))
		parts = append(parts, b.Op("GatherV2", shifted, b.Op("AddV2", picks, b.Const(optest.Int(i))), axis))
	}
	joined := b.Op("ConcatV2", parts, axis)

	values, places, want := make([]float32, width), make([]int32, width-branches), []float32(nil)
	for i := range values {
		values[i] = float32(2 * i)
	}
	for i := range branches * len(places) {
		branch, place := i/len(places), i%len(places)
		places[place], want = int32(place), append(want, float32(branch-2*(place+branch)))
	}
	good := sessiontest.Feeds{x: tensor.Vector(values...), picks: tensor.Vector(places...)}
	places[0] = width - branches/2 // The second half of the branches fail.
	bad, wanted := sessiontest.Feeds{x: good[x], picks: tensor.Vector(places...)}, tensor.Vector(want...)
	for range 20 {
		b.Gives(wanted, good, joined)
		inUse := buffer.InUse()
		b.Fails(status.InvalidArgument, "2000", bad, joined)
		if leaked := buffer.InUse() - inUse; leaked > 0 {
			t.Fatalf("a run that failed leaked %d bytes", leaked)
		}
	}
}
