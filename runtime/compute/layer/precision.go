package layer

import (
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
)

// Precision is the narrowest type in which the layers of a float32 model may multiply.
type Precision int

// The precisions, widest first.
const (
	Float32 Precision = iota
	BFloat16
	Int8
)

// PrecisionNames has the name of each precision.
var PrecisionNames = []string{Float32: "float32", BFloat16: "bfloat16", Int8: "int8"}

func (p Precision) String() string { return PrecisionNames[p] }

// ParsePrecision returns the precision of a name. Its error calls the name by the given subject.
func ParsePrecision(subject, name string) (Precision, error) {
	index := slices.Index(PrecisionNames, strings.ToLower(strings.TrimSpace(name)))
	if index < 0 {
		choices := strings.Join(PrecisionNames, ", ")
		return Float32, status.Invalidf("%s is %q, and must be one of %s", subject, name, choices)
	}
	return Precision(index), nil
}
