package stablehlo

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// message returns one with the opcode that the op's name has in HLO.
func (s *site) message() *hlo.Message {
	return &hlo.Message{Opcode: strings.ReplaceAll(unversioned(s.op), "_", "-")}
}

func plain(s *site) []value { return s.add(s.message()) }

func constant(s *site) []value {
	a := s.get("value")
	shape := typeOf(a.open("a tensor", tensorAttribute).Type()).static()
	literal, isRead := s.literals[a.entry.Index]
	if !isRead {
		_, literal = a.tensor()
		literal.Name = "constant " + strconv.Itoa(a.entry.Index)
		s.literals[a.entry.Index] = literal
	}
	if literal.Shape.Rank() < shape.Rank() {
		return one(s.Broadcast(s.Constant(literal), shape.Dims))
	}
	return one(s.Constant(literal))
}

func compare(s *site) []value {
	directions := []string{"EQ", "NE", "GE", "GT", "LE", "LT"}
	types := []string{"", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}
	return one(s.Compare(directions[s.get("comparison_direction").number(directionAttribute, len(directions))],
		types[s.get("compare_type").number(comparisonAttribute, len(types))], s.x...))
}

func reducePrecision(s *site) []value {
	return one(s.ReducePrecision(s.x[0], s.get("exponent_bits").integer(), s.get("mantissa_bits").integer()))
}

// resultDims returns the sizes that an operand holds if there is such an operand, and else those that are declared.
func (s *site) resultDims(operand int) []int {
	if operand < len(s.x) {
		return s.known(operand)
	}
	return s.resultType(0).static().Dims
}

func prependAxes(s *site) []value {
	sizes, x := s.get("broadcast_sizes").ints(), s.x[0]
	dims := slices.Concat(sizes, x.Shape.Dims)
	return one(s.Broadcast(x, dims, hlo.OtherAxes(len(dims))[len(sizes):]...))
}

func broadcast(s *site) []value {
	return one(s.Broadcast(s.x[0], s.resultDims(1), s.get("broadcast_dimensions").ints()...))
}

func reshape(s *site) []value { return one(s.Reshape(s.x[0], s.resultDims(1)...)) }

func iotaOf(s *site) []value {
	message := &hlo.Message{Opcode: "iota", Dimensions: []int64{s.get("iota_dimension").integer()}}
	return one(s.Add(message, hlo.Array(s.resultType(0).DType, s.resultDims(0)...), nil))
}

func transpose(s *site) []value { return one(s.Transpose(s.x[0], s.get("permutation").ints()...)) }

func reverse(s *site) []value {
	return s.add(&hlo.Message{Opcode: "reverse", Dimensions: s.get("dimensions").int64s()})
}

func alongDimension(s *site) []value {
	message := s.message()
	message.Dimensions = []int64{s.get("dimension").integer()}
	return s.add(message)
}

func dimensionSize(s *site) []value {
	axis, shape := s.get("dimension").integer(), s.x[0].Shape
	if axis < 0 || axis >= int64(shape.Rank()) || shape.Dims[axis] > math.MaxInt32 {
		status.Refusef("%v has no dimension %d whose size fits 32 bits", shape, axis)
	}
	return one(s.Number(tensor.Int32, float64(shape.Dims[axis])))
}

func slice(s *site) []value {
	return one(s.Slice(s.x[0], s.get("start_indices").ints(), s.get("limit_indices").ints(), s.get("strides").ints()))
}

func dynamicSlice(s *site) []value {
	return s.add(&hlo.Message{Opcode: "dynamic-slice", DynamicSliceSizes: s.get("slice_sizes").int64s()})
}

// computedSlice takes starts that depend on the data only if the limits are those starts plus known sizes.
func computedSlice(s *site) []value {
	starts, limits, strides := s.x[1], s.x[2].Origin(), s.known(3)
	isStarts := func(v value) bool { return v.Origin() == starts.Origin() }
	term := slices.IndexFunc(limits.Operands, isStarts)
	hasSteps := slices.ContainsFunc(strides, func(stride int) bool { return stride != 1 })
	if !starts.IsConstant() && limits.Opcode == "add" && term >= 0 && !hasSteps {
		if sizes, ok := s.folder.Ints(limits.Operands[1-term]); ok {
			s.x = s.x[:2]
			return s.add(&hlo.Message{Opcode: "dynamic-slice", DynamicSliceSizes: hlo.Int64s(sizes)})
		}
	}
	return one(s.Slice(s.x[0], s.known(1), s.known(2), strides))
}

func pad(s *site) []value {
	return one(s.Pad(s.x[0], s.x[1],
		s.get("edge_padding_low").ints(), s.get("edge_padding_high").ints(), s.get("interior_padding").ints()))
}

func computedPad(s *site) []value {
	return one(s.Pad(s.x[0], s.x[1], s.known(2), s.known(3), s.known(4)))
}

// indexing reads the dimension numbers of a gather or a scatter. The last two are missing from the first version.
func (s *site) indexing(window, collapsed, starts, batch, indexBatch string) *xlapb.GatherDimensionNumbers {
	numbers := &xlapb.GatherDimensionNumbers{
		OffsetDims: s.get(window).int64s(), CollapsedSliceDims: s.get(collapsed).int64s(),
		StartIndexMap: s.get(starts).int64s(), IndexVectorDim: s.get("index_vector_dim").integer(),
	}
	if s.get(batch).entry != nil {
		numbers.OperandBatchingDims, numbers.StartIndicesBatchingDims = s.get(batch).int64s(), s.get(indexBatch).int64s()
	}
	return numbers
}

func gather(s *site) []value {
	message := &hlo.Message{Opcode: "gather", GatherDimensionNumbers: s.indexing(
		"offset_dims", "collapsed_slice_dims", "start_index_map", "operand_batching_dims", "start_indices_batching_dims")}
	if len(s.x) > 2 {
		message.GatherSliceSizes, s.x = hlo.Int64s(s.known(2)), s.x[:2]
	} else {
		message.GatherSliceSizes = s.get("slice_sizes").int64s()
	}
	return s.add(message)
}

func scatter(s *site) []value {
	numbers := s.indexing("update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims",
		"input_batching_dims", "scatter_indices_batching_dims")
	return s.add(&hlo.Message{Opcode: "scatter", ScatterDimensionNumbers: numbers}, s.region(0))
}
