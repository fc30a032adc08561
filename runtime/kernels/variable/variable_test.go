package variable

import (
	"sync"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/resource"
)

var float = Attrs{"dtype": tensor.Float32}

func handle(s *Script, name string, dtype tensor.DType) *tensor.Tensor {
	return s.Do("VarHandleOp", Attrs{"dtype": dtype, "shape": tensor.Partial{}, "shared_name": name})
}

func holding(s *Script, value *tensor.Tensor) *tensor.Tensor {
	variable := handle(s, resource.AnonymousName, value.DType())
	s.Do("AssignVariableOp", nil, variable, value)
	return variable
}

func expect(s *Script, variable, want *tensor.Tensor) {
	s.T.Helper()
	s.Gives(want, "ReadVariableOp", Attrs{"dtype": want.DType()}, variable)
}

func TestAReadKeepsItsValue(t *testing.T) {
	start, doubled := Floats(1, 2), Floats(2, 4)
	LeaksNothing(t, func(s *Script) {
		variable := holding(s, start)
		s.Do("AssignAddVariableOp", nil, variable, start)
		before := s.Do("ReadVariableOp", float, variable)
		s.Do("AssignSubVariableOp", nil, variable, start)
		expect(s, variable, start)
		Equal(t, before, doubled, 0)
	})
}

func TestEveryNumberAccumulates(t *testing.T) {
	s := NewScript(t)
	for dtype := range tensor.Numbers.Members() {
		variable := holding(s, As(dtype, Floats(5, 7)))
		s.Do("AssignAddVariableOp", nil, variable, As(dtype, Floats(3, 1)))
		s.Do("AssignSubVariableOp", nil, variable, As(dtype, Floats(1, 2)))
		expect(s, variable, As(dtype, Floats(7, 6)))
	}
}

func TestNamesDecideWhatIsShared(t *testing.T) {
	s := NewScript(t)
	for name, shared := range map[string]bool{"w": true, "": true, resource.AnonymousName: false} {
		s.Do("AssignVariableOp", nil, handle(s, name, tensor.Float32), Floats(1))
		s.Gives(tensor.Scalar(shared), "VarIsInitializedOp", nil, handle(s, name, tensor.Float32))
	}
}

func TestMisusedVariables(t *testing.T) {
	s := NewScript(t)
	empty, full := handle(s, "empty", tensor.Float32), holding(s, Floats(1, 2))
	s.Fails(status.FailedPrecondition, `"empty"`, "ReadVariableOp", float, empty)
	s.Fails(status.FailedPrecondition, `"empty"`, "DisableCopyOnRead", nil, empty)
	s.Fails(status.NotFound, `"empty"`, "AssignAddVariableOp", nil, empty, Floats(1))
	s.Fails(status.NotFound, `"empty"`, "VariableShape", nil, empty)
	s.Fails(status.NotFound, `"empty"`, "DestroyResourceOp", Attrs{"ignore_lookup_error": false}, empty)
	s.Fails(status.InvalidArgument, "wrong dtype", "ReadVariableOp", Attrs{"dtype": tensor.Int32}, full)
	s.Fails(status.InvalidArgument, "wrong dtype", "AssignVariableOp", nil, full, Ints(1, 2))
	s.Fails(status.InvalidArgument, "wrong dtype", "AssignSubVariableOp", nil, full, Ints(1, 2))
	s.Fails(status.InvalidArgument, "must be equal", "AssignAddVariableOp", nil, full, Floats(1))
	s.Fails(status.InvalidArgument, "must be equal", "AssignVariableOp", Attrs{"validate_shape": true}, full, Floats(1))
	s.Do("AssignVariableOp", nil, full, Iota(3, 1))
	s.Do("DisableCopyOnRead", nil, full)
	s.Gives(Ints(3, 1), "VariableShape", nil, full)
	s.Do("DestroyResourceOp", nil, full)
	s.Gives(tensor.Scalar(false), "VarIsInitializedOp", nil, full)
}

func TestReferenceVariables(t *testing.T) {
	s := NewScript(t)
	ref := s.Do("VariableV2", Attrs{"dtype": tensor.Float32, "shape": tensor.Ranked(tensor.Shape{2})})
	s.Gives(tensor.Scalar(false), "IsVariableInitialized", float, ref)
	s.Fails(status.FailedPrecondition, "not initialized", "AssignAdd", nil, ref, Floats(1, 2))
	s.Fails(status.InvalidArgument, "must be equal", "Assign", nil, ref, Floats(1))
	fed := Floats(1, 2)
	ref = s.Do("Assign", nil, ref, fed)
	tensor.Data[float32](fed)[0] = 100
	ref = s.Do("AssignSub", nil, s.Do("AssignAdd", nil, ref, Floats(5, 5)), Floats(1, 0))
	Equal(t, Held(ref), Floats(5, 7), 0)
	ref = s.Do("Assign", Attrs{"validate_shape": false}, ref, Floats(9))
	Equal(t, Held(ref), Floats(9), 0)
}

func TestThreadsLoseNoUpdates(t *testing.T) {
	s := NewScript(t)
	variable, one := holding(s, Floats(0)), Floats(1)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 100 {
				Run(t, s.Env, "AssignAddVariableOp", nil, variable, one)
				tensor.ReleaseAll(Run(t, s.Env, "ReadVariableOp", float, variable))
			}
		})
	}
	group.Wait()
	expect(s, variable, Floats(400))
}

func TestGather(t *testing.T) {
	s := NewScript(t)
	variable, batched := holding(s, Iota(3, 2)), Attrs{"dtype": tensor.Float32, "batch_dims": 1}
	s.Gives(Shaped(Floats(4, 5, 0, 1), 2, 2), "ResourceGather", float, variable, Ints(2, 0))
	s.Gives(Floats(1, 2, 5), "ResourceGather", batched, variable, Ints(1, 0, 1))
	s.Gives(Iota(0, 2), "ResourceGather", float, variable, Ints())
	s.Gives(tensor.Scalar("b"), "ResourceGather", Attrs{"dtype": tensor.String},
		holding(s, tensor.Vector("a", "b")), Int(1))
	s.Fails(status.InvalidArgument, "indices[1] = 3 is not in [0, 3)", "ResourceGather", float, variable, Ints(0, 3))
	s.Fails(status.InvalidArgument, "must be equal", "ResourceGather", batched, variable, Ints(0))
	s.Fails(status.InvalidArgument, "rank 1 or more", "ResourceGather", float, holding(s, Iota()), Ints(0))
}

func TestTheOldestVariableOpTakesASlice(t *testing.T) {
	s := NewScript(t)
	ref := s.Do("Variable", Attrs{"dtype": tensor.Float32, "shape": tensor.Ranked(tensor.Shape{4})})
	s.Do("Assign", nil, ref, Iota(4))
	s.Do("StridedSliceAssign", nil, ref, Ints(3), Ints(0), Ints(-2), Floats(7, 8))
	Equal(t, Held(ref), Floats(0, 8, 2, 7), 0)
}

func TestReadingSeveralVariables(t *testing.T) {
	s, dtypes := NewScript(t), Attrs{"dtypes": []tensor.DType{tensor.Float32, tensor.Int32}}
	got := s.All("_ReadVariablesOp", dtypes, List{holding(s, Floats(1, 2)), holding(s, Int(3))})
	Equal(t, got[0], Floats(1, 2), 0)
	Equal(t, got[1], Int(3), 0)
}
