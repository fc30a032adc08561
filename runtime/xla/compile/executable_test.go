package compile

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"

	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/execute"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/hlo/hlotest"
	"libtfgo/runtime/xla/program"
)

func expectCode(t *testing.T, err error, code status.Code, words string) {
	t.Helper()
	if status.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %v with %q", err, code, words)
	}
}

func TestWrongOptions(t *testing.T) {
	module, other := moduleOf("x = f32[2,3] parameter"), hlotest.Shape("f32[3,2]")
	unordered := hlotest.Shape("f32[2,3]")
	unordered.Layout = hlo.Layout{0, 0}
	for words, options := range map[string]Options{
		"0 layouts": {Arguments: []hlo.Shape{}}, "argument 0 has": {Arguments: []hlo.Shape{other}},
		"result layout is": {Result: &other},
		"permutation":      {Arguments: []hlo.Shape{unordered}}, "replicas is -1": {Replicas: -1},
	} {
		_, err := Compile(module, options)
		expectCode(t, err, status.InvalidArgument, words)
	}
	e := mustCompile(t, module, Options{})
	expectCode(t, e.Run(), status.InvalidArgument, "1 replicas")
	expectCode(t, e.Run(execute.Call{}), status.InvalidArgument, "takes 1 arrays")
}

func TestCallsThatMultiplyAreRefused(t *testing.T) {
	text, inner := "", "twice"
	for i := range 80 {
		text += fmt.Sprintf("level%d:; x = f32[] parameter; y = f32[] call x @%s; z = f32[] call y @%[2]s;", i, inner)
		inner = fmt.Sprint("level", i)
	}
	_, err := Compile(moduleOf(text+"main:; x = f32[] parameter; y = f32[] call x @"+inner), Options{})
	expectCode(t, err, status.ResourceExhausted, "inlined")
}

// runReplicas gives replica r the argument 10r+1, 10r+2.
func runReplicas(e *execute.Executable) (results [][]float64, err error) {
	calls := make([]execute.Call, e.Replicas())
	for r := range calls {
		calls[r] = callFor(e, [][]float64{{float64(10*r + 1), float64(10*r + 2)}})
	}
	err = e.Run(calls...)
	for _, call := range calls {
		results = append(results, read(e.Result(), call.Results)...)
	}
	return results, err
}

func TestCollectives(t *testing.T) {
	const crossed = " replica_groups {replica_ids: [2,0]} replica_groups {replica_ids: [1,3]}"
	for _, c := range []struct{ instruction, want string }{
		{"u32[] replica-id", "0, 1, 2, 3"},
		{"f32[2] all-reduce x @sum", "64 68, 64 68, 64 68, 64 68"},
		{"f32[2] all-reduce x @sumByDot |" + crossed, "22 24, 42 44, 22 24, 42 44"},
		{"f32[4] all-gather x | dimensions: 0" + crossed, "21 22 1 2, 11 12 31 32, 21 22 1 2, 11 12 31 32"},
		{"f32[1] reduce-scatter x @sum | dimensions: 0" + crossed, "24, 42, 22, 44"},
		{"f32[2] all-to-all x | dimensions: 0" + crossed, "22 2, 11 31, 21 1, 12 32"},
		{"f32[2] collective-permute x | source_target_pairs {source: 3 target: 1}", "0 0, 31 32, 0 0, 0 0"},
		{"f32[2] all-reduce x @max | replica_groups {replica_ids: [0,1,2]} replica_groups {replica_ids: 3}",
			"21 22, 21 22, 21 22, 31 32"},
		{"f32[2] all-reduce x @sum | collective_device_list {iota_replica_group_list " +
			"{num_replica_groups: 2 num_devices_per_group: 2 iota_reshape_dims: [2,2] iota_transpose_perm: [1,0]}}",
			"22 24, 42 44, 22 24, 42 44"},
	} {
		instruction, want := c.instruction, c.want
		t.Run(instruction, func(t *testing.T) {
			got, err := runReplicas(mustCompile(t, moduleOf("x = f32[2] parameter; r = "+instruction), Options{Replicas: 4}))
			if err != nil {
				t.Fatal(err)
			}
			expectArrays(t, got, arraysOf(want))
		})
	}
	for instruction, words := range map[string]string{
		"f32[2] all-reduce x @sum |" + crossed:                          "each of the 2 replicas",
		"f32[6] all-gather x | dimensions: 0":                           "groups of 2 replicas",
		"f32[2] collective-permute x | source_target_pairs {source: 2}": "{2,0}",
	} {
		_, err := Compile(moduleOf("x = f32[2] parameter; r = "+instruction), Options{Replicas: 2})
		expectCode(t, err, status.InvalidArgument, words)
	}
}

