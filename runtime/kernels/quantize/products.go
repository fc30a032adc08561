package quantize

import (
	"math"
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/exact"
	"libtfgo/runtime/kernels/internal/windows"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{
			Name: "QuantizedMatMul", New: newMatMul,
			Types: op.Types{"T1": onlyBytes, "T2": onlyBytes, "Toutput": onlyWords},
		},
		op.Def{
			Name: "QuantizedConv2D", New: newConv,
			Types: op.Types{"Tinput": onlyBytes, "Tfilter": onlyBytes, "out_type": onlyWords},
		},
	)
}

// factor is a quint8 operand of a product.
type factor struct {
	bytes *tensor.Tensor
	// zero is the level that stands for 0. It is outside 0 to 255 if the range does not contain 0.
	zero int32
}

// centred starts a pipeline that gives the distance of each level from zero.
func (f factor) centred(c *op.Call) *channelwise[float64] {
	return integers(c, f.bytes).with(prim.OpSub, float64(f.zero))
}

// factors returns the first two inputs, whose ranges are the next four, and publishes the range of their product.
func factors(c *op.Call, read func(c *op.Call, x, low int) scale) (a, b factor) {
	scaleA, scaleB, words := read(c, 0, 2), read(c, 1, 4), levelsOf[tensor.QInt32]
	stepOf := func(s scale) float32 { return (s.high - s.low) / float32(s.steps()) }
	step := stepOf(scaleA) * stepOf(scaleB)
	scale{words, step * float32(words.least), step * float32(words.greatest)}.publish(c)
	return factorOf(c.In(0), scaleA), factorOf(c.In(1), scaleB)
}

func factorOf(bytes *tensor.Tensor, s scale) factor { return factor{bytes, int32(s.unclamped(0))} }

// fitsTiles reports whether the distances from zero fit int16.
func (f factor) fitsTiles() bool {
	return f.zero > math.MaxUint8-math.MaxInt16 && f.zero < math.MaxInt16
}

// onTiles returns the kernel of a product that packs its second factor, if that suits. Run gets the packed weights, or
// nil.
func onTiles(
	shape func(*op.Shapes), run func(*op.Call, *prim.Narrow), transposed bool, suits func(tensor.Shape, *simd.Narrow) bool,
) op.Kernel {
	const weights, low, high = 1, 4, 5
	packing := &op.Packing{Weights: weights, Parameters: []int{low, high}, Run: run}
	packing.Pack = func(team parallel.Team, inputs []*tensor.Tensor) *prim.Narrow {
		tiles := exact.Tiles(false)
		if tiles == nil || inputs[low].Count() != 1 || inputs[high].Count() != 1 || !suits(inputs[weights].Shape(), tiles) {
			return nil
		}
		s := scale{levelsOf[tensor.QUint8], tensor.Data[float32](inputs[low])[0], tensor.Data[float32](inputs[high])[0]}
		b := factorOf(inputs[weights], s)
		if !b.fitsTiles() {
			return nil
		}
		return exact.Pack(team, tiles, b.bytes, transposed, -int(b.zero))
	}
	plain := func(c *op.Call) { run(c, nil) }
	return op.Kernel{Shape: shape, Run: packing.Or(plain, exact.RepaysPacking), Packing: packing}
}

// matMul says which factors of a matrix product are transposed.
type matMul struct{ transposeA, transposeB bool }

func newMatMul(a *op.Attrs) op.Kernel {
	a.Ignore("Tactivation")
	k := matMul{a.Bool("transpose_a"), a.Bool("transpose_b")}
	suits := func(b tensor.Shape, _ *simd.Narrow) bool { return len(b) == 2 && !k.transposeA }
	return onTiles(k.shape, k.run, k.transposeB, suits)
}

// matrixOf returns the elements of a tensor of the given shape as a matrix, which may be transposed.
func matrixOf[T any](data []T, shape tensor.Shape, transposed bool) prim.Matrix[T] {
	matrix := prim.MatrixOf(data, shape[0], shape[1])
	if transposed {
		return matrix.T()
	}
	return matrix
}

