// Package layer holds dense layers, convolutions and attention: products with packed weights and an epilogue.
package layer