func TestReplicasThatPartWaysFail(t *testing.T) {
	module := moduleOf(`share:; x = f32[2] parameter; r = f32[2] all-reduce x @sum; keep:; x = f32[2] parameter
		main:; x = f32[2] parameter; id = u32[] replica-id; i = s32[] convert id
		r = f32[2] conditional i x x @share @keep`)
	_, err := runReplicas(mustCompile(t, module, Options{Replicas: 2}))
	expectCode(t, err, status.InvalidArgument, "same collectives")
}

func aliased(text string, entries ...*xlapb.HloInputOutputAliasProto_Entry) []byte {
	module := hlotest.Module(library + text)
	module.InputOutputAlias = &xlapb.HloInputOutputAliasProto{Entries: entries}
	return hlotest.Bytes(module)
}

func TestDonatedArgumentsAreReplaced(t *testing.T) {
	e := mustCompile(t, aliased("main:; x = f32[2] parameter; y = f32[2] parameter; "+
		"n = f32[2] reverse x | dimensions: 0; r = (f32[2],f32[2]) tuple y n",
		&xlapb.HloInputOutputAliasProto_Entry{OutputShapeIndex: []int64{0}},
		&xlapb.HloInputOutputAliasProto_Entry{OutputShapeIndex: []int64{1}, ParameterNumber: 1, Kind: 2}), Options{})
	if got, want := e.Aliases()[1], (hlo.Alias{Result: 1, Argument: 1, Parameter: 1, Must: true}); got != want {
		t.Errorf("the alias is %+v, want %+v", got, want)
	}
	expectArrays(t, run(t, e, arraysOf("1 2, 3 4")), arraysOf("3 4, 2 1"))
	call := callFor(e, arraysOf("1 2, 3 4"))
	call.Results, call.Scratch = call.Arguments, unsafe.Pointer(&program.AlignedBytes(e.ScratchBytes())[0])
	e.Unload()
	if err := e.Run(call); err != nil {
		t.Fatal(err)
	}
	expectArrays(t, read(e.Result(), call.Arguments), arraysOf("3 4, 2 1"))
}

func TestCancelledRunKeepsDonatedArguments(t *testing.T) {
	module := aliased(`always:; x = f32[] parameter; r = pred[] constant 1
		main:; x = f32[] parameter; r = f32[] while x @twice @always`, &xlapb.HloInputOutputAliasProto_Entry{})
	for _, replicas := range []int{1, 3} {
		e, calls := mustCompile(t, module, Options{Replicas: replicas}), make([]execute.Call, replicas)
		for r := range calls {
			calls[r] = callFor(e, arraysOf("3"))
			calls[r].Results = calls[r].Arguments
		}
		calls[0].Team.Cancel = new(cancel.Manager)
		go calls[0].Team.Cancel.Cancel(cancel.ErrCancelled)
		expectCode(t, e.Run(calls...), status.Cancelled, "cancelled")
		expectArrays(t, read(e.Result(), calls[replicas-1].Arguments), arraysOf("3"))
	}
}

var update = flag.Bool("update", false, "write the fixture of the current format version")

