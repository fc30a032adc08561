package matmul

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/fused"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "_FusedMatMul", Types: fused.Types, New: newFused}) }

// fusedProduct is a product with the steps that follow it.
type fusedProduct struct {
	product
	steps *fused.Steps
}

func newFused(a *op.Attrs) op.Kernel {
	f := fusedProduct{plainProduct(a), fused.Read(a)}
	return op.Kernel{Shape: f.shape, Run: a.Typed("T", op.Runs{tensor.Float32: f.run})}
}

func (f fusedProduct) shape(s *op.Shapes) {
	rows, _ := matrixSize(s.Ranked(0, 2), f.transposeA)
	_, cols := matrixSize(s.Ranked(1, 2), f.transposeB)
	f.steps.Check(s, tensor.Shape{rows, cols}, cols)
	f.product.shape(s)
}

func (f fusedProduct) run(c *op.Call) {
	if c.Out(0).Count() > 0 {
		p := prim.Product[float32]{
			C: elementsOf[float32](innermost(c.Out(0), false)), A: elementsOf[float32](innermost(c.In(0), f.transposeA)),
		}
		p.B, p.Epilogue = elementsOf[float32](innermost(c.In(1), f.transposeB)), f.steps.Epilogue(c, c.In)
		p.Run(c.Team())
	}
}
