package matmul

import (
	"cmp"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "Einsum", Types: op.Types{"T": tensor.Numbers}, New: func(a *op.Attrs) op.Kernel {
		e := parseEquation(a.String("equation"), a.Int("N"))
		return op.Kernel{Shape: e.shape, Run: e.run}
	}})
}

// operand is a tensor with a stride for each label. The stride is zero if the tensor lacks the label or has it at size
// one. If a label appears twice, its stride steps along the diagonal.
type operand struct {
	tensor  *tensor.Tensor
	strides []int
}

func (o operand) has(label int) bool { return o.strides[label] != 0 }

// contraction is one run of an equation, on tensors that are not empty.
type contraction struct {
	*op.Call
	sizes []int
}

func (e *equation) run(c *op.Call) {
	inWorkingType(c, func(result *tensor.Tensor) {
		k := contraction{c, e.sizes(&c.Shapes)}
		input := func(i int) operand { return k.operand(factorOf(c, i, result.DType()), &e.inputs[i]) }
		a, out := input(0), k.operand(result, &e.output)
		if k.count(k.labels(out, out.has)) < result.Count() { // Only a diagonal is computed.
			prim.Fill(c.Team(), result, nil)
		}
		if len(e.inputs) == 1 {
			a.tensor = c.Converted(a.tensor, result.DType())
			k.copy(out, k.sumAllBut(a, out, out))
			return
		}
		b := input(1)
		k.multiply(out, k.sumAllBut(a, b, out), k.sumAllBut(b, a, out))
	})
}

func (k contraction) operand(t *tensor.Tensor, term *subscripts) operand {
	o, stride := operand{t, k.Dims(len(k.sizes))}, 1
	for axis, size := range slices.Backward(t.Shape()) {
		if size > 1 {
			o.strides[term.labelAt(axis, t.Rank(), len(k.sizes))] += stride
		}
		stride *= size
	}
	return o
}

// labels returns those of o's labels that pass the test, outermost first.
func (k contraction) labels(o operand, test func(label int) bool) []int {
	labels := k.Dims(len(k.sizes))[:0]
	for label := range k.sizes {
		if o.has(label) && test(label) {
			labels = append(labels, label)
		}
	}
	slices.SortFunc(labels, func(a, b int) int { return cmp.Compare(o.strides[b], o.strides[a]) })
	return labels
}

func (k contraction) pick(values, labels []int) []int {
	picked := k.Dims(len(labels))
	for i, label := range labels {
		picked[i] = values[label]
	}
	return picked
}

func (k contraction) count(labels []int) int { return tensor.Shape(k.pick(k.sizes, labels)).Count() }

// temp returns a new operand that has the labels in the given order.
func (k contraction) temp(dtype tensor.DType, labels []int) operand {
	o, stride := operand{k.Temp(dtype, k.count(labels)), k.Dims(len(k.sizes))}, 1
	for _, label := range slices.Backward(labels) {
		o.strides[label] = stride
		stride *= k.sizes[label]
	}
	return o
}

func (k contraction) copy(dst, src operand) {
	labels := k.labels(dst, dst.has)
	prim.Copy(k.Team(), k.pick(k.sizes, labels),
		prim.Strided{Tensor: dst.tensor, Strides: k.pick(dst.strides, labels)},
		prim.Strided{Tensor: src.tensor, Strides: k.pick(src.strides, labels)})
}

// sumAllBut sums o over the labels that neither of the others has, as a product with ones.
func (k contraction) sumAllBut(o, other, out operand) operand {
	kept := func(label int) bool { return other.has(label) || out.has(label) }
	summed := k.labels(o, func(label int) bool { return !kept(label) })
	if len(summed) == 0 {
		return o
	}
	dtype := workingType(o.tensor.DType())
	sums, ones := k.temp(dtype, k.labels(o, kept)), k.temp(dtype, summed)
	prim.Fill(k.Team(), ones.tensor, k.Converted(k.Own(tensor.Scalar[int32](1)), dtype))
	k.multiply(sums, o, ones)
	return sums
}

// merged returns the stride of the one dimension that the labels form in o, if they do.
func (k contraction) merged(o operand, labels []int) (stride int, ok bool) {
	stride = 1
	for i, label := range labels {
		if i > 0 && stride != o.strides[label]*k.sizes[label] {
			return 0, false
		}
		stride = o.strides[label]
	}
	return stride, true
}

// matrix returns o as a matrix, if its rows or its columns lie together.
func (k contraction) matrix(o operand, rows, cols []int) (matrix, bool) {
	rowStride, rowsMerge := k.merged(o, rows)
	colStride, colsMerge := k.merged(o, cols)
	return matrix{o.tensor, k.count(rows), k.count(cols), rowStride, colStride},
		rowsMerge && colsMerge && (rowStride == 1 || colStride == 1)
}

// arranged returns o if it is laid out as a batch of matrices. Otherwise it returns a new, unfilled operand that is.
func (k contraction) arranged(o operand, batch, rows, cols []int) (operand, matrix) {
	m, ok := k.matrix(o, rows, cols)
	if !ok {
		o = k.temp(o.tensor.DType(), slices.Concat(batch, rows, cols))
		m, _ = k.matrix(o, rows, cols)
	}
	return o, m
}

// multiply sets out to the product of a and b, summed over the labels that out lacks. Both must have those.
func (k contraction) multiply(out, a, b operand) {
	batch := k.labels(out, func(label int) bool { return a.has(label) && b.has(label) })
	rows := k.labels(a, func(label int) bool { return !b.has(label) })
	cols := k.labels(b, func(label int) bool { return !a.has(label) })
	larger := a
	if b.tensor.Count() > a.tensor.Count() {
		larger = b
	}
	depth := k.labels(larger, func(label int) bool { return !out.has(label) })
	factor := func(o operand, rows, cols []int) (operand, matrix) {
		arranged, m := k.arranged(o, batch, rows, cols)
		if arranged.tensor != o.tensor {
			k.copy(arranged, o)
		}
		return arranged, m
	}
	a, left := factor(a, rows, depth)
	b, right := factor(b, depth, cols)
	result, product := k.arranged(out, batch, rows, cols)
	multiply(k.Call, prim.Batch{
		Shape: k.pick(k.sizes, batch), A: k.pick(a.strides, batch),
		B: k.pick(b.strides, batch), C: k.pick(result.strides, batch),
	}, product, left, right)
	if result.tensor != out.tensor {
		k.copy(out, result)
	}
}
