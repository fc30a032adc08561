package servable

import (
	"math"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/servingpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
)

// Expanded returns how large a short request becomes, in elements and bytes of text. A tensor repeats its last value
// to fill its shape, and a context is added to every example.
func Expanded(request proto.Message) int {
	size := 0.0
	switch request := request.(type) {
	case *servingpb.PredictRequest:
		for _, t := range request.GetInputs() {
			size += expandedTensor(t)
		}
	case interface{ GetInput() *servingpb.Input }:
		list := request.GetInput().GetExampleListWithContext()
		size = float64(len(list.GetExamples())) * float64(proto.Size(list.GetContext()))
	}
	return int(min(size, math.MaxInt64/2))
}

func expandedTensor(t *tfpb.TensorProto) float64 {
	shape, err := tensor.ShapeFromProto(t.GetTensorShape())
	if err != nil {
		return 0 // It is refused when it is read.
	}
	size := float64(shape.Count())
	if texts := t.GetStringVal(); len(texts) > 0 && len(texts) < shape.Count() {
		size += float64(shape.Count()-len(texts)) * float64(len(texts[len(texts)-1]))
	}
	return size
}
