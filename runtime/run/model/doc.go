// Package model is the one layer through which C, C++, Go, Python and the command find, describe, run and save a model.
//
//	m, err := model.Open(path, model.Settings{})
//	defer m.Close()
//	runner, err := m.Runner("")                        // The default signature.
//	outputs, err := runner.Run(ctx, model.Values{"x": x}) // In the order of runner.Outputs.
//	defer tensor.ReleaseAll(outputs)
//
// Inspect describes a model without loading its variables. Load serves TF_LoadSessionFromSavedModel, which gives its
// caller a bare session.
package model
