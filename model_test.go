package libtfgo_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"libtfgo"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

const demo = "examples/classify/model"

type tensors = map[string]*libtfgo.Tensor

func loadGraph(t *testing.T, nodes string) *libtfgo.Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "graph.pbtxt")
	status.Check(os.WriteFile(path, []byte(nodes+"versions {producer: 1000}"), 0o600))
	model := status.Must(libtfgo.Load(path))
	t.Cleanup(func() { status.Check(model.Close()) })
	return model
}

// loadEcho returns a model whose output y is its input x, of the shape [?, 2].
func loadEcho(t *testing.T, dtype string) *libtfgo.Model {
	t.Helper()
	return loadGraph(t, fmt.Sprintf(`
		node {name: "x" op: "Placeholder" attr {key: "dtype" value {type: DT_%[1]s}}
			attr {key: "shape" value {shape {dim {size: -1} dim {size: 2}}}}}
		node {name: "y" op: "Identity" input: "x" attr {key: "T" value {type: DT_%[1]s}}}`, dtype))
}

func checkEcho[T libtfgo.Element](t *testing.T, dtype string, values ...T) {
	t.Helper()
	x := status.Must(libtfgo.NewTensor(values, len(values)/2, 2))
	y := status.Must(loadEcho(t, dtype).Run(t.Context(), tensors{"x": x}))["y"]
	clear(status.Must(libtfgo.Values[T](x)))
	if got := status.Must(libtfgo.Values[T](y)); !slices.Equal(got, values) || !slices.Equal(y.Shape(), x.Shape()) {
		t.Errorf("%s: %v came back as %v %v", dtype, values, y, got)
	}
}

func TestEveryElementGoesInAndComesOut(t *testing.T) {
	for _, dtype := range []string{"FLOAT", "HALF", "BFLOAT16"} {
		checkEcho[float32](t, dtype, 1.5, -2)
	}
	checkEcho[float32](t, "FLOAT")
	checkEcho(t, "DOUBLE", 1e300, 2)
	checkEcho[complex64](t, "COMPLEX64", 1i, 2)
	checkEcho(t, "COMPLEX128", 1i, 2)
	checkEcho(t, "BOOL", true, false)
	checkEcho(t, "STRING", "a\x00\xff", "")
	checkEcho[int8](t, "INT8", -1, 2)
	checkEcho[int8](t, "QINT8", -1, 2)
	checkEcho[int16](t, "INT16", -1, 2)
	checkEcho[int32](t, "INT32", -1, 2, 3, 4)
	checkEcho[int64](t, "INT64", -1<<62+1, 2)
	checkEcho[uint8](t, "UINT8", 255, 2)
	checkEcho[uint16](t, "UINT16", 1, 2)
	checkEcho[uint32](t, "UINT32", 1, 2)
	checkEcho[uint64](t, "UINT64", 1<<63+1, 2)
}

func errorOf[T any](_ T, err error) error { return err }

