package xla

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"testing"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/xla/xlatest"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
)

// changed returns the attributes of a case, with some replaced.
func changed(name string, changes Attrs) Attrs {
	attrs := xlatest.Named(name).Attrs()
	maps.Copy(attrs, changes)
	return attrs
}

func TestBadCallsAreNamed(t *testing.T) {
	module, matrix := string(xlatest.Named("even size").Module()), []tensor.Partial{tensor.Ranked(tensor.Shape{3, 3})}
	replaced := func(old, other string) string {
		return string(bytes.Replace([]byte(module), []byte(old), []byte(other), 1))
	}
	var cases []Case
	for _, c := range []struct {
		changes Attrs
		code    status.Code
		says    string
	}{
		{Attrs{"module": ""}, status.InvalidArgument, "damaged or cut off"},
		{Attrs{"module": "module @jit_f {"}, status.InvalidArgument, "MLIR's text"},
		{Attrs{"module": replaced("StableHLO_v1", "StableHLO_v2")}, status.Unimplemented, `"StableHLO_v2.`},
		{Attrs{"module": replaced("R\x0d", "R\x0f")}, status.Unimplemented, "version 7 of MLIR's bytecode"},
		{Attrs{"module": replaced("reshape_v1", "reshape_v9")}, status.Unimplemented, "reshape_v9 is not implemented"},
		{Attrs{"version": 11}, status.Unimplemented, "version 11 of the calling convention"},
		{Attrs{"dim_args_spec": []string{"0.0"}}, status.Unimplemented, "dim_args_spec"},
		{Attrs{"platforms": []string{"CUDA"}}, status.NotFound, `["CUDA"]`},
		{Attrs{"platforms": []string{"CUDA", "CPU"}}, status.InvalidArgument, "must take the index of one first"},
		{Attrs{"Tout": []tensor.DType{tensor.Int32}}, status.InvalidArgument, "f32[2,2], and the output is int32"},
		{Attrs{"Sout": matrix}, status.InvalidArgument, "f32[2,2], and Sout has the shape [3,3]"},
		{Attrs{"Sout": []tensor.Partial{}}, status.InvalidArgument, "Sout has 0 shapes"},
		{Attrs{"Sout": []tensor.Partial{}, "Tout": []tensor.DType{}}, status.InvalidArgument, "gives 1 results"},
	} {
		cases = append(cases, Case{
			Name: c.says, Op: "XlaCallModule", Attrs: changed("even size", c.changes), In: []any{Iota(4)},
			Code: c.code, Says: c.says,
		})
	}
	disabled := func(check string) Attrs {
		return changed("even size", Attrs{"platforms": []string{"CUDA"}, "disabled_checks": []string{"platform", check}})
	}
	Check(t, append(cases,
		Case{Op: "XlaCallModule", Attrs: disabled(""), In: []any{Iota(6)}, Want: List{Iota(2, 3)}},
		Case{
			Op: "XlaCallModule", Attrs: disabled(""), In: []any{Iota(2, 2)},
			Code: status.InvalidArgument, Says: "argument 0 is f32[2,2], and the module takes f32[?]",
		},
		Case{
			Op: "XlaCallModule", Attrs: disabled("shape_assertions"), In: []any{Iota(5)},
			Code: status.InvalidArgument, Says: "differ in their numbers of elements",
		}))
}

func TestAModuleThatIsCutOffIsRefused(t *testing.T) {
	for _, name := range []string{"tokens", "mixed in 0.9.0"} {
		c := xlatest.Named(name)
		for length := range len(c.Module()) {
			_, err := TryBlurring(t, NewEnv(), 0, c.Op, changed(name, Attrs{"module": string(c.Module()[:length])}), c.Args()...)
			if status.CodeOf(err) != status.InvalidArgument {
				t.Fatalf("%d bytes of %q give %v", length, name, err)
			}
		}
	}
}

func TestLackingNamesAllThatIsMissing(t *testing.T) {
	for _, c := range xlatest.Cases() {
		var want []string
		if c.Name == "unknown custom call" {
			want = []string{"custom call my_kernel", "type i4", "vhlo.outfeed_v1"}
		}
		got, err := Lacking(c.NodeDef)
		if !slices.Equal(got, want) || (err != nil) != (c.Name == "other platform") {
			t.Errorf("%s lacks %q, with the error %v", c.Name, got, err)
		}
	}
}

func TestShapesShareTheirPackedWeights(t *testing.T) {
	c := xlatest.Named("built-in weights")
	env := newEnv(t)
	run := func(rows int) {
		x := Iota(rows, 48)
		defer x.Release()
		tensor.ReleaseAll(status.Must(TryBlurring(t, env, 0, c.Op, c.Attrs(), x)))
	}
	before := buffer.InUse()
	run(8)
	packed := buffer.InUse() - before
	var running sync.WaitGroup
	for range 3 {
		running.Go(func() {
			for rows := range limits.XLACachedShapes + 10 {
				run(rows + 8)
			}
		})
	}
	running.Wait()
	if held := buffer.InUse() - before; packed < 48*40*4 || held != packed {
		t.Errorf("one shape holds %d bytes, and many hold %d", packed, held)
	}
}

func TestAContextKeepsSoManyOps(t *testing.T) {
	env := newEnv(t)
	first := cacheOf(env.Resources, op.Identity{})
	if cacheOf(env.Resources, op.Identity{}) != first {
		t.Error("an op has not kept its cache")
	}
	x := Iota(8, 48)
	defer x.Release()
	var held [2]int64
	for round := range held {
		for i := range limits.XLACachedOps {
			attrs := changed("built-in weights", Attrs{"_variant": 2*i + round})
			tensor.ReleaseAll(status.Must(TryBlurring(t, env, 0, "XlaCallModule", attrs, x)))
		}
		held[round] = buffer.InUse()
	}
	if held[1] > held[0]+held[0]/10 {
		t.Errorf("the memory in use has grown from %d to %d bytes", held[0], held[1])
	}
}
