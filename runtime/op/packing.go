package op

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Packing is how a kernel runs on packed integer weights. A graph whose weights never change packs them only once.
type Packing struct {
	// Weights is the input that is packed, and Parameters are the small ones that the result also depends on.
	Weights    int
	Parameters []int
	// Pack reads only those inputs, which the shape rule may not have seen. It returns nil if they do not suit.
	Pack func(team parallel.Team, inputs []*tensor.Tensor) *prim.Narrow
	// Run takes the place of Kernel.Run.
	Run func(c *Call, weights *prim.Narrow)
}

// Or returns a Kernel.Run that packs the weights for each call that repays it, and leaves the other calls to plain.
func (p *Packing) Or(plain func(*Call), repays func(*Call) bool) func(*Call) {
	return func(c *Call) {
		var weights *prim.Narrow
		if repays(c) {
			weights = p.Pack(c.Team(), c.Inputs())
		}
		if weights == nil {
			plain(c)
			return
		}
		defer weights.Free()
		p.Run(c, weights)
	}
}

// Packing returns that of the instance's kernel, or nil.
func (in *Instance) Packing() *Packing { return in.kernel.Packing }

// WithPacked returns the instance for calls whose weights are those that were packed. It borrows them.
func (in *Instance) WithPacked(weights *prim.Narrow) *Instance {
	bound, run := *in, in.kernel.Packing.Run
	bound.kernel.Run = func(c *Call) { run(c, weights) }
	return &bound
}
