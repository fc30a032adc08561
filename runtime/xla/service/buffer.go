package service

import (
	"fmt"
	"sync"
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// Buffer is a ShapedBuffer: a reference to a value on one device, which never changes. It must be closed.
type Buffer struct {
	// Token is the handle that the C API has given out for the buffer, or zero.
	Token uintptr

	device *Device
	shape  hlo.Shape

	mutex  sync.Mutex
	state  bufferState
	arrays []array
	// exposed is the address that Data has pinned.
	exposed unsafe.Pointer
}

type bufferState int

const (
	owned bufferState = iota
	registered
	// claimed is a buffer that a call will empty if it succeeds.
	claimed
	emptied
)

var stateErrors = [...]error{
	registered: status.Invalidf("the buffer belongs to a global data handle, or is listed twice"),
	claimed:    status.Invalidf("the buffer is being donated, and so can be passed only once"),
	emptied:    status.Invalidf("the buffer has been donated, and has no value"),
}

// Source is a tensor that is to be one array of a buffer.
type Source struct {
	Tensor *tensor.Tensor
	// Physical says that the tensor is already in the array's layout, under its PhysicalDims.
	Physical bool
	// Expiring promises that nobody reads the caller's reference to the tensor again if the run that the buffer is
	// donated to succeeds. The run may then write over it.
	Expiring bool
}

// Check returns an error unless the tensor suits an array of that shape.
func (s Source) Check(shape hlo.Shape) error {
	if shape.IsTuple() {
		return status.Invalidf("a tensor cannot have the tuple shape %v", shape)
	}
	dims := shape.Dims
	if s.Physical {
		dims = PhysicalDims(shape)
	}
	if s.Tensor.DType() != shape.DType || !s.Tensor.Shape().Equal(dims) {
		return status.Invalidf("the tensor is %v, and %v needs %v%v", s.Tensor, shape, shape.DType, dims)
	}
	return nil
}

// Upload returns a copy of t in the arena, in the layout of shape.
func (d *Device) Upload(t *tensor.Tensor, shape hlo.Shape) (_ *Buffer, err error) {
	defer status.Catch(&err)
	status.Check(Source{Tensor: t}.Check(shape))
	return &Buffer{device: d, shape: shape, arrays: []array{d.copyIn(t, shape)}}, nil
}

// Assemble returns a buffer with a source for each leaf of shape, which has passed Check. It shares their memory,
// but copies those that must change their layout.
func (d *Device) Assemble(shape hlo.Shape, sources []Source) (*Buffer, error) {
	b := &Buffer{device: d, shape: shape, arrays: make([]array, len(sources))}
	for i, leaf := range shape.Leaves() {
		if source := sources[i]; source.Physical || leaf.Layout.IsRowMajor() {
			b.arrays[i] = d.share(source.Tensor, source.Expiring)
		} else if err := status.Try(func() { b.arrays[i] = d.copyIn(source.Tensor, leaf) }); err != nil {
			b.Close()
			return nil, err
		}
	}
	return b, nil
}

// Tuple returns a buffer that shares the elements.
func (d *Device) Tuple(elements []*Buffer) (*Buffer, error) {
	shapes := make([]hlo.Shape, len(elements))
	for i, element := range elements {
		shapes[i] = element.shape
	}
	shape, err := TupleShape(shapes)
	if err != nil {
		return nil, err
	}
	tuple := &Buffer{device: d, shape: shape}
	for i, element := range elements {
		if err = element.checkDevice(d); err == nil {
			err = element.read(func() { tuple.addShared(element.arrays) })
		}
		if err != nil {
			tuple.Close()
			return nil, fmt.Errorf("elements[%d]: %w", i, err)
		}
	}
	return tuple, nil
}

func (b *Buffer) addShared(arrays []array) {
	for _, a := range arrays {
		b.arrays = append(b.arrays, a.retain())
	}
}

// Shape returns the shape, even after donation.
func (b *Buffer) Shape() hlo.Shape { return b.shape }

// Device returns the device, even after donation.
func (b *Buffer) Device() *Device { return b.device }

func (b *Buffer) checkService(s *Service) error {
	if b.device.service != s {
		return status.Invalidf("the buffer belongs to another service")
	}
	return nil
}

func (b *Buffer) checkDevice(d *Device) error {
	if b.device.service == d.service && b.device != d {
		return status.Invalidf("the buffer is on device %d, and must be on device %d", b.device.ordinal, d.ordinal)
	}
	return b.checkService(d.service)
}

// read runs look while the buffer keeps its arrays, or fails if it is being donated or has been.
func (b *Buffer) read(look func()) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.state == claimed || b.state == emptied {
		return stateErrors[b.state]
	}
	look()
	return nil
}

