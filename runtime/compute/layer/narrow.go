package layer

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// Tiles returns those that a precision allows on this CPU, narrowest first. For 16 bits, integers with a scale for each
// row serve where they are faster than bfloat16.
func (p Precision) Tiles() []*simd.Narrow {
	var tiles []*simd.Narrow
	if p == Int8 {
		tiles = append(tiles, simd.NarrowFor(simd.Int8))
	}
	if p != Float32 {
		tiles = append(tiles, simd.NarrowFor(simd.BFloat16, simd.Int16))
	}
	return slices.DeleteFunc(tiles, func(t *simd.Narrow) bool { return t == nil })
}

// NarrowWeights are weights in a narrow type. They also keep their float32 form, once an input has needed that.
type NarrowWeights struct {
	*prim.Narrow
	mutex sync.Mutex
	wide  *prim.Packed[float32]
}

// PackWide packs the original weights of a narrow layer.
type PackWide func(parallel.Team) *prim.Packed[float32]

func (w *NarrowWeights) widened(team parallel.Team, pack PackWide) *prim.Packed[float32] {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.wide == nil {
		w.wide = pack(team)
	}
	return w.wide
}

// Free releases the memory.
func (w *NarrowWeights) Free() {
	w.Narrow.Free()
	if w.wide != nil {
		w.wide.Free()
	}
}

// NarrowLayer is a dense layer or a convolution that multiplies in a narrow type. A row or an image with a NaN, an
// infinity or far outliers is computed in float32. Any number of threads may run it at once. Its methods are like
// those of DenseLayer and ConvLayer, except that the residual must lie apart from the result.
type NarrowLayer struct {
	weights  *NarrowWeights
	packWide PackWide
	finish   Finish
	// epilogue is the finish, with the scales of the weights in it.
	epilogue prim.Epilogue[float32]
}

// NewNarrowLayer borrows the weights.
func NewNarrowLayer(weights *NarrowWeights, finish Finish, packWide PackWide) *NarrowLayer {
	scaled := finish.after(weights.Scales)
	return &NarrowLayer{weights, packWide, finish, scaled.Epilogue()}
}

// declinedRows gathers rows from many threads.
type declinedRows struct {
	sync.Mutex
	rows []int
}

func (d *declinedRows) add(row int) {
	d.Lock()
	defer d.Unlock()
	d.rows = append(d.rows, row)
}

// eachRun calls visit for each range of neighbours among some numbers.
func eachRun(numbers []int, visit func(start, end int)) {
	slices.Sort(numbers)
	for numbers = slices.Compact(numbers); len(numbers) > 0; {
		count := 1
		for count < len(numbers) && numbers[count] == numbers[0]+count {
			count++
		}
		visit(numbers[0], numbers[0]+count)
		numbers = numbers[count:]
	}
}

// rowsOf returns a range of the rows of a matrix, which may be nil.
func rowsOf(matrix []float32, width, start, end int) []float32 {
	if matrix == nil {
		return nil
	}
	return matrix[start*width : end*width]
}

// Multiply fills out, which has at least one row, from a matrix or from the parts of one.
func (l *NarrowLayer) Multiply(team parallel.Team, out []float32, in prim.Parts[float32], residual []float32) {
	_, channels := l.weights.Size()
	declined := new(declinedRows)
	product := prim.Product[float32]{
		C: prim.MatrixOf(out, len(out)/channels, channels), Narrow: l.weights.Narrow, Decline: declined.add,
		Epilogue: l.epilogue,
	}
	product.Residual = residual
	if l.finish.StartsFromResidual && l.finish.Scale != nil {
		product.Residual = out
		team.For(product.C.Rows, parallel.Grain(channels), func(start, end int) {
			const moves = simd.AlongRow | simd.AcrossRows | simd.AlongRow<<2
			scaled, unscaled := rowsOf(out, channels, start, end), rowsOf(residual, channels, start, end)
			simd.Rows[float32]().Mul(scaled, unscaled, l.finish.Scale, channels, moves)
		})
	}
	product.RunOnParts(team, in)
	eachRun(declined.rows, func(start, end int) {
		some := prim.Parts[float32]{Widths: in.Widths, Unit: in.Unit}
		for i, width := range in.Widths {
			some.Data = append(some.Data, rowsOf(in.Data[i], width, start, end))
		}
		wide := NewDenseLayer(l.weights.widened(team, l.packWide), l.finish)
		wide.RunOnParts(team, rowsOf(out, channels, start, end), some, rowsOf(residual, channels, start, end))
	})
}

// Convolve fills out from images that are not empty. The spec must suit the tiles.
func (l *NarrowLayer) Convolve(team parallel.Team, spec *ConvSpec, out, in, residual []float32, inShape tensor.Shape) {
	inSize, outSize := len(in)/inShape[0], len(out)/inShape[0]
	convolveWide := func(start, end int) {
		wide := NewConvLayer(*spec, l.weights.widened(team, l.packWide), l.finish)
		wide.Run(team, rowsOf(out, outSize, start, end), rowsOf(in, inSize, start, end),
			rowsOf(residual, outSize, start, end), append(tensor.Shape{end - start}, inShape[1:]...))
	}
	shape, fits := spec.narrowShape(l.weights.Tiles, inShape[0], inShape[1], inShape[2])
	if !fits {
		convolveWide(0, inShape[0])
		return
	}
	conv := prim.Conv[float32]{ConvShape: shape, Out: out, In: in, Epilogue: l.epilogue}
	conv.Residual = residual
	eachRun(l.weights.Convolve(team, conv), convolveWide)
}