// A fixture holds every case of TestOpcodes as it was once compiled, each with its arguments and results. So a change
// to what a stored number means fails here, and needs a new formatVersion.
func TestStoredProgramsStillRun(t *testing.T) {
	const path = "testdata/programs_v%d.bin"
	if *update {
		var fixture []byte
		for _, c := range append(layerFixtures(t), opcodeCases...) {
			stored := mustCompile(t, moduleOf(textOf(c.parameters, c.body)), Options{}).Marshal()
			for _, field := range []string{string(stored), c.arguments, c.want} {
				fixture = append(binary.LittleEndian.AppendUint32(fixture, uint32(len(field))), field...)
			}
		}
		status.Check(os.WriteFile(fmt.Sprintf(path, formatVersion), fixture, 0o644))
	}
	for version := 1; version <= formatVersion; version++ {
		runFixture(t, fmt.Sprintf(path, version))
	}
}

func runFixture(t *testing.T, path string) {
	fixture := bytes.NewBuffer(status.Must(os.ReadFile(path)))
	next := func() []byte { return fixture.Next(int(binary.LittleEndian.Uint32(fixture.Next(4)))) }
	for done := false; !done; done = fixture.Len() == 0 {
		e, err := execute.Load(next())
		if err != nil {
			t.Fatal(err)
		}
		expectArrays(t, run(t, e, arraysOf(string(next()))), arraysOf(string(next())))
		e.Unload()
	}
}

func TestDamagedProgramsAreRefused(t *testing.T) {
	module := moduleOf("x = f32[2,3] parameter; zero = f32[] constant 0; y = f32[2,3] tanh x; " +
		"r = f32[2] reduce y zero @sum | dimensions: 1")
	stored := mustCompile(t, module, Options{}).Marshal()
	if !bytes.Equal(stored, mustCompile(t, module, Options{}).Marshal()) {
		t.Error("two compilations differ")
	}
	for i := range stored {
		altered := bytes.Clone(stored)
		altered[i] ^= 0x12
		for _, data := range [][]byte{stored[:i], altered} {
			_, err := execute.Load(data)
			expectCode(t, err, status.InvalidArgument, "AOT result")
		}
		if i >= constantsAt {
			_, err := execute.Load(sealed(bytes.Clone(stored[:i])))
			expectCode(t, err, status.InvalidArgument, "malformed")
		}
	}
	stored[versionAt]++
	_, err := execute.Load(sealed(stored))
	expectCode(t, err, status.FailedPrecondition, "version 3")
}

func TestForgedProgramsAreRefusedWithoutAPanic(t *testing.T) {
	stored := mustCompile(t, moduleOf("x = f32[4] parameter; r = f32[4] tanh x"), Options{}).Marshal()
	for name, forge := range map[string]func(*program.Program, *program.Step){
		"an alias of no result":   func(p *program.Program, _ *program.Step) { p.Aliases = []hlo.Alias{{Result: 1}} },
		"no operands":             func(_ *program.Program, s *program.Step) { s.Operands = nil },
		"another kernel":          func(_ *program.Program, s *program.Step) { s.Kernel = program.While },
		"an instruction is cut":   func(_ *program.Program, s *program.Step) { s.Params = s.Params[:5] },
		"no such function":        func(_ *program.Program, s *program.Step) { s.Params[3] = 61 },
		"no rows":                 func(_ *program.Program, s *program.Step) { s.Params[0] = 0 },
		"a billion temporaries":   func(_ *program.Program, s *program.Step) { s.Params[6] = 1 << 30 },
		"a stride that overflows": func(_ *program.Program, s *program.Step) { s.Operands[0].Strides[0] = 1 << 62 },
	} {
		t.Run(name, func(t *testing.T) {
			p := program.Decode(stored)
			forge(p, &p.Steps[0])
			_, err := execute.Load(p.Encode())
			expectCode(t, err, status.InvalidArgument, "malformed")
		})
	}
}
