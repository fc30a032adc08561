package tensor

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"libtfgo/internal/slicex"
)

// DType is a TF_DataType.
type DType int32

// The dtypes, with TensorFlow's numbers.
const (
	Invalid DType = iota
	Float32
	Float64
	Int32
	Uint8
	Int16
	Int8
	String
	Complex64
	Int64
	Bool
	QInt8
	QUint8
	QInt32
	BFloat16
	QInt16
	QUint16
	Uint16
	Complex128
	Float16
	Resource
	Variant
	Uint32
	Uint64
	Float8E5M2
	Float8E4M3FN
	Float8E4M3FNUZ
	Float8E4M3B11FNUZ
	Float8E5M2FNUZ
	Int4
	Uint4
	numDTypes

	refOffset = 100
)

// Table holds one value for each dtype, such as the instantiations of a generic function.
type Table[V any] [numDTypes]V

var dtypes = Table[struct {
	name string
	size int
}]{
	Invalid: {"invalid", 0}, Bool: {"bool", 1}, String: {"string", 0}, Resource: {"resource", 0}, Variant: {"variant", 0},
	Float16: {"half", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float", 4}, Float64: {"double", 8},
	Complex64: {"complex64", 8}, Complex128: {"complex128", 16},
	Int4: {"int4", 1}, Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint4: {"uint4", 1}, Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	QInt8: {"qint8", 1}, QUint8: {"quint8", 1}, QInt16: {"qint16", 2}, QUint16: {"quint16", 2}, QInt32: {"qint32", 4},
	Float8E5M2: {"float8_e5m2", 1}, Float8E4M3FN: {"float8_e4m3fn", 1}, Float8E4M3FNUZ: {"float8_e4m3fnuz", 1},
	Float8E4M3B11FNUZ: {"float8_e4m3b11fnuz", 1}, Float8E5M2FNUZ: {"float8_e5m2fnuz", 1},
}

// Valid reports whether a tensor can have this dtype.
func (d DType) Valid() bool { return d > Invalid && d < numDTypes }

// Size returns the bytes in one element, or 0 where elements are not plain data.
func (d DType) Size() int {
	if !d.Valid() {
		return 0
	}
	return dtypes[d].size
}

// Stride returns the bytes from one element to the next in memory. Strings and objects are two-word Go values.
func (d DType) Stride() int {
	if size := d.Size(); size > 0 {
		return size
	}
	return 16
}

// IsRef reports whether d is the type of an edge that carries a reference variable.
func (d DType) IsRef() bool { return d > refOffset }

// Ref returns the type of a reference to a variable of type d.
func (d DType) Ref() DType { return d.Base() + refOffset }

// Base returns d without its reference mark.
func (d DType) Base() DType {
	if d.IsRef() {
		return d - refOffset
	}
	return d
}

// Is reports whether d is in the set.
func (d DType) Is(set Set) bool { return d.Valid() && set>>d&1 != 0 }

func (d DType) String() string {
	switch {
	case d == Invalid || d.Valid():
		return dtypes[d].name
	case d.Base().Valid():
		return d.Base().String() + "_ref"
	}
	return fmt.Sprintf("unknown dtype %d", int32(d))
}

// Set is a set of dtypes. Combine sets with | and &^.
type Set uint64

// The classes that ops are defined on.
const (
	Halves    Set = 1<<Float16 | 1<<BFloat16
	Floats    Set = Halves | 1<<Float32 | 1<<Float64
	Complexes Set = 1<<Complex64 | 1<<Complex128
	Signed    Set = 1<<Int8 | 1<<Int16 | 1<<Int32 | 1<<Int64
	Unsigned  Set = 1<<Uint8 | 1<<Uint16 | 1<<Uint32 | 1<<Uint64
	Indexes   Set = 1<<Int32 | 1<<Int64
	Quantized Set = 1<<QInt8 | 1<<QUint8 | 1<<QInt16 | 1<<QUint16 | 1<<QInt32
	Float8s   Set = 1<<Float8E5M2 | 1<<Float8E4M3FN | 1<<Float8E4M3FNUZ | 1<<Float8E4M3B11FNUZ | 1<<Float8E5M2FNUZ
	Objects   Set = 1<<Resource | 1<<Variant
	Integers      = Signed | Unsigned
	Reals         = Floats | Integers
	Numbers       = Reals | Complexes
	All       Set = 1<<numDTypes - 2
	Plain         = All &^ Objects &^ (1 << String)
)

// SetOf returns the set of the given dtypes.
func SetOf(members ...DType) Set {
	var set Set
	for _, d := range members {
		set |= 1 << d
	}
	return set
}

// Members yields the dtypes of the set in the order of their numbers.
func (s Set) Members() iter.Seq[DType] {
	return func(yield func(DType) bool) {
		for d := range numDTypes {
			if d.Is(s) && !yield(d) {
				return
			}
		}
	}
}

func (s Set) String() string {
	return strings.Join(slicex.Map(slices.Collect(s.Members()), DType.String), ", ")
}
