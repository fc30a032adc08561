package stablehlo

import (
	"math"
	"slices"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/mlir"
)

// encoding is a kind of attribute or type: a dialect, and its number for the kind.
type encoding struct {
	dialect string
	code    uint64
}

// The kinds of attributes that are read.
var (
	listAttribute       = encoding{"vhlo", 1}
	booleanAttribute    = encoding{"vhlo", 2}
	directionAttribute  = encoding{"vhlo", 3}
	comparisonAttribute = encoding{"vhlo", 4}
	dictionaryAttribute = encoding{"vhlo", 6}
	fourierAttribute    = encoding{"vhlo", 7}
	floatAttribute      = encoding{"vhlo", 8}
	integerAttribute    = encoding{"vhlo", 9}
	algorithmAttribute  = encoding{"vhlo", 12}
	stringAttribute     = encoding{"vhlo", 14}
	tensorAttribute     = encoding{"vhlo", 15}
	transposeAttribute  = encoding{"vhlo", 16}

	builtinDictionary = encoding{"builtin", 1}
	builtinString     = encoding{"builtin", 2}
	builtinName       = encoding{"builtin", 14}
)

// attribute is decoded each time that it is asked for. Its methods throw if it is missing or of another kind.
type attribute struct {
	name  string
	entry *mlir.Entry
}

func (a attribute) is(kinds ...encoding) bool {
	if a.entry == nil {
		return false
	}
	code, _ := a.entry.Open()
	return slices.Contains(kinds, encoding{a.entry.Dialect, code})
}

func (a attribute) open(description string, kinds ...encoding) *mlir.Cursor {
	if !a.is(kinds...) {
		status.Refusef("the attribute %s is missing, or is not %s", a.name, description)
	}
	_, rest := a.entry.Open()
	return &rest
}

func listLength(c *mlir.Cursor) int {
	length := c.Count()
	checkListLength(length)
	return length
}

func checkListLength(length int) {
	if length > limits.XLAListLength {
		status.Refusef("a list has %d items, and at most %d are allowed", length, limits.XLAListLength)
	}
}

func (a attribute) text() string { return a.open("a string", stringAttribute, builtinString).Text() }

func (a attribute) list() (items []attribute) {
	c := a.open("a list", listAttribute)
	for range listLength(c) {
		items = append(items, attribute{a.name, c.Attribute()})
	}
	return items
}

// fields returns the entries of a dictionary. Anything else has none.
func (a attribute) fields() (fields attributes) {
	if !a.is(dictionaryAttribute, builtinDictionary) {
		return nil
	}
	c := a.open("a dictionary", dictionaryAttribute, builtinDictionary)
	for range listLength(c) {
		fields = append(fields, attribute{attribute{a.name, c.Attribute()}.text(), c.Attribute()})
	}
	return fields
}

// number returns the case of an enumeration of the given kind, which has that many.
func (a attribute) number(kind encoding, cases int) int {
	number := a.open("of its enumeration", kind).Uint()
	if number >= uint64(cases) {
		status.Refusef("the attribute %s is %d, which does not exist", a.name, number)
	}
	return int(number)
}

// bits returns the bits of a scalar, which are one byte if they fit, and else a varint.
func (a attribute) bits(description string, kind encoding) (tensor.DType, int64) {
	c := a.open(description, kind)
	dtype := elementTypeOf(c.Type())
	if dtype.Size() == 1 {
		return dtype, int64(c.Byte())
	}
	return dtype, c.Int()
}

// integer returns an integer, or a boolean as 0 or 1.
func (a attribute) integer() int64 {
	if a.is(booleanAttribute) {
		return int64(a.number(booleanAttribute, 2))
	}
	dtype, bits := a.bits("an integer", integerAttribute)
	unused := 64 - 8*dtype.Size()
	if dtype.Is(tensor.Signed) {
		return bits << unused >> unused
	}
	return bits
}

