package model_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/run/session/sessiontest"
)

type ports = map[string]*tfpb.TensorInfo

func put(path, contents string) {
	status.Check(os.MkdirAll(filepath.Dir(path), 0o750))
	status.Check(os.WriteFile(path, []byte(contents), 0o600))
}

// writeTrainable returns the folder of a model that has these signatures, where the variable w is at first 2:
//
//	serving_default  y = x * w + b, where x is [?, 2] and b defaults to the 40 of an asset
//	train            w += step, and gives nothing
//	wait             never ends
//	read             gives the contents of a file
//
// With more set, a second graph has the tag "more", and the signature "extra" for a variable of its own, which is 7.
func writeTrainable(t *testing.T, more bool) string {
	t.Helper()
	b, folder := sessiontest.New(t), filepath.Join(t.TempDir(), "model")
	put(folder+"/assets/b.txt", "40")
	put(folder+"/assets.extra/deep/note", "kept")
	float := optest.Attrs{"dtype": tensor.Float32}
	prefix, asset, file := b.Input(tensor.String), b.Input(tensor.String), b.Input(tensor.String)
	saver := func(variables map[string]graph.Output) *tfpb.SaverDef {
		var names []string
		var values []graph.Output
		var restores sessiontest.After
		for name, variable := range variables {
			names, values = append(names, name), append(values, b.Read(variable))
			stored := b.Op("RestoreV2", prefix, tensor.Vector(name), tensor.Vector(""),
				optest.Attrs{"dtypes": []tensor.DType{tensor.Float32}})
			restores = append(restores, b.Op("AssignVariableOp", variable, stored).Node)
		}
		save := b.Op("SaveV2", prefix, tensor.Vector(names...), tensor.Vector(make([]string, len(names))...), values)
		run := sessiontest.Request(sessiontest.Feeds{prefix: tensor.Scalar(folder + "/variables/variables")})
		run.Targets = []*graph.Node{save.Node}
		status.Must(b.Run(run))
		return &tfpb.SaverDef{
			FilenameTensorName: prefix.String(), SaveTensorName: save.Node.Name, RestoreOpName: b.Op("NoOp", restores).Node.Name,
		}
	}
	w, fromAsset := b.Variable(tensor.Scalar[float32](2)), b.Variable(tensor.Scalar[float32](0))
	initialize := b.Op("AssignVariableOp", fromAsset, b.Op("StringToNumber", b.Op("ReadFile", asset)))
	x := b.Op("Placeholder", float, optest.Attrs{"shape": tensor.Ranked(tensor.Shape{tensor.Unknown, 2})})
	offset := b.Op("PlaceholderWithDefault", b.Read(fromAsset), optest.Attrs{"shape": tensor.Ranked(tensor.Shape{})})
	y, step := b.Op("AddV2", b.Op("Mul", x, b.Read(w)), offset), b.Input(tensor.Float32)
	floats := optest.Attrs{"component_types": []tensor.DType{tensor.Float32}}
	wait := b.Op("QueueDequeueV2", b.Op("FIFOQueueV2", floats), floats)
	serving := &tfpb.MetaGraphDef{
		MetaInfoDef:  &tfpb.MetaGraphDef_MetaInfoDef{Tags: []string{"serve"}},
		SaverDef:     saver(map[string]graph.Output{"w": w}),
		AssetFileDef: []*tfpb.AssetFileDef{{Filename: "b.txt", TensorInfo: named(asset.String())}},
		SignatureDef: map[string]*tfpb.SignatureDef{
			initKey: {Outputs: ports{initKey: named(initialize.Node.Name)}},
			"serving_default": {
				Inputs: ports{"x": named(x.String()), "b": named(offset.String())}, Outputs: ports{"y": named(y.String())},
			},
			"train": {
				Inputs:  ports{"step": named(step.String())},
				Outputs: ports{"done": named(b.Op("AssignAddVariableOp", w, step).Node.Name)},
			},
			"wait": {Outputs: ports{"y": named(wait.String())}},
			"read": {
				Inputs: ports{"path": named(file.String())}, Outputs: ports{"y": named(b.Op("ReadFile", file).String())},
			},
		},
	}
	serving.GraphDef = proto.CloneOf(b.Def())
	saved := &tfpb.SavedModel{MetaGraphs: []*tfpb.MetaGraphDef{serving}}
	if more {
		extra := b.Variable(tensor.Scalar[float32](7))
		saved.MetaGraphs = append(saved.MetaGraphs, &tfpb.MetaGraphDef{
			MetaInfoDef: &tfpb.MetaGraphDef_MetaInfoDef{Tags: []string{"more"}},
			SaverDef:    saver(map[string]graph.Output{"w": w, "extra": extra}),
			SignatureDef: map[string]*tfpb.SignatureDef{
				"extra": {Outputs: ports{"y": named(b.Op("Mul", b.Read(extra), b.Read(w)).String())}},
			},
			GraphDef: b.Def(),
		})
	}
	put(folder+"/saved_model.pb", string(status.Must(proto.Marshal(saved))))
	return folder
}

