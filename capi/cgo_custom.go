package capi

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

#include "front/call.h"
#include "tensorflow/c/kernels.h"

// These are generated, and only the final link has them.
#pragma weak TF_LoadLibrary
#pragma weak TF_DeleteLibraryHandle

static void load_library(uintptr_t name, uintptr_t status) {
  TF_DeleteLibraryHandle(TF_LoadLibrary((const char*)name, (TF_Status*)status));
}

static uintptr_t call_with_one(uintptr_t f, uintptr_t first) {
  TFGO_IN_CALLBACK;
  return (uintptr_t)((void* (*)(void*))f)((void*)first);
}

static void call_with_two(uintptr_t f, uintptr_t first, uintptr_t second) {
  TFGO_IN_CALLBACK;
  ((void (*)(void*, void*))f)((void*)first, (void*)second);
}

static void call_with_three(uintptr_t f, uintptr_t first, uintptr_t second, uintptr_t third) {
  TFGO_IN_CALLBACK;
  ((void (*)(void*, void*, void*))f)((void*)first, (void*)second, (void*)third);
}

static void call_with_none(uintptr_t f) {
  TFGO_IN_CALLBACK;
  ((void (*)(void))f)();
}

// The library's constructors run inside. On failure, the complaint is from malloc.
static uintptr_t open_library(uintptr_t name, uintptr_t* complaint) {
  TFGO_IN_CALLBACK;
  void* library = dlopen((const char*)name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) *complaint = (uintptr_t)strdup(dlerror());
  return (uintptr_t)library;
}

static uintptr_t find_symbol(uintptr_t library, uintptr_t name) {
  return (uintptr_t)dlsym((void*)library, (const char*)name);
}

// Returns the loader's handle of the file that this code is in, or NULL for a program.
static void* open_self(int scope) {
  Dl_info self;
  return dladdr((void*)open_self, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | scope) : NULL;
}

static void make_self_global(void) { open_self(RTLD_GLOBAL); }

static bool names_self(uintptr_t name) {
  void* library = dlopen((const char*)name, RTLD_LAZY | RTLD_NOLOAD);
  if (library) dlclose(library);
  return library && library == open_self(RTLD_LOCAL);
}
*/
import "C"

import (
	"unsafe"

	"libtfgo/runtime/base/status"
)

// Each pair must have one layout.
var (
	_ [unsafe.Sizeof(inputRange{})]byte = [C.sizeof_TF_InputRange_Args]byte{}
	_ [unsafe.Sizeof(stringView{})]byte = [C.sizeof_TF_StringView]byte{}
)

// withCString gives use a copy of text, which lasts until it returns. It throws if memory runs out.
func withCString[R any](text string, use func(cString) R) R {
	copied := cString(newArray(append([]byte(text), 0)))
	defer free(uintptr(copied))
	return use(copied)
}

func callCreate(function uintptr, construction token) uintptr {
	return uintptr(C.call_with_one(word(function), word(construction)))
}

func callCompute(function, state uintptr, context token) {
	C.call_with_two(word(function), word(state), word(context))
}

func callComputeAsync(function, state uintptr, context, done token) {
	C.call_with_three(word(function), word(state), word(context), word(done))
}

func callShapeFunction(function uintptr, context token) error {
	return lendStatus(nil, func(s cStatus) { C.call_with_two(word(function), word(context), word(s)) })
}

func callWithoutArguments(function uintptr) { C.call_with_none(word(function)) }

// LoadLibrary is TF_LoadLibrary for the command. It goes through C, where a thread has its state.
func LoadLibrary(name string) (err error) {
	defer status.Catch(&err)
	return withCString(name, func(name cString) error {
		return lendStatus(nil, func(s cStatus) { C.load_library(word(name), word(s)) })
	})
}

// openLibrary returns the loader's handle, or 0 and the loader's complaint.
func openLibrary(name string) (library uintptr, complaint string) {
	var said word
	library = withCString(name, func(name cString) uintptr { return uintptr(C.open_library(word(name), &said)) })
	defer free(uintptr(said))
	return library, string([]byte(cString(said).view()))
}

// findSymbol returns 0 if the library does not have the symbol.
func findSymbol(library uintptr, name string) uintptr {
	return withCString(name, func(name cString) uintptr { return uintptr(C.find_symbol(word(library), word(name))) })
}

// namesThisLibrary reports whether the loader answers a request for the name with the very library that is running.
func namesThisLibrary(name string) bool {
	return withCString(name, func(name cString) bool { return bool(C.names_self(word(name))) })
}

// offerFunctions lets libraries that are loaded later use this one's functions without naming it.
func offerFunctions() { C.make_self_global() }
