package custom

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/resource"
)

// definition reads lines with semicolons between, each of which starts with attr, in or out.
func definition(lines string) *Definition {
	d := &Definition{Head: tfpb.OpDef{Name: "Op"}}
	lists := map[string]*[]string{"attr": &d.Attrs, "in": &d.Inputs, "out": &d.Outputs}
	for line := range strings.SplitSeq(lines, "; ") {
		kind, spec, _ := strings.Cut(line, " ")
		*lists[kind] = append(*lists[kind], spec)
	}
	return d
}

func TestDefinitionsAreRead(t *testing.T) {
	for lines, want := range map[string]string{
		"in x: float; out x:Ref( int32 )": `input_arg {name: "x" type: DT_FLOAT}
			output_arg {name: "x" type: DT_INT32 is_ref: true}`,
		"in x: float64; in h: resource": `input_arg [{name: "x" type: DT_DOUBLE}, {name: "h" type: DT_RESOURCE}]
			is_stateful: true`,
		"attr N: int; attr T: type; in xs: N * T": `input_arg {name: "xs" type_attr: "T" number_attr: "N"}
			attr [{name: "N" type: "int" has_minimum: true minimum: 1}, {name: "T" type: "type"}]`,
		"attr L: list(type) >= 0; out ys: L": `output_arg {name: "ys" type_list_attr: "L"}
			attr {name: "L" type: "list(type)" has_minimum: true}`,
		"attr T: {float, int32,} = DT_INT32": `attr {name: "T" type: "type" default_value {type: DT_INT32}
			allowed_values {list {type: [DT_FLOAT, DT_INT32]}}}`,
		`attr s: {'a}', "b,'"} = 'a}'`: `attr {name: "s" type: "string" default_value {s: "a}"}
			allowed_values {list {s: ["a}", "b,'"]}}}`,
		"attr k: int >= -2 = -1": `attr {name: "k" type: "int" has_minimum: true minimum: -2 default_value {i: -1}}`,
		"attr l: list({'a'}) = []": `attr {name: "l" type: "list(string)" default_value {list {}}
			allowed_values {list {s: "a"}}}`,
		"attr s: shape = { unknown_rank: true }": `attr {name: "s" type: "shape" default_value {shape {unknown_rank: true}}}`,
	} {
		wanted := &tfpb.OpDef{}
		status.Check(prototext.Unmarshal([]byte(`name: "Op" `+want), wanted))
		if got, err := definition(lines).Parse(); err != nil || !proto.Equal(got, wanted) {
			t.Errorf("%s gives %v and %v, want %v", lines, got, err, wanted)
		}
	}
}

func TestBadDefinitionsNameTheirLine(t *testing.T) {
	for lines, want := range map[string]string{
		"in x float":                          `the input "x float" of the op Op: write`,
		"in X: float":                         "lower case",
		"out y: Ref(float":                    `the output "y: Ref(float"`,
		"in x: T":                             "T is neither a dtype nor an attribute",
		"in x: float_ref":                     "neither a dtype",
		"attr N: float; in x: N * half":       "N must be an attribute of type int",
		"attr N: int = 0; in x: N * half":     "the default is not allowed",
		"attr k: int; in x: k":                "cannot give the dtype",
		"attr x: int; in x: float":            `"x" is used twice`,
		"attr float: int":                     "the name of a dtype",
		"attr k: integer":                     "not a type of attribute",
		"attr k: list(int":                    "write",
		"attr k: {tea, milk}":                 "a string needs quotes",
		"attr k: float >= 1":                  "cannot have the minimum",
		"attr k: int >= 99999999999999999999": "cannot have the minimum",
		"attr k: int = 1.5":                   "cannot read the value 1.5",
		"attr k: list(int) = 1":               "[a, b, c]",
		"attr T: {float} = DT_INT32":          "the default is not allowed",
	} {
		_, err := definition(lines).Parse()
		if status.CodeOf(err) != status.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", lines, err, want)
		}
	}
	if _, err := (&Definition{Head: tfpb.OpDef{Name: "lower"}}).Parse(); status.CodeOf(err) != status.InvalidArgument {
		t.Errorf("a name in lower case gives %v", err)
	}
}