func open(t *testing.T, path string, settings model.Settings) *model.Model {
	t.Helper()
	m, err := model.Open(path, settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

// call runs a signature, and releases the inputs. It returns the first output, if there is one.
func call(ctx context.Context, m *model.Model, signature string, inputs model.Values) (*tensor.Tensor, error) {
	defer inputs.Release()
	runner, err := m.Runner(signature)
	if err != nil {
		return nil, err
	}
	outputs, err := runner.Run(ctx, inputs)
	if len(outputs) == 0 {
		return nil, err
	}
	return outputs[0], nil
}

func refuses(t *testing.T, err error, code status.Code, says string) {
	t.Helper()
	if err == nil || status.CodeOf(err) != code || !strings.Contains(err.Error(), says) {
		t.Errorf("want %v with %q, got %v: %v", code, says, status.CodeOf(err), err)
	}
}

func TestInputsAreFittedOrRefusedByName(t *testing.T) {
	m := open(t, writeTrainable(t, false)+"/saved_model.pb", model.Settings{Threads: 1})
	row := func(values ...float32) *tensor.Tensor { return tensor.Of(tensor.Shape{1, len(values)}, values...) }
	xInGraph := status.Must(m.Signature("")).Inputs[1].Tensor
	const takes = `; the model takes optionally "b" (float32 []), "x" (float32 [?, 2])`
	for _, c := range []struct {
		inputs model.Values
		want   *tensor.Tensor
		says   string
	}{
		{inputs: model.Values{"x": row(1, 2)}, want: row(42, 44)},
		{inputs: model.Values{"": row(1, 2)}, want: row(42, 44)},
		{inputs: model.Values{xInGraph: row(1, 2), "b": tensor.Scalar[int32](1)}, want: row(3, 5)},
		{inputs: model.Values{"x": tensor.Vector(1.0, 2.0)}, want: row(42, 44)},
		{inputs: model.Values{}, says: `the input "x" is missing` + takes},
		{inputs: model.Values{"x": row(1, 2), "z": row(1)}, says: `there is no input "z"` + takes},
		{inputs: model.Values{"x": row(1, 2), xInGraph: row(1, 2)}, says: `the input "x" is given twice`},
		{inputs: model.Values{"x": row(1, 2, 3)}, says: `the input "x" (float32 [?, 2]) cannot take the shape [1, 3]`},
		{inputs: model.Values{"x": tensor.Vector("1", "2")}, says: "cannot take elements of the type string"},
		{inputs: model.Values{"x": tensor.Vector(1, 1e39)}, says: "cannot hold 1e+39"},
	} {
		before := buffer.InUse()
		got, err := call(t.Context(), m, "", c.inputs)
		if c.says != "" {
			refuses(t, err, status.InvalidArgument, c.says)
			if buffer.InUse() > before {
				t.Errorf("%v leaked", err)
			}
		} else {
			optest.Equal(t, status.Must(got, err), c.want, 0)
		}
	}
	_, err := m.Runner("predict")
	refuses(t, err, status.NotFound,
		`no signature "predict"; its signatures are ["read" "serving_default" "train" "wait"]`)
}

func TestARunEndsWithItsContextOrItsModel(t *testing.T) {
	m := open(t, writeTrainable(t, false), model.Settings{})
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer stop()
	_, err := call(ctx, m, "wait", nil)
	if status.CodeOf(err) != status.DeadlineExceeded || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the deadline gave %v", err)
	}
	time.AfterFunc(5*time.Millisecond, m.Close)
	if _, err = call(t.Context(), m, "wait", nil); err == nil {
		t.Error("the run outlived its model")
	}
	_, err = call(t.Context(), m, "wait", nil)
	refuses(t, err, status.FailedPrecondition, "has been closed")
}

func TestAConfinedModelStaysInItsFolderAndCanBeSaved(t *testing.T) {
	folder := writeTrainable(t, false)
	outside := filepath.Dir(folder) + "/outside"
	put(outside, "private")
	m := open(t, folder, model.Settings{Confined: true})
	_, err := call(t.Context(), m, "read", model.Values{"path": tensor.Scalar(outside)})
	refuses(t, err, status.PermissionDenied, "leads out of the model's folder")
	inside := status.Must(call(t.Context(), m, "read", model.Values{"path": tensor.Scalar(folder + "/assets/b.txt")}))
	optest.Equal(t, inside, tensor.Scalar("40"), 0)
	train(t, m, 1)
	status.Check(m.Save(outside + "2"))
	checkWeight(t, outside+"2", 3)
	status.Check(os.Symlink(outside, folder+"/assets/link"))
	refuses(t, m.Save(outside+"3"), status.PermissionDenied, "link")
}

func TestVariablesAndTensorsAreReadByName(t *testing.T) {
	m := open(t, writeTrainable(t, false), model.Settings{})
	names := model.Names(m.Variables())
	train(t, m, 0.5)
	var values []float32
	for _, name := range names {
		values = append(values, tensor.Data[float32](status.Must(m.ReadVariable(name)))...)
	}
	slices.Sort(values)
	if !slices.Equal(values, []float32{2.5, 40}) {
		t.Errorf("the variables %q are %v", names, values)
	}
	_, err := m.ReadVariable("v")
	refuses(t, err, status.NotFound, "its variables are: "+strings.Join(names, ", "))

	x := strings.TrimSuffix(status.Must(m.Signature("")).Inputs[1].Tensor, ":0")
	anyShape := m.Bind(status.Must(m.Select([]string{x}, []string{x}, nil)))
	optest.Equal(t, status.Must(anyShape.Run(t.Context(), model.Values{x: optest.Floats(3)}))[0], optest.Floats(3), 0)
	_, err = m.Select(nil, []string{x + "x"}, nil)
	refuses(t, err, status.NotFound, `similar names are ["`+x)
	_, err = m.Select(nil, []string{x + ":1"}, nil)
	refuses(t, err, status.NotFound, "has 1 outputs")
}
