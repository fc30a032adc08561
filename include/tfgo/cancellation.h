// Runs of sessions and XLA executables that another thread can stop, as TFE_OpSetCancellationManager allows for an op.
//
// Each function is the one without "Cancellable" in its name, and ends with TF_CANCELLED once `manager` is cancelled.
// Other runs go on, and the session or executable stays usable. Variables keep what a session's run has assigned.
#ifndef TFGO_CANCELLATION_H_
#define TFGO_CANCELLATION_H_

#include "tensorflow/c/eager/c_api_experimental.h"
#include "tfgo/local_service.h"

#ifdef __cplusplus
extern "C" {
#endif

TF_CAPI_EXPORT extern void TF_SessionRunCancellable(TF_Session* session, const TF_Buffer* run_options,
    const TF_Output* inputs, TF_Tensor* const* input_values, int ninputs, const TF_Output* outputs,
    TF_Tensor** output_values, int noutputs, const TF_Operation* const* target_opers, int ntargets,
    TF_Buffer* run_metadata, TFE_CancellationManager* manager, TF_Status* status);

TF_CAPI_EXPORT extern TF_ShapedBuffer* TF_XlaExecutableRunCancellable(TF_XlaExecutable* executable, int device_ordinal,
    TF_ShapedBuffer* const* arguments, const TF_Bool* donate, int num_arguments, TFE_CancellationManager* manager,
    TF_Status* status);

TF_CAPI_EXPORT extern void TF_XlaExecutableRunReplicatedCancellable(TF_XlaExecutable* executable,
    TF_ShapedBuffer* const* arguments, const TF_Bool* donate, int num_arguments, TF_ShapedBuffer** results,
    int num_replicas, TFE_CancellationManager* manager, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
