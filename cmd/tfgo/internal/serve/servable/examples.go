package servable

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/text"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// The names that TensorFlow gives to the methods of signatures, and to their inputs and outputs.
const (
	predictMethod  = "tensorflow/serving/predict"
	classifyMethod = "tensorflow/serving/classify"
	regressMethod  = "tensorflow/serving/regress"

	examplesInput = "inputs"
	classesOutput = "classes"
	scoresOutput  = "scores"
	valuesOutput  = "outputs"
)

// Classify gives each example its classes and their scores.
func (v *Version) Classify(
	ctx context.Context, request *servingpb.ClassificationRequest,
) (_ *servingpb.ClassificationResponse, err error) {
	defer status.Catch(&err)
	s := v.forExamples(request.GetModelSpec(), "classify", classesOutput, scoresOutput)
	outputs, count := s.runExamples(ctx, request.GetInput())
	defer outputs.Release()
	labels, scores := outputs[classesOutput], outputs[scoresOutput]
	width := 0
	if labels != nil {
		width = checkTable(classesOutput, labels, tensor.String, count, tensor.Unknown)
	}
	if scores != nil && labels != nil {
		checkTable(scoresOutput, scores, tensor.Float32, count, width)
	} else if scores != nil {
		width = checkTable(scoresOutput, scores, tensor.Float32, count, tensor.Unknown)
	}
	result := &servingpb.ClassificationResult{}
	for row := range count {
		classes := make([]*servingpb.Class, width)
		for i := range classes {
			classes[i] = &servingpb.Class{Label: elementOf[string](labels, row*width+i)}
			classes[i].Score = elementOf[float32](scores, row*width+i)
		}
		result.Classifications = append(result.Classifications, &servingpb.Classifications{Classes: classes})
	}
	return &servingpb.ClassificationResponse{ModelSpec: s.spec(), Result: result}, nil
}

// elementOf returns an element of t, or zero if there is no t.
func elementOf[T any](t *tensor.Tensor, at int) (element T) {
	if t != nil {
		element = tensor.Data[T](t)[at]
	}
	return element
}

// Regress gives each example a number.
func (v *Version) Regress(
	ctx context.Context, request *servingpb.RegressionRequest,
) (_ *servingpb.RegressionResponse, err error) {
	defer status.Catch(&err)
	s := v.forExamples(request.GetModelSpec(), "regress", valuesOutput)
	outputs, count := s.runExamples(ctx, request.GetInput())
	defer outputs.Release()
	values := outputs[valuesOutput]
	if values.DType() != tensor.Float32 || !values.Shape().Equal(tensor.Shape{count}) {
		checkTable(valuesOutput, values, tensor.Float32, count, 1)
	}
	result := &servingpb.RegressionResult{}
	for _, value := range tensor.Data[float32](values) {
		result.Regressions = append(result.Regressions, &servingpb.Regression{Value: value})
	}
	return &servingpb.RegressionResponse{ModelSpec: s.spec(), Result: result}, nil
}

// MultiInference runs several signatures on the same examples.
func (v *Version) MultiInference(
	ctx context.Context, request *servingpb.MultiInferenceRequest,
) (_ *servingpb.MultiInferenceResponse, err error) {
	defer status.Catch(&err)
	reply, input := &servingpb.MultiInferenceResponse{}, request.GetInput()
	seen := map[*Signature]bool{}
	for _, task := range request.GetTasks() {
		spec, result := task.GetModelSpec(), &servingpb.InferenceResult{}
		s := status.Must(v.Signature(spec.GetSignatureName(), status.InvalidArgument))
		switch first := request.Tasks[0].GetModelSpec(); {
		case spec.GetName() != first.GetName():
			status.Refusef("all tasks must name one model, and these name %s and %s",
				text.Quote(first.GetName()), text.Quote(spec.GetName()))
		case seen[s]:
			status.Refusef("two tasks name the signature %q", nameOf(s.Signature))
		case task.GetMethodName() == classifyMethod:
			answer := status.Must(v.Classify(ctx, &servingpb.ClassificationRequest{ModelSpec: spec, Input: input}))
			result.Result = &servingpb.InferenceResult_ClassificationResult{ClassificationResult: answer.Result}
		case task.GetMethodName() == regressMethod:
			answer := status.Must(v.Regress(ctx, &servingpb.RegressionRequest{ModelSpec: spec, Input: input}))
			result.Result = &servingpb.InferenceResult_RegressionResult{RegressionResult: answer.Result}
		default:
			return nil, status.Unimplementedf("the method of a task is %s, and must be %q or %q",
				text.Quote(task.GetMethodName()), classifyMethod, regressMethod)
		}
		seen[s] = true
		result.ModelSpec = s.spec()
		reply.Results = append(reply.Results, result)
	}
	return reply, nil
}

// forExamples returns a signature that takes serialized examples and gives one of the outputs, or throws.
func (v *Version) forExamples(spec *servingpb.ModelSpec, method string, outputs ...string) *Signature {
	s := status.Must(v.Signature(spec.GetSignatureName(), status.InvalidArgument))
	takesExamples := len(s.Inputs) == 1 && s.Inputs[0].Name == examplesInput && s.Inputs[0].DType == tensor.String
	isWanted := func(output model.Spec) bool { return slices.Contains(outputs, output.Name) }
	if !takesExamples || !slices.ContainsFunc(s.Outputs, isWanted) {
		status.Refusef("to %s, a signature must take the strings %q and give one of %q, but %q takes %s and gives %s; "+
			"the model's signatures are %q", method, examplesInput, outputs, nameOf(s.Signature),
			model.List(s.Inputs), model.List(s.Outputs), v.model.SignatureNames())
	}
	return s
}

// runExamples returns the outputs by name, and how many examples there are. It throws if the run fails.
func (s *Signature) runExamples(ctx context.Context, input *servingpb.Input) (model.Values, int) {
	serialized := serialize(input)
	defer serialized.Release()
	results := status.Must(s.run(ctx, []model.Input{{Name: examplesInput, Value: serialized}}, s.hasBatch))
	outputs := model.Values{}
	for i, spec := range s.Outputs {
		outputs[spec.Name] = results[i]
	}
	return outputs, serialized.Count()
}

// serialize returns a string for each example. The context goes in front, since joined messages are read as one.
func serialize(input *servingpb.Input) *tensor.Tensor {
	withContext := input.GetExampleListWithContext()
	examples := slices.Concat(input.GetExampleList().GetExamples(), withContext.GetExamples())
	if len(examples) == 0 {
		status.Refusef("the request holds no example")
	}
	shared := status.Must(proto.Marshal(withContext.GetContext()))
	texts := make([]string, len(examples))
	for i, example := range examples {
		texts[i] = string(status.Must(proto.MarshalOptions{}.MarshalAppend(slices.Clip(shared), example)))
	}
	return tensor.Vector(texts...)
}

// checkTable throws unless an output has the dtype, a row for each example, and the width, which may be unknown. It
// returns the actual width.
func checkTable(name string, t *tensor.Tensor, dtype tensor.DType, rows, width int) int {
	if wanted := tensor.Ranked(tensor.Shape{rows, width}); t.DType() != dtype || !wanted.Admits(t.Shape()) {
		status.Refusef("the model's output %q is %s, and for %s it must be %s %s",
			name, model.Describe(t), text.Count(rows, "example"), model.TypeName(dtype), model.ShapeText(wanted))
	}
	return t.Dim(1)
}
