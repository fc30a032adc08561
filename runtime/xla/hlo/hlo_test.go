package hlo_test

import (
	"slices"
	"strings"
	"testing"

	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/hlo/hlotest"
)

const prelude = `sum:; a = f32[] parameter; b = f32[] parameter; c = f32[] add a b
	main:; x = f32[2,3] parameter; i = s32[2] parameter; s = f32[] parameter; `

func expectError(t *testing.T, data []byte, code status.Code, words ...string) {
	t.Helper()
	_, err := hlo.Read(data)
	if status.CodeOf(err) != code ||
		slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Errorf("got %v, want %v with %q", err, code, words)
	}
}

func TestWrongInstructionsAreNamed(t *testing.T) {
	for instruction, complaint := range map[string]string{
		"f32[2,3] add x":                                          "takes 2 operands",
		"f32[2,3] add x i":                                        "operand 1 is s32[2]",
		"f32[3,2] negate x":                                       "give f32[2,3]",
		"s32[2] sqrt i":                                           "one of the types",
		"f32[2] negate nothing":                                   "does not exist",
		"f32[2] negate bad":                                       "cycle",
		"f32[2] constant 1 2 3":                                   "12 bytes",
		"f32[5] reshape x":                                        "numbers of elements",
		"f32[2,2] transpose x | dimensions: [0,0]":                "distinct",
		"f32[3,3] broadcast x | dimensions: [0,1]":                "does not lie along",
		"f32[] get-tuple-element x":                               "no element 0",
		"f32[2] reduce x s | dimensions: 1":                       "takes 1 computations",
		"s32[] reduce i s @sum | dimensions: 0":                   "must be s32[]",
		"f32[] call x s @sum":                                     "is given (f32[2,3], f32[])",
		"f32[] call s s @main":                                    "calls itself",
		"f32[] while s @sum @sum":                                 "takes (f32[], f32[])",
		"f32[] conditional s s @sum":                              "must be s32[]",
		"f32[2,3] sort x @sum | dimensions: 1":                    "must give pred[]",
		"f32[2,3] reduce-window x s @sum":                         "window has 0 dimensions",
		"f32[2,3] convolution x x":                                "no dimension numbers",
		"f32[2] gather x i":                                       "index vectors of 2 elements",
		"f32[4,3] concatenate x i | dimensions: 0":                "operand 1",
		"f64[2] bitcast-convert x":                                "last dimension",
		"pred[2] compare i i | comparison_direction: 'AROUND'":    "AROUND",
		"f32[3,1] dynamic-slice x i | dynamic_slice_sizes: [3,1]": "does not fit",
		"s32[3] slice i | slice_dimensions {limit: 3 stride: 1}":  "[0:3:1]",
		"f32[2,2] dot x x | " +
			"dot_dimension_numbers {lhs_contracting_dimensions: 1 rhs_contracting_dimensions: 0}": "do not match",
	} {
		t.Run(instruction, func(t *testing.T) {
			module := hlotest.Bytes(hlotest.Module(prelude + "bad = " + instruction))
			expectError(t, module, status.InvalidArgument, `"bad"`, complaint)
		})
	}
}

