package hlo

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
)

func resized(arrays []Shape, dims ...int) []Shape {
	return slicex.Map(arrays, func(array Shape) Shape { return array.sized(dims...) })
}

// expectCombiner checks that c makes one element of each array out of two.
func (c *Computation) expectCombiner(arrays ...Shape) {
	scalars := resized(arrays)
	result := oneOrTuple(scalars)
	if c.Root.Shape.IsTuple() {
		result = Tuple(scalars...)
	}
	c.expect(result, slices.Concat(scalars, scalars)...)
}

func inferMap(in *Instruction) Shape {
	arrays := in.arrays(0, len(in.Operands))
	in.Called[0].expect(in.declared().sized(), resized(arrays)...)
	return arrays[0].as(in.Shape.DType)
}

// reduced returns the first half of the operands. The second holds their initial values.
func (in *Instruction) reduced() []Shape {
	require(len(in.Operands)%2 == 0, "it takes arrays and as many initial values, and has %d operands", len(in.Operands))
	arrays := in.arrays(0, len(in.Operands)/2)
	for i, array := range arrays {
		in.expect(len(arrays)+i, array.sized())
	}
	in.Called[0].expectCombiner(arrays...)
	return arrays
}

func inferReduce(in *Instruction) Shape {
	arrays := in.reduced()
	x := arrays[0]
	return oneOrTuple(resized(arrays, Pick(x.Dims, OtherAxes(x.Rank(), in.axes(x.Rank())))...))
}

// windowPlaces returns how often the window fits along each dimension.
func (in *Instruction) windowPlaces(dims []int) []int {
	window := in.Window.GetDimensions()
	require(len(window) == len(dims), "its window has %d dimensions, and must have %d", len(window), len(dims))
	places := make([]int, len(dims))
	for i, w := range window {
		require(min(w.Size, w.Stride, w.WindowDilation, w.BaseDilation) > 0 && max(w.Size, w.Stride) <= limits.XLAElements,
			"dimension %d of its window has the size %d, the stride %d and the dilations %d and %d, which must be positive",
			i, w.Size, w.Stride, w.BaseDilation, w.WindowDilation)
		room := padded(dims[i], w.PaddingLow, w.PaddingHigh, w.BaseDilation-1) - padded(int(w.Size), 0, 0, w.WindowDilation-1)
		if room >= 0 {
			places[i] = room/int(w.Stride) + 1
		}
	}
	return places
}

func inferReduceWindow(in *Instruction) Shape {
	arrays := in.reduced()
	return oneOrTuple(resized(arrays, in.windowPlaces(arrays[0].Dims)...))
}

func inferSelectAndScatter(in *Instruction) Shape {
	x := in.array(0)
	in.expect(1, x.sized(in.windowPlaces(x.Dims)...))
	in.expect(2, x.sized())
	in.Called[0].expect(Array(tensor.Bool), x.sized(), x.sized())
	in.Called[1].expectCombiner(x)
	return x
}

func inferSort(in *Instruction) Shape {
	arrays := in.arrays(0, len(in.Operands))
	in.axis(arrays[0].Rank())
	var pairs []Shape
	for _, array := range arrays {
		pairs = append(pairs, array.sized(), array.sized())
	}
	in.Called[0].expect(Array(tensor.Bool), pairs...)
	return oneOrTuple(arrays)
}

func inferTopK(in *Instruction) Shape {
	x := in.typed(0, ordered)
	last := x.Rank() - 1
	require(last >= 0 && in.K >= 0 && in.K <= int64(x.Dims[last]),
		"it cannot take %d elements from the rows of %v", in.K, x)
	top := x.sized(append(slices.Clone(x.Dims[:last]), int(in.K))...)
	return Tuple(top, top.as(tensor.Int32))
}

func inferBatchNorm(in *Instruction) Shape {
	x := in.typed(0, floats)
	require(in.FeatureIndex >= 0 && in.FeatureIndex < int64(x.Rank()), "%v has no dimension %d", x, in.FeatureIndex)
	features := in.typed(1, floats).sized(x.Dims[in.FeatureIndex])
	for i := 1; i < len(in.Operands); i++ {
		if in.Opcode == "batch-norm-grad" && i == 4 {
			in.expect(i, x)
		} else {
			in.expect(i, features)
		}
	}
	if in.Opcode == "batch-norm-inference" {
		return x
	}
	return Tuple(x, features, features)
}

// inferCollective takes the size of a group from the result, as only the compiler knows the number of replicas.
func inferCollective(in *Instruction) Shape {
	in.array(0)
	results, declared := make([]Shape, len(in.Operands)), in.Shape.Leaves()
	require(len(declared) == len(results), "its shape is %v for %d operands", in.Shape, len(results))
	for i := range results {
		x := in.array(i)
		results[i] = x
		if len(in.Called) > 0 {
			in.Called[0].expectCombiner(x)
		}
		switch {
		case in.Opcode == "all-to-all" && len(in.Dimensions) == 0:
			in.expect(i, results[0])
		case in.Opcode == "all-to-all":
			require(len(results) == 1, "it splits a dimension, and has %d operands", len(results))
			in.axis(x.Rank())
		case in.Opcode != "all-reduce" && declared[i].Rank() == x.Rank():
			axis, dims := in.axis(x.Rank()), slices.Clone(x.Dims)
			dims[axis] = declared[i].Dims[axis]
			results[i] = x.sized(dims...)
		}
	}
	if in.Shape.IsTuple() {
		return Tuple(results...)
	}
	return results[0]
}

// ReplicaGroups returns the groups of a collective, which hold each replica once. It throws if they do not.
func (in *Instruction) ReplicaGroups(replicas int) (groups [][]int) {
	for _, group := range slices.Concat(in.GetReplicaGroups(), in.CollectiveDeviceList.GetReplicaGroups()) {
		require(len(group.ReplicaIds) > 0, "one of its replica groups is empty")
		groups = append(groups, Ints(group.ReplicaIds))
	}
	if p := in.CollectiveDeviceList.GetIotaReplicaGroupList(); p != nil {
		grid, order := Array(tensor.Int32, Ints(p.IotaReshapeDims)...), Ints(p.IotaTransposePerm)
		isPermutation := len(order) == grid.Rank() && areAxes(grid.Rank(), order)
		require(grid.Validate() == nil && grid.Dims.Count() == replicas && isPermutation && p.NumDevicesPerGroup > 0,
			"its replica groups, %v transposed by %v, do not hold %d replicas", p.IotaReshapeDims, order, replicas)
		dims, strides := tensor.Shape(Pick(grid.Dims, order)), Pick(grid.Strides(), order)
		members, point := make([]int, replicas), make([]int, len(order))
		for i := range members {
			dims.Unravel(point, i)
			for axis, index := range point {
				members[i] += index * strides[axis]
			}
		}
		groups = slices.Collect(slices.Chunk(members, int(p.NumDevicesPerGroup)))
	}
	if len(groups) == 0 {
		return [][]int{OtherAxes(replicas)}
	}
	require(len(slices.Concat(groups...)) == replicas && areAxes(replicas, groups...),
		"its replica groups %v must hold each of the %d replicas once", groups, replicas)
	return groups
}
