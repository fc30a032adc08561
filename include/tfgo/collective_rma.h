// The transfer that collectives are made of: a producer posts a tensor under a key in its own task, and a consumer
// pulls it. Between tasks that is TensorFlow's RecvBuf call, so either end may be stock. docs/collectives.md is the
// guide.
#ifndef TFGO_COLLECTIVE_RMA_H_
#define TFGO_COLLECTIVE_RMA_H_

#include <stdint.h>

#include "tensorflow/c/eager/c_api_experimental.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_CollectiveRemoteAccess TF_CollectiveRemoteAccess;

// Gets the outcome of a transfer, bad arguments included: once, on any thread, perhaps before the transfer's call has
// returned. It may start transfers and abort, and must not wait for a transfer. The status lasts for the call.
typedef void (*TF_CollectiveDoneCallback)(void* user_data, const TF_Status* status);

// Opens the table of one step, which all objects of that context and step share. Other tasks are within reach if the
// context has a server by now. The context's collective ops use step 0.
TF_CAPI_EXPORT extern TF_CollectiveRemoteAccess* TF_NewCollectiveRemoteAccessDistributed(TFE_Context* context,
                                                                                         int64_t step_id,
                                                                                         TF_Status* status);

// Ends the object's transfers with TF_CANCELLED and waits for their callbacks, which therefore must not call this. An
// abort is forgotten with the last object of its step, unless that is step 0.
TF_CAPI_EXPORT extern void TF_DeleteCollectiveRemoteAccessDistributed(TF_CollectiveRemoteAccess* access);

// The next two calls never wait, and either may come first. Devices go by their full names. The caller keeps the
// tensor, and leaves it alone until `done` is called. Only bytes travel, so the two ends must agree on the size alone.
//   TF_INVALID_ARGUMENT  a device that must be local is not, or the dtype is TF_STRING, TF_RESOURCE or TF_VARIANT
//   TF_INTERNAL          a transfer of the same direction still waits under the key; that one is not disturbed
//   TF_CANCELLED         `cancellation`, which may be NULL, is cancelled

// Is done when one consumer has taken the bytes.
TF_CAPI_EXPORT extern void TF_CollectiveRemoteAccessPostToPeer(TF_CollectiveRemoteAccess* access, const char* key,
                          const char* from_device, const TF_Tensor* from_tensor, TFE_CancellationManager* cancellation,
                          TF_CollectiveDoneCallback done, void* user_data);

// Fills `to_tensor`, or on error leaves it alone. Unless `peer_is_local`, it calls `peer_task`, such as
// "/job:worker/replica:0/task:1", and waits for a task that has never been seen to come up.
//   TF_INTERNAL             the sizes differ; the post succeeds
//   TF_INVALID_ARGUMENT     the cluster has no `peer_task`
//   TF_NOT_FOUND            that task has no `peer_device`
//   TF_UNAVAILABLE          it is down or frozen
//   TF_FAILED_PRECONDITION  it has restarted since it was first seen
TF_CAPI_EXPORT extern void TF_CollectiveRemoteAccessRecvFromPeer(TF_CollectiveRemoteAccess* access,
                                                                 const char* peer_device, const char* peer_task,
                                                                 TF_Bool peer_is_local, const char* key,
                                                                 const char* to_device, TF_Tensor* to_tensor,
                                                                 TFE_CancellationManager* cancellation,
                                                                 TF_CollectiveDoneCallback done, void* user_data);

// Fails the step in this task, now and from now on. Posts, local receives and peers' calls get the code and the message
// of the first `reason`, with TF_ABORTED for TF_OK. Receives from other tasks get TF_CANCELLED.
TF_CAPI_EXPORT extern void TF_CollectiveRemoteAccessStartAbort(TF_CollectiveRemoteAccess* access,
                                                               const TF_Status* reason);

#ifdef __cplusplus
}
#endif

#endif
