// Lets the layers of a float32 model multiply in a narrower type, which trades some accuracy for speed.
#ifndef TFGO_PRECISION_H_
#define TFGO_PRECISION_H_

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Sets the precision of each session that is made from `options` afterwards, as by TF_NewSession or
// TF_LoadSessionFromSavedModel. It is "float32", "bfloat16" or "int8". Any other name is TF_INVALID_ARGUMENT, and
// leaves the options as they were. Feeds and fetches keep their types.
//
// Without this call, the precision is bfloat16 if the ConfigProto turns on auto_mixed_precision_onednn_bfloat16 or
// auto_mixed_precision_mkl, or else what the environment variable TFGO_PRECISION says, or else float32.
TF_CAPI_EXPORT extern void TF_SessionOptionsSetPrecision(TF_SessionOptions* options, const char* precision,
    TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
