// Custom transports: what tensorflow/c/experimental/rendezvous.h needs around it. docs/collectives.md is the guide.
//
// A transport replaces the RecvTensor call, and nothing else: ops, the inputs that a client pushes, collectives, and
// TF_RESOURCE and TF_VARIANT tensors stay on gRPC, and the server goes on answering RecvTensor for other tasks.
// The caller's functions may run on any thread, and may call the library.
#ifndef TFGO_RENDEZVOUS_TYPES_H_
#define TFGO_RENDEZVOUS_TYPES_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/experimental/rendezvous.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_GrpcServerFactory TF_GrpcServerFactory;
typedef struct TF_GrpcServer TF_GrpcServer;
typedef struct TF_DeviceContext TF_DeviceContext;

// ---- Receiving. A step is one run of a function; a context has one more, for all its ops outside functions.
//
// The builder's init_function gets the TF_ServerContext before a step's first receive from another task, and returns
// the step's context. The receive function is then called for each tensor, from several threads at once, and must not
// wait. The builder's delete_function follows once the step is over and the transport has ended all its callbacks.
//
// A callback is ended once, from any thread and at any time, by TF_RendezvousDone or TF_RendezvousForwardToGrpc. The
// key and the arguments last until then. A cancelled step does not wait for its callbacks, which must be ended all the
// same. Ending one again is logged and does nothing: its address is not used again until 65,536 others have ended.

// Lasts until the factory's delete_function is called.
typedef struct TF_ServerContext {
  TF_GrpcServer* const server;
  void* context;  // The result of the factory's init_function.
} TF_ServerContext;

// A NUL follows each text.
struct TF_ParsedKey {
  const char* src_device;  // A full name.
  size_t src_device_len;
  const char* dst_device;
  size_t dst_device_len;
  const char* full_key;  // Names the tensor within its step.
  size_t full_key_len;
  int64_t step_id;
  const char* src_address;  // The host:port that the cluster lists for the source's task.
  size_t src_address_len;
};

// Always host memory: `on_host` is true, `value` is 1, and the others are zero.
struct TF_RendezvousAllocatorAttributes {
  bool on_host;
  bool nic_compatible;
  uint32_t value;
  int32_t scope_id;
};

struct TF_RendezvousArgs {
  const TF_DeviceContext* device_context;  // Always NULL.
  const struct TF_RendezvousAllocatorAttributes* alloc_attrs;
};

// The transport fills in the last three fields, which start as zero. The library may go on using the tensor's memory,
// so nothing may write to it afterwards. A missing tensor, or one of the wrong dtype, fails the receive with
// TF_INTERNAL.
struct TF_RendezvousDoneCallback {
  void* internal;  // The library's. The transport must not change it.
  const struct TF_RendezvousArgs* recv_args;
  TF_Tensor* tensor;  // Not read if the receive has failed or is dead.
  TF_Status* status;  // NULL counts as TF_OK.
  bool dead;          // The sender is on a branch that was not taken.
};

// Ends `callback`, and has the library fetch the tensor with RecvTensor: for a source task without the transport.
TF_CAPI_EXPORT extern void TF_RendezvousForwardToGrpc(TF_RendezvousDoneCallback* callback);

// ---- Sending.

// The callee deletes `tensor`, and must not write to it. It is NULL on error and if `dead`. The status lasts for the
// call.
typedef void (*TF_RecvLocalDoneCallback)(void* user_data, TF_Tensor* tensor, bool dead, const TF_Status* status);

// Asks for the next tensor that the server's task sends under the key, even before the step begins. It returns at once,
// and calls `done` once, perhaps earlier.
//   TF_INVALID_ARGUMENT  the key is malformed, or its source is in another task
//   TF_ABORTED           the key is for an earlier process of this task, or the step ended without the send
//   TF_CANCELLED         the server has been stopped
TF_CAPI_EXPORT extern void TF_GrpcServerRecvLocalAsync(const TF_GrpcServer* server, int64_t step_id,
                                                       const char* full_key, size_t full_key_len,
                                                       TF_RecvLocalDoneCallback done, void* user_data);

// Such as "/job:worker/replica:0/task:1", and the task's own host:port. Both last as long as the server.
TF_CAPI_EXPORT extern const char* TF_GrpcServerTaskName(const TF_GrpcServer* server);
TF_CAPI_EXPORT extern const char* TF_GrpcServerAddress(const TF_GrpcServer* server);

// ---- Factories. A server whose ServerDef has a protocol other than "grpc" belongs to the first registered factory
// that accepts it; with none, it is TF_NOT_FOUND. For each server, the factory's functions run at most once, in this
// order:
//
//   init    when the server is made. It returns the context of the others, which do not run if it sets an error.
//   start   before the server answers a call or receives a tensor.
//   stop    when a started server stops, after its steps and its TF_GrpcServerRecvLocalAsync calls have ended. It must
//           bring about the end of the callbacks that the transport holds.
//   join    in TF_ServerJoin or on deletion. It may wait for the transport's threads.
//   delete  after that of every step. The TF_GrpcServer is valid from init until this returns.
//
// An error that one sets goes to the call that caused it. A context stops, joins and deletes its server when it is
// deleted.

// Only `accept_function` is required; without it the result is NULL. The builder is copied. Without one, tensors travel
// by RecvTensor.
TF_CAPI_EXPORT extern TF_GrpcServerFactory* TF_NewGrpcServerFactory(
    bool (*accept_function)(const char*), void* (*init_function)(const TF_GrpcServer*, TF_Status*),
    void (*start_function)(const TF_GrpcServer*, void*, TF_Status*),
    void (*stop_function)(const TF_GrpcServer*, void*, TF_Status*),
    void (*join_function)(const TF_GrpcServer*, void*, TF_Status*), void (*delete_function)(void*),
    TF_RemoteRendezvousBuilder* rendezvous_builder);

// A registration outlives its factory.
TF_CAPI_EXPORT extern void TF_DeleteGrpcServerFactory(TF_GrpcServerFactory* server_factory);

// Lasts until the process ends. `server_type` is a label: a second factory with the same one is logged and ignored.
TF_CAPI_EXPORT extern void TF_RegisterGrpcServerFactory(const char* server_type, TF_GrpcServerFactory* server_factory);

#ifdef __cplusplus
}
#endif

#endif
