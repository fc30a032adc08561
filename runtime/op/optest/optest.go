// Package optest runs ops in tests. Beyond the results, every run checks that the op leaks no memory, leaves shared
// inputs alone, gives the same results when it may overwrite them, and has a shape rule that stays true when less is
// known.
package optest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// Attrs maps names to what op.Value takes. A float64 is taken as a float32.
type Attrs map[string]any

// List is the tensors of an input that takes several, or the expected outputs.
type List = []*tensor.Tensor

// Case is one row of a test table.
type Case struct {
	Name  string
	Op    string
	Attrs Attrs
	// In holds a *tensor.Tensor or a List for each input.
	In []any
	// Want holds the outputs. A nil one is not compared.
	Want List
	// Tolerance bounds |got - want| / max(1, |want|) for floats. Zero asks for equal values; NaN equals NaN.
	Tolerance float64
	// Code is the expected failure, and Says is a part of its message.
	Code status.Code
	Says string
}

// Check runs each case as a subtest. Tests that use it must not run in parallel, as it counts memory.
func Check(t *testing.T, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Op+"/"+c.Name, func(t *testing.T) {
			before := buffer.InUse()
			env := NewEnv()
			got, err := Try(t, env, c.Op, c.Attrs, c.In...)
			if code := status.CodeOf(err); code != c.Code || err != nil && !strings.Contains(err.Error(), c.Says) {
				t.Fatalf("got code %d (%v), want code %d saying %q", code, err, c.Code, c.Says)
			}
			if len(got) != len(c.Want) {
				t.Fatalf("got %d outputs, want %d", len(got), len(c.Want))
			}
			for o, want := range c.Want {
				if want != nil {
					Equal(t, got[o], want, c.Tolerance)
				}
			}
			tensor.ReleaseAll(got)
			env.Resources.Close()
			if leaked := buffer.InUse() - before; leaked != 0 {
				t.Errorf("%d bytes leaked", leaked)
			}
		})
	}
}

// NewEnv returns an environment with one device and no functions.
func NewEnv() *op.Env {
	return &op.Env{Device: status.Must(device.NewSet(nil))[0], Resources: new(resource.Manager), Files: fileio.Anywhere}
}

// TB is the part of testing.TB and rapid.T that is used here.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Run is Try for an op that must succeed.
func Run(t TB, env *op.Env, name string, attrs Attrs, in ...any) List {
	t.Helper()
	outputs, err := Try(t, env, name, attrs, in...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return outputs
}

// Try runs an op, inferring attributes from the inputs. The caller keeps its references to those.
func Try(t TB, env *op.Env, name string, attrs Attrs, in ...any) (List, error) {
	t.Helper()
	const blurrings = 24
	return TryBlurring(t, env, blurrings, name, attrs, in...)
}

// TryBlurring is Try with a given number of blurrings, for tests that run very many ops. A blurring checks the shape
// rule with a random part of the inputs unknown. With none, the op runs only once.
func TryBlurring(t TB, env *op.Env, blurrings int, name string, attrs Attrs, in ...any) (List, error) {
	t.Helper()
	instance, inputs, err := instantiate(name, attrs, in)
	if err != nil {
		return nil, err
	}
	var contents [][]byte
	for _, input := range inputs {
		contents = append(contents, slices.Clone(input.Retain().Bytes()))
	}
	outputs := make(List, len(instance.Outputs))
	err = new(op.Call).Run(instance, env, slices.Clone(inputs), outputs)
	for i, input := range inputs {
		if !bytes.Equal(input.Bytes(), contents[i]) {
			t.Errorf("%s changed its shared input %d", name, i)
		}
	}
	if err != nil {
		checkRuleSurvives(t, instance, inputs, blurrings)
		return nil, err
	}
	coverage.noteRun(instance, inputs, outputs)
	checkShapeRule(t, instance, inputs, outputs, blurrings)
	checkStringsDetached(t, name, inputs, outputs)
	if blurrings > 0 {
		checkReuse(t, env, instance, inputs, outputs)
	}
	return outputs, nil
}

func instantiate(name string, attrs Attrs, in []any) (*op.Instance, List, error) {
	signature := op.Lookup(name)
	if signature == nil {
		return nil, nil, fmt.Errorf("there is no op %s", name)
	}
	values := op.Values{}
	for name, value := range attrs {
		if wide, ok := value.(float64); ok {
			value = float32(wide)
		}
		values[name] = op.Value(value)
	}
	var inputs List
	types := make([][]tensor.DType, len(in))
	for i, arg := range in {
		list, ok := arg.(List)
		if !ok {
			list = List{arg.(*tensor.Tensor)}
		}
		for _, input := range list {
			inputs, types[i] = append(inputs, input), append(types[i], input.DType())
		}
		if i < len(signature.InputArg) && signature.InputArg[i].IsRef {
			types[i] = nil // The tensor is a handle, and says nothing of the variable's dtype.
		}
	}
	signature.Infer(values, types)
	values, err := signature.Complete(values)
	if err != nil {
		return nil, nil, err
	}
	if missing := op.MissingKernel(signature, values); missing != "" {
		return nil, nil, status.Unimplementedf("there is no kernel for %s", missing)
	}
	instance, err := op.Instantiate(signature, values, "")
	if err != nil {
		return nil, nil, err
	}
	given := make([]tensor.DType, len(inputs))
	for i, input := range inputs {
		given[i] = input.DType()
		if i < len(instance.Inputs) && instance.Inputs[i].IsRef() {
			given[i] = instance.Inputs[i]
		}
	}
	return instance, inputs, instance.CheckInputs(given)
}
