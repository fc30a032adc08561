// Package host uses the library from Go, as TensorFlow's Go binding does. Its process then has two Go runtimes.
package host

/*
#cgo CFLAGS: -I${SRCDIR}/../../../include
#cgo LDFLAGS: -L${SRCDIR}/../../../build -ltfgo
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tensorflow/c/eager/c_api.h"

extern void deallocate(void* data, size_t length, void* unused);
*/
import "C"

import (
	"errors"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// Deallocations counts the tensors whose memory the library has given back.
var Deallocations atomic.Int64

//export deallocate
func deallocate(data unsafe.Pointer, length C.size_t, _ unsafe.Pointer) {
	clear(unsafe.Slice((*byte)(data), length)) // An op that still read it would give a wrong answer.
	C.free(data)
	if Deallocations.Add(1)%16 == 0 {
		runtime.GC() // With frames of both runtimes on this thread.
	}
}

// EndProcessAfter sets a timer that works even when this runtime cannot stop its world.
func EndProcessAfter(seconds int) {
	C.signal(C.SIGALRM, nil)
	C.alarm(C.uint(seconds))
}

// Square multiplies a matrix of ones by itself, and returns the last element.
func Square(side int, async bool) (float32, error) {
	status, options := C.TF_NewStatus(), C.TFE_NewContextOptions()
	defer C.TF_DeleteStatus(status)
	defer C.TFE_DeleteContextOptions(options)
	if async {
		C.TFE_ContextOptionsSetAsync(options, 1)
	}
	ctx := C.TFE_NewContext(options, status)
	defer C.TFE_DeleteContext(ctx)

	name := C.CString("MatMul")
	defer C.free(unsafe.Pointer(name))
	op := C.TFE_NewOp(ctx, name, status)
	defer C.TFE_DeleteOp(op)
	x := ones(side, status)
	C.TFE_OpAddInput(op, x, status)
	C.TFE_OpAddInput(op, x, status)
	C.TFE_DeleteTensorHandle(x)

	var product *C.TFE_TensorHandle
	C.TFE_Execute(op, &product, new(C.int(1)), status) //nolint:gocritic // It sees the check that cgo writes.
	defer C.TFE_DeleteTensorHandle(product)
	result := C.TFE_TensorHandleResolve(product, status)
	defer C.TF_DeleteTensor(result)
	if C.TF_GetCode(status) != C.TF_OK {
		return 0, errors.New(C.GoString(C.TF_Message(status)))
	}
	return unsafe.Slice((*float32)(C.TF_TensorData(result)), side*side)[side*side-1], nil
}

func ones(side int, status *C.TF_Status) *C.TFE_TensorHandle {
	size := C.size_t(4 * side * side)
	data := C.aligned_alloc(64, size)
	for i := range side * side {
		unsafe.Slice((*float32)(data), side*side)[i] = 1
	}
	dims := []C.int64_t{C.int64_t(side), C.int64_t(side)}
	tensor := C.TF_NewTensor(C.TF_FLOAT, &dims[0], 2, data, size, (*[0]byte)(C.deallocate), nil)
	defer C.TF_DeleteTensor(tensor)
	return C.TFE_NewTensorHandle(tensor, status)
}
