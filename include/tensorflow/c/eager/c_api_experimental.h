// Additions to eager/c_api.h that TensorFlow calls experimental. In libtfgo they are stable.
#ifndef TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/api/cluster.h"
#include "tensorflow/c/api/monitoring.h"
#include "tensorflow/c/api/profiler.h"
#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Ops.

// Makes the op like a new one of the same context, and keeps its storage. `raw_device_name` may be NULL or empty.
TF_CAPI_EXPORT extern void TFE_OpReset(TFE_Op* op_to_reset, const char* op_or_function_name,
                                       const char* raw_device_name, TF_Status* status);

// TFE_OpAddInput, then TFE_DeleteTensorHandle, even on error. If nothing else holds the memory, the op may reuse it.
TF_CAPI_EXPORT extern void TFE_OpConsumeInput(TFE_Op* op, TFE_TensorHandle* h, TF_Status* status);

// Takes a serialized AttrValue.
TF_CAPI_EXPORT extern void TFE_OpSetAttrValueProto(const TFE_Op* op, const char* attr_name, const void* proto,
                          size_t proto_len, TF_Status* status);

// A view of an op's attributes, which lasts as long as the op.
typedef struct TFE_OpAttrs TFE_OpAttrs;
TF_CAPI_EXPORT extern const TFE_OpAttrs* TFE_OpGetAttrs(const TFE_Op* op);

// Gives `op` those attributes that it does not have yet.
TF_CAPI_EXPORT extern void TFE_OpAddAttrs(TFE_Op* op, const TFE_OpAttrs* attrs);

// Writes a serialized NameAttrList.
TF_CAPI_EXPORT extern void TFE_OpAttrsSerialize(const TFE_OpAttrs* attrs, TF_Buffer* buf, TF_Status* status);

// ---- Contexts.

// With soft placement, an op that asks for a device that does not exist runs on the first one.
TF_CAPI_EXPORT extern void TFE_ContextSetSoftDevicePlacement(TFE_Context* ctx, unsigned char enable, TF_Status* status);

// Writes each op's device to stderr.
TF_CAPI_EXPORT extern void TFE_ContextSetLogDevicePlacement(TFE_Context* ctx, unsigned char enable, TF_Status* status);

// Overwrites `buf` with the job, replica and task of this process, such as "/job:localhost/replica:0/task:0".
TF_CAPI_EXPORT extern void TFE_HostAddressSpace(TFE_Context* ctx, TF_Buffer* buf);

// While enabled, TFE_ContextExportRunMetadata gives the graphs of the functions that have run.
TF_CAPI_EXPORT extern void TFE_ContextEnableGraphCollection(TFE_Context* ctx);
TF_CAPI_EXPORT extern void TFE_ContextDisableGraphCollection(TFE_Context* ctx);

// Gives a context that has one CPU device, and is in no cluster, `num_cpus` of them. `prefix` is NULL, empty, or the
// name of the context's own task.
TF_CAPI_EXPORT extern void TFE_SetLogicalCpuDevices(TFE_Context* ctx, int num_cpus, const char* prefix,
                                                    TF_Status* status);

// ---- Executors. An asynchronous one runs its ops in order, while the caller goes on.

typedef struct TFE_Executor TFE_Executor;

// Only `is_async` is read. TensorFlow 2.1 had no other parameter; define TFGO_EXECUTOR_2_1 for that form.
#ifndef TFGO_EXECUTOR_2_1
TF_CAPI_EXPORT extern TFE_Executor* TFE_NewExecutor(bool is_async, bool enable_streaming_enqueue,
                                                    int in_flight_nodes_limit);
#else
TF_CAPI_EXPORT TFE_Executor* TFE_NewExecutor(bool is_async);
#endif

// Does not wait. Queued ops still run, and threads that have the executor keep it.
TF_CAPI_EXPORT extern void TFE_DeleteExecutor(TFE_Executor* executor);
TF_CAPI_EXPORT extern bool TFE_ExecutorIsAsync(TFE_Executor* executor);

// Waits for the ops that were queued before the call, and gives the executor's error.
TF_CAPI_EXPORT extern void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor* executor, TF_Status* status);

// An op that fails passes its error to its outputs and to all that is queued, and new ops are refused until this call.
TF_CAPI_EXPORT extern void TFE_ExecutorClearError(TFE_Executor* executor);

