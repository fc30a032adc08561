package stablehlo

import (
	"fmt"
	"slices"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/mlir"
)

// The kinds of types that hold others. The builtin ones appear on the ops of Shardy.
var (
	complexType  = encoding{"vhlo", 1}
	rankedType   = encoding{"vhlo", 20}
	boundedType  = encoding{"vhlo", 21}
	tokenType    = encoding{"vhlo", 22}
	tupleType    = encoding{"vhlo", 23}
	unrankedType = encoding{"vhlo", 25}
	builtinRank  = encoding{"builtin", 13}
)

// elementTypes is indexed by VHLO's number for a type. Those without a dtype are not implemented.
var elementTypes = [...]struct {
	dtype tensor.DType
	name  string
}{
	0: {dtype: tensor.Bool}, 2: {dtype: tensor.BFloat16}, 3: {dtype: tensor.Float16}, 4: {dtype: tensor.Float32},
	5: {dtype: tensor.Float64}, 6: {dtype: tensor.Float8E4M3FN}, 7: {dtype: tensor.Float8E5M2},
	9:  {dtype: tensor.Int64}, // An index.
	10: {name: "i4"}, 11: {dtype: tensor.Int8}, 12: {dtype: tensor.Int16}, 13: {dtype: tensor.Int32},
	14: {dtype: tensor.Int64}, 15: {name: "ui4"}, 16: {dtype: tensor.Uint8}, 17: {dtype: tensor.Uint16},
	18: {dtype: tensor.Uint32}, 19: {dtype: tensor.Uint64}, 24: {name: "quant.uniform"}, 27: {name: "f8E4M3FNUZ"},
	28: {name: "f8E5M2FNUZ"}, 29: {name: "f8E4M3B11FNUZ"}, 30: {name: "quant.uniform"}, 31: {name: "i2"},
	32: {name: "ui2"}, 34: {name: "tf32"}, 35: {name: "f8E4M3"}, 36: {name: "f8E3M4"}, 37: {name: "f4E2M1FN"},
	38: {name: "f6E2M3FN"}, 39: {name: "f6E3M2FN"}, 40: {name: "f8E8M0FNU"}, 41: {name: "memref"},
}

func elementTypeOf(entry *mlir.Entry) tensor.DType {
	code, c := entry.Open()
	if (encoding{entry.Dialect, code}) == complexType {
		part := c.Type()
		code, _ = part.Open()
		if part.Dialect != "vhlo" || code != 4 && code != 5 {
			c.Damaged("the parts of a complex number are neither f32 nor f64")
		}
		return [...]tensor.DType{4: tensor.Complex64, 5: tensor.Complex128}[code]
	}
	name := fmt.Sprintf("number %d of the dialect %.40q", code, entry.Dialect)
	if entry.Dialect == "vhlo" && code < uint64(len(elementTypes)) {
		if known := elementTypes[code]; known.dtype != tensor.Invalid {
			return known.dtype
		} else if known.name != "" {
			name = known.name
		}
	}
	status.Throw(unknownType{name})
	return tensor.Invalid
}

// unknownType is the error for a type that is not implemented.
type unknownType struct{ name string }

func (u unknownType) Error() string { return u.Unwrap().Error() }

func (u unknownType) Unwrap() error {
	return status.Unimplementedf("the type %s is not implemented", u.name)
}

// Type is a shape whose sizes may be unknown. As in hlo, it is a tuple if DType is Invalid, and a token an empty one.
type Type struct {
	DType    tensor.DType
	Shape    tensor.Partial
	Elements []Type
	isToken  bool
}

func typeOf(entry *mlir.Entry) Type {
	parts := 0
	return readType(entry, 0, &parts)
}

// readType counts the parts that it reads, since tuples may share their elements.
func readType(entry *mlir.Entry, depth int, parts *int) (t Type) {
	*parts++
	checkListLength(*parts)
	checkDepth(depth)
	code, c := entry.Open()
	switch (encoding{entry.Dialect, code}) {
	case tokenType:
		t.isToken = true
	case tupleType:
		for range c.Count() {
			t.Elements = append(t.Elements, readType(c.Type(), depth+1, parts))
		}
	case unrankedType:
		t.DType = elementTypeOf(c.Type())
	case boundedType:
		c.Attribute()
		fallthrough
	case rankedType:
		t.Shape = tensor.Ranked(readDims(&c))
		t.DType = elementTypeOf(c.Type())
	default:
		elementTypeOf(entry)
		c.Damaged("a value is a bare number, not a tensor")
	}
	return t
}

func readDims(c *mlir.Cursor) (dims tensor.Shape) {
	rank := c.Count()
	if rank > limits.Rank {
		status.Refusef("a shape has %d dimensions, and at most %d are allowed", rank, limits.Rank)
	}
	for range rank {
		dims = append(dims, int(max(c.Int(), tensor.Unknown)))
	}
	return dims
}

// admits reports whether a value that is declared with the type can have the shape. Of a builtin tensor, it compares
// only the sizes: the ops that have such types pass their operands on.
func admits(declared *mlir.Entry, shape hlo.Shape) bool {
	code, c := declared.Open()
	if declared.Dialect == "vhlo" {
		return typeOf(declared).admits(shape)
	}
	return (encoding{declared.Dialect, code}) != builtinRank || readDims(&c).Compatible(shape.Dims)
}

func (t Type) admits(shape hlo.Shape) bool {
	return t.DType == shape.DType && t.Shape.Admits(shape.Dims) &&
		slices.EqualFunc(t.Elements, shape.Elements, Type.admits)
}

// IsStatic reports whether all the sizes are known.
func (t Type) IsStatic() bool {
	if t.DType == tensor.Invalid {
		return !slices.ContainsFunc(t.Elements, func(element Type) bool { return !element.IsStatic() })
	}
	return t.Shape.Known()
}

// static returns the shape, and throws unless all its sizes are known.
func (t Type) static() hlo.Shape {
	if !t.IsStatic() {
		status.Refusef("the sizes of %v must be known", t)
	}
	if t.DType == tensor.Invalid {
		return hlo.Tuple(slicex.Map(t.Elements, Type.static)...)
	}
	shape := hlo.Array(t.DType, t.Shape.Dims...)
	status.Check(shape.Validate())
	return shape
}

// String returns the type as hlo shows a shape, with ? for what is unknown.
func (t Type) String() string {
	if t.DType == tensor.Invalid {
		return "(" + strings.Join(slicex.Map(t.Elements, Type.String), ", ") + ")"
	}
	name := strings.TrimSuffix(hlo.Array(t.DType).String(), "[]")
	if !t.Shape.Ranked {
		return name + "[*]"
	}
	return strings.ReplaceAll(hlo.Array(t.DType, t.Shape.Dims...).String(), "-1", "?")
}
