// Eager contexts that run ops on other tasks. docs/cluster.md is the manual.
#ifndef TENSORFLOW_C_API_CLUSTER_H_
#define TENSORFLOW_C_API_CLUSTER_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns the serialized form of a ServerDef in text form. The caller deletes the buffer.
TF_CAPI_EXPORT extern TF_Buffer* TFE_GetServerDef(const char* text_proto, TF_Status* status);

// TFE_ContextSetServerDef that gives up after `init_timeout_in_ms`, if that is positive, and then tries `retries` more
// times. With `clear_existing_contexts`, the workers close the contexts of all other clients.
TF_CAPI_EXPORT extern void TFE_ContextSetServerDefWithTimeout(TFE_Context* ctx, int keep_alive_secs, const void* proto,
    size_t proto_len, int64_t init_timeout_in_ms, TF_Status* status, bool clear_existing_contexts);
TF_CAPI_EXPORT extern void TFE_ContextSetServerDefWithTimeoutAndRetries(TFE_Context* ctx, int keep_alive_secs,
    const void* proto, size_t proto_len, int64_t init_timeout_in_ms, int retries, TF_Status* status,
    bool clear_existing_contexts);

// Adds and removes workers, and replaces those that have been restarted. The others keep their tensors and variables.
TF_CAPI_EXPORT extern void TFE_ContextUpdateServerDef(TFE_Context* ctx, int keep_alive_secs, const void* proto,
    size_t proto_len, TF_Status* status);
TF_CAPI_EXPORT extern void TFE_ContextUpdateServerDefWithTimeout(TFE_Context* ctx, int keep_alive_secs,
    const void* proto, size_t proto_len, int64_t init_timeout_in_ms, TF_Status* status);

// Reports whether a task, such as "/job:worker/replica:0/task:1", answers. One that is not in the cluster is an error.
TF_CAPI_EXPORT extern bool TFE_ContextCheckAlive(TFE_Context* ctx, const char* worker_name, TF_Status* status);

// Returns the number by which the workers know the context, or 0 if it leads no cluster.
TF_CAPI_EXPORT extern uint64_t TFE_GetContextId(TFE_Context* ctx);

// What becomes of the copy that is made of an op's input in another task.
typedef enum TFE_ContextMirroringPolicy {
  // It is freed after the op.
  TFE_MIRRORING_NONE = 0,
  // It serves later ops, until the input is freed. This is the default.
  TFE_MIRRORING_ALL = 1
} TFE_ContextMirroringPolicy;

TF_CAPI_EXPORT extern void TFE_ContextOptionsSetMirroringPolicy(TFE_ContextOptions* options,
    TFE_ContextMirroringPolicy policy);
TF_CAPI_EXPORT extern void TFE_ContextSetThreadLocalMirroringPolicy(TFE_Context* ctx,
                                                                    TFE_ContextMirroringPolicy policy);
// Returns the policy of the calling thread.
TF_CAPI_EXPORT extern TFE_ContextMirroringPolicy TFE_ContextGetMirroringPolicy(TFE_Context* ctx);

// With `lazy_copy`, the default, a function's input in another task goes only to the nodes that read it. Without, it
// is first copied to where the function is called.
TF_CAPI_EXPORT extern void TFE_ContextOptionsSetLazyRemoteInputsCopy(TFE_ContextOptions* options, bool lazy_copy);

#ifdef __cplusplus
}
#endif

#endif
