package compile

import (
	"slices"
	"testing"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/xla/xlatest"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/xla/execute"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/hlo/hlotest"
)

func TestStableHLOIsCompiledStoredAndLoaded(t *testing.T) {
	for _, name := range []string{"layers of any size", "transforms", "solvers of float32", "built-in weights", "tokens"} {
		c := xlatest.Named(name)
		inputs, want := c.Inputs(), c.Outputs()
		shapes := slicex.Map(inputs, func(x *tensor.Tensor) hlo.Shape { return hlo.Array(x.DType(), x.Shape()...) })
		loaded := status.Must(execute.Load(mustCompile(t, c.Module(), Options{Arguments: shapes}).Marshal()))
		defer loaded.Unload()
		got := c.Outputs()
		for _, result := range got {
			clear(result.Bytes())
		}
		pointer := (*tensor.Tensor).Pointer
		status.Check(loaded.Run(execute.Call{Arguments: slicex.Map(inputs, pointer), Results: slicex.Map(got, pointer)}))
		for o := range want {
			optest.Equal(t, got[o], want[o], 1e-4)
		}
	}
}

func TestStableHLOThatCannotBeCompiledSaysWhy(t *testing.T) {
	module := xlatest.Named("even size").Module()
	_, err := Compile(module, Options{})
	expectCode(t, err, status.InvalidArgument, "argument 0 is f32[?], so the shapes of the arguments must be given")
	_, err = Compile(module, Options{Arguments: []hlo.Shape{hlotest.Shape("f32[3]")}})
	expectCode(t, err, status.InvalidArgument, "a shape assertion has failed")
	_, err = Compile(slices.Concat([]byte("\x30\x00\x00\x00"), module), Options{})
	expectCode(t, err, status.InvalidArgument, "mlir_module_serialized")
}
