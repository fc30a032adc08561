// TensorFlow's C API, as libtfgo offers it.
//
// Objects are opaque and checked. NULL, a deleted object or one of the wrong kind is TF_INVALID_ARGUMENT. A function
// without a status then writes a line to stderr, does nothing, and returns NULL, 0 or -1. Deleting NULL is allowed,
// and so is a NULL status. What a function returns through `const char*` lasts as long as the object that was asked.
#ifndef TENSORFLOW_C_C_API_H_
#define TENSORFLOW_C_C_API_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/api/attributes.h"
#include "tensorflow/c/api/building.h"
#include "tensorflow/c/api/devices.h"
#include "tensorflow/c/api/editing.h"
#include "tensorflow/c/api/function.h"
#include "tensorflow/c/api/gradients.h"
#include "tensorflow/c/api/graph.h"
#include "tensorflow/c/api/import.h"
#include "tensorflow/c/api/registry.h"
#include "tensorflow/c/api/server.h"
#include "tensorflow/c/api/session.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_StringView {
  const char* data;
  size_t len;
} TF_StringView;

// Returns the version of TensorFlow whose behaviour the library has.
TF_CAPI_EXPORT extern const char* TF_Version(void);

// Replaces the type, shape and contents of `to` with those of a serialized TensorProto.
TF_CAPI_EXPORT extern void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to, TF_Status* status);

// From now on, what the op PrintV2 would write to stdout or stderr goes to each listener in its place. A listener may
// be called on any thread, and cannot be removed.
TF_CAPI_EXPORT extern void TF_RegisterLogListener(void (*listener)(const char*));

#ifdef __cplusplus
}
#endif

#endif
