package control

import (
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/rendezvous"
)

func TestValues(t *testing.T) {
	x := Floats(3, -1)
	constant := Attrs{"dtype": tensor.Float32, "value": status.Must(x.Proto())}
	partly := Attrs{"dtype": tensor.Float32, "shape": tensor.Ranked(tensor.Shape{2, -1})}
	Check(t, []Case{
		{Op: "Const", Attrs: constant, Want: List{x}},
		{Op: "HostConst", Attrs: constant, Want: List{x}},
		{Op: "_EagerConst", In: []any{x}, Want: List{x}},
		{Op: "FakeParam", Attrs: partly, Want: List{Iota(2, 0)}},
		{Op: "DeviceIndex", Attrs: Attrs{"device_names": []string{"GPU", "CPU", "TPU"}}, Want: List{Int(1)}},
		{Op: "DeviceIndex", Name: "no CPU", Attrs: Attrs{"device_names": []string{"GPU", "TPU"}}, Want: List{Int(2)}},
	})
}

// intFunctions is a library of functions from int32 scalars to one result.
type intFunctions map[string]func(args []int32) *tensor.Tensor

func (f intFunctions) Call(_ *op.Env, function op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	defer tensor.ReleaseAll(args)
	var numbers []int32
	for _, arg := range args {
		numbers = append(numbers, tensor.Data[int32](arg)[0])
	}
	return List{f[function.Name](numbers)}, nil
}

func TestCallsBranchesAndLoops(t *testing.T) {
	s := NewScript(t)
	s.Env.Functions = intFunctions{
		"double":      func(x []int32) *tensor.Tensor { return Int(2 * x[0]) },
		"negate":      func(x []int32) *tensor.Tensor { return Int(-x[0]) },
		"below100":    func(x []int32) *tensor.Tensor { return tensor.Scalar(x[0] < 100) },
		"appendDigit": func(x []int32) *tensor.Tensor { return Int(10*x[1] + x[0]) },
	}
	named := func(name string) *tfpb.NameAttrList { return &tfpb.NameAttrList{Name: name} }
	double, negate, three, oneInt := named("double"), named("negate"), List{Int(3)}, []tensor.DType{tensor.Int32}
	for _, name := range []string{"PartitionedCall", "StatefulPartitionedCall"} {
		s.Gives(Int(6), name, Attrs{"f": double, "Tout": oneInt}, three)
	}
	either := Attrs{"then_branch": double, "else_branch": negate, "Tout": oneInt}
	cases := Attrs{"branches": []*tfpb.NameAttrList{double, negate}, "Tout": oneInt}
	loop := Attrs{"cond": named("below100"), "body": double}
	for _, prefix := range []string{"", "Stateless"} {
		s.Gives(Int(6), prefix+"If", either, tensor.Scalar(true), three)
		s.Gives(Int(-3), prefix+"If", either, tensor.Scalar(false), three)
		for index, want := range map[int32]int32{0: 6, 1: -3, 2: -3, -1: -3} { // The last branch is the default.
			s.Gives(Int(want), prefix+"Case", cases, Int(index), three)
		}
		s.Gives(Int(192), prefix+"While", loop, three)
		s.Gives(Int(100), prefix+"While", loop, List{Int(100)})
	}
	digits := Attrs{"body": named("appendDigit")}
	s.Gives(Int(3147), "For", digits, Int(1), Int(8), Int(3), three)
	s.Gives(Int(321), "For", digits, Int(2), Int(0), Int(-1), three)
}

func TestWhatIsSentIsReceived(t *testing.T) {
	s := NewScript(t)
	s.Env.Rendezvous = &rendezvous.Step{Table: new(rendezvous.Table)}
	device := s.Env.Device.FullName
	key := func(name string) Attrs {
		return Attrs{"tensor_name": name, "send_device": device, "send_device_incarnation": 1, "recv_device": device}
	}
	for _, prefix := range []string{"", "_", "_Host"} {
		s.Do(prefix+"Send", key("a"), Ints(1, 2))
		s.Do(prefix+"Send", key("b"), Ints(3))
		for name, want := range map[string][]int32{"a": {1, 2}, "b": {3}} {
			attrs := key(name)
			attrs["tensor_type"] = tensor.Int32
			Shows(t, tensor.Data[int32](s.Do(prefix+"Recv", attrs)), want, prefix+"Send", prefix+"Recv")
		}
	}
}
