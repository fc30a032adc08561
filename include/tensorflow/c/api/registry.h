// The ops and kernels that the library knows. The caller deletes the buffers.
#ifndef TENSORFLOW_C_API_REGISTRY_H_
#define TENSORFLOW_C_API_REGISTRY_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns a serialized OpList of TensorFlow's ops and the host's, with or without a kernel. It has no descriptions.
TF_CAPI_EXPORT extern TF_Buffer* TF_GetAllOpList(void);

// These return a serialized KernelList of what can run.
TF_CAPI_EXPORT extern TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status);
TF_CAPI_EXPORT extern TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name, TF_Status* status);

// How bindings should present the ops of a serialized OpList.
typedef struct TF_ApiDefMap TF_ApiDefMap;

TF_CAPI_EXPORT extern TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer* op_list_buffer, TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteApiDefMap(TF_ApiDefMap* apimap);

// Merges ApiDefs, in text form, into the map. It fails once TF_ApiDefMapGet has been called.
TF_CAPI_EXPORT extern void TF_ApiDefMapPut(TF_ApiDefMap* api_def_map, const char* text, size_t text_len,
    TF_Status* status);

// Returns a serialized ApiDef, or NULL for an op that the map does not have.
TF_CAPI_EXPORT extern TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap* api_def_map, const char* name, size_t name_len,
    TF_Status* status);

// A shared library that registers ops and kernels through ops.h and kernels.h.
typedef struct TF_Library TF_Library;

// Loads a library for good, or gives the first error of what it registers. A name without a slash is looked for as
// dlopen does. Loading it again gives the same outcome. One that needs TensorFlow's C++ is TF_UNIMPLEMENTED.
TF_CAPI_EXPORT extern TF_Library* TF_LoadLibrary(const char* library_filename, TF_Status* status);

// Returns a serialized OpList of the ops that the library has defined. Its bytes belong to the handle.
TF_CAPI_EXPORT extern TF_Buffer TF_GetOpList(TF_Library* lib_handle);

// The library stays loaded.
TF_CAPI_EXPORT extern void TF_DeleteLibraryHandle(TF_Library* lib_handle);

#ifdef __cplusplus
}
#endif

#endif
