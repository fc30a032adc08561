// Package parse holds the ops that read tensors from tf.Example messages, CSV records and raw bytes.
package parse

import (
	"encoding/binary"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
)

var errDamaged = errors.New("the bytes are damaged, cut short, or another kind of message")

// field is one field of a message. Body is the content of a length-delimited field, and the encoded value of any other.
type field struct {
	number protowire.Number
	kind   protowire.Type
	body   string
}

// cutField splits off the first field of a message that is not empty.
func cutField(message string) (f field, rest string, err error) {
	if tag := message[0]; len(message) > 2 && tag&0x87 == byte(protowire.BytesType) && tag > 7 {
		// The usual case: a short tag, and a length of one byte or two.
		start, size := 2, int(message[1])
		if size >= 0x80 {
			start, size = 3, size&0x7f|int(message[2])<<7
		}
		if end := start + size; size < 1<<14 && end <= len(message) {
			return field{protowire.Number(tag >> 3), protowire.BytesType, message[start:end]}, message[end:], nil
		}
	}
	return cutAnyField(message)
}

func cutAnyField(message string) (f field, rest string, err error) {
	data := textual.Bytes(message)
	number, kind, start := protowire.ConsumeTag(data)
	if start < 0 || kind == protowire.StartGroupType {
		return f, "", errDamaged
	}
	size := protowire.ConsumeFieldValue(number, kind, data[start:])
	if size < 0 {
		return f, "", errDamaged
	}
	end := start + size
	if kind == protowire.BytesType {
		_, prefix := protowire.ConsumeVarint(data[start:])
		start += prefix
	}
	return field{number, kind, message[start:end]}, message[end:], nil
}

// eachMember visits the content of each field of a message that has only the repeated, length-delimited field 1. It
// reports whether the message is intact, and visit reports the same of each member.
func eachMember(message string, visit func(member string) bool) bool {
	for message != "" {
		f, rest, err := cutField(message)
		if err != nil || f.number != 1 || f.kind != protowire.BytesType || !visit(f.body) {
			return false
		}
		message = rest
	}
	return true
}

// The fields of Example and SequenceExample. Each holds a message whose field 1 is a map from strings to messages.
const (
	featuresField     protowire.Number = 1
	featureListsField protowire.Number = 2
)

// eachEntry yields the entries of one of an example's maps, in order. Concatenated examples merge.
func eachEntry(example string, number protowire.Number, yield func(key, value string)) (err error) {
	readEntry := func(entry string) bool {
		var parts [3]string
		for entry != "" {
			f, rest, err := cutField(entry)
			if err != nil || f.number > 2 || f.kind != protowire.BytesType {
				return false
			}
			parts[f.number], entry = f.body, rest
		}
		yield(parts[1], parts[2])
		return true
	}
	var f field
	for example != "" && err == nil {
		f, example, err = cutField(example)
		if err == nil && f.number == number && f.kind == protowire.BytesType && !eachMember(f.body, readEntry) {
			return errDamaged
		}
	}
	return err
}

// valueList is the BytesList, FloatList or Int64List of a Feature, checked and counted but not yet decoded.
type valueList struct {
	body  string
	count int
	// dtype is Invalid for a feature that is missing or has no kind.
	dtype tensor.DType
}

var listTypes = [...]tensor.DType{1: tensor.String, 2: tensor.Float32, 3: tensor.Int64}

func readFeature(feature string) (list valueList, err error) {
	if feature == "" {
		return list, nil
	}
	f, _, err := cutField(feature)
	if err != nil || f.kind != protowire.BytesType || int(f.number) >= len(listTypes) {
		return list, errDamaged
	}
	list = valueList{body: f.body, dtype: listTypes[f.number]}
	for rest := list.body; rest != ""; {
		if f, rest, err = cutField(rest); err != nil || f.number != 1 {
			return list, errDamaged
		}
		count := countValues(list.dtype, f)
		if count < 0 {
			return list, errDamaged
		}
		list.count += count
	}
	return list, nil
}

// countValues returns how many values a field of a list holds, packed or not, or -1 if it is malformed.
func countValues(dtype tensor.DType, f field) int {
	packed := f.kind == protowire.BytesType
	switch {
	case dtype == tensor.String && packed:
		return 1
	case dtype == tensor.Float32 && (packed || f.kind == protowire.Fixed32Type) && len(f.body)%4 == 0:
		return len(f.body) / 4
	case dtype == tensor.Int64 && (packed || f.kind == protowire.VarintType):
		count, unfinished := 0, 0
		for i := range len(f.body) {
			unfinished++
			if unfinished > binary.MaxVarintLen64 {
				return -1
			}
			continues := int(f.body[i] >> 7) // A branch on that would often be mispredicted.
			count, unfinished = count+1-continues, unfinished&-continues
		}
		if unfinished == 0 {
			return count
		}
	}
	return -1
}

// decode stores the values in dst, from element at on.
func (l valueList) decode(dst *tensor.Tensor, at int) {
	var f field
	for rest := l.body; rest != ""; {
		f, rest, _ = cutField(rest) // readFeature has checked it.
		switch l.dtype {
		case tensor.String:
			tensor.Data[string](dst)[at] = f.body
			at++
		case tensor.Float32:
			at += copy(dst.Bytes()[4*at:], f.body) / 4
		default:
			at += decodeVarints(tensor.Data[uint64](dst)[at:], f.body)
		}
	}
}

func decodeVarints(dst []uint64, body string) (count int) {
	value, shift := uint64(0), 0
	for i := range len(body) {
		value, shift = value|uint64(body[i]&0x7f)<<shift, shift+7
		if body[i] < 0x80 {
			dst[count], count, value, shift = value, count+1, 0, 0
		}
	}
	return count
}
