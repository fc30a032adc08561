// Additions to c_api.h that TensorFlow calls experimental. In libtfgo they are stable.
#ifndef TENSORFLOW_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/api/checkpoint.h"
#include "tensorflow/c/api/cluster.h"
#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns a serialized ConfigProto. The first two options are recorded and change nothing.
TF_CAPI_EXPORT extern TF_Buffer* TF_CreateConfig(unsigned char enable_xla_compilation,
                                                 unsigned char gpu_memory_allow_growth, unsigned int num_cpu_devices);

// Returns a serialized RunOptions, which asks for step stats or for nothing.
TF_CAPI_EXPORT extern TF_Buffer* TF_CreateRunOptions(unsigned char enable_full_trace);

// Returns a handle to a copy of one element of plain data.
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_NewTensorHandleFromScalar(TF_DataType data_type, void* data, size_t len,
                          TF_Status* status);

// Is recorded in the options, and changes no result.
TF_CAPI_EXPORT extern void TF_EnableXLACompilation(TF_SessionOptions* options, unsigned char enable);

TF_CAPI_EXPORT extern int TF_OpIsStateful(const char* op_type, TF_Status* status);

// These return a GraphDef and a FunctionDef as text, which the caller frees with free. `len` may be NULL.
TF_CAPI_EXPORT extern const char* TF_GraphDebugString(TF_Graph* graph, size_t* len);
TF_CAPI_EXPORT extern char* TF_FunctionDebugString(TF_Function* func, size_t* len);

// Does nothing, as the library needs no setting up.
TF_CAPI_EXPORT extern void TF_InitMain(const char* usage, int* argc, char*** argv);

// ---- Switches of TensorFlow's JIT. They keep their values for the whole process, and change nothing.

// These two return the value from before.
TF_CAPI_EXPORT extern unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable);
TF_CAPI_EXPORT extern unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable);

// `mode` is a level such as "2", "single-gpu(2)" or "fusible". A level above 0 counts as enabled.
TF_CAPI_EXPORT extern void TF_SetXlaAutoJitMode(const char* mode);
TF_CAPI_EXPORT extern unsigned char TF_GetXlaAutoJitEnabled(void);

TF_CAPI_EXPORT extern void TF_SetXlaConstantFoldingDisabled(unsigned char should_enable);
TF_CAPI_EXPORT extern unsigned char TF_GetXlaConstantFoldingDisabled(void);
TF_CAPI_EXPORT extern void TF_SetXlaMinClusterSize(int size);

// ---- Collective ops. docs/collectives.md is the guide.

// Starts the server that a serialized ServerDef describes, and moves the context into its task. The context's ops stay
// local, and its collective ops can have members in the other tasks.
TF_CAPI_EXPORT extern void TFE_EnableCollectiveOps(TFE_Context* ctx, const void* proto, size_t proto_len,
                                                   TF_Status* status);

// Fails the task's collective ops, now and from now on, with the code and message in `status`, which is only read.
TF_CAPI_EXPORT extern void TFE_AbortCollectiveOps(TFE_Context* ctx, TF_Status* status);

// Gives TF_UNAVAILABLE if a task, such as "/job:worker/replica:0/task:1", is down, TF_DEADLINE_EXCEEDED if it misses a
// positive timeout, and TF_FAILED_PRECONDITION if it has restarted since it was first seen.
TF_CAPI_EXPORT extern void TFE_CollectiveOpsCheckPeerHealth(TFE_Context* ctx, const char* task, int64_t timeout_in_ms,
                          TF_Status* status);

// ---- Plugins.

// Is TF_LoadLibrary. A library that brings a device, a graph optimiser or a profiler is TF_UNIMPLEMENTED.
TF_CAPI_EXPORT extern TF_Library* TF_LoadPluggableDeviceLibrary(const char* library_filename, TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeletePluggableDeviceLibraryHandle(TF_Library* lib_handle);

#ifdef __cplusplus
}
#endif

#endif
