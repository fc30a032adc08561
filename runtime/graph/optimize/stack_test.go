package optimize_test

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestNeighbouringConvolutionsAreStackedWhereImagesAreLarge(t *testing.T) {
	const stackedBlock, channels = "_Convolution_Depthwise_Convolution", 4
	b := sessiontest.New(t)
	x, residual := b.Input(tensor.Float32), b.Input(tensor.Float32)
	wide := b.Op("Tanh", b.Op("Conv2D", x, optest.Random(1, 1, 1, channels, 64), window("SAME", 1)))
	filtered := b.Op("Relu6", b.Op("DepthwiseConv2dNative", wide, optest.Random(2, 3, 3, 64, 1), window("SAME", 1)))
	y := b.Op("AddV2", b.Op("Conv2D", filtered, optest.Random(3, 1, 1, 64, channels), window("SAME", 1)), residual)
	fed := func(dims ...int) feeds {
		return feeds{x: optest.Random(4, dims...), residual: optest.Random(5, dims...)}
	}
	large := fed(parallel.CPUs(), 40, 32, channels)
	for _, c := range []struct {
		feeds   feeds
		fetches []output
		steps   string
	}{
		{large, []output{y}, stackedBlock},
		{large, []output{y, wide}, "_Convolution _Depthwise _Convolution"},
		{fed(1, 8, 8, channels), []output{y}, "_Convolution _Depthwise _Convolution"},
	} {
		run := sessiontest.Request(c.feeds, c.fetches...)
		if steps := b.Steps(run); steps != c.steps {
			t.Errorf("the steps are %q, want %q", steps, c.steps)
		}
		agrees(t, b, run)
	}

	// So many shapes that the last plan serves them all, with empty, small and wrong ones among them.
	for size := range 9 {
		agrees(t, b, sessiontest.Request(fed(size%3, 2+size, 1+size, channels), y))
	}
	tall := sessiontest.Request(fed(1, 40*parallel.CPUs()+1, 33, channels), y)
	if steps := b.Steps(tall); !strings.Contains(steps, stackedBlock) {
		t.Errorf("for any size, the steps are %q", steps)
	}
	agrees(t, b, tall)
	agrees(t, b, sessiontest.Request(feeds{x: large[x], residual: optest.Random(6, 1, 1, 1, channels)}, y))
	if agreesOrIsRefused(t, b, sessiontest.Request(fed(2, 40, 32, channels+1), y)) == nil {
		t.Error("too many channels are accepted")
	}
}