func (k matMul) shape(s *op.Shapes) {
	setRangeShapes(s)
	checkRanges(s, 0, wholeTensor, 2)
	checkRanges(s, 1, wholeTensor, 4)
	a, b := matrixOf[byte](nil, s.Ranked(0, 2), k.transposeA), matrixOf[byte](nil, s.Ranked(1, 2), k.transposeB)
	if !tensor.SizesMatch(a.Cols, b.Rows) {
		status.Refusef("matrix sizes are incompatible: a gives %d columns, and b gives %d rows", a.Cols, b.Rows)
	}
	s.Set(0, a.Rows, b.Cols)
}

func (k matMul) run(c *op.Call, packed *prim.Narrow) {
	a, b := factors(c, wideScaleOf)
	switch out := op.Out[int32](c, 0); {
	case len(out) == 0:
	case packed != nil && a.fitsTiles():
		exact.Multiply(c, out, a.bytes, -int(a.zero), packed)
	default:
		k.multiply(c, matrixOf(out, c.OutShape(0), false), a, b)
	}
}

// multiply sets out to the product of the centred factors. Sums wrap.
func (k matMul) multiply(c *op.Call, out prim.Matrix[int32], a, b factor) {
	left := matrixOf(tensor.Data[int32](a.centred(c).stored()), a.bytes.Shape(), k.transposeA)
	right := matrixOf(tensor.Data[int32](b.centred(c).stored()), b.bytes.Shape(), k.transposeB)
	prim.MatMul(c.Team(), out, left, right)
}

// convolution is how a filter slides over an image.
type convolution struct{ windows.Sliding }

func newConv(a *op.Attrs) op.Kernel {
	k := &convolution{windows.ReadSliding(a, 2)}
	k.Refusal = status.InvalidArgument
	k.Strides = k.SpatialSteps(a, "strides")
	if k.Strides[0] != k.Strides[1] {
		status.Refusef("strides must be equal for the rows and the columns, got %v", a.Ints("strides"))
	}
	if dilations := a.Ints("dilations"); !slices.Equal(dilations, []int{1, 1, 1, 1}) {
		status.Refusef("dilations must be four ones, got %v", dilations)
	}
	suits := func(filter tensor.Shape, tiles *simd.Narrow) bool {
		return len(filter) == 4 && filter[2]%tiles.Left.PerWord() == 0
	}
	return onTiles(withRanges(2, k.shape), k.run, false, suits)
}

func (k *convolution) geometry(image, filter tensor.Shape) prim.ConvShape {
	return prim.ConvShape{Window: k.Window(image, filter), OutChannels: filter[3], Groups: 1}
}

func (k *convolution) shape(s *op.Shapes) {
	image, filter := s.Ranked(0, 4), s.Ranked(1, 4)
	wantElements(s, 0, 1)
	if !tensor.SizesMatch(image[3], filter[2]) {
		status.Refusef("the input %v and the filter %v must have the same depth", image, filter)
	}
	shape := k.geometry(image, filter)
	s.Set(0, k.OutShape(s, image, &shape.Window, shape.OutChannels)...)
}

func (k *convolution) run(c *op.Call, packed *prim.Narrow) {
	image, filter := factors(c, scaleOf)
	switch out, shape := op.Out[int32](c, 0), k.geometry(c.Shape(0), c.Shape(1)); {
	case len(out) == 0:
	case packed != nil && image.fitsTiles() && image.bytes.Count() > 0 && shape.SuitsNarrow(packed.Tiles):
		exact.Convolve(c, shape, out, image.bytes, -int(image.zero), packed)
	default:
		convolve(c, shape, out, image, filter)
	}
}

// convolve sets out to the convolution of the centred factors. Padding adds nothing, and sums wrap.
func convolve(c *op.Call, shape prim.ConvShape, out []int32, image, filter factor) {
	prim.Conv[int32]{
		ConvShape: shape, Out: out,
		In: tensor.Data[int32](image.centred(c).stored()), Filter: tensor.Data[int32](filter.centred(c).stored()),
	}.Run(c.Team())
}
