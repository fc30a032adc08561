// Lets ops run compiled programs on resource variables, and keeps those variables in the form that a program prefers.
// There is no TPU: all of it runs on the virtual CPU devices of local_service.h. docs/xla.md is the guide.
//
// A variable's tensor is always row-major. So an array in another layout is stored with its dimensions in the order of
// memory, its "physical dimensions": a variable that holds f32[4,6]{0,1} reads as [6,4].
#ifndef TFGO_RESHARD_VARIABLES_H_
#define TFGO_RESHARD_VARIABLES_H_

#include "local_service.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- The service's compilation cache. A key is a vector of three strings: entry, rendezvous key base and format.

// Adds an entry that shares the executables, and returns its key, whose first two strings are new.
//
// `sharding` and `unsharding` may both be NULL, and the format is then empty. Otherwise `sharding` maps N row-major
// arrays to N arrays, and `unsharding` maps exactly those shapes and layouts back. Either may take its arrays as one
// tuple. The format identifies the pair by its modules, layouts and replica count, which `main_program` must share.
TF_CAPI_EXPORT extern TF_Tensor* TF_CompilationCacheInsert(TF_LocalService* service, TF_XlaExecutable* main_program,
                                                           TF_XlaExecutable* sharding, TF_XlaExecutable* unsharding,
                                                           TF_Status* status);
// An entry stays until this call. A key without one is TF_NOT_FOUND.
TF_CAPI_EXPORT extern void TF_CompilationCacheRelease(TF_LocalService* service, const TF_Tensor* key,
                                                      TF_Status* status);

// Lets TPUReshardVariables, TPUExecute and TPUExecuteAndUpdateVariables on the context's CPU:i use the service's
// device i. Until then, an op that needs a program is TF_FAILED_PRECONDITION. A second call is TF_ALREADY_EXISTS.
// The op on CPU:i is replica i of a replicated program, and waits until each other replica has an op too.
TF_CAPI_EXPORT extern void TFE_ContextSetLocalService(TFE_Context* context, TF_LocalService* service,
                                                      TF_Status* status);

// ---- What TPUReshardVariables is made of

TF_CAPI_EXPORT extern void TF_ReshardCheckIsValidKey(const TF_Tensor* key, TF_Status* status);
// Whether the key is valid and begins with an empty string, which stands for variables that are not sharded.
TF_CAPI_EXPORT extern TF_Bool TF_ReshardIsDefaultKey(const TF_Tensor* key);

typedef enum TF_CompilationCacheFetchTarget {
  TF_FETCH_TARGET_MAIN = 1,
  TF_FETCH_TARGET_SHARDING = 2,
  TF_FETCH_TARGET_UNSHARDING = 3
} TF_CompilationCacheFetchTarget;

// Returns one program of an entry, which may outlive the entry, or NULL and TF_OK if it was inserted as NULL. A key
// without an entry is TF_NOT_FOUND. An empty `rendezvous_key_base`, unless it is NULL, gets the key's second string.
TF_CAPI_EXPORT extern TF_XlaExecutable* TF_ReshardGetComputationCacheEntry(TF_LocalService* service,
                                                                           const TF_Tensor* key,
                                                                           TF_CompilationCacheFetchTarget fetch_target,
                                                                           TF_Buffer* rendezvous_key_base,
                                                                           TF_Status* status);

// In the next two, a context without a service or a variable without a value is TF_FAILED_PRECONDITION.

// Returns a snapshot of the variables that shares their memory. `input_shape` is a tuple with an array for each, whose
// type and physical dimensions are the variable's.
TF_CAPI_EXPORT extern TF_ShapedBuffer* TF_ReshardBuildInputBuffers(TFE_Context* context,
                                                                   TFE_TensorHandle* const* variables,
                                                                   int num_variables, const TF_XlaShape* input_shape,
                                                                   int device_ordinal, TF_Status* status);
// Moves the arrays of `result` into distinct variables of the same types, all at once, and on success deletes `result`.
// Variable i takes the shape output_dims[i], of rank output_num_dims[i], or with two NULLs its physical dimensions.
TF_CAPI_EXPORT extern void TF_ReshardUpdateOutputVariables(TFE_Context* context, TF_ShapedBuffer* result,
                                                           const int64_t* const* output_dims,
                                                           const int* output_num_dims,
                                                           TFE_TensorHandle* const* variables, int num_variables,
                                                           TF_Status* status);

// Brings the device's program_bytes to 0, as soon as its present runs are over. Later runs load what they need again.
TF_CAPI_EXPORT extern void TF_ReshardFlushProgramMemory(TF_LocalService* service, int device_ordinal,
                                                        TF_Status* status);
// Packs the arrays that are not pinned, and unmaps the pages that this empties. With no pins, reserved_bytes ends
// within 1 MiB of live_bytes.
TF_CAPI_EXPORT extern void TF_ReshardPerformCompaction(TF_LocalService* service, int device_ordinal, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
