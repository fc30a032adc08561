package sparse

import (
	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/boxed"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	boxed.Register(boxed.OneTensor, 1)
	op.Register(
		op.Def{Name: "SerializeSparse", New: op.Fixed(shapeSerialize, runSerialize)},
		op.Def{Name: "SerializeManySparse", New: op.Fixed(shapeSerializeMany, runSerializeMany)},
		op.Def{Name: "DeserializeSparse", New: op.Fixed(shapeDeserialize, runDeserialize)},
		op.Def{Name: "DeserializeManySparse", New: op.Fixed(shapeDeserialize, runDeserialize)},
	)
}

// pack makes element i of output 0, a string or a variant, hold t.
func pack(c *op.Call, i int, t *tensor.Tensor) {
	if c.OutType(0) == tensor.Variant {
		t.Seal()
		op.Out[tensor.Object](c, 0)[i] = boxed.New(boxed.OneTensor, t)
		return
	}
	message := status.Must(t.Proto())
	if t.DType() == tensor.String { // The compact form, so that the bytes are TensorFlow's: all lengths, then all text.
		for _, text := range message.StringVal {
			message.TensorContent = protowire.AppendVarint(message.TensorContent, uint64(len(text)))
		}
		for _, text := range message.StringVal {
			message.TensorContent = append(message.TensorContent, text...)
		}
		message.StringVal = nil
	}
	op.Out[string](c, 0)[i] = status.Must(textual.Marshal(message))
}

// unpack returns the tensor in element i of input 0, which must have the given dtype and rank.
func unpack(c *op.Call, i int, dtype tensor.DType, rank int) *tensor.Tensor {
	var t *tensor.Tensor
	if c.In(0).DType() == tensor.String {
		t = c.Own(status.Must(textual.Unmarshal(op.In[string](c, 0)[i], dtype)))
	} else if box := boxed.Open(op.In[tensor.Object](c, 0)[i], boxed.OneTensor); box != nil {
		t = box.Tensors[0]
	} else {
		status.Refusef("element %d of serialized_sparse does not hold a tensor", i)
	}
	if t.DType() != dtype || t.Rank() != rank {
		status.Refusef("element %d of serialized_sparse must hold a %v tensor of rank %d, got %v", i, dtype, rank, t)
	}
	return t
}

func shapeSerialize(s *op.Shapes) {
	partsAt(0).check(s)
	s.Set(0, 3)
}

func runSerialize(c *op.Call) {
	for i, part := range c.Inputs() {
		pack(c, i, part)
	}
}

func shapeSerializeMany(s *op.Shapes) {
	_, rank := partsAt(0).check(s)
	wantRank(s, 2, rank, 2)
	s.Set(0, unknown, 3)
	s.Set(0, s.AsShape(2)[0], 3)
}

// runSerializeMany packs each slice along the first axis as a sparse tensor of its own.
func runSerializeMany(c *op.Call) {
	status.Check(buffer.Check(c.OutShape(0)[0], 3*boxed.Overhead))
	c.Out(0)
	e := partsAt(0).read(c)
	e.checkBounds(c)
	e.checkOrder(c)
	inner, shape := c.Temp(tensor.Int64, e.count, e.rank-1), c.Own(c.In(2).View(1, tensor.Shape{e.rank - 1}))
	for n := range e.count {
		copy(tensor.Data[int](inner)[n*(e.rank-1):], e.at(n)[1:])
	}
	_, splits := groupByRow(c, e.rows(c), e.shape[0])
	for row, start := range splits[:e.shape[0]] {
		status.Check(c.Team().Cancel.Err())
		count := splits[row+1] - start
		pack(c, 3*row, c.Own(inner.View(start*(e.rank-1), tensor.Shape{count, e.rank - 1})))
		pack(c, 3*row+1, c.Own(e.values.View(start, tensor.Shape{count})))
		pack(c, 3*row+2, shape)
	}
}

func shapeDeserialize(s *op.Shapes) {
	setSparse(s, unknown, unknown)
	if shape := s.AtLeast(0, 1); !tensor.SizesMatch(shape[len(shape)-1], 3) || shape.Count() == 0 {
		status.Refusef("serialized_sparse must not be empty, and its last size must be 3, got shape %v", shape)
	}
}

func runDeserialize(c *op.Call) {
	batch := c.Shape(0)[:c.In(0).Rank()-1]
	all := buffer.Make[[3]*tensor.Tensor](batch.Count())
	for i := range all {
		all[i] = [3]*tensor.Tensor{
			unpack(c, 3*i, tensor.Int64, 2), unpack(c, 3*i+1, c.OutType(1), 1), unpack(c, 3*i+2, tensor.Int64, 1),
		}
	}
	emitStacked(c, batch, all)
}

// emitStacked makes the outputs one sparse tensor that stacks all the given ones. Its shape is batch, followed by their
// largest size on each axis.
func emitStacked(c *op.Call, batch tensor.Shape, all [][3]*tensor.Tensor) {
	shape := c.Joined(batch, tensor.Data[int](all[0][2]))
	values, rank, total := buffer.Make[*tensor.Tensor](len(all)), len(shape)-len(batch), 0
	for i, held := range all {
		if !held[0].Shape().Equal(tensor.Shape{held[1].Count(), rank}) || held[2].Count() != rank {
			status.Refusef("the parts %v of sparse tensor %d do not make one of rank %d", held, i, rank)
		}
		for axis, size := range tensor.Data[int](held[2]) {
			shape[len(batch)+axis] = max(shape[len(batch)+axis], size)
		}
		values[i], total = held[1], total+held[1].Count()
	}
	out, next := outputPoints(c, 0, total, len(shape)), 0
	for i, held := range all {
		for n := range held[1].Count() {
			batch.Unravel(out.at(next), i)
			copy(out.at(next)[len(batch):], tensor.Data[int](held[0])[n*rank:])
			next++
		}
	}
	c.SetOut(1, chained(c, values...))
	emit.Ints(c, 2, shape...)
}
