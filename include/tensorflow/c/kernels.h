// Kernels written in C, for ops from ops.h and for those of TensorFlow that libtfgo has no kernel for.
// docs/custom-ops.md is the guide. The caller deletes every tensor and buffer that it gets from these functions.
#ifndef TENSORFLOW_C_KERNELS_H_
#define TENSORFLOW_C_KERNELS_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_KernelBuilder TF_KernelBuilder;
// These three are lent to a kernel's functions. Using one after its call has ended is TF_INVALID_ARGUMENT.
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;
typedef struct TF_AsyncOpKernelDoneCallback TF_AsyncOpKernelDoneCallback;

// A library of ops may define this. TF_LoadLibrary calls it, unless the library's constructors have registered anything.
TF_CAPI_EXPORT void TF_InitKernel(void);

// ---- Registering.

// `create_func` makes the state of one node before it first runs, and `delete_func` frees that, even if the creation
// has failed. Either may be NULL. `compute_func` may run on several threads at once, with the same state.
// Only a kernel for the device "CPU" or "DEFAULT" is ever used.
TF_CAPI_EXPORT extern TF_KernelBuilder* TF_NewKernelBuilder(const char* op_name, const char* device_name,
                                                            void* (*create_func)(TF_OpKernelConstruction*),
                                                            void (*compute_func)(void*, TF_OpKernelContext*),
                                                            void (*delete_func)(void*));

// Is the same for a kernel that may return early. Its call ends when any thread runs `done`, which must happen once.
TF_CAPI_EXPORT extern TF_KernelBuilder* TF_NewAsyncKernelBuilder(
    const char* op_name, const char* device_name, void* (*create_func)(TF_OpKernelConstruction*),
    void (*compute_async_func)(void*, TF_OpKernelContext*, TF_AsyncOpKernelDoneCallback* done),
    void (*delete_func)(void*));
TF_CAPI_EXPORT extern void TF_RunAsyncOpKernelDoneCallback(TF_AsyncOpKernelDoneCallback* done);

// Keeps the kernel to one dtype of an attribute. Register a kernel for each dtype.
TF_CAPI_EXPORT extern void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder* kernel_builder, const char* attr_name,
                                                           const TF_DataType type, TF_Status* status);

// Of the kernels that suit a node, the one of the highest priority runs. The default is 0.
TF_CAPI_EXPORT extern void TF_KernelBuilder_Priority(TF_KernelBuilder* kernel_builder, int32_t priority_number);

// Keeps the kernel to nodes whose string attribute "_kernel" is the label.
TF_CAPI_EXPORT extern void TF_KernelBuilder_Label(TF_KernelBuilder* kernel_builder, const char* label);

// Is recorded, and changes nothing: every tensor is in the host's memory.
TF_CAPI_EXPORT extern void TF_KernelBuilder_HostMemory(TF_KernelBuilder* kernel_builder, const char* arg_name);

// Adds the kernel for the rest of the process's life, and deletes the builder. The op may be defined later.
TF_CAPI_EXPORT extern void TF_RegisterKernelBuilder(const char* kernel_name, TF_KernelBuilder* builder,
                                                    TF_Status* status);

// Is the same, but takes the op, the device and the constraints from a KernelDef, unless that is NULL. The message ends
// at its first zero byte.
TF_CAPI_EXPORT extern void TF_RegisterKernelBuilderWithKernelDef(const char* serialized_kernel_def, const char* name,
                                                                 TF_KernelBuilder* builder, TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteKernelBuilder(TF_KernelBuilder* builder);

// ---- In create_func. A missing attribute is TF_NOT_FOUND, and one of another type is TF_INVALID_ARGUMENT.

// Fails the run with the code and message in `status`, which is only read.
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction* ctx, TF_Status* status);

// Returns the name of the node, or that of an eager op. It lasts as long as the state.
TF_CAPI_EXPORT extern TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction* ctx);

