package eager

import (
	"testing"

	"libtfgo/internal/race"
	"libtfgo/runtime/base/status"
)

func TestAReusedOpAllocatesNothing(t *testing.T) {
	race.Skip(t)
	f, input := newFixture(t, false), scalar(1)
	defer input.Release()
	var o Op
	results := make([]Value, 1)
	allocations := testing.AllocsPerRun(200, func() {
		status.Check(o.Reset(f.Context, "LeakyRelu"))
		o.AddInput(input.Retain())
		o.SetFloat("alpha", 2)
		releaseAll(status.Must(o.Execute(nil, results[:0], 1)))
	})
	if allocations > 0 {
		t.Errorf("an op allocates %v times", allocations)
	}
}
