// Reads the tensors of a checkpoint by name, with no graph. A reader may be used on several threads at once.
#ifndef TENSORFLOW_C_API_CHECKPOINT_H_
#define TENSORFLOW_C_API_CHECKPOINT_H_

#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_CheckpointReader TF_CheckpointReader;

// `filename` is the prefix of a checkpoint or one of its files, the folder of a SavedModel, or a folder whose file
// "checkpoint" names its latest one. Only the index is read now.
TF_CAPI_EXPORT extern TF_CheckpointReader* TF_NewCheckpointReader(const char* filename, TF_Status* status);
TF_CAPI_EXPORT extern void TF_DeleteCheckpointReader(TF_CheckpointReader* reader);

// These count the tensors, and give their names in sorted order. A tensor that was saved in slices counts once.
TF_CAPI_EXPORT extern int TF_CheckpointReaderSize(TF_CheckpointReader* reader);
TF_CAPI_EXPORT extern const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader* reader, int index);

TF_CAPI_EXPORT extern int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader, const char* name);
TF_CAPI_EXPORT extern TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader* reader, const char* name);
TF_CAPI_EXPORT extern int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader* reader, const char* name);

// `num_dims` must be the tensor's rank.
TF_CAPI_EXPORT extern void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader* reader, const char* name,
                                                               int64_t* dims, int num_dims, TF_Status* status);

// Returns a tensor for the caller to delete. An unknown name is TF_NOT_FOUND, damage is TF_DATA_LOSS, and a file that
// is cut off is TF_OUT_OF_RANGE. It is TF_ABORTED if a later save has replaced the tensor.
TF_CAPI_EXPORT extern TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader* reader, const char* name,
                                                              TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
