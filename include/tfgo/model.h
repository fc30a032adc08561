// Loads a model, says what it takes, runs it by the names of its inputs and outputs, and saves it.
//
//   TF_Model* model = TF_LoadModel("path/to/model", NULL, status);
//   float x[] = {1, 2}, y[2];
//   TF_ModelInput input = {.name = "x", .dtype = TF_FLOAT, .num_dims = 2, .dims = {2, 1}, .data = x, .size = sizeof x};
//   TF_ModelOutput output = {.name = "y", .dtype = TF_FLOAT, .buffer = y, .capacity = sizeof y};
//   TF_ModelRun(model, NULL, &input, 1, &output, 1, status);
//
// Any number of threads may use one model at once. Wherever a signature is named, NULL means "serving_default", or the
// only one.
#ifndef TFGO_MODEL_H_
#define TFGO_MODEL_H_

#include "tensorflow/c/eager/c_api_experimental.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Loading.

typedef struct TF_Model TF_Model;

// A field that is zero has its default.
typedef struct TF_ModelOptions {
  // The tags of one of a SavedModel's graphs. The default is the only graph, or else the one tagged "serve".
  const char* const* tags;
  int num_tags;
  // The most threads that one op uses. The default is all.
  int threads;
  // "float32", "bfloat16" or "int8", as in tfgo/precision.h. The default is TFGO_PRECISION, or else float32.
  const char* precision;
  // Room for later options. It must be zero.
  uint64_t reserved[4];
} TF_ModelOptions;

// Loads the folder of a SavedModel, or the file of a frozen GraphDef. `options` may be NULL.
TF_CAPI_EXPORT extern TF_Model* TF_LoadModel(const char* path, const TF_ModelOptions* options, TF_Status* status);

// Cancels the runs under way, waits for them, and frees the weights. Later runs fail with TF_FAILED_PRECONDITION. It is
// for programs whose other threads may still call the model. The model must still be deleted.
TF_CAPI_EXPORT extern void TF_CloseModel(TF_Model* model);

// Cancels the runs under way, and frees the model.
TF_CAPI_EXPORT extern void TF_DeleteModel(TF_Model* model);

// ---- What a model has. Each list lasts until the model is deleted.

typedef struct TF_ModelSpec {
  const char* name;
  // The name of its tensor in the graph.
  const char* tensor_name;
  TF_DataType dtype;
  // -1 if any shape will do.
  int num_dims;
  // A size that may vary is -1.
  const int64_t* dims;
  // Whether this is an input that may be left out.
  bool optional;
} TF_ModelSpec;

// A graph that stores no signature has one, from its placeholders to the tensors that nothing reads.
TF_CAPI_EXPORT extern const char* const* TF_ModelSignatures(TF_Model* model, int* count, TF_Status* status);

// A sparse tensor "x" is listed as "x.indices", "x.values" and "x.dense_shape", and a ragged one as "x.0", "x.1"...
TF_CAPI_EXPORT extern const TF_ModelSpec* TF_ModelInputs(TF_Model* model, const char* signature, int* count,
                                                         TF_Status* status);
TF_CAPI_EXPORT extern const TF_ModelSpec* TF_ModelOutputs(TF_Model* model, const char* signature, int* count,
                                                          TF_Status* status);
TF_CAPI_EXPORT extern const TF_ModelSpec* TF_ModelVariables(TF_Model* model, int* count, TF_Status* status);

// Returns the name that messages use for a dtype, such as "float32". It is never freed.
TF_CAPI_EXPORT extern const char* TF_DataTypeName(TF_DataType dtype);

// ---- Running.

enum { TF_MODEL_MAX_DIMS = 8 };

// Numbers are converted to the dtype that the model takes. They may be rounded to a shorter float, and any other change
// of a value is an error. A first or last dimension of size 1 is added if that makes the shape fit.
typedef struct TF_ModelInput {
  // May be NULL if the signature needs only one input.
  const char* name;
  // The value, in the caller's memory: exactly `size` bytes in row-major order. They are read in place, and only during
  // the run. For TF_STRING they are the text of one string.
  TF_DataType dtype;
  int num_dims;
  int64_t dims[TF_MODEL_MAX_DIMS];
  const void* data;
  size_t size;
  // If this is set, it is the value instead, and stays the caller's. Use it for several strings or more dimensions.
  const TF_Tensor* tensor;
} TF_ModelInput;

typedef struct TF_ModelOutput {
  // May be NULL if the signature has only one output.
  const char* name;
  // Where the result goes, which must not overlap an input. A result that is larger than `capacity` bytes, or whose
  // type is not `dtype`, is TF_INVALID_ARGUMENT. For TF_STRING it takes the text of one string, with no NUL at its end.
  // If `dtype` is 0, the buffer takes numbers of any type if they fit, and any other result is given as a tensor.
  void* buffer;
  size_t capacity;
  TF_DataType dtype;
  // The run sets `dtype` and the rest. Sizes beyond TF_MODEL_MAX_DIMS are left out.
  int num_dims;
  int64_t dims[TF_MODEL_MAX_DIMS];
  // How many bytes of the buffer hold the result.
  size_t size;
  // The result if it is not in the buffer, which the caller must delete. It is NULL if the run fails.
  TF_Tensor* tensor;
} TF_ModelOutput;

// Runs the whole signature, and gives those of its outputs that are listed, in any order.
TF_CAPI_EXPORT extern void TF_ModelRun(TF_Model* model, const char* signature, const TF_ModelInput* inputs,
                                       int num_inputs, TF_ModelOutput* outputs, int num_outputs, TF_Status* status);

// The same, and ends with TF_CANCELLED once `manager`, which may be NULL, is cancelled.
TF_CAPI_EXPORT extern void TF_ModelRunCancellable(TF_Model* model, const char* signature, const TF_ModelInput* inputs,
                                                  int num_inputs, TF_ModelOutput* outputs, int num_outputs,
                                                  TFE_CancellationManager* manager, TF_Status* status);

// Runs a part of the graph that no signature describes. Inputs and outputs have the names of tensors, such as
// "dense/Relu:0", and `targets` are operations that run too. `manager` may be NULL.
TF_CAPI_EXPORT extern void TF_ModelRunGraph(TF_Model* model, const char* const* targets, int num_targets,
                                            const TF_ModelInput* inputs, int num_inputs, TF_ModelOutput* outputs,
                                            int num_outputs, TFE_CancellationManager* manager, TF_Status* status);

// Describes any tensor of the graph. The result lasts until the model is deleted.
TF_CAPI_EXPORT extern const TF_ModelSpec* TF_ModelGraphTensor(TF_Model* model, const char* name, TF_Status* status);

// ---- Variables and saving.

// Returns a copy of the present value, which the caller must delete.
TF_CAPI_EXPORT extern TF_Tensor* TF_ModelReadVariable(TF_Model* model, const char* name, TF_Status* status);

// Writes a SavedModel with the present variables and the assets. If it fails or is killed, a model that was in the
// folder stays whole. Other files in the folder stay too.
TF_CAPI_EXPORT extern void TF_ModelSave(TF_Model* model, const char* folder, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