func TestWrongModules(t *testing.T) {
	alias := func(entries ...*xlapb.HloInputOutputAliasProto_Entry) func(*xlapb.HloModuleProto) {
		return func(m *xlapb.HloModuleProto) { m.InputOutputAlias = &xlapb.HloInputOutputAliasProto{Entries: entries} }
	}
	for complaint, spoil := range map[string]func(*xlapb.HloModuleProto){
		"no host_program_shape": func(m *xlapb.HloModuleProto) { m.HostProgramShape = nil },
		"host_program_shape is": func(m *xlapb.HloModuleProto) { m.HostProgramShape.Parameters = nil },
		"id 99":                 func(m *xlapb.HloModuleProto) { m.EntryComputationId = 99 },
		"the root":              func(m *xlapb.HloModuleProto) { m.Computations[2].RootId = 99 },
		"repeats the id":        func(m *xlapb.HloModuleProto) { m.Computations[2].Instructions[1].Id = 1 },
		"parameter number":      func(m *xlapb.HloModuleProto) { m.Computations[2].Instructions[1].ParameterNumber = 0 },
		"names no parameter":    alias(&xlapb.HloInputOutputAliasProto_Entry{ParameterNumber: 7}),
		"pairs the output":      alias(&xlapb.HloInputOutputAliasProto_Entry{ParameterNumber: 1}),
		"repeats an output":     alias(&xlapb.HloInputOutputAliasProto_Entry{}, &xlapb.HloInputOutputAliasProto_Entry{}),
	} {
		module := hlotest.Module(prelude + "y = f32[2,3] negate x")
		spoil(module)
		expectError(t, hlotest.Bytes(module), status.InvalidArgument, complaint)
	}
	expectError(t, []byte("no module"), status.InvalidArgument, "9 bytes")
}

func TestWhatIsLackingIsNamed(t *testing.T) {
	expectError(t, hlotest.Bytes(hlotest.Module(prelude+"y = f32[2,3] infeed x")), status.Unimplemented, "infeed")
	custom := hlotest.Bytes(hlotest.Module(prelude + "y = f32[] custom-call | custom_call_target: 'mine'"))
	expectError(t, custom, status.Unimplemented, "custom-call", "mine")
	module := hlotest.Module(prelude + "y = f32[2,3] convert x")
	module.Computations[2].Instructions[3].Shape.ElementType = 21
	expectError(t, hlotest.Bytes(module), status.Unimplemented, "s4")
}

func TestReadsWrappedModuleInAnyOrder(t *testing.T) {
	message := hlotest.Module(prelude + "dead = f32[] negate s; y = f32[2,3] negate x; z = f32[2,3] add y x")
	slices.Reverse(message.Computations[2].Instructions)
	module, err := hlo.Read(hlotest.Bytes(&xlapb.HloProto{HloModule: message}))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, in := range module.Entry.Instructions {
		names = append(names, in.Name)
	}
	if !slices.Equal(names, []string{"x", "y", "z"}) || len(module.Entry.Parameters) != 3 {
		t.Errorf("the entry has %v and %d parameters", names, len(module.Entry.Parameters))
	}
}

func TestShapes(t *testing.T) {
	columns := hlo.Shape{DType: tensor.Float32, Dims: []int{2, 3, 4}, Layout: hlo.Layout{0, 2, 1}}
	nested := hlo.Tuple(hlo.Array(tensor.Int8), hlo.Tuple(hlo.Tuple(), columns))
	if got := nested.String(); got != "(s8[], ((), f32[2,3,4]{0,2,1}))" {
		t.Errorf("the text is %s", got)
	}
	if part, leaf, err := nested.At(1, 1); err != nil || leaf != 1 || !part.Equal(columns) || nested.Bytes() != 97 {
		t.Errorf("element 1, 1 is %v at leaf %d: %v", part, leaf, err)
	}
	if back, err := hlo.ShapeFromProto(nested.Proto()); err != nil || !back.Equal(nested) {
		t.Errorf("the message reads as %v: %v", back, err)
	}
	if got := columns.Strides(); !slices.Equal(got, []int{1, 8, 2}) {
		t.Errorf("the strides are %v", got)
	}
	for _, bad := range []hlo.Shape{
		hlo.Array(tensor.String), hlo.Array(tensor.Int8, -1), hlo.Array(tensor.Int8, 1<<40, 0, 1<<40),
		{DType: tensor.Int8, Dims: []int{1, 1}, Layout: hlo.Layout{1, 1}},
	} {
		if err := hlo.Tuple(bad).Validate(); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%v gives %v", bad, err)
		}
	}
}
