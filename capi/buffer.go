package main

import (
	"syscall"

	"google.golang.org/protobuf/proto"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
)

// cBuffer is a TF_Buffer.
type cBuffer struct {
	data        array[byte]
	length      int
	deallocator uintptr
}

// bytes returns the contents in place. A nil buffer is empty.
func (b *cBuffer) bytes() []byte {
	if b == nil {
		return nil
	}
	return b.data.slice(b.length, "the buffer's data")
}

func (b *cBuffer) checkEmpty() error {
	if b != nil && b.data != 0 {
		return status.Invalidf("the buffer for the result must be empty, and holds %d bytes", b.length)
	}
	return nil
}

// fill gives an empty buffer a copy of contents.
func (b *cBuffer) fill(contents []byte) error {
	if err := b.checkEmpty(); err != nil {
		return err
	}
	b.overwrite(contents)
	return nil
}

// overwrite is fill for the functions whose callers may pass a buffer that they have not initialized.
func (b *cBuffer) overwrite(contents []byte) {
	*b = cBuffer{newArray(contents), len(contents), freeBytesAddress()}
}

// fillWith gives an empty buffer a serialized message.
func (b *cBuffer) fillWith(message proto.Message) error {
	contents, err := messages.Marshal(message)
	if err != nil {
		return err
	}
	return b.fill(contents)
}

// newBuffer returns a TF_Buffer that holds a serialized message, for the caller to delete.
func newBuffer(message proto.Message) (array[cBuffer], error) {
	var filled cBuffer
	if err := filled.fillWith(message); err != nil {
		return 0, err
	}
	return newArray([]cBuffer{filled}), nil
}

// parse returns the message in serialized, which it does not keep.
func parse[M any, P interface {
	*M
	proto.Message
}](serialized []byte) (P, error) {
	if err := buffer.CheckProcess(len(serialized), 1); err != nil {
		return nil, err
	}
	message := P(new(M))
	err := messages.CheckSize(len(serialized))
	if err == nil {
		err = proto.Unmarshal(serialized, message)
	}
	if err != nil {
		return nil, status.Invalidf("the %d bytes are not a %s: %v", len(serialized), message.ProtoReflect().Descriptor().Name(), err)
	}
	return message, nil
}

// TF_SetStatusFromIOError sets the status by failing.
func TF_SetStatusFromIOError(c *call, number syscall.Errno, context cString) {
	if number != 0 {
		c.code, c.message = status.CodeOfErrno(number), tryCString(context.view()+"; "+number.Error())
	}
}
