// Dense arrays in row-major order.
#ifndef TENSORFLOW_C_TF_TENSOR_H_
#define TENSORFLOW_C_TF_TENSOR_H_

#include <stdbool.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// The elements of a TF_STRING tensor are TF_TStrings. Deleting a tensor frees the strings that the library put in it,
// and never those that the caller did. Resources and variants can be passed on, but have no bytes to read.
typedef struct TF_Tensor TF_Tensor;

typedef struct TF_AllocatorAttributes {
  size_t struct_size;
  TF_Bool on_host;
} TF_AllocatorAttributes;

#define TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE TF_OFFSET_OF_END(TF_AllocatorAttributes, on_host)

// Makes a tensor of the caller's memory: in place if it is aligned to TF_TensorDefaultAlignment, and of a copy if not.
// The deallocator, which may be NULL, runs exactly once, on any thread. Returns NULL if `len` is too small.
TF_CAPI_EXPORT extern TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
                                              size_t len, void (*deallocator)(void* data, size_t len, void* arg),
                                              void* deallocator_arg);

// Makes a tensor of `len` aligned bytes for the caller to fill. Returns NULL on failure. Strings start out
// empty, and are freed with the tensor.
TF_CAPI_EXPORT extern TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims, size_t len);

TF_CAPI_EXPORT extern void TF_DeleteTensor(TF_Tensor* tensor);

// Returns `tensor` if its memory is the library's and nothing else uses it, and NULL otherwise.
TF_CAPI_EXPORT extern TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor);

TF_CAPI_EXPORT extern TF_DataType TF_TensorType(const TF_Tensor* tensor);
TF_CAPI_EXPORT extern int TF_NumDims(const TF_Tensor* tensor);
TF_CAPI_EXPORT extern int64_t TF_Dim(const TF_Tensor* tensor, int dim_index);
TF_CAPI_EXPORT extern int64_t TF_TensorElementCount(const TF_Tensor* tensor);
TF_CAPI_EXPORT extern size_t TF_TensorByteSize(const TF_Tensor* tensor);

// The memory stays in place until the tensor is deleted. A result may share it with an input or a variable.
TF_CAPI_EXPORT extern void* TF_TensorData(const TF_Tensor* tensor);

// Changes the shape and not the memory. A shape that the memory cannot hold is refused.
TF_CAPI_EXPORT extern void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims);

// Makes `to` share the memory of `from`, read as another type and shape of the same size in bytes.
TF_CAPI_EXPORT extern void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to,
                          const int64_t* new_dims, int num_new_dims, TF_Status* status);

TF_CAPI_EXPORT extern size_t TF_TensorDefaultAlignment(void);
TF_CAPI_EXPORT extern bool TF_TensorIsAligned(const TF_Tensor* tensor);

#ifdef __cplusplus
}
#endif

#endif
