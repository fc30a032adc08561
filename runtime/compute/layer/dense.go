package layer

import (
	"math"
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
)

// Finish is what a layer does to its sums: out = Activation((sum + Shift)*Scale + Bias + residual), where the residual
// comes with each run. Each step is rounded. The zero value does nothing.
type Finish struct {
	// Shift, Scale and Bias are nil, or hold a value for each output channel.
	Shift, Scale, Bias []float32
	Activation         Activation
	// Slope is that of ActivationLeakyRelu below zero.
	Slope float32
}

// Epilogue returns the steps for a product or a convolution. They refer to the slices of f.
func (f *Finish) Epilogue() prim.Epilogue[float32] {
	e := f.Activation.epilogue(f.Slope)
	e.Shifts, e.Scales, e.Bias = f.Shift, f.Scale, f.Bias
	return e
}

// Normalizing returns the finish of a batch norm with fixed statistics.
func Normalizing(gamma, beta, mean, variance []float32, epsilon float32) Finish {
	f := Finish{Shift: make([]float32, len(mean)), Scale: make([]float32, len(mean)), Bias: slices.Clone(beta)}
	for c := range mean {
		f.Shift[c] = -mean[c]
		f.Scale[c] = gamma[c] * (1 / float32(math.Sqrt(float64(variance[c]+epsilon))))
	}
	return f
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
	return &DenseLayer{depth, channels, weights, finish.Epilogue()}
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
