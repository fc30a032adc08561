// Package array makes the tensors that a model asks for out of text, and out of nothing.
package array

import (
	"errors"
	"fmt"

	"libtfgo/runtime/run/model"
)

// Item is the inputs of one run, or why they could not be read.
type Item struct {
	// Line is where the item starts in a file that holds several, and otherwise 0.
	Line   int
	Values model.Values
	Err    error
}

// Only returns the input that a value without a name is meant for.
func Only(specs []model.Spec) (model.Spec, error) {
	switch specs = model.Required(specs); len(specs) {
	case 0:
		return model.Spec{}, errors.New("the model has no input left for it")
	case 1:
		return specs[0], nil
	}
	return model.Spec{}, fmt.Errorf("it holds one value, and the model takes %d inputs, %q; "+
		"give each as NAME=FILE, or all by name in one .npz, JSON or CSV file",
		len(specs), model.Names(specs))
}
