package tensorarray

import (
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/resource"
)

var (
	float, flow = Attrs{"dtype": tensor.Float32}, Iota()
	zero, one   = Int(0), Int(1)
	longs       = tensor.Vector[int64]
)

func TestEveryVersionWritesAndReadsOnce(t *testing.T) {
	two, first, second, both, indices := Int(2), Floats(0, 1), Floats(2, 3), Iota(2, 2), Ints(0, 1)
	for _, v := range []string{"", "V2", "V3"} {
		LeaksNothing(t, func(s *Script) {
			s.Env.Step = new(resource.Manager)
			defer s.Env.Step.Close()
			array := s.Do("TensorArray"+v, Attrs{"dtype": tensor.Float32, "dynamic_size": true}, zero)
			s.Do("TensorArrayWrite"+v, nil, array, one, second, flow)
			s.Gives(two, "TensorArraySize"+v, nil, array, flow)
			s.Fails(status.InvalidArgument, "never written", "TensorArrayRead"+v, float, array, zero, flow)
			s.Fails(status.InvalidArgument, "already been written", "TensorArrayWrite"+v, nil, array, one, first, flow)
			s.Do("TensorArrayWrite"+v, nil, array, zero, first, flow)
			s.Gives(both, "TensorArrayGather"+v, float, array, indices, flow)
			s.Fails(status.InvalidArgument, "cleared", "TensorArrayRead"+v, float, array, zero, flow)
			s.Do("TensorArrayWrite"+v, nil, array, two, first, flow) // Left for the end of the run.
		})
	}
}

func TestAnArrayEndsWithItsHandle(t *testing.T) {
	env, value, before := NewEnv(), Floats(1), buffer.InUse()
	made := Run(t, env, "TensorArrayV3", float, one)
	made = append(made, Run(t, env, "TensorArrayGradV3", Attrs{"source": "s"}, made[0], flow)...)
	made = append(made, Run(t, env, "TensorArrayWriteV3", nil, made[2], zero, value, flow)...)
	tensor.ReleaseAll(made)
	if buffer.InUse() != before || !value.Exclusive() {
		t.Error("the array or its gradient is still held")
	}
}

func TestCuttingAndJoining(t *testing.T) {
	s, keeps := NewScript(t), Attrs{"dtype": tensor.Float32, "clear_after_read": false}
	array := s.Do("TensorArrayV3", keeps, Int(3))
	s.Fails(status.InvalidArgument, "has size 3", "TensorArraySplitV3", nil, array, Iota(3, 2), longs(3), flow)
	s.Do("TensorArraySplitV3", nil, array, Iota(3, 2), longs(2, 0, 1), flow)
	joined := s.All("TensorArrayConcatV3", float, array, flow)
	Equal(t, joined[0], Iota(3, 2), 0)
	Equal(t, joined[1], longs(2, 0, 1), 0)
	s.Fails(status.InvalidArgument, "inconsistent shapes", "TensorArrayGatherV3", float, array, Ints(0, 2), flow)
	s.Fails(status.Unimplemented, "fully defined", "TensorArrayGatherV3", float, array, Ints(), flow)
	s.Fails(status.InvalidArgument, "wrong dtype", "TensorArrayReadV3", Attrs{"dtype": tensor.Int32}, array, zero, flow)
	s.Fails(status.InvalidArgument, "out of range", "TensorArrayWriteV3", nil, array, Int(3), flow, flow)
	s.Do("TensorArrayCloseV3", nil, array)
	s.Fails(status.InvalidArgument, "closed", "TensorArraySizeV3", nil, array, flow)

	array = s.Do("TensorArrayV3", Attrs{"dtype": tensor.Float32, "identical_element_shapes": true}, Int(3))
	s.Do("TensorArrayScatterV3", nil, array, Ints(2), Iota(1, 2), flow)
	s.Fails(status.InvalidArgument, "incompatible", "TensorArrayWriteV3", nil, array, zero, Iota(3), flow)
	s.Gives(Floats(0, 0, 0, 0, 0, 1), "TensorArrayConcatV3", float, array, flow)

	array = s.Do("TensorArray", float, Int(2))
	s.Do("TensorArrayUnpack", nil, array, Iota(2, 3), flow)
	s.Gives(Iota(2, 3), "TensorArrayPack", float, array, flow)
}

