package restjson

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// mostSampleElements keeps a sample to a line or two.
const mostSampleElements = 40

// Sample returns a short body for :predict in which all values are 1. It returns "" if the inputs are large, are
// strings, or have no known rank.
func Sample(inputs []model.Spec) string {
	inputs = model.Required(inputs)
	values := make([]*tensor.Tensor, len(inputs))
	defer tensor.ReleaseAll(values)
	var body []byte
	status.Tolerate(func() {
		room := mostSampleElements
		for i, spec := range inputs {
			var shape tensor.Shape
			for _, size := range spec.Shape.Dims {
				shape = append(shape, max(size, 1))
			}
			room -= status.Must(shape.CheckedCount())
			if !spec.Shape.Ranked || !spec.DType.Is(tensor.Plain) || room < 0 {
				return
			}
			values[i] = ones(spec.DType, shape)
		}
		body = append(appendColumns([]byte(`{"inputs": `), values, inputs), '}')
	})
	return string(body)
}

func ones(dtype tensor.DType, shape tensor.Shape) *tensor.Tensor {
	whole := tensor.Of(shape, slices.Repeat([]int32{1}, shape.Count())...)
	defer whole.Release()
	return model.Cast(whole, dtype)
}