// claim takes the buffer from its owner, until unclaim or Close.
func (b *Buffer) claim(state bufferState) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.state != owned {
		return stateErrors[b.state]
	}
	b.state = state
	return nil
}

func (b *Buffer) unclaim() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.state != emptied {
		b.state = owned
	}
}

// CheckOwned returns an error unless the buffer has a value, belongs to s, and is its holder's to give away.
func (b *Buffer) CheckOwned(s *Service) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.state != owned {
		return stateErrors[b.state]
	}
	return b.checkService(s)
}

// Registered reports whether a global data handle has taken the buffer.
func (b *Buffer) Registered() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.state == registered
}

// Close drops the value. It may be called again, and on nil.
func (b *Buffer) Close() {
	if b == nil {
		return
	}
	b.mutex.Lock()
	arrays, exposed := b.arrays, b.exposed
	b.state, b.arrays, b.exposed = emptied, nil, nil
	b.mutex.Unlock()
	if exposed != nil {
		arrays[0].unpin()
	}
	for _, a := range arrays {
		a.release()
	}
}

// Sub returns a buffer that shares the part reached by taking each tuple element of the path in turn.
func (b *Buffer) Sub(path ...int) (*Buffer, error) {
	shape, first, err := b.shape.At(path...)
	if err != nil {
		return nil, err
	}
	part := &Buffer{device: b.device, shape: shape}
	if err := b.read(func() { part.addShared(b.arrays[first:][:shape.NumLeaves()]) }); err != nil {
		return nil, err
	}
	return part, nil
}

func (b *Buffer) checkArray() error {
	if b.shape.IsTuple() {
		return status.Invalidf("the buffer is the tuple %v, and must be an array", b.shape)
	}
	return nil
}

// Data returns the address of an array, and pins it until the buffer is closed or donated.
func (b *Buffer) Data() (data unsafe.Pointer, err error) {
	if err := b.checkArray(); err != nil {
		return nil, err
	}
	err = b.read(func() {
		if b.exposed == nil {
			b.exposed = b.arrays[0].pin()
		}
		data = b.exposed
	})
	return data, err
}

// Copy returns an array as a row-major tensor of its own.
func (b *Buffer) Copy() (*tensor.Tensor, error) {
	if err := b.checkArray(); err != nil {
		return nil, err
	}
	t, err := tensor.New(b.shape.DType, b.shape.Dims)
	if err != nil {
		return nil, err
	}
	if err := b.CopyLeaf(t, 0, b.shape); err != nil {
		t.Release()
		return nil, err
	}
	return t, nil
}

// CopyLeaf fills a row-major tensor with leaf i, which has the shape given.
func (b *Buffer) CopyLeaf(to *tensor.Tensor, i int, leaf hlo.Shape) (err error) {
	defer status.Catch(&err)
	var a array
	status.Check(b.read(func() { a = b.arrays[i].retain() }))
	defer a.release()
	b.device.copyOut(to, a, leaf)
	return nil
}

// Tensor returns a tensor that shares a row-major array.
func (b *Buffer) Tensor() (*tensor.Tensor, error) {
	if err := b.checkArray(); err != nil {
		return nil, err
	}
	if !b.shape.Layout.IsRowMajor() {
		return nil, status.Invalidf("a tensor cannot share %v, which is not row-major", b.shape)
	}
	return b.ShareLeaf(0, b.shape.DType, b.shape.Dims)
}

// ShareLeaf returns a tensor over the bytes of leaf i, which must have that dtype and as many elements.
func (b *Buffer) ShareLeaf(i int, dtype tensor.DType, dims tensor.Shape) (t *tensor.Tensor, err error) {
	defer status.Catch(&err)
	err = b.read(func() { t = b.arrays[i].tensor(dtype, dims) })
	return t, err
}
