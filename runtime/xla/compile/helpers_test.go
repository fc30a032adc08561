package compile

import (
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/xla/execute"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/hlo/hlotest"
	"libtfgo/runtime/xla/program"
)

// library holds the computations that the tests' modules call.
const library = `
	sum:; a = f32[] parameter; b = f32[] parameter; c = f32[] add a b
	max:; a = f32[] parameter; b = f32[] parameter; c = f32[] maximum a b
	second:; a = f32[] parameter; b = f32[] parameter
	minus:; a = f32[] parameter; b = f32[] parameter; c = f32[] subtract a b
	ge:; a = f32[] parameter; b = f32[] parameter; c = pred[] compare a b | comparison_direction: 'GE'
	twice:; a = f32[] parameter; c = f32[] add a a
	negative:; a = f32[] parameter; c = f32[] negate a
	sumByDot:; a = f32[] parameter; b = f32[] parameter; u = f32[1] reshape a; v = f32[1] reshape b
		both = f32[2] concatenate u v | dimensions: 0
		ones = f32[2] constant 1 1
		c = f32[] dot both ones | dot_dimension_numbers {lhs_contracting_dimensions: 0 rhs_contracting_dimensions: 0}
`

func moduleOf(text string) []byte {
	if !strings.Contains(text, "main:") {
		text = "main:;" + text
	}
	return hlotest.Bytes(hlotest.Module(library + text))
}

func mustCompile(t testing.TB, module []byte, options Options) *execute.Executable {
	t.Helper()
	e, err := Compile(module, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Unload)
	return e
}

// arraysOf reads lists of numbers with commas between the lists.
func arraysOf(text string) (arrays [][]float64) {
	for list := range strings.SplitSeq(text, ",") {
		arrays = append(arrays, hlotest.Numbers(strings.Fields(list)))
	}
	return arrays
}

// placesOf returns where in memory each element is, in row-major order.
func placesOf(shape hlo.Shape) []int {
	v, places := loop.View{Dims: shape.Dims, Strides: shape.Strides()}, make([]int, shape.Dims.Count())
	for i := range places {
		places[i] = v.DistanceTo(i)
	}
	return places
}

func callFor(e *execute.Executable, arguments [][]float64) (call execute.Call) {
	for i, leaf := range hlo.Tuple(e.Parameters()...).Leaves() {
		laidOut := make([]float64, len(arguments[i]))
		for k, place := range placesOf(leaf) {
			laidOut[place] = arguments[i][k]
		}
		call.Arguments = append(call.Arguments, unsafe.Pointer(unsafe.SliceData(hlotest.Encode(leaf.DType, laidOut))))
	}
	for _, leaf := range e.Result().Leaves() {
		call.Results = append(call.Results, unsafe.Pointer(unsafe.SliceData(program.AlignedBytes(leaf.Bytes()))))
	}
	return call
}

func read(shape hlo.Shape, data []unsafe.Pointer) (arrays [][]float64) {
	for i, leaf := range shape.Leaves() {
		laidOut, array := hlotest.Decode(leaf.DType, unsafe.Slice((*byte)(data[i]), leaf.Bytes())), []float64{}
		for _, place := range placesOf(leaf) {
			array = append(array, laidOut[place])
		}
		arrays = append(arrays, array)
	}
	return arrays
}

// run also checks that the arguments stay as they are.
func run(t testing.TB, e *execute.Executable, arguments [][]float64) [][]float64 {
	t.Helper()
	call, parameters := callFor(e, arguments), hlo.Tuple(e.Parameters()...)
	before := read(parameters, call.Arguments)
	if err := e.Run(call); err != nil {
		t.Fatal(err)
	}
	expectArrays(t, read(parameters, call.Arguments), before)
	return read(e.Result(), call.Results)
}

func expectArrays(t testing.TB, got, want [][]float64) {
	t.Helper()
	near := func(x, y float64) bool {
		return x == y || math.IsNaN(x) && math.IsNaN(y) || y != math.Trunc(y) && math.Abs(x-y) <= 1e-5*math.Abs(y)
	}
	if !slices.EqualFunc(got, want, func(x, y []float64) bool { return slices.EqualFunc(x, y, near) }) {
		t.Fatalf("got %.40v\nwant %.40v", shortened(got), shortened(want))
	}
}

func shortened(arrays [][]float64) (short [][]float64) {
	for _, array := range arrays {
		short = append(short, array[:min(len(array), 40)])
	}
	return short
}

func columnMajor(s hlo.Shape) hlo.Shape {
	s.Layout, s.Elements = hlo.OtherAxes(s.Rank()), slices.Clone(s.Elements)
	for i := range s.Elements {
		s.Elements[i] = columnMajor(s.Elements[i])
	}
	return s
}

// expectResults runs a module as it is, and then with other layouts after storing and loading it.
func expectResults(t *testing.T, text string, arguments, want [][]float64) {
	t.Helper()
	module := moduleOf(text)
	e := mustCompile(t, module, Options{})
	expectArrays(t, run(t, e, arguments), want)
	options := Options{Arguments: columnMajor(hlo.Tuple(e.Parameters()...)).Elements, Result: new(columnMajor(e.Result()))}
	loaded, err := execute.Load(mustCompile(t, module, options).Marshal())
	if err != nil {
		t.Fatal(err)
	}
	defer loaded.Unload()
	expectArrays(t, run(t, loaded, arguments), want)
}
