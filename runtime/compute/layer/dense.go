package layer

import (
	"sync"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
)

// DenseLayer multiplies rows of float32 by constant weights. Any number of threads may run it at once.
type DenseLayer struct {
	// Depth and Channels are the elements in a row of the input and of the output.
	Depth, Channels int

	weights            *prim.Packed[float32]
	epilogue           prim.Epilogue[float32]
	startsFromResidual bool
	// skipsZeros reports whether the weights allow that.
	skipsZeros func() bool
}

// NewDenseLayer borrows the result of prim.PackMatrix.
func NewDenseLayer(weights *prim.Packed[float32], finish Finish) *DenseLayer {
	depth, channels := weights.Size()
	isFinite := sync.OnceValue(func() bool { return prim.IsFinite(weights) })
	return &DenseLayer{depth, channels, weights, finish.Epilogue(), finish.StartsFromResidual, isFinite}
}

// Run fills out, a whole number of rows, from as many rows of in. Residual is nil or as long as out, and may be out
// itself; in must lie apart from out. Run throws if the team is cancelled. It allocates only for sparse rows.
func (l *DenseLayer) Run(team parallel.Team, out, in, residual []float32) {
	if len(out) == 0 {
		return
	}
	product := l.productFor(out, residual)
	product.A = prim.MatrixOf(in[:product.C.Rows*l.Depth], product.C.Rows, l.Depth)
	if prim.LooksSparse(product.A) && l.skipsZeros() {
		prim.RunSparse(team, product)
	} else {
		product.Run(team)
	}
}

// RunOnParts is Run on a concatenation that is never made. There is at least one row.
func (l *DenseLayer) RunOnParts(team parallel.Team, out []float32, in prim.Parts[float32], residual []float32) {
	l.productFor(out, residual).RunOnParts(team, in)
}

func (l *DenseLayer) productFor(out, residual []float32) prim.Product[float32] {
	product := prim.Product[float32]{
		C: prim.MatrixOf(out, len(out)/l.Channels, l.Channels), Packed: l.weights, Epilogue: l.epilogue,
	}
	if l.startsFromResidual {
		product.Start = residual
	} else {
		product.Residual = residual
	}
	return product
}