// Returns a serialized NodeDef. It has every attribute, so it also serves for lists of shapes and of functions.
TF_CAPI_EXPORT extern TF_Buffer* TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction* ctx, TF_Status* status);

TF_CAPI_EXPORT extern bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction* ctx, const char* attr_name,
                                                           TF_Status* status);

// `list_size` gets the length of a list, and `total_size` the bytes of strings or the dimensions of shapes. Where one
// does not apply, it gets -1. Here a missing attribute is TF_INVALID_ARGUMENT.
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction* ctx, const char* attr_name,
    int32_t* list_size, int32_t* total_size, TF_Status* status);

TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction* ctx, const char* attr_name,
    TF_DataType* val, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction* ctx, const char* attr_name,
    int32_t* val, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction* ctx, const char* attr_name,
    int64_t* val, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction* ctx, const char* attr_name,
    float* val, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction* ctx, const char* attr_name,
    TF_Bool* val, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction* ctx, const char* attr_name,
    TF_Tensor** val, TF_Status* status);

// Copies at most `max_length` bytes, and adds no NUL.
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction* ctx, const char* attr_name,
    char* val, size_t max_length, TF_Status* status);

// Returns a serialized NameAttrList.
TF_CAPI_EXPORT extern TF_Buffer* TF_OpKernelConstruction_GetAttrFunction(TF_OpKernelConstruction* ctx,
    const char* attr_name, TF_Status* status);

// Each copies as much of a list as there is room for.
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction* ctx,
    const char* attr_name, TF_DataType* vals, int max_vals, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction* ctx,
    const char* attr_name, int32_t* vals, int max_vals, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction* ctx,
    const char* attr_name, int64_t* vals, int max_vals, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction* ctx,
    const char* attr_name, float* vals, int max_vals, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction* ctx,
    const char* attr_name, TF_Bool* vals, int max_vals, TF_Status* status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction* ctx,
    const char* attr_name, TF_Tensor** vals, int max_vals, TF_Status* status);

// Copies the strings into `storage`, and points `values` at them.
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction* ctx,
    const char* attr_name, char** values, size_t* lengths, int max_values, void* storage, size_t storage_size,
    TF_Status* status);

// ---- In compute_func. Inputs and outputs are counted by tensor, so a list counts as many. A bad index is
// TF_OUT_OF_RANGE.

// Fails the op with the code and message in `status`, which is only read. The first failure counts.
TF_CAPI_EXPORT extern void TF_OpKernelContext_Failure(TF_OpKernelContext* ctx, TF_Status* status);

