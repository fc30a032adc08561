package list

import (
	"slices"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	_ "libtfgo/runtime/kernels/array"
	_ "libtfgo/runtime/kernels/reduce"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
)

var (
	float          = Attrs{"element_dtype": tensor.Float32}
	anyShape, pair = Int(-1), Ints(2)
	longs          = tensor.Vector[int64]
)

func matrix(values ...float32) *tensor.Tensor { return Shaped(Floats(values...), len(values)/2, 2) }

func expect(s *Script, list, want *tensor.Tensor) {
	s.T.Helper()
	s.Gives(want, "TensorListStack", Attrs{"element_dtype": want.DType()}, list, anyShape)
}

func TestListsAreValues(t *testing.T) {
	one, two, item, three := Int(1), Int(2), Floats(1, 2), Int(3)
	zeros, set, pushed := matrix(0, 0, 0, 0), matrix(0, 0, 1, 2), matrix(0, 0, 1, 2, 1, 2)
	LeaksNothing(t, func(s *Script) {
		first := s.Do("TensorListReserve", float, pair, two)
		second := s.Do("TensorListSetItem", nil, first, one, item)
		third := s.Do("TensorListPushBack", nil, second, item)
		popped := s.All("TensorListPopBack", float, third, anyShape)
		Equal(t, popped[1], item, 0)
		for list, want := range map[*tensor.Tensor]*tensor.Tensor{first: zeros, second: set, third: pushed, popped[0]: set} {
			expect(s, list, want)
		}
		s.Gives(three, "TensorListLength", nil, third)
		s.Gives(pair, "TensorListElementShape", Attrs{"shape_type": tensor.Int32}, third)
	})
}

func TestAListThatNobodyElseHoldsChangesInPlace(t *testing.T) {
	env, signature := NewEnv(), op.Lookup("TensorListPushBack")
	push := status.Must(op.Instantiate(signature, op.Values{"element_dtype": op.Value(tensor.Float32)}, ""))
	results := Run(t, env, "EmptyTensorList", float, anyShape, Int(-1))
	original := tensor.Data[tensor.Object](results[0])[0]
	for range 100 {
		status.Check(new(op.Call).Run(push, env, List{results[0], Floats(1)}, results))
	}
	if tensor.Data[tensor.Object](results[0])[0] != original {
		t.Error("the list was copied")
	}
}

func TestUnsetElementsAreZeros(t *testing.T) {
	s := NewScript(t)
	vague := s.Do("TensorListReserve", float, anyShape, Int(1<<31-1))
	s.Gives(Floats(0, 0), "TensorListGetItem", float, vague, Int(5), pair)
	s.Gives(Int(-1), "TensorListElementShape", Attrs{"shape_type": tensor.Int32}, vague)
	s.Fails(status.InvalidArgument, "not fully defined", "TensorListGetItem", float, vague, Int(5), Ints(-1))
	shown := s.Do("TensorListSetItem", nil, vague, Int(1<<30), Floats(7, 8))
	s.Gives(Floats(0, 0), "TensorListGetItem", float, shown, Int(5), anyShape)
	s.Gives(matrix(7, 8, 0, 0), "TensorListGather", float, shown, Ints(1<<30, 3), anyShape)
	Equal(t, s.All("TensorListPopBack", float, shown, Ints(1))[1], Floats(0), 0)
	words := s.Do("TensorListScatterV2", nil, tensor.Vector("a"), Ints(1), anyShape, Int(3))
	expect(s, words, tensor.Vector("", "a", ""))
}