func TestAnyTextIsReadOrRefused(t *testing.T) {
	words := []string{
		"T", "x", ":", " ", "list(", ")", "{", "}", "'", ",", "=", ">=", "1", "-", "[", "]", "*",
		"int", "type", "float", "shape", "tensor", "func", "Ref(", "numbertype", "\xff",
	}
	rapid.Check(t, func(t *rapid.T) {
		line := func() []string {
			return []string{"T:" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 6).Draw(t, "words"), "")}
		}
		d := Definition{Head: tfpb.OpDef{Name: "Op"}, Attrs: line(), Inputs: []string{"x" + line()[0][1:]}}
		if _, err := d.Parse(); err != nil && status.CodeOf(err) != status.InvalidArgument {
			t.Fatal(err)
		}
	})
}

func TestArithmeticOnShapes(t *testing.T) {
	shape, unknown := tensor.Ranked(tensor.Shape{2, tensor.Unknown, 4}), tensor.Partial{}
	for i, c := range []struct {
		result func() tensor.Partial
		want   string
	}{
		{func() tensor.Partial { return WithRank(unknown, 2) }, "[-1 -1]"},
		{func() tensor.Partial { return WithRank(shape, 2) }, "must have rank 2"},
		{func() tensor.Partial { return WithRank(unknown, 1<<40) }, "a rank must be 0 to"},
		{func() tensor.Partial { return WithRankAtLeast(shape, 4) }, "rank 4 or more"},
		{func() tensor.Partial { return WithRankAtMost(shape, 2) }, "rank 2 or less"},
		{func() tensor.Partial { return Subshape(shape, -2, 99) }, "[-1 4]"},
		{func() tensor.Partial { return Subshape(shape, 2, 1) }, "no dimensions from 2 to 1"},
		{func() tensor.Partial { return Subshape(shape, -4, 1) }, "no dimensions from -4 to 1"},
		{func() tensor.Partial { return Concatenate(shape, shape) }, "[2 -1 4 2 -1 4]"},
	} {
		var got string
		if err := status.Try(func() { got = fmt.Sprint([]int(c.result().Dims)) }); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("row %d gives %s, want %s", i, got, c.want)
		}
	}
	if Concatenate(shape, unknown).Ranked || Dim(shape, -1) != 4 || Dim(shape, 3) != tensor.Unknown {
		t.Error("an unknown rank must spread, and a dimension must count from either end")
	}
}

type closer struct{ closed *atomic.Int32 }

func (c closer) Close() { c.closed.Add(1) }

func TestStateOutlivesItsSessionWhileARunUsesIt(t *testing.T) {
	var closed atomic.Int32
	keeper, resources := new(Keeper[closer]), new(resource.Manager)
	_, done := keeper.Use(resources, func() closer { return closer{&closed} })
	resources.Close()
	during := closed.Load()
	done()
	if during != 0 || closed.Load() != 1 {
		t.Errorf("the state was closed %d times during the run, and %d in all", during, closed.Load())
	}
	runtime.KeepAlive(keeper)
}

func TestStateIsClosedWhenItsKernelIsDropped(t *testing.T) {
	var closed atomic.Int32
	resources := new(resource.Manager)
	defer resources.Close()
	_, done := new(Keeper[closer]).Use(resources, func() closer { return closer{&closed} })
	done()
	for deadline := time.Now().Add(time.Minute); closed.Load() == 0; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the state has not been closed")
		}
	}
}

func TestADamagedLibraryIsRefusedOrLeftToTheLoader(t *testing.T) {
	// The start of any program will do, with its tables of segments and sections moved about.
	start := status.Must(os.ReadFile(status.Must(os.Executable())))[:4096]
	path := filepath.Join(t.TempDir(), "ops.so")
	rapid.Check(t, func(t *rapid.T) {
		damaged := append([]byte{}, start...)
		copy(damaged[40:], []byte{64, 0, 0, 0, 0, 0, 0, 0}) // The offset of the sections.
		copy(damaged[56:], []byte{0, 0})                    // The number of segments.
		for range 8 {
			damaged[rapid.IntRange(6, 1000).Draw(t, "place")] = rapid.Byte().Draw(t, "byte")
		}
		status.Check(os.WriteFile(path, damaged, 0o666))
		if _, err := Inspect(path); err != nil && status.CodeOf(err) != status.DataLoss {
			t.Fatal(err)
		}
	})
}
