package data

import "libtfgo/runtime/op"

// These ops tell TensorFlow how to rewrite and schedule a pipeline. They change no element.
func init() {
	for _, name := range []string{
		"OptionsDataset", "FinalizeDataset", "OptimizeDataset", "OptimizeDatasetV2", "ModelDataset",
		"MaxIntraOpParallelismDataset", "ExperimentalMaxIntraOpParallelismDataset", "PrivateThreadPoolDataset",
		"ExperimentalPrivateThreadPoolDataset", "WrapDatasetVariant", "UnwrapDatasetVariant",
		"RewriteDataset",
	} {
		op.Register(op.Def{Name: name, New: newUnchanged})
	}
}

func newUnchanged(a *op.Attrs) op.Kernel {
	a.Ignore(hints...)
	a.Ignore("output_types", "output_shapes")
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
		datasetAt(c, 0)
		c.SetOut(0, c.In(0))
	}}
}
