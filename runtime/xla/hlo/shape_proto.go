package hlo

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

const (
	tupleType = 13
	tokenType = 17
)

// primitiveTypes is indexed by XLA's number for a type. Those without a dtype are not implemented.
var primitiveTypes = [...]struct {
	name  string
	dtype tensor.DType
}{
	1: {"pred", tensor.Bool}, 2: {"s8", tensor.Int8}, 3: {"s16", tensor.Int16}, 4: {"s32", tensor.Int32},
	5: {"s64", tensor.Int64}, 6: {"u8", tensor.Uint8}, 7: {"u16", tensor.Uint16}, 8: {"u32", tensor.Uint32},
	9: {"u64", tensor.Uint64}, 10: {"f16", tensor.Float16}, 11: {"f32", tensor.Float32}, 12: {"f64", tensor.Float64},
	14: {name: "opaque"}, 15: {"c64", tensor.Complex64}, 16: {"bf16", tensor.BFloat16}, 18: {"c128", tensor.Complex128},
	19: {"f8e5m2", tensor.Float8E5M2}, 20: {"f8e4m3fn", tensor.Float8E4M3FN}, 21: {name: "s4"}, 22: {name: "u4"},
	23: {name: "f8e4m3b11fnuz"}, 24: {name: "f8e5m2fnuz"}, 25: {name: "f8e4m3fnuz"}, 26: {name: "s2"}, 27: {name: "u2"},
	28: {name: "f8e4m3"}, 29: {name: "f8e3m4"}, 30: {name: "s1"}, 31: {name: "u1"}, 32: {name: "f4e2m1fn"},
	33: {name: "f8e8m0fnu"},
}

func typeNumber(dtype tensor.DType) int32 {
	for number, primitive := range &primitiveTypes {
		if primitive.dtype == dtype {
			return int32(number)
		}
	}
	return 0
}

func typeName(dtype tensor.DType) string {
	if number := typeNumber(dtype); number > 0 {
		return primitiveTypes[number].name
	}
	return dtype.String()
}

// ShapeFromProto reads and validates a shape. An array without a layout is row-major, and a token is an empty tuple.
// A dynamic dimension has the size of its bound.
func ShapeFromProto(p *xlapb.ShapeProto) (Shape, error) { return readShape(p, 0) }

func readShape(p *xlapb.ShapeProto, depth int) (shape Shape, err error) {
	number := int(p.GetElementType())
	switch {
	case depth > limits.XLANesting:
		return shape, status.Invalidf("tuples are nested more than %d deep", limits.XLANesting)
	case number == tupleType || number == tokenType:
		shape.Elements = make([]Shape, len(p.TupleShapes))
		for i := 0; i < len(shape.Elements) && err == nil; i++ {
			shape.Elements[i], err = readShape(p.TupleShapes[i], depth+1)
		}
		return shape, err
	case number <= 0 || number >= len(primitiveTypes):
		return shape, status.Invalidf("a shape has the element type %d, which does not exist", number)
	case primitiveTypes[number].dtype == tensor.Invalid:
		return shape, status.Unimplementedf("the element type %s is not implemented", primitiveTypes[number].name)
	}
	shape = Array(primitiveTypes[number].dtype, Ints(p.Dimensions)...)
	if layout := p.Layout.GetMinorToMajor(); len(layout) > 0 {
		shape.Layout = Ints(layout)
	}
	return shape, shape.Validate()
}

func isDynamic(p *xlapb.ShapeProto) bool {
	return slices.Contains(p.GetIsDynamicDimension(), true) || slices.ContainsFunc(p.GetTupleShapes(), isDynamic)
}

// Proto returns s as a message.
func (s Shape) Proto() *xlapb.ShapeProto {
	if !s.IsTuple() {
		return &xlapb.ShapeProto{
			ElementType: typeNumber(s.DType), Dimensions: Int64s(s.Dims),
			Layout: &xlapb.LayoutProto{MinorToMajor: Int64s(s.Layout)},
		}
	}
	p := &xlapb.ShapeProto{ElementType: tupleType}
	for _, element := range s.Elements {
		p.TupleShapes = append(p.TupleShapes, element.Proto())
	}
	return p
}

// Ints converts the int64 values of a repeated field.
func Ints(values []int64) []int { return slicex.Map(values, func(v int64) int { return int(v) }) }

// Int64s undoes Ints.
func Int64s(ints []int) []int64 { return slicex.Map(ints, func(v int) int64 { return int64(v) }) }
