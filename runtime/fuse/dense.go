package fuse

import (
	"slices"

	"libtfgo/runtime/parallel"
	"libtfgo/runtime/prim"
	"libtfgo/runtime/status"
)

// Finish is what a layer does to its sums: out = Activation(sum*Scale + Bias + residual), where the residual comes
// with each run. The zero value does nothing.
type Finish struct {
	// Scale and Bias are nil, or hold a value for each output channel. A layer takes Scale only with weights that are
	// packed plainly; FoldScale serves for all.
	Scale, Bias []float32
	Activation  Activation
	// Slope is that of ActivationLeakyRelu below zero.
	Slope float32
}

// epilogue returns the steps, with a scale and a bias of their own.
func (f *Finish) epilogue(channels int) prim.Epilogue[float32] {
	if f.Scale != nil && len(f.Scale) != channels || f.Bias != nil && len(f.Bias) != channels {
		status.Throw(status.Invalidf("a layer with %d output channels cannot have %d scales and %d biases", channels, len(f.Scale), len(f.Bias)))
	}
	e := f.Activation.Epilogue(f.Slope)
	e.Scales, e.Bias = slices.Clone(f.Scale), slices.Clone(f.Bias)
	return e
}

// FoldScale moves the scale into weights that have just been packed. If the team is cancelled, it frees them and throws.
func (f *Finish) FoldScale(team parallel.Team, weights *prim.Packed[float32]) {
	if f.Scale != nil {
		prim.ScaleColumns(team, weights, f.Scale)
		f.Scale = nil
	}
}

// DenseLayer multiplies rows of float32 by constant weights. Any number of threads may run it at once.
type DenseLayer struct {
	// Depth and Channels are the elements in a row of the input and of the output.
	Depth, Channels int

	weights  *prim.Packed[float32]
	epilogue prim.Epilogue[float32]
}

// NewDenseLayer borrows the result of prim.PackMatrix.
func NewDenseLayer(weights *prim.Packed[float32], finish Finish) *DenseLayer {
	depth, channels := weights.Size()
	return &DenseLayer{depth, channels, weights, finish.epilogue(channels)}
}

// Run fills out, a whole number of rows, from as many rows of in. Residual is nil or as long as out, and may be out
// itself; in must lie apart from out. Run does not allocate, and throws if the team is cancelled.
func (l *DenseLayer) Run(team parallel.Team, out, in, residual []float32) {
	if len(out) == 0 {
		return
	}
	rows := len(out) / l.Channels
	product := prim.Product[float32]{
		C: prim.MatrixOf(out, rows, l.Channels), A: prim.MatrixOf(in[:rows*l.Depth], rows, l.Depth), Packed: l.weights, Epilogue: l.epilogue,
	}
	product.Residual = residual
	product.Run(team)
}
