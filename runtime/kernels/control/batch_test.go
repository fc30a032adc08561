package control

import (
	"maps"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
)

// shifter is a library whose function "shift" adds its second argument to its first. It notes each first argument.
type shifter struct{ batches [][]float32 }

func (s *shifter) Call(_ *op.Env, function op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	defer tensor.ReleaseAll(args)
	if function.Name != "shift" {
		return List{args[1].Retain()}, nil
	}
	var given, shifted []float32
	for _, value := range tensor.Data[float32](args[0]) {
		given, shifted = append(given, value), append(shifted, value+tensor.Data[float32](args[1])[0])
	}
	s.batches = append(s.batches, given)
	flat := Floats(shifted...)
	defer flat.Release()
	return List{Shaped(flat, args[0].Shape()...)}, nil
}

func batching(changes Attrs) Attrs {
	attrs := Attrs{
		"f": &tfpb.NameAttrList{Name: "shift"}, "Tout": []tensor.DType{tensor.Float32},
		"num_batch_threads": 1, "max_batch_size": 4, "batch_timeout_micros": 10_000_000,
	}
	maps.Copy(attrs, changes)
	return attrs
}

func TestABatchIsPaddedAndSplitToTheAllowedSizes(t *testing.T) {
	splitting := Attrs{"allowed_batch_sizes": []int{2}, "enable_large_batch_splitting": true}
	for _, c := range []struct {
		attrs Attrs
		want  [][]float32
	}{
		{nil, [][]float32{{0, 1, 2, 3, 4, 5}}},
		{Attrs{"allowed_batch_sizes": []int{3, 4}}, [][]float32{{0, 1, 2, 3, 4, 5}}},
		{Attrs{"allowed_batch_sizes": []int{2, 4}}, [][]float32{{0, 1, 2, 3, 4, 5, 0, 1}}},
		{splitting, [][]float32{{0, 1, 2, 3}, {4, 5, 4, 5}}},
	} {
		s, functions := NewScript(t), &shifter{}
		s.Env.Functions = functions
		want := Shaped(Floats(10, 11, 12, 13, 14, 15), 3, 2)
		s.Gives(want, "BatchFunction", batching(c.attrs), List{Iota(3, 2)}, List{Floats(10)})
		Shows(t, functions.batches, c.want)
	}
}

func TestBadBatchesAreRefused(t *testing.T) {
	const name, invalid = "BatchFunction", status.InvalidArgument
	s, ten := NewScript(t), List{Floats(10)}
	s.Env.Functions = &shifter{}
	s.Gives(Floats(), name, batching(nil), List{Iota(0, 2)}, ten)
	s.Fails(invalid, "5 rows, and max_batch_size is 4", name, batching(nil), List{Iota(5)}, ten)
	s.Fails(invalid, "has 2 rows, and in_tensors[1] has 3", name, batching(nil), List{Iota(2), Iota(3)}, ten)
	s.Fails(invalid, "rank 1", name, batching(nil), List{Iota()}, ten)
	s.Fails(invalid, "rising", name, batching(Attrs{"allowed_batch_sizes": []int{4, 2}}), List{Iota(2)}, ten)
	s.Fails(invalid, "must end with", name, batching(Attrs{"allowed_batch_sizes": []int{2}}), List{Iota(2)}, ten)
	s.Fails(status.FailedPrecondition, "a row for each of the 2", name,
		batching(Attrs{"f": &tfpb.NameAttrList{Name: "other"}}), List{Iota(2)}, ten)
}
