// Package capi is the C boundary of the library, and of the command for the ops that it loads. A function is written in
// two places: its prototype in a header, and a body of the same name here. tools/genapi writes the rest, and turns
// throws and panics into the caller's TF_Status, which a body never sees.
//
// A body takes the C parameters in order. Their Go types say how each is checked:
//
//	*T, for a C type with a handle table   the object, which must be live
//	token                                  a handle as it came, for NULL or for deleting
//	string                                 a copy of a C string, which must not be NULL
//	cString                                a C string as it came
//	[]E                                    a pointer and the count after it, in place
//	array[E]                               a pointer whose count is elsewhere, or that may be NULL
//	*E                                     a pointer to plain data, which must not be NULL
//	cStatus                                a TF_Status that is an input, and is not set
//	*call                                  no C parameter: the calling thread
//
// Numbers, enums, structs and other pointers (as uintptr) are converted. A body returns only its C result. It returns
// an object as a token, or as a pointer that the glue adds to the table of the C type.
//
// A body never returns an error: it fails by throwing, as do most helpers here. The glue catches, and leaves the result
// at zero, or at -1 for a signed integer. Methods that the runtime calls, such as a transport's, return errors.
//
// Hand-written C is in front/, and in cgo*.go for what Go must call. front/quick.h serves the plain case of a few
// very short calls without entering Go.
package capi

import _ "libtfgo/runtime/kernels/all" // The library has every op.
