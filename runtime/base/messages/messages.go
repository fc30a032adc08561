// Package messages reads and writes protocol buffers within the limits of their format, some of which package protobuf
// leaves unchecked.
package messages

import (
	"bytes"
	"cmp"
	"fmt"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// Marshal returns equal bytes for equal messages. A message that no other implementation would read is
// INVALID_ARGUMENT: one that is too large, or has a name that is not UTF-8.
func Marshal(m proto.Message) ([]byte, error) {
	size := proto.Size(m)
	if err := CheckSize(size); err != nil {
		return nil, status.Invalidf("cannot serialize a %s: %v", proto.MessageName(m).Name(), err)
	}
	if err := buffer.CheckProcess(size, 1); err != nil {
		return nil, fmt.Errorf("serializing a %s: %w", proto.MessageName(m).Name(), err)
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	if err != nil {
		return nil, status.Invalidf("cannot serialize a %s: %v", proto.MessageName(m).Name(), err)
	}
	return data, nil
}

// CheckSize returns INVALID_ARGUMENT if no message can have so many bytes.
func CheckSize(size int) error {
	if size > limits.MessageBytes {
		return status.Invalidf("it has %d bytes, and a protocol buffer holds at most %d", size, limits.MessageBytes)
	}
	return nil
}

// Takers has a function, at the number of a field of a message type, that is given each value of that field.
type Takers []func([]byte) error

// MergeExcept parses data into m, except for the fields that have a taker.
func MergeExcept(data []byte, m proto.Message, takers Takers) error {
	parsed := 0
	for at := 0; at < len(data); {
		number, kind, size := protowire.ConsumeField(data[at:])
		if size < 0 {
			return protowire.ParseError(size)
		}
		if kind == protowire.BytesType && int(number) < len(takers) && takers[number] != nil {
			_, _, tagSize := protowire.ConsumeTag(data[at:])
			value, _ := protowire.ConsumeBytes(data[at+tagSize:])
			if err := cmp.Or(Merge(data[parsed:at], m), takers[number](value)); err != nil {
				return err
			}
			parsed = at + size
		}
		at += size
	}
	return Merge(data[parsed:], m)
}

// Merge adds the fields in data to m.
func Merge(data []byte, m proto.Message) error {
	if len(data) == 0 {
		return nil
	}
	return proto.UnmarshalOptions{Merge: true}.Unmarshal(data, m)
}

// UnmarshalText reads the text format, after a byte order mark if there is one.
func UnmarshalText(text []byte, m proto.Message, options prototext.UnmarshalOptions) error {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if err := checkNesting(text); err != nil {
		return err
	}
	return options.Unmarshal(text, m)
}

// checkNesting makes up for package prototext, which does not count the depth of the unknown fields that it passes
// over. Enough of them would overflow the stack, and so end the process.
func checkNesting(text []byte) error {
	depth := 0
	var closer byte // Of the string or the comment that is open.
	for at := 0; at < len(text); at++ {
		switch char := text[at]; {
		case closer != 0 && char == closer:
			closer = 0
		case closer != 0 && closer != '\n' && char == '\\':
			at++
		case closer != 0:
		case char == '"' || char == '\'':
			closer = char
		case char == '#':
			closer = '\n'
		case char == '}' || char == '>':
			depth--
		case char == '{' || char == '<':
			depth++
			if depth > limits.MessageNesting {
				return status.Invalidf("line %d: messages are nested more than %d deep",
					1+bytes.Count(text[:at], []byte("\n")), limits.MessageNesting)
			}
		}
	}
	return nil
}
