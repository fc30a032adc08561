// Package libtfgo runs TensorFlow models on the CPU. It is pure Go, and builds with CGO_ENABLED=0.
//
//	model, err := libtfgo.Load(path)
//	x, err := libtfgo.NewTensor([]float32{1, 2}, 2, 1)
//	outputs, err := model.Run(ctx, map[string]*libtfgo.Tensor{"x": x})
//	y, err := libtfgo.Values[float32](outputs["y"])
//
// Nothing here panics: every failure is an error. A [Tensor] is ordinary Go memory, and needs no closing. Close a
// [Model] to free its weights at once.
//
// This package is a stable interface. The module's other packages may change in any release.
package libtfgo
