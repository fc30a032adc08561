package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"libtfgo/internal/fuzztest"
	"libtfgo/internal/limits"
	"libtfgo/internal/race"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

// repeated joins the texts of a format for each number from 1 to count, which is given with the one before.
func repeated(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

// Each of these graphs would take memory or time out of all proportion to its size.
func TestImportsThatMustStayCheap(t *testing.T) {
	const huge = "tensor_shape {dim {size: 1000000}}"
	for name, text := range map[string]string{
		"a string that doubles": `node {name: "n0" op: "Const" attr {key: "dtype" value {type: DT_STRING}}
			attr {key: "value" value {tensor {dtype: DT_STRING string_val: "tea"}}}}` +
			repeated(20, `node {name: "n%d" op: "StringJoin" input: ["n%[2]d", "n%[2]d"] attr {key: "N" value {i: 2}}}`),
		"a variant that stands for much": `node {name: "n" op: "Const" attr {key: "dtype" value {type: DT_VARIANT}}
			attr {key: "value" value {tensor {
			dtype: DT_VARIANT variant_val {
				type_name: "tensorflow::data::Optional" metadata: "\001" tensors {dtype: DT_INT8 ` + huge + `}
			}}}}}`,
		"many placeholders": `node {name: "n" op: "NoOp" ` + repeated(5000,
			`attr {key: "_%d" value {placeholder: "p%d"}}`) + "}",
	} {
		t.Run(name, func(t *testing.T) {
			fuzztest.Watch(t)
			b := sessiontest.New(t)
			_, err := b.Import(parse(t, text), graph.ImportOptions{})
			b.Check(err)
			if last := b.Nodes()[len(b.Nodes())-1]; len(last.Static) > 0 && last.Static[0].Value != nil {
				t.Errorf("the import has computed %v", last)
			}
		})
	}
}

// callingItself is a graph whose function calls itself with an attribute that is made from its own.
func callingItself(attrs ...string) string {
	text := `node {name: "last" op: "f" attr {key: "a" value {func {name: "g"}}}}
		library {function {signature {name: "f" attr {name: "a" type: "func"} is_stateful: true}`
	for i, attr := range attrs {
		text += fmt.Sprintf(`node_def {name: "call%d" op: "f" attr {key: "a" value {func {name: "g%[1]d" %s}}}}`, i, attr)
	}
	return text + "}}"
}

func TestGraphsBeyondALimit(t *testing.T) {
	const (
		x, y  = `attr {key: "x" value {placeholder: "a"}}`, `attr {key: "y" value {placeholder: "a"}}`
		float = `attr {key: "T" value {type: DT_FLOAT}}`
	)
	for name, c := range map[string]struct {
		text, says string
		code       status.Code
	}{
		"an attribute that doubles": {callingItself(x + y), "bytes of its attributes", status.InvalidArgument},
		"loops in loops": {`node {name: "n0" ` + one + "}" +
			repeated(limits.LoopNesting+1,
				`node {name: "n%d" input: "n%d" op: "Enter" attr {key: "frame_name" value {s: "loop"}} `+float+"}"),
			"nested more than 256 deep", status.InvalidArgument},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			_, err := b.Import(parse(t, c.text), graph.ImportOptions{})
			if err == nil {
				run := sessiontest.Request(nil)
				run.Targets = b.Nodes()[len(b.Nodes())-1:]
				_, err = b.Run(run)
			}
			b.Refuses(err, c.code, c.says)
		})
	}
}

func TestAFunctionThatBranchesIntoEverNewOnesIsPrepared(t *testing.T) {
	race.Skip(t)
	const x = `attr {key: "x" value {placeholder: "a"}}`
	b := sessiontest.New(t)
	_, err := b.Import(parse(t, callingItself(x, x)), graph.ImportOptions{})
	b.Check(err)
	run := sessiontest.Request(nil)
	run.Targets, run.Options = b.Nodes(), &tfpb.RunOptions{TimeoutInMs: 1}
	_, err = b.Run(run)
	b.Refuses(err, status.DeadlineExceeded, "timeout")
}

func TestNestingOfVariants(t *testing.T) {
	anyShape := tensor.Scalar[int32](-1)
	for name, wrap := range map[string]func(*sessiontest.Builder, graph.Output) graph.Output{
		"optionals": func(b *sessiontest.Builder, x graph.Output) graph.Output {
			return b.Op("OptionalFromValue", []graph.Output{x})
		},
		"lists": func(b *sessiontest.Builder, x graph.Output) graph.Output {
			return b.Op("TensorListPushBack",
				b.Op("EmptyTensorList", anyShape, anyShape, optest.Attrs{"element_dtype": tensor.Variant}), x)
		},
		"maps": func(b *sessiontest.Builder, x graph.Output) graph.Output {
			return b.Op("TensorMapInsert", b.Op("EmptyTensorMap"), anyShape, x)
		},
		"composites": func(b *sessiontest.Builder, x graph.Output) graph.Output {
			return b.Op("CompositeTensorVariantFromComponents", []graph.Output{x}, optest.Attrs{"metadata": ""})
		},
	} {
		t.Run(name, func(t *testing.T) {
			fuzztest.Watch(t)
			b := sessiontest.New(t)
			nested := b.Op("OptionalNone")
			for range limits.VariantNesting - 1 {
				nested = wrap(b, nested)
			}
			b.Fetch(nil, nested)
			b.Fails(status.InvalidArgument, "nested more than 256 deep", nil, wrap(b, nested))
		})
	}
}
