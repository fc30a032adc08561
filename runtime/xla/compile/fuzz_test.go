package compile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/fuzztest"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/execute"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/hlo/hlotest"
	"libtfgo/runtime/xla/program"
)

// sampleModules returns the cases of TestOpcodes, the example's module, and what those leave out.
func sampleModules() []*xlapb.HloModuleProto {
	example := &xlapb.HloModuleProto{}
	status.Check(proto.Unmarshal(status.Must(os.ReadFile("../../../examples/replicas/step.pb")), example))
	const state = "s = (s32[],f32[3]) parameter; i = s32[] get-tuple-element s;"
	texts := []string{
		"test:;" + state + "n = s32[] constant 3; r = pred[] compare i n | comparison_direction: 'LT';" +
			"body:;" + state + "v = f32[3] get-tuple-element s | tuple_index: 1; one = s32[] constant 1; j = s32[] add i one;" +
			"w = f32[3] tanh v; r = (s32[],f32[3]) tuple j w; main:; x = (s32[],f32[3]) parameter; " +
			"r = (s32[],f32[3]) while x @body @test",
		textOf("f32[2,5] f32[]", "m = f32[2] reduce x y @max | dimensions: 1; b = f32[2,5] broadcast m | dimensions: 0; "+
			"d = f32[2,5] subtract x b; r = f32[2,5] exponential d"),
		textOf("f32[5] f32[]", "r = f32[3] reduce-window x y @max | "+
			"window {dimensions {size: 2 padding_high: 1 stride: 2 window_dilation: 1 base_dilation: 1}}"),
		textOf("f32[]", "c = f32[2] constant 1 2; e = f32[2] exponential c; t = f32[] call x @twice; "+
			"b = f32[2] broadcast t; r = f32[2] divide e b"),
		textOf("f32[2]", "s = f32[2] all-reduce x @sum; t = f32[2] all-to-all s | dimensions: 0; "+
			"r = f32[4] all-gather t | dimensions: 0"),
		textOf("f32[2]", "p = f32[2] collective-permute x | source_target_pairs {source: 1}; "+
			"r = f32[1] reduce-scatter p @sum | dimensions: 0"),
	}
	for _, c := range opcodeCases {
		texts = append(texts, textOf(c.parameters, c.body))
	}
	for _, c := range layerCases {
		texts = append(texts, layerText(layerKinds[0], true, c.tail))
	}
	modules := []*xlapb.HloModuleProto{example}
	for _, text := range texts {
		modules = append(modules, withoutUncalled(hlotest.Module(library+text)))
	}
	return modules
}

// withoutUncalled drops the computations on which an edit would be wasted.
func withoutUncalled(module *xlapb.HloModuleProto) *xlapb.HloModuleProto {
	needed := []int64{module.EntryComputationId}
	for _, computation := range module.Computations {
		for _, in := range computation.Instructions {
			needed = append(needed, in.CalledComputationIds...)
		}
	}
	module.Computations = slices.DeleteFunc(module.Computations, func(c *xlapb.HloComputationProto) bool {
		return !slices.Contains(needed, c.Id)
	})
	return module
}

// mendSignature makes a module declare what its entry computation does, as few edits would leave it.
func mendSignature(module *xlapb.HloModuleProto) {
	for _, computation := range module.Computations {
		if computation.Id != module.EntryComputationId {
			continue
		}
		module.HostProgramShape = &xlapb.ProgramShapeProto{}
		for _, in := range computation.Instructions {
			if in.Opcode == "parameter" {
				module.HostProgramShape.Parameters = append(module.HostProgramShape.Parameters, in.Shape)
			}
			if in.Id == computation.RootId {
				module.HostProgramShape.Result = in.Shape
			}
		}
	}
}

const (
	fuzzedReplicas = 2
	marginBytes    = 256
)

// runOn runs with arguments of a pattern, and results and temporaries that start as filler and lie between margins
// of it. It returns the results, or nil.
func runOn(t *testing.T, e *execute.Executable, filler byte) (results [][]byte) {
	var margins [][]byte
	memory := func(size int) []byte {
		all := program.AlignedBytes(size + 2*marginBytes)
		copy(all, bytes.Repeat([]byte{filler}, len(all)))
		margins = append(margins, all[:marginBytes], all[marginBytes+size:])
		return all[marginBytes:][:size]
	}
	calls := make([]execute.Call, e.Replicas())
	for r := range calls {
		calls[r] = execute.Call{Team: fuzztest.Team(t), Scratch: unsafe.Pointer(unsafe.SliceData(memory(e.ScratchBytes())))}
		for _, leaf := range hlo.Tuple(e.Parameters()...).Leaves() {
			count := leaf.Dims.Count()
			argument := memory(leaf.Bytes())
			copy(argument, hlotest.Encode(leaf.DType, slices.Repeat([]float64{1, -2, 0, 3, 100}, count/5+1)[:count]))
			calls[r].Arguments = append(calls[r].Arguments, unsafe.Pointer(unsafe.SliceData(argument)))
		}
		for _, leaf := range e.Result().Leaves() {
			results = append(results, memory(leaf.Bytes()))
			calls[r].Results = append(calls[r].Results, unsafe.Pointer(unsafe.SliceData(results[len(results)-1])))
		}
	}
	err := e.Run(calls...)
	e.Unload()
	isWritten := func(margin []byte) bool { return bytes.Count(margin, []byte{filler}) != marginBytes }
	if slices.ContainsFunc(margins, isWritten) {
		t.Error("the run has written outside its memory")
	}
	if fuzztest.Refused(t, err) {
		return nil
	}
	return results
}

