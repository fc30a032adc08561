package capi

import (
	"regexp"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/debug"
)

// debugString returns a message as text in memory from malloc.
func debugString(message proto.Message, length array[int]) array[byte] {
	text := status.Must(prototext.MarshalOptions{Multiline: true, Indent: "  "}.Marshal(message))
	// Package prototext varies its spaces on purpose. These two steps give the layout that TensorFlow has.
	text = regexp.MustCompile(`(?m)^( *\w+): +`).ReplaceAll(text, []byte("$1: "))
	text = regexp.MustCompile(`(?m)^( *\w+): \{`).ReplaceAll(text, []byte("$1 {"))
	if length != 0 {
		*length.orNil() = len(text)
	}
	return newArray(append(text, 0))
}

func TF_GraphDebugString(g *cGraph, length array[int]) array[byte] {
	defer g.reading()()
	return debugString(g.Def(), length)
}

func TF_FunctionDebugString(f *cFunction, length array[int]) array[byte] {
	return debugString(f.def, length)
}

func TF_RegisterLogListener(listener uintptr) {
	if listener == 0 {
		status.Refusef("listener is NULL")
	}
	debug.AddListener(func(text string) {
		withCString(text, func(line cString) struct{} {
			callCallback(listener, uintptr(line))
			return struct{}{}
		})
	})
}
