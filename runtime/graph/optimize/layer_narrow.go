package optimize

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// This file chooses the layers that multiply in a narrow type, and prepares them.

const (
	// Quantizing an input costs as much as about so many of its products, and so does scaling an output.
	narrowOverhead = 28
	// A model's inputs may be features of very different sizes, which one scale for a row would ruin. Only as many as
	// minAlikeFeatures are taken to be of one kind, such as pixels, and even those keep 16 bits.
	minAlikeFeatures = 256
	// Tiles whose pairs saturate take a bit from the weights. A small dense layer then adds as much error as a large one
	// does. It keeps 16 bits, unless 8 save each row the time of so many products of float32.
	minSavedProducts = 12_000
)

// winogradGain returns about how many times faster the layer is with Winograd's algorithm, or zero if it has none.
func (l *layerMatch) winogradGain() float64 {
	if l.conv.Taps == [2]int{3, 3} {
		return [...]float64{2: 1.5, 4: 2.25}[l.winogradTile]
	}
	return [...]float64{2: 1.25, 4: 1.6, simd.TwoTapTile: 1.25}[l.winogradTile]
}

// rawNodes marks the nodes whose values may still have the units of the body's arguments.
func rawNodes(body *graph.Body) []bool {
	raw := make([]bool, len(body.Nodes))
	for _, n := range body.Nodes {
		losesUnits := isProduct(n) || readsOnlyShapes(n) || is(n, "_Attention", "ResourceGather") ||
			len(n.Types) > 0 && n.Types[0] == tensor.Bool
		sources := n.Inputs
		if is(n, "Gather", "GatherV2", "GatherNd") {
			sources = sources[:1]
		} else if is(n, "_Lookups") {
			sources = slices.DeleteFunc(slices.Clone(sources), func(o graph.Output) bool { return o.DType() != n.Types[0] })
		}
		raw[n.ID] = n.Role == graph.Arg ||
			!losesUnits && slices.ContainsFunc(sources, func(o graph.Output) bool { return raw[o.Node.ID] })
	}
	return raw
}

// allowedTiles returns the narrow tiles that the layer may use, narrowest first.
func (l *layerMatch) allowedTiles(precision layer.Precision, isRaw bool) []*simd.Narrow {
	if isRaw && l.plain.depth() < minAlikeFeatures {
		precision = layer.Float32
	} else if isRaw {
		precision = min(precision, layer.BFloat16)
	}
	tiles := precision.Tiles()
	if l.holdsBFloats {
		if exact := simd.NarrowFor(simd.BFloat16); exact != nil && exact.Gain() > 1 {
			tiles = append(tiles, exact)
		}
	}
	tiles = slices.DeleteFunc(tiles, func(tiles *simd.Narrow) bool { return !l.suits(tiles) })
	if len(tiles) > 1 && tiles[0].PairsSaturate && l.conv == nil {
		saved := float64(l.plain.depth()*l.channels) * (1/tiles[1].Gain() - 1/tiles[0].Gain())
		if saved < minSavedProducts {
			return tiles[1:]
		}
	}
	return tiles
}

// suits reports whether the layer can run on such tiles, and would be faster there.
func (l *layerMatch) suits(tiles *simd.Narrow) bool {
	depth, channels := l.plain.depth(), l.channels/max(l.plain.groups, 1)
	switch {
	case depth > prim.MaxNarrowDepth || min(depth, channels) <= narrowOverhead:
		return false
	case l.multipliesRows():
		fillsWords := l.moreParts == nil || l.parts.Unit%tiles.Left.PerWord() == 0
		return fillsWords && depth*channels >= narrowOverhead*(depth+channels)
	}
	return l.conv.SuitsNarrow(tiles) && tiles.Gain() > l.winogradGain()
}

// multipliesRows reports whether the layer is a plain matrix product.
func (l *layerMatch) multipliesRows() bool {
	return l.conv == nil || l.isPointwise && l.conv.Groups == 1
}

// narrowPacking tells apart the ways to narrow the same weights.
type narrowPacking struct {
	layout
	tiles *simd.Narrow
}

// narrowWeights are an entry of the store or, with original, the resource.Form of a variable. They are nil if the
// type cannot hold the weights.
type narrowWeights struct {
	*layer.NarrowWeights
	narrowPacking
	original func(into *tensor.Tensor)
}

// Restore implements resource.Form.
func (w narrowWeights) Restore(into *tensor.Tensor) { w.original(into) }

// Release implements weights.Releaser.
func (w narrowWeights) Release() {
	if w.NarrowWeights != nil {
		w.Free()
	}
}

// findNarrow returns the layer's weights for such tiles, or nil. They take the place of their variable's tensor if that
// can be read again from its checkpoint.
func (l *layerMatch) findNarrow(f *fuser, tiles *simd.Narrow) *layer.NarrowWeights {
	packing, lease := narrowPacking{l.plain, tiles}, f.fixed.lease
	pack := func(t *tensor.Tensor) narrowWeights {
		w := narrowWeights{narrowPacking: packing}
		matrix := l.plain.matrix(tensor.Data[float32](t))
		if packed := prim.PackNarrow(f.env.Team, tiles, matrix, l.plain.groups); packed != nil {
			w.NarrowWeights = &layer.NarrowWeights{Narrow: packed}
		}
		return w
	}
	form := lease.Stow(l.weights, func(t *tensor.Tensor) resource.Form {
		original := lease.Original(t)
		if original == nil {
			return nil
		}
		w := pack(t)
		if w.NarrowWeights == nil {
			return nil
		}
		w.original = original
		return w
	})
	if stowed, ok := form.(narrowWeights); ok && stowed.narrowPacking == packing {
		return stowed.NarrowWeights
	}
	return weights.Packed(lease, l.weights, packing, pack).NarrowWeights
}

// prepareNarrow returns nil if the weights fit none of the tiles.
func (l *layerMatch) prepareNarrow(f *fuser, allowed []*simd.Narrow) runLayer {
	for _, tiles := range allowed {
		if found := l.findNarrow(f, tiles); found != nil {
			l.name, l.isNarrow = l.name+tiles.Right.String(), true
			return l.bindNarrow(layer.NewNarrowLayer(found, l.finish, l.packingWide(f.env)))
		}
	}
	return nil
}

func (l *layerMatch) packingWide(env *op.Env) layer.PackWide {
	value, pack := l.weights, l.pack
	return func(team parallel.Team) *prim.Packed[float32] {
		now := *env
		now.Team = team
		original := value.Compute(&now)
		defer original.Release()
		return pack(team, tensor.Data[float32](original))
	}
}

func (l *layerMatch) bindNarrow(narrow *layer.NarrowLayer) runLayer {
	spec := l.conv
	if !l.multipliesRows() {
		return func(c *op.Call, out, residual []float32) {
			narrow.Convolve(c.Team(), spec, out, op.In[float32](c, 0), residual, c.In(0).Shape())
		}
	}
	if l.conv != nil && l.moreParts == nil {
		l.stage = narrow.Stage(l.conv)
	}
	parts := l.parts
	if l.moreParts == nil {
		parts = operandParts{Parts: prim.Parts[float32]{Widths: []int{l.plain.depth()}, Unit: l.plain.depth()}}
	}
	return func(c *op.Call, out, residual []float32) { narrow.Multiply(c.Team(), out, parts.of(c), residual) }
}