TF_CAPI_EXPORT extern int TF_NumInputs(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT extern int TF_NumOutputs(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT extern TF_DataType TF_InputDatatype(TF_OpKernelContext* ctx, int index);
TF_CAPI_EXPORT extern TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext* ctx, int i);

// The kernel must not write to an input. Its elements stay in place until the call ends, even if it is deleted.
TF_CAPI_EXPORT extern void TF_GetInput(TF_OpKernelContext* ctx, int i, TF_Tensor** tensor, TF_Status* status);

typedef struct TF_InputRange_Args {
  size_t struct_size;
  void* priv;  // Not read.
  int start;
  int stop;
  TF_Status* status;  // The caller's, which gets the outcome.
} TF_InputRange_Args;

#define TF_InputRange_Args_STRUCT_SIZE TF_OFFSET_OF_END(TF_InputRange_Args, status)

// Finds the indexes of the named input's tensors: from `start` up to `stop`.
TF_CAPI_EXPORT extern void TF_InputRange(TF_OpKernelContext* ctx, const char* name, TF_InputRange_Args* args);

// Returns a new tensor that is output `index`, for the kernel to fill before its call ends. Its size follows from the
// dtype and the shape, and `len` is not read. A dtype other than the output's fails the op.
TF_CAPI_EXPORT extern TF_Tensor* TF_AllocateOutput(TF_OpKernelContext* context, int index, TF_DataType dtype,
                                                   const int64_t* dims, int num_dims, size_t len, TF_Status* status);

// Is TF_AllocateOutput, but takes the memory of a candidate that has the same dtype and size and that nothing else
// uses, not even a TF_Tensor of the kernel. `forwarded_input`, unless it is NULL, gets that input's index or -1.
TF_CAPI_EXPORT extern TF_Tensor* TF_ForwardInputOrAllocateOutput(TF_OpKernelContext* context,
    const int* candidate_input_indices, int num_candidate_input_indices, int output_index, const int64_t* output_dims,
    int output_num_dims, int* forwarded_input, TF_Status* status);

// Makes any tensor of the right dtype an output, without a copy.
TF_CAPI_EXPORT extern void TF_SetOutput(TF_OpKernelContext* ctx, int i, const TF_Tensor* tensor, TF_Status* status);

// Returns a tensor over the memory of an output that has been allocated or set.
TF_CAPI_EXPORT extern TF_Tensor* TF_GetMutableOutput(TF_OpKernelContext* ctx, int i, TF_Status* status);

// Returns a new tensor for the kernel's own use. `alloc_attrs` is not read.
TF_CAPI_EXPORT extern TF_Tensor* TF_AllocateTemp(TF_OpKernelContext* context, TF_DataType dtype, const int64_t* dims,
    int num_dims, TF_AllocatorAttributes* alloc_attrs, TF_Status* status);

// The call lasts until there has been a TF_DecNumDeferredOps for each TF_IncNumDeferredOps.
TF_CAPI_EXPORT extern void TF_IncNumDeferredOps(TF_OpKernelContext* context);
TF_CAPI_EXPORT extern void TF_DecNumDeferredOps(TF_OpKernelContext* context);

// ---- Where the kernel runs. The texts last as long as the state.

// These are true for every index that exists.
TF_CAPI_EXPORT extern bool TF_IsHostMemoryInput(TF_OpKernelContext* ctx, int i, TF_Status* status);
TF_CAPI_EXPORT extern bool TF_IsHostMemoryOutput(TF_OpKernelContext* ctx, int i, TF_Status* status);

// Both return a number that the ops of one run of a graph share, and 0 for an eager op.
TF_CAPI_EXPORT extern int64_t TF_StepId(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT extern int64_t TF_GetStepId(TF_OpKernelContext* ctx);

// These name the enclosing loop of Enter and Exit nodes, and its round. Both are 0 outside such a loop.
TF_CAPI_EXPORT extern uint64_t TF_GetFrameId(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT extern int64_t TF_GetIterId(TF_OpKernelContext* ctx);

TF_CAPI_EXPORT extern int TF_GetDeviceId(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT extern TF_StringView TF_GetDeviceName(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT extern TF_StringView TF_GetResourceMgrDefaultContainerName(TF_OpKernelContext* ctx);

// Returns the version of the GraphDefs that the library writes.
TF_CAPI_EXPORT extern int TF_GetGraphDefVersion(TF_OpKernelContext* ctx);

// These return the name of the node, and that of the tensor which is its input `index`. An eager op has the op's name,
// and its inputs have empty ones.
TF_CAPI_EXPORT extern TF_StringView TF_GetOpKernelName(TF_OpKernelContext* ctx);
TF_CAPI_EXPORT extern TF_StringView TF_GetOpKernelRequestedInput(TF_OpKernelContext* ctx, size_t index);

// These fill an empty buffer with the functions and the ConfigProto of the session or context, and with the handle at
// input `i`.
TF_CAPI_EXPORT extern void TF_GetSerializedFunctionDefLibrary(TF_OpKernelContext* ctx,
    TF_Buffer* serialized_function_def_library, TF_Status* status);
TF_CAPI_EXPORT extern void TF_GetSerializedConfigProto(TF_OpKernelContext* ctx, TF_Buffer* serialized_config_proto,
                                                       TF_Status* status);
TF_CAPI_EXPORT extern void TF_GetSerializedResourceHandleProto(TF_OpKernelContext* ctx, int i,
    TF_Buffer* serialized_resource_handle_proto, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
