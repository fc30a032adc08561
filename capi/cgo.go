package capi

/*
#cgo CFLAGS: -I${SRCDIR}/../include
#include <stdlib.h>
#include <string.h>

#include "front/call.h"
#include "tensorflow/core/platform/ctstring.h"

// These are in front/, which only the library's own link has.
__attribute__((weak)) void tfgo_dlpack_deleter(void* managed);
__attribute__((weak)) void tfgo_protect_signal_handlers(void);

static inline void call_deallocator(uintptr_t function, uintptr_t data, size_t length, uintptr_t argument) {
  TFGO_IN_CALLBACK;
  ((void (*)(void*, size_t, void*))function)((void*)data, length, (void*)argument);
}

static inline void call_callback(uintptr_t function, uintptr_t argument) {
  TFGO_IN_CALLBACK;
  ((void (*)(void*))function)((void*)argument);
}

static inline uintptr_t call_allocate(uintptr_t function, uintptr_t argument, int device, size_t size,
                                      size_t alignment) {
  TFGO_IN_CALLBACK;
  return (uintptr_t)((void* (*)(void*, int, size_t, size_t))function)((void*)argument, device, size, alignment);
}

static inline void call_deallocate(uintptr_t function, uintptr_t argument, int device, uintptr_t data, size_t size) {
  TFGO_IN_CALLBACK;
  ((void (*)(void*, int, void*, size_t))function)((void*)argument, device, (void*)data, size);
}

static inline void free_bytes(void* data, size_t length) { (void)length; free(data); }
static inline uintptr_t free_bytes_address(void) { return (uintptr_t)free_bytes; }

// Unlike C.malloc, this may fail without ending the process.
static inline uintptr_t try_malloc(size_t size) { return (uintptr_t)malloc(size ? size : 1); }

static inline void free_strings(TF_TString* strings, size_t count) {
  for (size_t i = 0; i < count; i++) TF_TString_Dealloc(strings + i);
}

// Gives each string that is a view a copy of its text. Returns the index at which memory ran out, or the count.
static inline size_t copy_views(TF_TString* strings, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (TF_TString_GetType(strings + i) != TF_TSTR_VIEW) continue;
    size_t size = TF_TString_GetSize(strings + i);
    char* text = malloc(size + 1);
    if (!text) return i;
    memcpy(text, TF_TString_GetDataPointer(strings + i), size);
    text[size] = 0;
    const uint64_t large[] = {size << 2 | TF_TSTR_LARGE, size, (uintptr_t)text};
    memcpy(strings + i, large, sizeof large);
  }
  return count;
}

static inline uintptr_t dlpack_deleter_address(void) { return (uintptr_t)tfgo_dlpack_deleter; }
*/
import "C"

import (
	"os/signal"
	"syscall"
	"unsafe"

	"libtfgo/capi/handle"
	"libtfgo/internal/environ"
	"libtfgo/internal/warn"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
)

// call is a tfgo_call.
type call struct {
	caller  *cThread
	code    status.Code
	message cString
}

// cThread is a tfgo_thread.
type cThread struct {
	_             [2]bool
	callbackDepth uint16
	deletedCount  uint32
	deleted       [C.TFGO_MAX_DELETED]token
	state         token
	turn          parallel.Turn
	_             uintptr
	_             [2]uint32
}

// Each pair must have one layout.
var (
	_ [unsafe.Sizeof(call{})]byte         = [C.sizeof_tfgo_call]byte{}
	_ [unsafe.Sizeof(cThread{})]byte      = [C.sizeof_tfgo_thread]byte{}
	_ [unsafe.Sizeof(sharedTables{})]byte = [C.sizeof_tfgo_shared_tables]byte{}
)

//export tfgo_started
func tfgo_started(tables uintptr) {
	at[sharedTables](tables).connect()
	// Without this, Go would end the process when its stderr is a broken pipe. front/signals.c then gives the signal to
	// the host.
	signal.Ignore(syscall.SIGPIPE)
}

//export tfgo_thread_began
func tfgo_thread_began() {
	reserveStack(nil)
	parallel.Callers.Add(1)
}

//export tfgo_thread_ended
func tfgo_thread_ended(thread uintptr) {
	at[cThread](thread).recycleDeleted()
	threads.TryDelete(at[cThread](thread).state)
	parallel.Callers.Add(-1)
}

//export tfgo_recycle
func tfgo_recycle(deleted uintptr) { handle.Recycle(token(deleted)) }

//export tfgo_log
func tfgo_log(message uintptr) { warn.Printf("%s", cString(message).view()) }

//export tfgo_delete_exported
func tfgo_delete_exported(managed uintptr) {
	if err := status.Try(func() { deleteExported(at[dlManagedTensor](managed)) }); err != nil {
		warn.Printf("deleting a DLManagedTensor: %v", err)
	}
}

func callDeallocator(function, data uintptr, length int, argument uintptr) {
	if function != 0 {
		C.call_deallocator(word(function), word(data), C.size_t(length), word(argument))
	}
}

func callCallback(function, argument uintptr) {
	if function != 0 {
		C.call_callback(word(function), word(argument))
	}
}

// cAllocator is the service.Allocator that TF_XlaBuildOptionsSetDeviceAllocator describes.
type cAllocator struct{ allocate, deallocate, argument uintptr }

func (a cAllocator) Allocate(device, size, alignment int) unsafe.Pointer {
	address := C.call_allocate(word(a.allocate), word(a.argument), C.int(device), C.size_t(size), C.size_t(alignment))
	return unsafe.Pointer(at[byte](uintptr(address)))
}

func (a cAllocator) Deallocate(device int, data unsafe.Pointer, size int) {
	C.call_deallocate(word(a.deallocate), word(a.argument), C.int(device), word(uintptr(data)), C.size_t(size))
}

// tryMalloc returns memory for the caller or free to release, or 0.
func tryMalloc(size int) uintptr { return uintptr(C.try_malloc(C.size_t(size))) }

func free(address uintptr) { C.free(unsafe.Pointer(at[byte](address))) }

// freeBytesAddress returns a deallocator for a TF_Buffer whose data comes from malloc.
func freeBytesAddress() uintptr { return uintptr(C.free_bytes_address()) }

func dlpackDeleterAddress() uintptr { return uintptr(C.dlpack_deleter_address()) }

func freeStrings(strings []tString) {
	C.free_strings((*C.TF_TString)(unsafe.Pointer(unsafe.SliceData(strings))), C.size_t(len(strings)))
}

func copyViews(strings []tString) (copied int) {
	return int(C.copy_views((*C.TF_TString)(unsafe.Pointer(unsafe.SliceData(strings))), C.size_t(len(strings))))
}

// protectSignalHandlers makes the host's handlers run on signal stacks: a goroutine's stack is too small for them.
func protectSignalHandlers() { C.tfgo_protect_signal_handlers() }

func init() { environ.Get = getenv }

// getenv sees what the host has set since Go started, as os.Getenv does not.
func getenv(name string) string {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.GoString(C.getenv(text))
}
