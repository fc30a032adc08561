package service

import (
	"fmt"
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/arena"
	"libtfgo/runtime/xla/hlo"
)

// array is a counted reference to the memory of one leaf of a buffer. One without elements holds nothing.
type array struct {
	block *arena.Block
	// outside is memory that is not the arena's, and is only read.
	outside *tensor.Tensor
	// expiring says that a tensor also refers to block, and that its holder will not read it again after the run.
	expiring bool
}

func (a array) retain() array {
	if a.block != nil {
		a.block.Retain()
	} else if a.outside != nil {
		a.outside.Retain()
	}
	return a
}

func (a array) release() {
	if a.block != nil {
		a.block.Release()
	}
	a.outside.Release()
}

// pin is retain, and also holds the memory at the address returned until unpin.
func (a array) pin() unsafe.Pointer {
	switch {
	case a.block != nil:
		return a.block.Pin()
	case a.outside != nil:
		return a.outside.Retain().Pointer()
	}
	return nil
}

func (a array) unpin() {
	if a.block != nil {
		a.block.Unpin()
	}
	a.outside.Release()
}

// tensor returns a tensor that shares the memory. Dims must hold as many elements.
func (a array) tensor(dtype tensor.DType, dims tensor.Shape) *tensor.Tensor {
	switch {
	case a.block != nil:
		return a.block.Lend(dtype, dims)
	case a.outside != nil:
		return a.outside.View(0, dims)
	}
	return status.Must(tensor.New(dtype, dims))
}

func (d *Device) allocate(size int) (array, error) {
	if size == 0 {
		return array{}, nil
	}
	block, err := d.arena.Alloc(size)
	if err != nil {
		return array{}, fmt.Errorf("device %d: %w", d.ordinal, err)
	}
	return array{block: block}, nil
}

// share returns an array over the memory of t. If the arena has lent that memory, the array refers to its block.
func (d *Device) share(t *tensor.Tensor, expiring bool) array {
	if t.Count() == 0 {
		return array{}
	}
	if block := d.arena.Lender(t); block != nil {
		return array{block: block, expiring: expiring && t.Unshared()}.retain()
	}
	return array{outside: t.Retain()}
}

// Lent reports whether t is memory of the device's arena.
func (d *Device) Lent(t *tensor.Tensor) bool { return d.arena.Lender(t) != nil }

// copyIn returns a copy of t in the layout of shape. It throws if there is no room.
func (d *Device) copyIn(t *tensor.Tensor, shape hlo.Shape) array {
	a := status.Must(d.allocate(shape.Bytes()))
	if a.block != nil {
		to := a.tensor(shape.DType, shape.Dims)
		defer to.Release()
		prim.Transpose(d.service.team, to, t, shape.Layout.MajorToMinor())
	}
	return a
}

// copyOut fills a tensor of the array's logical dimensions.
func (d *Device) copyOut(to *tensor.Tensor, a array, shape hlo.Shape) {
	if to.Count() == 0 {
		return
	}
	from, order := a.tensor(shape.DType, PhysicalDims(shape)), make([]int, shape.Rank())
	defer from.Release()
	for place, axis := range shape.Layout.MajorToMinor() {
		order[axis] = place
	}
	prim.Transpose(d.service.team, to, from, order)
}

// PhysicalDims returns the dimensions of the row-major tensor that has the same bytes as an array of this shape.
func PhysicalDims(shape hlo.Shape) tensor.Shape {
	return hlo.Pick(shape.Dims, shape.Layout.MajorToMinor())
}