func TestMistakesAreErrorsOfAKind(t *testing.T) {
	const takes = `; the model takes "x" (float32 [?, 2])`
	m, ctx, three := loadEcho(t, "FLOAT"), t.Context(), status.Must(libtfgo.NewTensor([]float32{1, 2, 3}, 3))
	var noContext context.Context
	var noModel *libtfgo.Model
	for _, c := range []struct {
		err, kind error
		says      string
	}{
		{errorOf(m.Run(ctx, nil)), libtfgo.ErrInvalid, `the input "x" is missing` + takes},
		{errorOf(m.Run(ctx, tensors{"x": nil})), libtfgo.ErrInvalid, `the input "x" is missing` + takes},
		{errorOf(m.Run(ctx, tensors{"x": {}})), libtfgo.ErrInvalid, `the input "x" is missing` + takes},
		{errorOf(m.Run(ctx, tensors{"b": three, "a": three})), libtfgo.ErrInvalid, `there is no input "a"` + takes},
		{errorOf(m.Run(ctx, tensors{"x": three})), libtfgo.ErrInvalid,
			`the input "x" (float32 [?, 2]) cannot take the shape`},
		{errorOf(m.RunSignature(ctx, "fit", nil)), libtfgo.ErrNotFound, `the model has no signature "fit"; its signatures`},
		{errorOf(m.Run(noContext, nil)), libtfgo.ErrInvalid, "the context is nil"},
		{errorOf(m.Variable("w")), libtfgo.ErrNotFound, `the model has no variable "w"`},
		{errorOf(noModel.Run(ctx, nil)), libtfgo.ErrInvalid, "the model is nil"},
		{new(libtfgo.Model).Save("folder"), libtfgo.ErrInvalid, "the model is nil"},
		{errorOf(libtfgo.Load("absent")), libtfgo.ErrNotFound, `there is no model at "absent"`},
		{errorOf(libtfgo.LoadWith(demo, libtfgo.Options{Precision: "int4"})), libtfgo.ErrInvalid, `precision is "int4"`},
		{errorOf(libtfgo.LoadWith(demo, libtfgo.Options{Threads: -1})), libtfgo.ErrInvalid, "the number of threads is -1"},
		{errorOf(libtfgo.LoadWith(demo, libtfgo.Options{Tags: []string{"gpu"}})), libtfgo.ErrNotFound, ""},
		{errorOf(libtfgo.NewTensor([]bool{true}, -1, -1)), libtfgo.ErrInvalid, ""},
		{errorOf(libtfgo.NewTensor([]bool{}, 1<<32, 1<<32)), libtfgo.ErrInvalid, ""},
		{errorOf(libtfgo.Values[int32](three)), libtfgo.ErrInvalid, "the tensor holds float32, and is read as int32"},
		{errorOf(libtfgo.Values[int32](nil)), libtfgo.ErrInvalid, "the tensor is nil"},
	} {
		if !errors.Is(c.err, c.kind) || !strings.HasPrefix(c.err.Error(), c.says) {
			t.Errorf("want %v: %s\ngot %v", c.kind, c.says, c.err)
		}
	}
}

func TestARunEndsWithItsContext(t *testing.T) {
	const floats = `attr {key: "component_types" value {list {type: DT_FLOAT}}}}`
	waits := loadGraph(t,
		`node {name: "q" op: "FIFOQueueV2"`+floats+`node {name: "y" op: "QueueDequeueV2" input: "q"`+floats)
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer stop()
	if _, err := waits.Run(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the run gave %v", err)
	}
}

func TestASavedModelHasTheSameVariables(t *testing.T) {
	model, folder := status.Must(libtfgo.Load(demo)), t.TempDir()
	defer model.Close()
	status.Check(model.Save(folder))
	saved := status.Must(libtfgo.Load(folder))
	defer saved.Close()
	if len(model.Variables()) == 0 || !reflect.DeepEqual(saved.Signatures(), model.Signatures()) {
		t.Fatalf("the variables are %v, and the signatures %v", model.Variables(), saved.Signatures())
	}
	for _, spec := range model.Variables() {
		before, after := status.Must(model.Variable(spec.Name)), status.Must(saved.Variable(spec.Name))
		same := slices.Equal(status.Must(libtfgo.Values[float32](before)), status.Must(libtfgo.Values[float32](after)))
		if !same || !slices.Equal(after.Shape(), spec.Shape) {
			t.Errorf("%v was saved as %v", spec, after)
		}
	}
}

func TestWhatIsForgottenIsFreed(t *testing.T) {
	before := buffer.InUse()
	image := status.Must(os.ReadFile("examples/classify/samples/bag.png"))
	file := status.Must(libtfgo.NewTensor([]string{string(image)}))
	status.Must(status.Must(libtfgo.Load(demo)).Run(t.Context(), tensors{"file": file}))
	for deadline := time.Now().Add(time.Minute); buffer.InUse() > before; time.Sleep(time.Millisecond) {
		runtime.GC()
		if time.Now().After(deadline) {
			t.Fatalf("%d bytes are still in use", buffer.InUse()-before)
		}
	}
}
