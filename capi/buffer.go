package capi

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

// checkEmpty throws if the buffer holds data. A nil buffer is empty.
func (b *cBuffer) checkEmpty() {
	if b != nil && b.data != 0 {
		status.Refusef("the buffer for the result must be empty, and holds %d bytes", b.length)
	}
}

// fill gives an empty buffer a copy of contents.
func (b *cBuffer) fill(contents []byte) {
	b.checkEmpty()
	b.overwrite(contents)
}

// overwrite is fill for the functions whose callers may pass a buffer that they have not initialized.
func (b *cBuffer) overwrite(contents []byte) {
	*b = cBuffer{newArray(contents), len(contents), freeBytesAddress()}
}

// fillWith gives an empty buffer a serialized message.
func (b *cBuffer) fillWith(message proto.Message) { b.fill(status.Must(messages.Marshal(message))) }

// newBuffer returns a TF_Buffer that holds a serialized message, for the caller to delete.
func newBuffer(message proto.Message) array[cBuffer] {
	var filled cBuffer
	filled.fillWith(message)
	return newArray([]cBuffer{filled})
}

// parse returns the message in serialized, which it does not keep.
func parse[M any, P interface {
	*M
	proto.Message
}](serialized []byte) P {
	status.Check(buffer.CheckProcess(len(serialized), 1))
	message := P(new(M))
	err := messages.CheckSize(len(serialized))
	if err == nil {
		err = proto.Unmarshal(serialized, message)
	}
	if err != nil {
		kind := message.ProtoReflect().Descriptor().Name()
		status.Refusef("the %d bytes are not a %s: %v", len(serialized), kind, err)
	}
	return message
}

// TF_SetStatusFromIOError fills in the call's outcome itself, so that the message does not start with its name.
func TF_SetStatusFromIOError(c *call, number syscall.Errno, context cString) {
	if number != 0 {
		c.code, c.message = status.CodeOfErrno(number), tryCString(context.view()+"; "+number.Error())
	}
}