func TestCuttingAndJoining(t *testing.T) {
	s := NewScript(t)
	list := s.Do("TensorListFromTensor", nil, matrix(1, 2, 3, 4), pair)
	expect(s, s.Do("TensorListScatterIntoExistingList", nil, list, matrix(5, 6), Ints(3)), matrix(1, 2, 3, 4, 0, 0, 5, 6))
	expect(s, s.Do("TensorListScatter", nil, matrix(1, 2, 3, 4), Ints(1, 0), pair), matrix(3, 4, 1, 2))
	expect(s, s.Do("TensorListResize", nil, list, Int(1)), matrix(1, 2))
	expect(s, s.Do("TensorListResize", nil, list, Int(0)), matrix())
	expect(s, s.Do("TensorListSetItem", Attrs{"resize_if_index_out_of_bounds": true}, list, Int(2), Floats(9, 9)),
		matrix(1, 2, 3, 4, 9, 9))
	expect(s, s.Do("TensorListConcatLists", float, list, list), matrix(1, 2, 3, 4, 1, 2, 3, 4))
	batch := s.Do("TensorListPushBackBatch", nil, s.Do("Pack", nil, List{list, list}), matrix(5, 6, 7, 8))
	expect(s, s.All("Unpack", Attrs{"num": 2}, batch)[1], matrix(1, 2, 3, 4, 7, 8))

	parts := s.Do("TensorListSplit", nil, Iota(3, 2), Ints(-1, 2), longs(1, 0, 2))
	s.Gives(Iota(3, 2), "TensorListConcat", float, parts)
	longer := s.Do("TensorListResize", nil, parts, Int(4))
	joined := s.All("TensorListConcatV2", float, longer, anyShape, longs(9, 9, 9, 1))
	Equal(t, joined[0], matrix(0, 1, 2, 3, 4, 5, 0, 0), 0)
	Equal(t, joined[1], longs(1, 0, 2, 1), 0)
	s.Fails(status.InvalidArgument, "element 3 is not set", "TensorListConcatV2", float, longer, anyShape, longs())
	s.Fails(status.InvalidArgument, "cannot have -1 rows",
		"TensorListConcatV2", float, longer, anyShape, longs(0, 0, 0, -1))
	s.Fails(status.InvalidArgument, "incompatible", "TensorListStack", float, parts, anyShape)
}

func TestMisusedLists(t *testing.T) {
	s := NewScript(t)
	empty, list := s.Do("EmptyTensorList", float, pair, Int(0)), s.Do("TensorListFromTensor", nil, Iota(2, 2), pair)
	fails := func(says, name string, attrs Attrs, in ...any) {
		t.Helper()
		s.Fails(status.InvalidArgument, says, name, attrs, in...)
	}
	fails("full list", "TensorListPushBack", nil, empty, Floats(1, 2))
	fails("empty list", "TensorListPopBack", float, empty, pair)
	fails("wrong dtype int32", "TensorListPushBack", nil, list, Ints(1, 2))
	fails("shape [3] is incompatible", "TensorListSetItem", nil, list, Int(0), Iota(3))
	fails("index 2 is out of range", "TensorListSetItem", nil, list, Int(2), Iota(2))
	fails("index -1 is out of range", "TensorListGetItem", float, list, Int(-1), pair)
	fails("index 2 is out of range", "TensorListGather", float, list, Ints(0, 2), pair)
	fails("index 2 is out of range", "TensorListScatterV2", nil, Iota(1, 2), Ints(2), pair, Int(2))
	fails("must not be negative", "TensorListScatter", nil, Iota(1, 2), Ints(-1), pair)
	fails("one for each row", "TensorListScatter", nil, Iota(1, 2), Ints(0, 1), pair)
	fails("must not be negative", "TensorListReserve", float, pair, Int(-1))
	fails("only -1", "TensorListReserve", float, Int(2), Int(1))
	fails("num_elements is 3", "TensorListStack", Attrs{"element_dtype": tensor.Float32, "num_elements": 3}, list, pair)
	fails("1 rows of float[3] unused", "TensorListSplit", nil, Iota(3), anyShape, longs(2))
	fails("does not hold a tensor list", "TensorListLength", nil, s.Do("OptionalNone", nil))
	fails("cannot add a list of 0 elements", "AddN", nil, List{empty, list})
	s.Fails(status.ResourceExhausted, "", "TensorListFromTensor", nil, Iota(1<<50, 0), anyShape)
}