// FuzzHLO compiles a module and runs it. The results must be the same after storing and loading it, and must not
// depend on what was in or around its memory.
func FuzzHLO(f *testing.F) {
	samples := fuzztest.NewSamples(f, sampleModules())
	f.Fuzz(func(t *testing.T, script []byte) {
		module := samples.Edited(t, script)
		fuzztest.Watch(t)
		e, err := Compile(hlotest.Bytes(module), Options{Replicas: fuzzedReplicas})
		if fuzztest.Refused(t, err) {
			mendSignature(module)
			if e, err = Compile(hlotest.Bytes(module), Options{Replicas: fuzzedReplicas}); fuzztest.Refused(t, err) {
				return
			}
		}
		loaded, err := execute.Load(e.Marshal())
		if err != nil {
			t.Fatal(err)
		}
		const maxBytes = 1 << 18
		if hlo.Tuple(e.Parameters()...).Bytes()+e.Result().Bytes()+e.ScratchBytes() > maxBytes {
			return
		}
		first, second := runOn(t, e, 0), runOn(t, loaded, 0x41)
		if first != nil && second != nil && !slices.EqualFunc(first, second, bytes.Equal) {
			t.Errorf("one run gives %.64x, and another %.64x", first, second)
		}
	})
}

// The places in a stored program's header, and its present version, as docs/xla.md gives them.
const (
	checksumAt, versionAt, constantsAt, headerBytes = 8, 12, 16, 64
	formatVersion                                   = 2
)

// sealed puts the checksum right.
func sealed(stored []byte) []byte {
	sum := crc32.Checksum(stored[versionAt:], crc32.MakeTable(crc32.Castagnoli))
	binary.LittleEndian.PutUint32(stored[checksumAt:], sum)
	return stored
}

// editedNumbers returns a stored program in which one number has been changed, added or removed.
func editedNumbers(random *rand.Rand, stored []byte, start int) []byte {
	var starts []int
	for at := start; at < len(stored); at++ {
		if at == start || stored[at-1] < 0x80 {
			starts = append(starts, at)
		}
	}
	if len(starts) == 0 || random.IntN(16) == 0 {
		return append(stored[:constantsAt:constantsAt], fuzztest.Bytes(random, stored[constantsAt:])...)
	}
	at := fuzztest.Pick(random, starts)
	old, size := binary.Varint(stored[at:])
	head, tail := stored[:at], stored[at+max(size, 1):]
	number := func(n int64) []byte { return binary.AppendVarint(nil, n) }
	switch random.IntN(6) {
	case 0: // If it is the length of a list, that gains an item.
		return slices.Concat(head, number(old+1), number(fuzztest.Number(random, 1)), tail)
	case 1:
		return slices.Concat(head, number(old-1), tail[min(1, len(tail)):])
	}
	return slices.Concat(head, number(fuzztest.Number(random, old)), tail)
}

// FuzzAOT loads stored programs whose checksum has been put right. It does not run them: a forged one is trusted, as
// machine code is.
func FuzzAOT(f *testing.F) {
	var samples [][]byte
	for _, module := range sampleModules() {
		samples = append(samples, mustCompile(f, hlotest.Bytes(module), Options{Replicas: fuzzedReplicas}).Marshal())
	}
	fuzztest.AddScripts(f, len(samples))
	f.Fuzz(func(t *testing.T, script []byte) {
		sample, edits := fuzztest.Script(script, len(samples))
		stored := slices.Clone(samples[sample])
		start := headerBytes + int(binary.LittleEndian.Uint64(stored[constantsAt:]))
		for _, random := range edits {
			stored = editedNumbers(random, stored, start)
		}
		fuzztest.Watch(t)
		e, err := execute.Load(sealed(stored))
		if fuzztest.Refused(t, err) {
			expectCode(t, err, status.InvalidArgument, "AOT result")
		} else if !bytes.Equal(e.Marshal(), stored) || e.ScratchBytes() < 0 {
			t.Errorf("the loaded program has other bytes, or %d of scratch", e.ScratchBytes())
		}
	})
}
