package optimize_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestAVolumeIsConvolvedByPlanes(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, r := sessiontest.New(t), rand.New(rand.NewPCG(seed, 0))
			upTo := func(most int) int { return 1 + r.IntN(most) }
			x, channels := b.Input(tensor.Float32), upTo(5)
			steps := attrs{"padding": []string{"SAME", "VALID"}[r.IntN(2)], "strides": []int{1, 1, 1, 1, 1}}
			steps[[]string{"strides", "dilations"}[r.IntN(2)]] = []int{1, upTo(2), upTo(2), upTo(2), 1}
			y := b.Op("Conv3D", x, optest.Random(seed, upTo(4), upTo(3), upTo(3), channels, 6), steps)
			vector := optest.Random(seed, 6)
			y = b.Op("Relu", b.Op("FusedBatchNormV3", b.Op("BiasAdd", y, vector), vector, vector, vector, b.Op("Exp", vector),
				attrs{"is_training": false, "data_format": "NDHWC"}))
			for batch := range 10 {
				run := sessiontest.Request(feeds{x: optest.Random(seed, batch, 7, 5, 6, channels)}, y)
				agrees(t, b, run)
				if steps := b.Steps(run); batch > 0 && !strings.HasSuffix(steps, " _Convolution") {
					t.Errorf("the steps are %q", steps)
				}
			}
		})
	}
}
