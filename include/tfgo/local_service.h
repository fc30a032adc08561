// Compiles XLA's HLO modules and runs them on virtual CPU devices. docs/xla.md is the guide.
//
// Here and in reshard_variables.h:
//  - Delete what a function returns, unless it is called borrowed. Objects may be deleted in any order.
//  - A call that fails returns NULL or -1, and has no effect. Its code is TF_INVALID_ARGUMENT unless another is named.
//  - Any thread may make any call, but nobody may use an object while it is being set, donated or deleted.
#ifndef TFGO_LOCAL_SERVICE_H_
#define TFGO_LOCAL_SERVICE_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- The service

typedef struct TF_LocalServiceOptions TF_LocalServiceOptions;
typedef struct TF_LocalService TF_LocalService;

// The setters take any value, and TF_NewLocalService checks them.
TF_CAPI_EXPORT extern TF_LocalServiceOptions* TF_NewLocalServiceOptions(void);
TF_CAPI_EXPORT extern void TF_DeleteLocalServiceOptions(TF_LocalServiceOptions* options);
// The one platform is called "Host" or "cpu", whatever the case. Another name leads to TF_NOT_FOUND.
TF_CAPI_EXPORT extern void TF_LocalServiceOptionsSetPlatform(TF_LocalServiceOptions* options, const char* platform);
// Up to 4096 devices, and no more replicas than devices. Both start at 1.
TF_CAPI_EXPORT extern void TF_LocalServiceOptionsSetDeviceCount(TF_LocalServiceOptions* options, int count);
TF_CAPI_EXPORT extern void TF_LocalServiceOptionsSetNumberOfReplicas(TF_LocalServiceOptions* options, int count);
// Without a positive count, a run may use every core.
TF_CAPI_EXPORT extern void TF_LocalServiceOptionsSetIntraOpParallelismThreads(TF_LocalServiceOptions* options,
                                                                              int count);
// Unless it is 0, a call that would take a device's live_bytes + program_bytes past this is TF_RESOURCE_EXHAUSTED.
TF_CAPI_EXPORT extern void TF_LocalServiceOptionsSetMemoryLimit(TF_LocalServiceOptions* options, int64_t bytes);

