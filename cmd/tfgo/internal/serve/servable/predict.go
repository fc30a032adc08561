package servable

import (
	"context"
	"fmt"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/proto/servingpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Predict runs a signature on tensors.
func (v *Version) Predict(
	ctx context.Context, request *servingpb.PredictRequest,
) (_ *servingpb.PredictResponse, err error) {
	defer status.Catch(&err)
	whole := status.Must(v.Signature(request.GetModelSpec().GetSignatureName(), status.FailedPrecondition))
	filter := request.GetOutputFilter()
	s := status.Must(whole.only(filter))
	values := model.Values{}
	defer values.Release()
	for name, message := range request.GetInputs() {
		values[name] = status.Must(fromMessage(message, status.Must(s.Input(name))))
	}
	outputs := status.Must(s.Run(ctx, values))
	defer tensor.ReleaseAll(outputs)
	reply := &servingpb.PredictResponse{ModelSpec: s.spec(), Outputs: map[string]*tfpb.TensorProto{}}
	for i, spec := range s.Outputs {
		if len(filter) == 0 || slices.Contains(filter, spec.Name) {
			reply.Outputs[spec.Name] = toMessage(outputs[i])
		}
	}
	return reply, nil
}

func fromMessage(message *tfpb.TensorProto, spec model.Spec) (*tensor.Tensor, error) {
	if dtype := tensor.DType(message.GetDtype()); dtype != spec.DType {
		return nil, status.Invalidf("the input %v cannot take elements of the type %s", spec, model.TypeName(dtype))
	}
	t, err := tensor.FromProto(message)
	if err != nil {
		return nil, fmt.Errorf("the input %v: %w", spec, err)
	}
	if listed := listedElements(message); listed > t.Count() {
		defer t.Release()
		return nil, status.Invalidf("the input %v is given %d values for a tensor of the shape %s",
			spec, listed, model.ShapeText(tensor.Ranked(t.Shape())))
	}
	return t, nil
}

// listedElements counts the values in a message's lists. Those beyond its shape would be dropped without a word.
func listedElements(p *tfpb.TensorProto) int {
	return max(len(p.FloatVal), len(p.DoubleVal), len(p.IntVal), len(p.Int64Val), len(p.Uint32Val), len(p.Uint64Val),
		len(p.BoolVal), len(p.HalfVal), len(p.StringVal), len(p.Float8Val), len(p.ScomplexVal)/2, len(p.DcomplexVal)/2)
}

// toMessage puts the elements in the list for their dtype, such as float_val, which is where clients look for them. It
// throws if memory runs out.
func toMessage(t *tensor.Tensor) *tfpb.TensorProto {
	dtype := t.DType()
	if !dtype.Is(tensor.Plain) {
		return status.Must(t.Proto())
	}
	status.Check(buffer.Check(t.Count(), max(dtype.Size(), 4)))
	p := &tfpb.TensorProto{Dtype: tfpb.DataType(dtype), TensorShape: tensor.Ranked(t.Shape()).Proto()}
	switch {
	case dtype == tensor.Float32:
		p.FloatVal = copyAs[float32](t)
	case dtype == tensor.Float64:
		p.DoubleVal = copyAs[float64](t)
	case dtype == tensor.Complex64:
		p.ScomplexVal = copyAs[float32](t)
	case dtype == tensor.Complex128:
		p.DcomplexVal = copyAs[float64](t)
	case dtype == tensor.Int64:
		p.Int64Val = copyAs[int64](t)
	case dtype == tensor.Uint32:
		p.Uint32Val = copyAs[uint32](t)
	case dtype == tensor.Uint64:
		p.Uint64Val = copyAs[uint64](t)
	case dtype == tensor.Bool:
		p.BoolVal = copyAs[bool](t)
	case dtype.Is(tensor.Float8s):
		p.Float8Val = copyAs[byte](t)
	case dtype.Is(tensor.Halves):
		p.HalfVal = slicex.Map(tensor.Data[uint16](t), func(bits uint16) int32 { return int32(bits) })
	default:
		wide := model.Cast(t, tensor.Int32)
		defer wide.Release()
		p.IntVal = copyAs[int32](wide)
	}
	return p
}

func copyAs[T any](t *tensor.Tensor) []T { return slices.Clone(slicex.As[T](t.Bytes())) }
