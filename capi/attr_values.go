package capi

import (
	"slices"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// attrType is a TF_AttrType: an index into attrTypeNames.
type attrType int32

var attrTypeNames = []string{"string", "int", "float", "bool", "type", "shape", "tensor", "placeholder", "func"}

// parseAttrType reads a type as signatures spell it, such as "list(int)".
func parseAttrType(text string) (element attrType, isList bool) {
	inner, isList := strings.CutPrefix(text, "list(")
	return attrType(slices.Index(attrTypeNames, strings.TrimSuffix(inner, ")"))), isList
}

func stringList(values array[array[byte]], lengths []int) []string {
	texts := make([]string, len(lengths))
	for i, value := range values.slice(len(lengths), "values") {
		texts[i] = string(value.slice(lengths[i], "an element of values"))
	}
	return texts
}

func boolList(values []byte) []bool {
	return mapSlice(values, func(value byte) bool { return value != 0 })
}

// partialShape reads a shape in which a negative rank, or a size of -1, is unknown.
func partialShape(dims array[int], rank int) tensor.Partial {
	if rank < 0 {
		return tensor.Partial{}
	}
	if rank > limits.Rank {
		status.Refusef("a shape has %d dimensions, and the limit is %d", rank, limits.Rank)
	}
	return tensor.Ranked(slices.Clone(dims.slice(rank, "dims")))
}

func shapeList(dims array[array[int]], ranks []int32) []tensor.Partial {
	shapes := make([]tensor.Partial, len(ranks))
	for i, each := range dims.slice(len(ranks), "dims") {
		shapes[i] = partialShape(each, int(ranks[i]))
	}
	return shapes
}
