package array

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Random returns a tensor of plain elements, the same each time: floats from 0 to 1, and integers that are 0 or 1,
// which suit both indexes and masks. A lone integer is 1.
func Random(dtype tensor.DType, shape tensor.Shape) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	t := status.Must(tensor.New(tensor.Float32, shape))
	defer t.Release()
	random, data := rand.New(rand.NewPCG(1, 1)), tensor.Data[float32](t)
	for i := range data {
		switch {
		case dtype.Is(model.Inexact):
			data[i] = random.Float32()
		case len(data) == 1:
			data[i] = 1
		default:
			data[i] = float32(random.IntN(2))
		}
	}
	return model.Cast(t, dtype), nil
}

// Rebatch returns t with its first dimension cut or repeated to a size.
func Rebatch(t *tensor.Tensor, size int) (*tensor.Tensor, error) {
	if t.Count() == 0 {
		return nil, fmt.Errorf("%s has no elements to make a batch of", model.Describe(t))
	}
	batch, err := tensor.New(t.DType(), slices.Concat(tensor.Shape{size}, t.Shape()[1:]))
	if err != nil {
		return nil, err
	}
	for at := 0; at < batch.Count(); at += t.Count() {
		tensor.Copy(batch, at, t, 0, min(t.Count(), batch.Count()-at))
	}
	return batch, nil
}
