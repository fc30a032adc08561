package image

import (
	"math/rand/v2"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
)

// Asked for a few boxes among many, the op looks at the best first. Asked for all, it has no such shortcut.
func TestAFewCombinedBoxesAreTheFirstOfAll(t *testing.T) {
	const images, count, classes, few = 2, 600, 5, 8
	random := rand.New(rand.NewPCG(1, 0))
	scores, corners := optest.Random(2, images, count, classes), make([]float32, 0, images*count*4)
	for box := range images * count {
		y, x := random.Float32(), random.Float32()
		if box >= count && box%8 != 0 { // The best boxes of the second image suppress each other.
			y, x = 0, 0
			for class := range classes {
				tensor.Data[float32](scores)[box*classes+class] += 10
			}
		}
		corners = append(corners, y, x, y+0.1, x+0.1)
	}
	choose := func(total int32) optest.List {
		return optest.Run(t, optest.NewEnv(), "CombinedNonMaxSuppression", nil,
			optest.Shaped(optest.Floats(corners...), images, count, 1, 4), scores, optest.Int(count), optest.Int(total),
			tensor.Scalar[float32](0.5), tensor.Scalar[float32](-1))
	}
	first, all := choose(few), choose(count*classes)
	optest.Equal(t, first[3], optest.Ints(few, few), 0)
	for o, width := range []int{4, 1, 1} {
		for image := range images {
			got := tensor.Data[float32](first[o])[image*few*width:][:few*width]
			want := tensor.Data[float32](all[o])[image*count*classes*width:][:few*width]
			optest.Equal(t, optest.Floats(got...), optest.Floats(want...), 0)
		}
	}
}
