package tensor

import (
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
)

func TestALargeStringTensorStartsEmptyAndLivesAsLongAsItsViews(t *testing.T) {
	var view *Tensor
	for _, count := range []int{2000, 1500, 2040, 1100, 2040} {
		whole := status.Must(New(String, Shape{count}))
		texts := Data[string](whole)
		if slices.Max(texts) != "" || view != nil && Data[string](view)[0] != "kept" {
			t.Fatalf("a tensor of %d strings has the memory of another", count)
		}
		for i := range texts {
			texts[i] = "kept"
		}
		view.Release()
		view = whole.View(count-1, Shape{1})
		whole.Release()
	}
	view.Release()
}