// The executor for the ops that the calling OS thread runs in this context. The getter's result must be deleted.
TF_CAPI_EXPORT extern void TFE_ContextSetExecutorForThread(TFE_Context* ctx, TFE_Executor* executor);
TF_CAPI_EXPORT extern TFE_Executor* TFE_ContextGetExecutorForThread(TFE_Context* ctx);

// Waits for the context's own executor and the calling thread's. It gives their first error, and clears it.
TF_CAPI_EXPORT extern void TFE_ContextAsyncWait(TFE_Context* ctx, TF_Status* status);

// ---- Cancellation.

typedef struct TFE_CancellationManager TFE_CancellationManager;
typedef int64_t TFE_CancellationToken;

typedef struct TFE_CancelCallback {
  void (*callback)(void* context);
  void* context;
} TFE_CancelCallback;

TF_CAPI_EXPORT extern TFE_CancellationManager* TFE_NewCancellationManager(void);

// Cancels first, if any callback or waiting op is still registered.
TF_CAPI_EXPORT extern void TFE_DeleteCancellationManager(TFE_CancellationManager* manager);

// Makes `op` end with TF_CANCELLED, whether it is queued, blocked or computing, once the manager is cancelled.
TF_CAPI_EXPORT extern void TFE_OpSetCancellationManager(TFE_Op* op, TFE_CancellationManager* cancellation_manager,
                          TF_Status* status);

// Runs the callbacks on the calling thread. Later calls do nothing.
TF_CAPI_EXPORT extern void TFE_CancellationManagerStartCancel(TFE_CancellationManager* manager);

// A manager is cancelling while its callbacks run, and cancelled afterwards.
TF_CAPI_EXPORT extern bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager* manager);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager* manager);

// Each callback needs a token of its own. Registering returns false once cancelling has begun.
TF_CAPI_EXPORT extern TFE_CancellationToken TFE_CancellationManagerGetToken(TFE_CancellationManager* manager);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerRegisterCallback(TFE_CancellationManager* manager,
                          TFE_CancellationToken token, const TFE_CancelCallback* c_callback, const char* callback_name);

// Both return false once cancelling has begun. The first then waits for the callbacks, unless one of them called it.
TF_CAPI_EXPORT extern bool TFE_CancellationManagerDeregisterCallback(TFE_CancellationManager* manager,
                          TFE_CancellationToken token);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerTryDeregisterCallback(TFE_CancellationManager* manager,
                          TFE_CancellationToken token);

// ---- Handles and their memory.

TF_CAPI_EXPORT extern const char* TFE_TensorHandleDeviceType(TFE_TensorHandle* h, TF_Status* status);
TF_CAPI_EXPORT extern int TFE_TensorHandleDeviceID(TFE_TensorHandle* h, TF_Status* status);

// Waits for the op that computes `h`, and gives its outcome.
TF_CAPI_EXPORT extern void TFE_TensorHandleGetStatus(TFE_TensorHandle* h, TF_Status* status);

// The memory of a tensor of plain data, once it is computed. It stays in place until the handle is deleted.
TF_CAPI_EXPORT extern void* TFE_TensorHandleDevicePointer(TFE_TensorHandle* h, TF_Status* status);
TF_CAPI_EXPORT extern size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle* h, TF_Status* status);

// Uses the caller's memory in place, and never writes to it. The deallocator runs exactly once, on failure too.
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_NewTensorHandleFromDeviceMemory(TFE_Context* ctx, const char* device_name,
                          TF_DataType dtype, const int64_t* dims, int num_dims, void* data, size_t len,
                          void (*deallocator)(void* data, size_t len, void* arg), void* deallocator_arg,
                          TF_Status* status);

// TF_AllocateTensor and TFE_NewTensorHandle, for a context.
TF_CAPI_EXPORT extern TF_Tensor* TFE_AllocateHostTensor(TFE_Context* ctx, TF_DataType dtype, const int64_t* dims,
                          int num_dims, TF_Status* status);
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_NewTensorHandleFromTensor(TFE_Context* ctx, TF_Tensor* t,
                                                                      TF_Status* status);

// Fills an empty buffer with a serialized FunctionDef.
TF_CAPI_EXPORT extern void TFE_ContextGetFunctionDef(TFE_Context* ctx, const char* function_name, TF_Buffer* buf,
    TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
