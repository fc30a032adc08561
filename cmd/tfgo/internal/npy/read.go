package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/run/model"
)

// Read returns the array in a .npy file of the given size, as an input wants it.
func Read(r io.Reader, size int64, spec model.Spec) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	h, used, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	dtype, count, left := status.Must(h.dtype(spec.DType)), status.Must(h.shape.CheckedCount()), size-int64(used)
	if needed := float64(count) * float64(h.size); needed > float64(left) {
		return nil, fmt.Errorf("it is cut off: an array of the shape %v needs %.0f bytes, and it has %d",
			h.shape, needed, left)
	} else if needed < float64(left) {
		return nil, fmt.Errorf("it has %.0f bytes more than an array of the shape %v needs; a .npy file must hold one array",
			float64(left)-needed, h.shape)
	}
	t := status.Must(tensor.New(dtype, h.shape))
	defer func() { t.Release() }()
	if dtype == tensor.String {
		h.readStrings(r, tensor.Data[string](t))
	} else {
		h.readPlain(r, t)
	}
	if h.fortran && t.Rank() > 1 {
		stored := t
		defer stored.Release()
		t = fromFortran(stored)
	}
	return spec.Fit(t)
}

func (h header) readPlain(r io.Reader, t *tensor.Tensor) {
	data, word := t.Bytes(), h.size
	status.Must(io.ReadFull(r, data))
	if h.kind == 'c' {
		word /= 2
	}
	if h.bigEndian {
		for number := range slices.Chunk(data, word) {
			slices.Reverse(number)
		}
	}
	if h.kind == 'b' {
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
}

// readStrings reads elements of one width, which are padded with zeros. Those of the kind U are UTF-32.
func (h header) readStrings(r io.Reader, elements []string) {
	var order binary.ByteOrder = binary.LittleEndian
	if h.bigEndian {
		order = binary.BigEndian
	}
	data := buffer.Make[byte](len(elements) * h.size)
	status.Must(io.ReadFull(r, data))
	for i := range elements {
		element := data[i*h.size:][:h.size]
		if h.kind == 'U' {
			var encoded []byte
			for unit := range slices.Chunk(element, 4) {
				encoded = utf8.AppendRune(encoded, rune(order.Uint32(unit)))
			}
			element = encoded
		}
		elements[i] = string(bytes.TrimRight(element, "\x00"))
	}
}

// fromFortran returns in row-major order an array whose elements were stored with the first index running fastest.
func fromFortran(stored *tensor.Tensor) *tensor.Tensor {
	shape, order := slices.Clone(stored.Shape()), make([]int, stored.Rank())
	slices.Reverse(shape)
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	reversed := stored.View(0, shape)
	defer reversed.Release()
	t := status.Must(tensor.New(stored.DType(), stored.Shape()))
	prim.Transpose(parallel.Team{}, t, reversed, order)
	return t
}
