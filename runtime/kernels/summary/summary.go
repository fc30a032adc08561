// Package summary holds the ops that describe tensors to TensorBoard. Most come in two forms: one returns a
// serialized Summary, and one appends it to the event file of a writer.
package summary

import (
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	for name, describe := range map[string]newDescriber{
		"ScalarSummary": scalars, "HistogramSummary": histogram, "ImageSummary": images,
		"AudioSummaryV2": sounds, "TensorSummary": namedTensor, "TensorSummaryV2": taggedTensor(0, 1), "MergeSummary": merged,
	} {
		op.Register(op.Def{Name: name, New: returning(describe)})
	}
	for name, describe := range map[string]newDescriber{
		"WriteScalarSummary": scalars, "WriteHistogramSummary": histogram, "WriteImageSummary": images,
		"WriteAudioSummary": sounds, "WriteSummary": taggedTensor(1, 0), "WriteRawProtoSummary": concatenated,
	} {
		op.Register(op.Def{Name: name, New: writing(describe)})
	}
}

type value = tfpb.Summary_Value

// A describer makes the values of a summary from the inputs that start at first.
type describer func(c *op.Call, first int) []*value

type newDescriber func(*op.Attrs) describer

func returning(newDescriber newDescriber) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		describe := newDescriber(a)
		return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
			op.Out[string](c, 0)[0] = string(status.Must(messages.Marshal(&tfpb.Summary{Value: describe(c, 0)})))
		}}
	}
}

// writing is the New of an op whose inputs start with a writer and a step.
func writing(newDescriber newDescriber) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		describe := newDescriber(a)
		return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
			op.Resource[*writer](c, 0).add(&tfpb.Event{
				WallTime: now(), Step: int64(c.Int(1)),
				What: &tfpb.Event_Summary{Summary: &tfpb.Summary{Value: describe(c, 2)}},
			})
		}}
	}
}

func scalars(*op.Attrs) describer {
	return func(c *op.Call, first int) (values []*value) {
		if !c.Shape(first).Equal(c.Shape(first + 1)) {
			status.Refusef("%s and %s must have the same shape, got %v and %v",
				c.Name(first), c.Name(first+1), c.Shape(first), c.Shape(first+1))
		}
		for i, number := range tensor.Data[float32](c.Converted(c.In(first+1), tensor.Float32)) {
			values = append(values, &value{
				Tag: []byte(op.In[string](c, first)[i]), Value: &tfpb.Summary_Value_SimpleValue{SimpleValue: number},
			})
		}
		return values
	}
}

func tensorAt(c *op.Call, i int) *tfpb.Summary_Value_Tensor {
	return &tfpb.Summary_Value_Tensor{Tensor: status.Must(c.In(i).Proto())}
}

func namedTensor(a *op.Attrs) describer {
	a.Ignore("description", "labels", "display_name") // A summary has no place for them.
	name := []byte(a.Node)
	return func(c *op.Call, first int) []*value { return []*value{{NodeName: name, Value: tensorAt(c, first)}} }
}

// taggedTensor describes a tensor under a tag. Tag and data are the offsets of their inputs; the metadata is at 2.
func taggedTensor(tag, data int) newDescriber {
	return func(*op.Attrs) describer {
		return func(c *op.Call, first int) []*value {
			return []*value{{
				Tag:      []byte(op.Scalar[string](&c.Shapes, first+tag)),
				Metadata: []byte(op.Scalar[string](&c.Shapes, first+2)),
				Value:    tensorAt(c, first+data),
			}}
		}
	}
}

func parseSummaries(c *op.Call, first int) (values []*value) {
	for i := first; i < c.NumInputs(); i++ {
		for at, serialized := range op.In[string](c, i) {
			var summary tfpb.Summary
			if err := proto.Unmarshal([]byte(serialized), &summary); err != nil {
				status.Refusef("element %d of %s is not a serialized Summary: %v", at, c.Name(i), err)
			}
			values = append(values, summary.GetValue()...)
		}
	}
	return values
}

func concatenated(*op.Attrs) describer { return parseSummaries }

func merged(*op.Attrs) describer {
	return func(c *op.Call, first int) []*value {
		values, seen := parseSummaries(c, first), map[string]bool{}
		for _, v := range values {
			tag := string(v.GetTag())
			if seen[tag] {
				status.Refusef("the tag %q is in more than one summary", tag)
			}
			seen[tag] = tag != ""
		}
		return values
	}
}
