package optimize

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/state/resource"
)

// minStowedElements is the size from which packed weights take the place of their variable's tensor.
const minStowedElements = 64 << 10

// layout says which matrix a tensor of weights is. The columns of a grouped convolution are packed group by group.
type layout struct {
	rows, cols, groups int
	transposed         bool
}

// depth returns how many products are summed for an output.
func (l layout) depth() int {
	if l.transposed {
		return l.cols
	}
	return l.rows
}

func (l layout) matrix(weights []float32) prim.Matrix[float32] {
	if l.transposed {
		return prim.MatrixOf(weights, l.rows, l.cols).T()
	}
	return prim.MatrixOf(weights, l.rows, l.cols)
}

// behindReshapes returns the earliest fixed output that has the same elements in the same order. If that is a variable,
// its packed form can take its place.
func (f *fixedValues) behindReshapes(o graph.Output) graph.Output {
	for f.isDeferred(o.Node) && (reshapes(o.Node) || is(o.Node, "Pack") && len(o.Node.Inputs) == 1) {
		o = o.Node.Inputs[0]
	}
	return o
}

// matrixBehind is behindReshapes for the matrix of a dense layer, and goes through a Transpose too.
func (f *fixedValues) matrixBehind(o graph.Output, l layout) (*weights.Value, layout) {
	o = f.behindReshapes(o)
	if f.isDeferred(o.Node) && slices.Equal(permutation(o.Node), []int{1, 0}) && f.valueOf(o).Shape[0] == l.rows {
		return f.matrixBehind(o.Node.Inputs[0], layout{l.cols, l.rows, 1, !l.transposed})
	}
	return f.valueOf(o), l
}

// packedWeights are an entry of the store or, with a layout, the resource.Form of a variable.
type packedWeights struct {
	*prim.Packed[float32]
	layout
}

// Restore implements resource.Form.
func (w packedWeights) Restore(into *tensor.Tensor) {
	w.Unpack(parallel.Team{}, w.matrix(tensor.Data[float32](into)))
}

// RestoreRows implements resource.RowForm. It declines to read more memory than all the weights take.
func (w packedWeights) RestoreRows(team parallel.Team, into *tensor.Tensor, rows []int) bool {
	const rowsPerCacheLine = 16
	if !w.transposed || into.Count() != len(rows)*w.cols || len(rows)*rowsPerCacheLine > w.rows {
		return false
	}
	w.UnpackColumns(team, tensor.Data[float32](into), rows)
	return true
}

// Release implements weights.Releaser.
func (w packedWeights) Release() { w.Free() }

// winogradWeights are an entry of the store. The filter is nil if the weights do not suit the algorithm.
type winogradWeights struct{ filter *prim.WinogradFilter }

// winogradPacking has the side of a tile, and the shape of the filter.
type winogradPacking struct {
	tile, outChannels int
	taps              [2]int
}

// Release implements weights.Releaser.
func (w winogradWeights) Release() {
	if w.filter != nil {
		w.filter.Free()
	}
}

// prepare finds or packs the weights, and returns what runs the layer. It throws.
func (l *layerMatch) prepare(f *fuser, isRaw bool) runLayer {
	if run := l.prepareNarrow(f, l.allowedTiles(f.env.Precision, isRaw)); run != nil {
		return run
	}
	if run := l.prepareWinograd(f); run != nil {
		return run
	}
	return l.bind(l.packedWeights(f), l.finish)
}

// packedWeights finds or packs them in float32. It throws.
func (l *layerMatch) packedWeights(f *fuser) *prim.Packed[float32] {
	pack := func(t *tensor.Tensor) packedWeights {
		buffer.ExpectLasting(len(t.Bytes()))
		return packedWeights{l.pack(f.env.Team, tensor.Data[float32](t)), l.plain}
	}
	if l.plain != (layout{}) && l.weights.Shape.Count() >= minStowedElements {
		form := f.fixed.lease.Stow(l.weights, func(t *tensor.Tensor) resource.Form { return pack(t) })
		if stowed, ok := form.(packedWeights); ok && stowed.layout == l.plain {
			return stowed.Packed
		}
	}
	return weights.Packed(f.fixed.lease, l.weights, l.packing, pack).Packed
}

func (l *layerMatch) chooseWinogradTile() {
	if image := shapeOf(l.inputs[0]).Dims; l.conv != nil && len(image) == 4 {
		l.winogradTile = l.conv.WinogradTile(l.weights.Shape.Count(), image[1], image[2])
	}
}

// prepareWinograd returns nil unless the algorithm pays and the filter suits it.
func (l *layerMatch) prepareWinograd(f *fuser) runLayer {
	tile := l.winogradTile
	if tile == 0 {
		return nil
	}
	packing := winogradPacking{tile, l.conv.OutChannels, l.conv.Taps}
	transformed := weights.Packed(f.fixed.lease, l.weights, packing, func(t *tensor.Tensor) winogradWeights {
		return winogradWeights{l.conv.PackWinograd(f.env.Team, tensor.Data[float32](t), tile)}
	})
	if transformed.filter == nil {
		return nil
	}
	filter := tensor.Data[float32](f.fixed.lease.Tensor(l.weights))
	return convolving(layer.NewWinogradLayer(*l.conv, transformed.filter, filter, l.finish))
}
