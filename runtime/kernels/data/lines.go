package data

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func init() { define(func(b *builder) { b.readFiles(readLines) }, "TextLineDataset") }

// extended appends to a line that may be as long as its file. It throws if memory runs out.
func extended(line, more []byte) []byte {
	if size := len(line) + len(more); size > cap(line) {
		status.Check(buffer.Check(size, 2))
		line = slices.Grow(line, size)
	}
	return append(line, more...)
}

// readLines drops every CR, as TensorFlow does.
func readLines(f *openFile) producer {
	var line []byte
	number := 0
	return func() element {
		line = line[:0]
		number++
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			part, err = f.source.ReadSlice('\n')
			line = extended(line, part)
		}
		if err == nil {
			line = line[:len(line)-1]
		} else if !errors.Is(err, io.EOF) {
			status.Throw(fmt.Errorf("%s: reading line %d: %w", f.name, number, err))
		}
		text := strings.ReplaceAll(string(line), "\r", "")
		if text == "" && err != nil {
			return nil
		}
		return element{tensor.Scalar(text)}
	}
}
