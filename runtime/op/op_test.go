package op

import (
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func valuesOf(attrs map[string]any) Values {
	values := Values{}
	for name, value := range attrs {
		values[name] = Value(value)
	}
	return values
}

func expectError(t *testing.T, err error, code status.Code, says string) {
	t.Helper()
	if status.CodeOf(err) != code || err != nil && !strings.Contains(err.Error(), says) {
		t.Errorf("got %v (%v), want %v with %q", status.CodeOf(err), err, code, says)
	}
}

func TestEverySignatureIsFoundAndAcceptsItsDefaults(t *testing.T) {
	count := 0
	for signature := range Signatures() {
		count++
		for _, def := range signature.Attr {
			if kind, _ := KindOf(def.DefaultValue); def.DefaultValue != nil && kind != def.Type && kind != emptyList {
				t.Errorf("%s.%s is %s, and its default is %s", signature.Name, def.Name, def.Type, kind)
			}
		}
	}
	if count < 1000 || Lookup("") != nil || Lookup("Ad") != nil || Lookup("zzz") != nil {
		t.Errorf("there are %d signatures, or one for a name that is none", count)
	}
}

func TestCompleteChecksValues(t *testing.T) {
	for says, attrs := range map[string]map[string]any{
		`"padding" is not set`:       {"ksize": []int{1, 1, 1, 1}},
		"must be of type list(int)":  {"ksize": 1},
		"at least 4 items, got 1":    {"ksize": []int{1}},
		`is "same", and must be one`: {"ksize": []int{1, 1, 1, 1}, "padding": "same"},
		"is bool, and must be one":   {"T": tensor.Bool},
	} {
		attrs["strides"] = []int{1, 1, 1, 1}
		_, err := Lookup("MaxPool").Complete(valuesOf(attrs))
		expectError(t, err, status.InvalidArgument, says)
	}
}

func TestAttributesFollowFromInputsAndDefaults(t *testing.T) {
	signature, given := Lookup("Pack"), Values{}
	signature.Infer(given, [][]tensor.DType{{tensor.Int8.Ref(), tensor.Int8}})
	complete := status.Must(signature.Complete(given))
	types := status.Must(ArgTypes(signature.InputArg, complete))
	if !slices.Equal(types, []tensor.DType{tensor.Int8, tensor.Int8}) {
		t.Errorf("the inputs are %v", types)
	}
	if complete["axis"] == nil || given["axis"] != nil {
		t.Error("the default is missing, or went into the caller's map")
	}
	_, err := ArgTypes(signature.InputArg, valuesOf(map[string]any{"N": 1 << 40}))
	expectError(t, err, status.InvalidArgument, "1099511627776 tensors")
}

// instantiate gives a float op a kernel for the length of one test.
func instantiate(t *testing.T, name string, attrs map[string]any, kernel Kernel) (*Instance, error) {
	Register(Def{Name: name, Types: Types{"T": tensor.Floats}, New: Fixed(kernel.Shape, kernel.Run)})
	t.Cleanup(func() { delete(registry, name) })
	values := valuesOf(attrs)
	values["T"] = Value(tensor.Float32)
	return Instantiate(Lookup(name), status.Must(Lookup(name).Complete(values)), "node")
}

func TestWhatAKernelDoesNotHandleIsUnimplemented(t *testing.T) {
	_, err := instantiate(t, "MatMul", map[string]any{"transpose_a": true}, Kernel{})
	expectError(t, err, status.Unimplemented, "transpose_a")
	missing := MissingKernel(Lookup("MatMul"), valuesOf(map[string]any{"T": tensor.Int32}))
	if missing != "MatMul with T=int32" {
		t.Errorf("what is missing is %q", missing)
	}
}

func TestACallReleasesAllHoweverTheKernelEnds(t *testing.T) {
	for _, c := range []struct {
		says string
		code status.Code
		end  func(*Call)
	}{
		{"", status.OK, func(c *Call) { c.Out(0) }},
		{`Neg (node "node"): no; the inputs are float[2]`, status.InvalidArgument, func(c *Call) {
			c.Out(0)
			status.Refusef("no")
		}},
		{"allocating", status.ResourceExhausted, func(c *Call) { c.Allocate(0, 1<<60) }},
		{"a bug", status.Internal, func(c *Call) { Out[float32](c, 0)[2] = 0 }},
		{"output 0 unset", status.Internal, func(*Call) {}},
	} {
		t.Run(c.says, func(t *testing.T) {
			instance := status.Must(instantiate(t, "Neg", nil, Kernel{Shape: ShapeUnchanged, Run: func(call *Call) {
				call.Temp(tensor.Int8, 100)
				c.end(call)
			}}))
			before, results := buffer.InUse(), make([]*tensor.Tensor, 1)
			err := new(Call).Run(instance, &Env{}, []*tensor.Tensor{tensor.Vector[float32](1, 2)}, results)
			expectError(t, err, c.code, c.says)
			results[0].Release()
			if buffer.InUse() != before || (results[0] == nil) != (err != nil) {
				t.Errorf("%d bytes are left, and the result is %p", buffer.InUse()-before, results[0])
			}
		})
	}
}

func TestOnlyAnUnsharedInputIsReused(t *testing.T) {
	instance := status.Must(instantiate(t, "Neg", nil, Kernel{
		Shape: ShapeUnchanged, Run: func(c *Call) { c.OutReusing(0, 0) },
	}))
	for _, shared := range []bool{false, true} {
		input, results := tensor.Vector[float32](1), make([]*tensor.Tensor, 1)
		if shared {
			input.Retain()
		}
		memory := input.Pointer()
		status.Check(new(Call).Run(instance, &Env{}, []*tensor.Tensor{input}, results))
		if reused := results[0].Pointer() == memory; reused == shared {
			t.Errorf("shared is %v, and reused is %v", shared, reused)
		}
	}
}

func TestBroadcastingOfPartialShapes(t *testing.T) {
	const unknown = tensor.Unknown
	instance := status.Must(instantiate(t, "AddV2", nil, Kernel{Shape: ShapeBroadcast}))
	for want, shapes := range map[string][2]tensor.Partial{
		"[2,0,3]":   {tensor.Ranked([]int{2, 1, 3}), tensor.Ranked([]int{0, 1})},
		"[?,4,?]":   {tensor.Ranked([]int{unknown, unknown, 1}), tensor.Ranked([]int{1, 4, unknown})},
		"<unknown>": {{}, tensor.Ranked([]int{3})},
		"":          {tensor.Ranked([]int{unknown, 2}), tensor.Ranked([]int{3})},
	} {
		outputs, err := instance.Infer([]Static{{Shape: shapes[0]}, {Shape: shapes[1]}})
		if (err != nil) != (want == "") || err == nil && outputs[0].Shape.String() != want {
			t.Errorf("%v give %v, %v; want %q", shapes, outputs[0].Shape, err, want)
		}
	}
}