func (a attribute) float() float32 {
	dtype, bits := a.bits("a float", floatAttribute)
	if dtype == tensor.Float64 {
		return float32(math.Float64frombits(uint64(bits)))
	}
	return math.Float32frombits(uint32(bits))
}

// tensor returns the shape of a tensor, and its elements. If all are equal, the literal may be a scalar.
func (a attribute) tensor() (hlo.Shape, hlo.Literal) {
	c := a.open("a tensor", tensorAttribute)
	shape, data := typeOf(c.Type()).static(), c.Blob()
	if shape.IsTuple() {
		c.Damaged("a constant has the type %v", shape)
	}
	literal, count := hlo.Literal{Shape: shape, Data: data}, shape.Dims.Count()
	switch isBool := shape.DType == tensor.Bool; {
	case isBool && len(data) == 1 && (data[0] == 0 || data[0] == 0xff || count == 1):
		literal = hlo.Literal{Shape: hlo.Array(tensor.Bool), Data: []byte{data[0] & 1}}
	case isBool && (len(data) == (count+7)/8 || len(data) == count):
		literal.Data = unpackBools(data, count)
	case len(data) == shape.DType.Size():
		literal.Shape = hlo.Array(shape.DType)
		if isBool {
			literal.Data = unpackBools(data, 1)
		}
	case len(data) != shape.Bytes():
		c.Damaged("a constant has %d bytes, and %v takes %d", len(data), shape, shape.Bytes())
	}
	return shape, literal
}

// unpackBools reads predicates that take a bit each, or a byte each.
func unpackBools(data []byte, count int) []byte {
	bools := make([]byte, count)
	for i := range bools {
		if len(data) == count {
			bools[i] = data[i] & 1
		} else {
			bools[i] = data[i/8] >> (i % 8) & 1
		}
	}
	return bools
}

// ints returns the elements of a tensor of integers or predicates.
func (a attribute) ints() []int {
	shape, literal := a.tensor()
	if !shape.DType.Is(tensor.Integers) && shape.DType != tensor.Bool {
		status.Refusef("the attribute %s is %v, and must hold integers", a.name, shape)
	}
	checkListLength(shape.Dims.Count())
	values, size := make([]int, shape.Dims.Count()), shape.DType.Size()
	for i := range values {
		for place, b := range literal.Data[i*size%len(literal.Data):][:size] {
			values[i] |= int(b) << (8 * place)
		}
		unused := 64 - 8*size
		if shape.DType.Is(tensor.Signed) {
			values[i] = values[i] << unused >> unused
		}
	}
	return values
}

func (a attribute) int64s() []int64 { return hlo.Int64s(a.ints()) }

// attributes are those of an op, or the fields of a dictionary.
type attributes []attribute

// attributesOf returns the attributes of an op of VHLO. Older bytecode has them all in a dictionary. Newer bytecode has
// those that the dialect defines as properties, in the order of their names.
func attributesOf(op *mlir.Operation) attributes {
	all := attribute{"of the op", op.Attributes}.fields()
	if op.Properties != nil && op.Dialect == "vhlo" {
		properties := *op.Properties
		for name := range strings.FieldsSeq(propertyNames()[op.Operation]) {
			all = append(all, attribute{name, properties.Attribute()})
		}
	}
	return all
}

// get returns the attribute of that name, which has no entry if it is missing.
func (all attributes) get(name string) attribute {
	for _, a := range all {
		if a.name == name {
			return a
		}
	}
	return attribute{name: name}
}

// placeOf returns what JAX has noted of where an op comes from, such as "jit(f)/while/body/dot_general", or "".
func placeOf(op *mlir.Operation) (place string) {
	for location, depth := (attribute{"location", op.Location}), 0; depth < 2 && location.is(builtinName); depth++ {
		c := location.open("a name", builtinName)
		place, location.entry = attribute{"location", c.Attribute()}.text(), c.Attribute()
		if !strings.HasSuffix(place, ":") { // Such a name is only that of the primitive, and the next one has the path.
			break
		}
	}
	return place
}