// `options` may be NULL. Deleting a service unregisters its global data.
TF_CAPI_EXPORT extern TF_LocalService* TF_NewLocalService(const TF_LocalServiceOptions* options, TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteLocalService(TF_LocalService* service);

// Each replica's device has the replica's own number.
TF_CAPI_EXPORT extern int TF_LocalServiceReplicaNumberToDeviceOrdinal(TF_LocalService* service, int replica_number,
                                                                      TF_Status* status);

typedef struct TF_XlaMemoryStats {
  size_t struct_size;       // Fill this in first. Only the fields that lie within it are written.
  int64_t live_bytes;       // Arrays and the temporaries of current runs, each in units of 64 bytes.
  int64_t peak_live_bytes;  // The most that live_bytes has been.
  int64_t reserved_bytes;   // The pages that the arena has mapped, used or not.
  int64_t program_bytes;    // Steps and constants of the loaded executables.
} TF_XlaMemoryStats;

TF_CAPI_EXPORT extern void TF_LocalServiceGetMemoryStats(TF_LocalService* service, int device_ordinal,
                                                         TF_XlaMemoryStats* stats, TF_Status* status);

// ---- Shapes. A shape is an array with a layout, or a tuple of shapes, and never changes.

typedef struct TF_XlaShape TF_XlaShape;

// `minor_to_major` names each dimension once, from the innermost in memory outwards. NULL is row-major.
TF_CAPI_EXPORT extern TF_XlaShape* TF_NewXlaArrayShape(TF_DataType type, const int64_t* dims,
                                                       const int64_t* minor_to_major, int num_dims, TF_Status* status);
// The elements stay the caller's.
TF_CAPI_EXPORT extern TF_XlaShape* TF_NewXlaTupleShape(const TF_XlaShape* const* elements, int num_elements,
                                                       TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteXlaShape(TF_XlaShape* shape);

// These return the rank or the number of elements, and -1 for the other kind of shape. They fill the outputs that are
// not NULL with what is borrowed from `shape`.
TF_CAPI_EXPORT extern int TF_XlaShapeGetArray(const TF_XlaShape* shape, TF_DataType* type, const int64_t** dims,
                                              const int64_t** minor_to_major);
TF_CAPI_EXPORT extern int TF_XlaShapeGetTuple(const TF_XlaShape* shape, const TF_XlaShape* const** elements);

// ---- Shaped buffers. Each refers to a constant value on one device, whose arrays live until nothing refers to them.
// Compaction may move an array, except while it is pinned: by a run, a tensor, a handle, a variable or
// TF_ShapedBufferData.

typedef struct TF_ShapedBuffer TF_ShapedBuffer;

// Copies a tensor to the device. `shape` gives the layout, and NULL is row-major.
TF_CAPI_EXPORT extern TF_ShapedBuffer* TF_NewShapedBufferFromTensor(TF_LocalService* service, int device_ordinal,
                                                                    const TF_Tensor* tensor, const TF_XlaShape* shape,
                                                                    TF_Status* status);
// Waits for the handle and shares its memory, as a row-major array. Unless the device's arena has lent that memory,
// the service only reads it, and leaves it out of its accounts.
TF_CAPI_EXPORT extern TF_ShapedBuffer* TF_NewShapedBufferFromTensorHandle(TF_LocalService* service, int device_ordinal,
                                                                          TFE_TensorHandle* handle, TF_Status* status);
// Shares the elements, which must be on that device and stay the caller's.
TF_CAPI_EXPORT extern TF_ShapedBuffer* TF_NewTupleShapedBuffer(TF_LocalService* service, int device_ordinal,
                                                               TF_ShapedBuffer* const* elements, int num_elements,
                                                               TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteShapedBuffer(TF_ShapedBuffer* buffer);

// A donated buffer keeps its shape, which is borrowed, and its device.
TF_CAPI_EXPORT extern const TF_XlaShape* TF_ShapedBufferShape(const TF_ShapedBuffer* buffer);
TF_CAPI_EXPORT extern int TF_ShapedBufferDeviceOrdinal(const TF_ShapedBuffer* buffer);

// Shares the part at a path of `depth` tuple indices. The empty path is the whole value.
TF_CAPI_EXPORT extern TF_ShapedBuffer* TF_ShapedBufferSubBuffer(const TF_ShapedBuffer* buffer, const int64_t* index,
                                                                int depth, TF_Status* status);
// Copies an array of any layout into a tensor.
TF_CAPI_EXPORT extern TF_Tensor* TF_ShapedBufferToTensor(const TF_ShapedBuffer* buffer, TF_Status* status);
// Shares a row-major array. The handle is on the CPU with the buffer's ordinal if the context has one, else on CPU:0.
TF_CAPI_EXPORT extern TFE_TensorHandle* TF_ShapedBufferToTensorHandle(const TF_ShapedBuffer* buffer,
                                                                      TFE_Context* context, TF_Status* status);
// Pins an array, and lends its bytes until `buffer` is deleted or donated. An empty array gives NULL.
TF_CAPI_EXPORT extern const void* TF_ShapedBufferData(TF_ShapedBuffer* buffer, TF_Status* status);

// ---- Global data: a buffer for each replica, under a positive number that the service uses once.

typedef int64_t TF_GlobalDataHandle;

// On success the buffers, at least one, become the service's. `tag` appears in messages, unless it is NULL.
TF_CAPI_EXPORT extern TF_GlobalDataHandle TF_LocalServiceRegisterReplicatedBuffers(TF_LocalService* service,
                                                                                   TF_ShapedBuffer* const* buffers,
                                                                                   int num_buffers, const char* tag,
                                                                                   TF_Status* status);
// The result is borrowed while `data` is registered: it is not for donating, registering or deleting.
// In both functions, a number that the service has not issued is TF_NOT_FOUND.
TF_CAPI_EXPORT extern TF_ShapedBuffer* TF_LocalServiceGlobalDataToShapedBuffer(TF_LocalService* service,
                                                                               TF_GlobalDataHandle data,
                                                                               int replica_number, TF_Status* status);
TF_CAPI_EXPORT extern void TF_LocalServiceUnregister(TF_LocalService* service, TF_GlobalDataHandle data,
                                                     TF_Status* status);

// ---- Compiling

typedef struct TF_XlaBuildOptions TF_XlaBuildOptions;
typedef struct TF_XlaExecutable TF_XlaExecutable;

// The setters take any value, and the function that is given the options checks them.
TF_CAPI_EXPORT extern TF_XlaBuildOptions* TF_NewXlaBuildOptions(void);
TF_CAPI_EXPORT extern void TF_DeleteXlaBuildOptions(TF_XlaBuildOptions* options);
// The result's shape in the layouts to produce. Without one it is row-major, even if the module says otherwise.
TF_CAPI_EXPORT extern void TF_XlaBuildOptionsSetResultLayout(TF_XlaBuildOptions* options, const TF_XlaShape* shape);
// Starts at 1, and may be as many as the service has.
TF_CAPI_EXPORT extern void TF_XlaBuildOptionsSetNumReplicas(TF_XlaBuildOptions* options, int count);
// The device that TF_XlaExecutableRun takes -1 to mean. Starts at 0.
TF_CAPI_EXPORT extern void TF_XlaBuildOptionsSetDeviceOrdinal(TF_XlaBuildOptions* options, int device_ordinal);
// Runs get their temporaries from `allocate` instead of the arena, and return them before they end. A run that gets
// NULL is TF_RESOURCE_EXHAUSTED. Any thread may call the two functions, for as long as the executable lives.
TF_CAPI_EXPORT extern void TF_XlaBuildOptionsSetDeviceAllocator(
    TF_XlaBuildOptions* options, void* (*allocate)(void* user_data, int device_ordinal, size_t size, size_t alignment),
    void (*deallocate)(void* user_data, int device_ordinal, void* data, size_t size), void* user_data);

// Compiles a serialized xla.HloModuleProto or xla.HloProto, or a portable artifact of StableHLO, into executables[0],
// and returns 1, the number of partitions. `argument_layouts` has each parameter's shape in the layout that runs will
// pass, or is NULL, with a count of -1, for row-major. It also gives the sizes that StableHLO leaves open. `options` may
// be NULL. An opcode, custom call or element type that is lacking is TF_UNIMPLEMENTED.
TF_CAPI_EXPORT extern int TF_LocalServiceCompileExecutables(TF_LocalService* service, const void* computation,
                                                            size_t computation_len,
                                                            const TF_XlaShape* const* argument_layouts,
                                                            int num_arguments, const TF_XlaBuildOptions* options,
                                                            TF_XlaExecutable** executables, int max_executables,
                                                            TF_Status* status);
// Compiles to a new TF_Buffer instead, whose bytes depend only on the module, the layouts and the replica count.
TF_CAPI_EXPORT extern int TF_LocalServiceCompileAotResults(TF_LocalService* service, const void* computation,
                                                           size_t computation_len,
                                                           const TF_XlaShape* const* argument_layouts,
                                                           int num_arguments, const TF_XlaBuildOptions* options,
                                                           TF_Buffer** aot_results, int max_aot_results,
                                                           TF_Status* status);
// Turns those bytes into an executable, reading only the device and the allocator from `options`, which may be NULL.
// Another format version, or more replicas than the service has, is TF_FAILED_PRECONDITION. The checksum finds damage
// and not malice, so treat the bytes as you would a shared library.
TF_CAPI_EXPORT extern TF_XlaExecutable* TF_LocalServiceLoadAotResult(TF_LocalService* service, const void* aot_result,
                                                                     size_t aot_result_len,
                                                                     const TF_XlaBuildOptions* options,
                                                                     TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteXlaExecutable(TF_XlaExecutable* executable);

// Returns the number of replicas. The outputs that are not NULL borrow a tuple of the parameters, and the result.
TF_CAPI_EXPORT extern int TF_XlaExecutableGetSignature(const TF_XlaExecutable* executable,
                                                       const TF_XlaShape** parameters, const TF_XlaShape** result);

// ---- Running. A call returns when the run is over. Nothing is converted: each argument must have the compiled shape
// and layout, and be on the device that runs.
//
// `donate`, unless it is NULL, has a flag for each parameter. Success leaves a flagged buffer without a value, though
// it must still be deleted. An output that the module aliases to it, in the same layout, takes its arena memory if
// nothing else refers to that. A MUST_ALIAS parameter has to be donated, and a donated buffer may be passed only once.

// Runs an executable of one replica.
TF_CAPI_EXPORT extern TF_ShapedBuffer* TF_XlaExecutableRun(TF_XlaExecutable* executable, int device_ordinal,
                                                           TF_ShapedBuffer* const* arguments, const TF_Bool* donate,
                                                           int num_arguments, TF_Status* status);
// Runs every replica of the executable, each on its device. `arguments` has `num_arguments` for replica 0, then those
// for replica 1, and so on, and `results` gets one for each. They succeed or fail together.
TF_CAPI_EXPORT extern void TF_XlaExecutableRunReplicated(TF_XlaExecutable* executable,
                                                         TF_ShapedBuffer* const* arguments, const TF_Bool* donate,
                                                         int num_arguments, TF_ShapedBuffer** results, int num_replicas,
                                                         TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