func TestGradientsAddAndZeroNestedVariants(t *testing.T) {
	rows, second, update := matrix(1, 2, 3, 4), Ints(1), matrix(10, 20)
	doubled, zeros := matrix(2, 4, 16, 28), matrix(0, 0, 0, 0)
	value := Attrs{"output_types": []tensor.DType{tensor.Variant}, "output_shapes": []tensor.Partial{{}}}
	LeaksNothing(t, func(s *Script) {
		full := s.Do("OptionalFromValue", nil, List{s.Do("TensorListFromTensor", nil, rows, pair)})
		sparse := s.Do("OptionalFromValue", nil, List{s.Do("TensorListScatter", nil, update, second, anyShape)})
		expect(s, s.Do("OptionalGetValue", value, s.Do("AddN", nil, List{sparse, full, full})), doubled)
		expect(s, s.Do("OptionalGetValue", value, s.Do("ZerosLike", nil, full)), zeros)
		none := s.Do("ZerosLike", nil, s.Do("OptionalNone", nil))
		s.Fails(status.InvalidArgument, "does not have a value", "OptionalGetValue", value, none)
		s.Fails(status.InvalidArgument, "1 and 0 components", "AddN", nil, List{full, none})
	})
}

func TestEncodingsAreTensorFlows(t *testing.T) {
	s := NewScript(t)
	list := s.Do("TensorListSetItem", nil, s.Do("TensorListReserve", float, Ints(-1), Int(3)), Int(1), Floats(1, 2))
	encoded := status.Must(list.Proto())
	const minusOne = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
	metadata := encoded.GetVariantVal()[0].GetMetadata()
	if want := "\x02\x00\x02\x01" + minusOne + "\x12\x0b\x08" + minusOne; string(metadata) != want {
		t.Errorf("the metadata is %q, want %q", metadata, want)
	}
	expect(s, status.Must(tensor.FromProto(encoded)), matrix(0, 0, 1, 2, 0, 0))
	for _, damaged := range [][]byte{nil, metadata[:3], slices.Concat([]byte{2, 2, 0}, metadata[3:]), []byte(minusOne)} {
		data := &tfpb.VariantTensorDataProto{Metadata: damaged, Tensors: encoded.GetVariantVal()[0].GetTensors()}
		if _, err := decodeList(data); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("the metadata %q gave %v", damaged, err)
		}
	}
	for optional, has := range map[*tensor.Tensor]bool{
		s.Do("OptionalNone", nil): false, s.Do("OptionalFromValue", nil, List{list}): true,
	} {
		s.Gives(tensor.Scalar(has), "OptionalHasValue", nil, status.Must(tensor.FromProto(status.Must(optional.Proto()))))
	}
}

func TestMaps(t *testing.T) {
	a, b, value, doubled, count := tensor.Scalar("a"), tensor.Scalar("b"), Floats(1, 2), Floats(2, 4), Int(1)
	yes, values := tensor.Scalar(true), Attrs{"value_dtype": tensor.Float32}
	LeaksNothing(t, func(s *Script) {
		one := s.Do("TensorMapInsert", nil, s.Do("EmptyTensorMap", nil), b, value)
		two := s.Do("TensorMapInsert", nil, one, a, value)
		s.Gives(tensor.Vector("a", "b"), "TensorMapStackKeys", Attrs{"key_dtype": tensor.String}, two)
		s.Gives(doubled, "TensorMapLookup", values, s.Do("AddN", nil, List{one, two}), b)
		s.Gives(count, "TensorMapSize", nil, s.Do("TensorMapErase", values, two, b))
		s.Gives(yes, "TensorMapHasKey", nil, two, b)
		s.Fails(status.InvalidArgument, "not among the 1", "TensorMapLookup", values, one, a)
	})
}

func TestEmptyContainers(t *testing.T) {
	s := NewScript(t)
	list := s.Do("EmptyTensorList", float, pair, Int(1))
	s.Gives(Int(0), "TensorListLength", nil, list)
	list = s.Do("TensorListPushBack", nil, list, Floats(1, 2))
	expect(s, list, matrix(1, 2))
	s.Fails(status.InvalidArgument, "", "TensorListPushBack", nil, list, Floats(3, 4))
	s.Gives(tensor.Scalar(false), "OptionalHasValue", nil, s.Do("OptionalNone", nil))
}
