package variable

import (
	"testing"
	"testing/synctest"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/resource"
)

func reference(s *Script, value *tensor.Tensor) *tensor.Tensor {
	attrs := Attrs{"dtype": value.DType(), "shape": tensor.Partial{}, "shared_name": resource.AnonymousName}
	return s.Do("Assign", nil, s.Do("VariableV2", attrs), value)
}

func TestScattersOfBothForms(t *testing.T) {
	s := NewScript(t)
	for how, want := range map[string]*tensor.Tensor{
		"Update": Floats(6, 8, 4), "Add": Floats(18, 8, 30), "Sub": Floats(6, 8, 18), "Mul": Floats(72, 8, 192),
		"Div": Floats(2, 8, 3), "Min": Floats(6, 8, 2), "Max": Floats(12, 8, 24),
	} {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float16, tensor.Int64} {
			start, updates := As(dtype, Floats(12, 8, 24)), As(dtype, Floats(2, 6, 4))
			for name, indices := range map[string]*tensor.Tensor{
				"Scatter": Ints(2, 0, 2), "ScatterNd": Shaped(Ints(2, 0, 2), 3, 1),
			} {
				if name == "ScatterNd" && (how == "Mul" || how == "Div") {
					continue
				}
				variable := holding(s, start)
				s.Do("Resource"+name+how, nil, variable, indices, updates)
				expect(s, variable, As(dtype, want))
				expect(s, s.Do(name+how, nil, reference(s, start), indices, updates), As(dtype, want))
			}
		}
	}
}

func TestPartialUpdates(t *testing.T) {
	s := NewScript(t)
	variable := holding(s, Iota(3, 2))
	s.Do("ResourceScatterAdd", nil, variable, Ints(2), tensor.Scalar[float32](10))
	s.Do("ResourceScatterNdUpdate", Attrs{"bad_indices_policy": "IGNORE"}, variable,
		Shaped(Ints(0, 1, 5, 0), 2, 2), Floats(7, 8))
	s.Do("ResourceStridedSliceAssign", nil, variable, Ints(1), Ints(2), Ints(1), Floats(-1))
	s.Fails(status.InvalidArgument, "indices[1] = -1", "ResourceScatterUpdate", nil, variable, Ints(0, -1), Iota(2, 2))
	s.Fails(status.InvalidArgument, "have shape [1,2]", "ResourceScatterUpdate", nil, variable, Ints(0), Iota(2))
	s.Fails(status.InvalidArgument, "outside the shape", "ResourceScatterNdAdd", nil, variable, Ints(0, 3), Iota(2, 2))
	s.Fails(status.InvalidArgument, "wrong dtype", "ResourceScatterAdd", nil, variable, Ints(0), Int(1))
	s.Fails(status.InvalidArgument, "must not contain 0", "ResourceScatterDiv", nil, holding(s, Ints(1)), Ints(0), Ints(0))
	expect(s, variable, Shaped(Floats(0, 7, -1, -1, 14, 15), 3, 2))
	s.Gives(Floats(15, 7), "ResourceGatherNd", float, variable, Shaped(Ints(2, 1, 0, 1), 2, 2))
	s.Fails(status.InvalidArgument, "3 coordinates", "ResourceGatherNd", float, variable, Ints(0, 0, 0))
}

func TestScatteredObjectsLiveAsLongAsTheirPlace(t *testing.T) {
	s := NewScript(t)
	value := Floats(1)
	anonymous := Attrs{"dtype": tensor.Float32, "shape": tensor.Partial{}, "shared_name": resource.AnonymousName}
	made := List{Run(t, s.Env, "VarHandleOp", anonymous)[0]}
	s.Do("AssignVariableOp", nil, made[0], value)
	other := handle(s, "other", tensor.Float32)
	variable := holding(s, Shaped(other, 1))
	s.Do("ResourceScatterUpdate", nil, variable, Int(0), made[0])
	tensor.ReleaseAll(made)
	if value.Exclusive() {
		t.Error("the scattered handle was dropped")
	}
	s.Do("ResourceScatterUpdate", nil, variable, Int(0), other)
	if !value.Exclusive() {
		t.Error("the overwritten handle was kept")
	}
}

func TestCounters(t *testing.T) {
	s, limit := NewScript(t), Attrs{"limit": 2, "T": tensor.Int32}
	for name, counter := range map[string]*tensor.Tensor{
		"ResourceCountUpTo": holding(s, Int(0)), "CountUpTo": reference(s, Int(0)),
	} {
		s.Gives(Int(0), name, limit, counter)
		s.Gives(Int(1), name, limit, counter)
		s.Fails(status.OutOfRange, "limit of 2", name, limit, counter)
		expect(s, counter, Int(2))
	}
	s.Fails(status.InvalidArgument, "scalar", "ResourceCountUpTo", limit, holding(s, Ints(0)))
}

func TestTemporaryVariables(t *testing.T) {
	value, named := Floats(1, 2), Attrs{"var_name": "sum", "T": tensor.Float32}
	LeaksNothing(t, func(s *Script) {
		ref := s.Do("TemporaryVariable", Attrs{
			"dtype": tensor.Float32, "shape": tensor.Ranked(tensor.Shape{2}), "var_name": "sum",
		})
		s.Gives(value, "DestroyTemporaryVariable", named, s.Do("AssignAdd", nil, ref, value))
		s.Fails(status.NotFound, `"sum"`, "DestroyTemporaryVariable", named, ref)
	})
}

func TestAMutexAdmitsOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScript(t)
		s.Env.Closing = new(cancel.Manager)
		mutex := s.Do("MutexV2", nil)
		Run(t, s.Env, "MutexLock", nil, mutex)[0].Release() // Dropping a lock frees the mutex.
		held, results := s.Do("MutexLock", nil, mutex), make(chan error, 2)
		for range 2 {
			go func() {
				_, err := Try(t, s.Env, "MutexLock", nil, mutex)
				results <- err
			}()
		}
		synctest.Wait()
		if len(results) != 0 {
			t.Fatal("the mutex was locked twice")
		}
		s.Do("ConsumeMutexLock", nil, held)
		s.Fails(status.InvalidArgument, "has not been consumed", "ConsumeMutexLock", nil, held)
		synctest.Wait()
		Shows(t, len(results), 1, "MutexV2", "MutexLock", "ConsumeMutexLock")
		if t.Failed() || <-results != nil {
			t.Fatal("the mutex did not pass to one of those that waited")
		}
		s.Env.Closing.Cancel(cancel.ErrCancelled)
		if status.CodeOf(<-results) != status.Cancelled {
			t.Error("closing did not cancel the wait")
		}
	})
}