func TestGradientsSumAndTakeTheForwardShapes(t *testing.T) {
	for _, v := range []string{"V2", "V3"} {
		s := NewScript(t)
		array := s.Do("TensorArray"+v, Attrs{"dtype": tensor.Float32, "dynamic_size": true}, zero)
		s.Do("TensorArraySplit"+v, nil, array, Iota(3), longs(1, 2), flow)
		gradient := func(source string) *tensor.Tensor {
			return s.Do("TensorArrayGrad"+v, Attrs{"source": source}, array, flow)
		}
		s.Do("TensorArrayWrite"+v, nil, gradient("a"), one, Floats(1, 2), flow)
		s.Do("TensorArrayGrad"+v, Attrs{"source": "second order"}, gradient("a"), flow)
		s.Do("TensorArrayWrite"+v, nil, gradient("a"), one, Floats(10, 20), flow)
		s.Fails(status.InvalidArgument, "whose shape is [1]", "TensorArrayWrite"+v, nil, gradient("a"),
			zero, Floats(1, 2), flow)
		s.Fails(status.InvalidArgument, "summed", "TensorArrayGrad"+v, Attrs{"source": "b"}, gradient("a"), flow)
		s.Fails(status.InvalidArgument, "out of range", "TensorArrayWrite"+v, nil, array, Int(2), Floats(1), flow)
		s.Gives(Floats(0, 11, 22), "TensorArrayConcat"+v, float, gradient("a"), flow)
		s.Gives(Floats(0, 0), "TensorArrayRead"+v, float, gradient("b"), one, flow)
		if v == "V3" {
			batched := s.Do("TensorArrayGradWithShape", Attrs{"source": "c"}, array, flow, Ints(1))
			s.Gives(Shaped(Floats(0, 0), 1, 2), "TensorArrayReadV3", float, batched, one, flow)
		}
	}
}

func TestStacks(t *testing.T) {
	ints, two := Attrs{"elem_type": tensor.Int32}, Int(2)
	LeaksNothing(t, func(s *Script) {
		limited := s.Do("StackV2", ints, two)
		for v, stack := range map[string]*tensor.Tensor{"": s.Do("Stack", ints), "V2": limited} {
			s.Fails(status.InvalidArgument, "empty stack", "StackPop"+v, ints, stack)
			s.Fails(status.InvalidArgument, "wrong dtype", "StackPush"+v, nil, stack, flow)
			s.Gives(zero, "StackPush"+v, nil, stack, zero)
			s.Gives(one, "StackPush"+v, nil, stack, one)
			s.Gives(one, "StackPop"+v, ints, stack)
			s.Do("StackPush"+v, nil, stack, one)
		}
		s.Fails(status.InvalidArgument, "max_size of 2", "StackPushV2", nil, limited, one)
		s.Do("StackCloseV2", nil, limited)
		s.Fails(status.InvalidArgument, "closed", "StackPopV2", ints, limited)
	})
}

func TestEveryVersionScattersSplitsAndCloses(t *testing.T) {
	for _, v := range []string{"", "V2", "V3"} {
		s := NewScript(t)
		array := s.Do("TensorArray"+v, float, Int(2))
		s.Do("TensorArrayScatter"+v, nil, array, Ints(1, 0), Iota(2, 2), flow)
		s.Gives(Floats(2, 3), "TensorArrayRead"+v, float, array, zero, flow)

		array = s.Do("TensorArray"+v, float, Int(2))
		s.Do("TensorArraySplit"+v, nil, array, Iota(3), longs(1, 2), flow)
		name := array
		if v == "" { // The oldest gradient op takes the value of the reference.
			name = Held(array)
		}
		gradient := s.Do("TensorArrayGrad"+v, Attrs{"source": "a"}, name, flow)
		s.Do("TensorArrayWrite"+v, nil, gradient, one, Floats(5, 6), flow)
		s.Gives(Floats(0, 5, 6), "TensorArrayConcat"+v, float, gradient, flow)
		s.Gives(Iota(3), "TensorArrayConcat"+v, float, array, flow)

		s.Gives(Int(2), "TensorArraySize"+v, nil, array, flow)
		s.Do("TensorArrayClose"+v, nil, array)
		_, err := Try(t, s.Env, "TensorArraySize"+v, nil, array, flow)
		Shows(t, status.CodeOf(err), status.InvalidArgument, "TensorArrayClose"+v)
	}
}

func TestAClosedStackTakesNothing(t *testing.T) {
	s, ints := NewScript(t), Attrs{"elem_type": tensor.Int32}
	for v, stack := range map[string]*tensor.Tensor{"": s.Do("Stack", ints), "V2": s.Do("StackV2", ints, Int(2))} {
		s.Gives(one, "StackPush"+v, nil, stack, one)
		s.Do("StackClose"+v, nil, stack)
		_, err := Try(t, s.Env, "StackPush"+v, nil, stack, one)
		Shows(t, status.CodeOf(err), status.InvalidArgument, "StackClose"+v)
	}
}
