// A transport of the caller's for the tensors that one task pulls from another. tfgo/rendezvous_types.h has the layouts
// of the structs, the rules for the three functions, and the factory that gives a builder to a server.
#ifndef TENSORFLOW_C_EXPERIMENTAL_RENDEZVOUS_H_
#define TENSORFLOW_C_EXPERIMENTAL_RENDEZVOUS_H_

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_RemoteRendezvousBuilder TF_RemoteRendezvousBuilder;
typedef struct TF_ParsedKey TF_ParsedKey;
typedef struct TF_RendezvousArgs TF_RendezvousArgs;
typedef struct TF_RendezvousDoneCallback TF_RendezvousDoneCallback;

// Returns NULL if the receive function is NULL. The other two may be.
TF_CAPI_EXPORT extern TF_RemoteRendezvousBuilder* TF_NewRemoteRendezvousBuilder(
    void* (*init_function)(void* server_context),
    void (*receive_from_remote_async_function)(TF_ParsedKey*, TF_RendezvousArgs*, TF_RendezvousDoneCallback*,
                                               void* context),
    void (*delete_function)(void* context));

TF_CAPI_EXPORT extern void TF_DeleteRemoteRendezvousBuilder(TF_RemoteRendezvousBuilder* rendezvous_builder);

// Ends a receive with what the transport has put in `callback`, and frees that with its key and arguments. The tensor
// and the status stay the caller's.
TF_CAPI_EXPORT extern void TF_RendezvousDone(TF_RendezvousDoneCallback* callback);

#ifdef __cplusplus
}
#endif

#endif
