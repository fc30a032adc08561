// A library with one op, MovingAverage: each result is the mean of the last `window` values up to its place.
// docs/custom-ops.md shows how to build and load it.
#include <stdlib.h>

#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

// Runs when a node is added to a graph. The output has the shape of the input, which must be a vector.
static void infer_shape(TF_ShapeInferenceContext* context, TF_Status* status) {
  TF_ShapeHandle* shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  if (TF_GetCode(status) == TF_OK) TF_ShapeInferenceContextWithRank(context, shape, 1, shape, status);
  if (TF_GetCode(status) == TF_OK) TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

// Runs once for each node, and makes its state from its attributes.
static void* create(TF_OpKernelConstruction* construction) {
  TF_Status* status = TF_NewStatus();
  int64_t* window = malloc(sizeof *window);
  if (window) {
    TF_OpKernelConstruction_GetAttrInt64(construction, "window", window, status);
  } else {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
  }
  if (TF_GetCode(status) != TF_OK) TF_OpKernelConstruction_Failure(construction, status);
  TF_DeleteStatus(status);
  return window;
}

static void average(const float* values, float* means, int64_t count, int64_t window) {
  for (int64_t end = 1; end <= count; end++) {
    int64_t start = end > window ? end - window : 0;
    double sum = 0;
    for (int64_t i = start; i < end; i++) sum += values[i];
    means[end - 1] = sum / (end - start);
  }
}

static void fill_output(TF_OpKernelContext* context, const TF_Tensor* values, int64_t window, TF_Status* status) {
  if (TF_NumDims(values) != 1) {
    TF_SetStatus(status, TF_INVALID_ARGUMENT, "the values must be a vector");
    return;
  }
  int64_t count = TF_Dim(values, 0);
  TF_Tensor* means = TF_AllocateOutput(context, 0, TF_FLOAT, &count, 1, count * sizeof(float), status);
  if (TF_GetCode(status) == TF_OK) average(TF_TensorData(values), TF_TensorData(means), count, window);
  TF_DeleteTensor(means);
}

// Runs for each call, perhaps on several threads at once.
static void compute(void* window, TF_OpKernelContext* context) {
  TF_Status* status = TF_NewStatus();
  TF_Tensor* values = NULL;
  TF_GetInput(context, 0, &values, status);
  if (TF_GetCode(status) == TF_OK) fill_output(context, values, *(int64_t*)window, status);
  if (TF_GetCode(status) != TF_OK) TF_OpKernelContext_Failure(context, status);
  TF_DeleteTensor(values);
  TF_DeleteStatus(status);
}

// TF_LoadLibrary calls this, and reports the first registration that fails.
void TF_InitKernel(void) {
  TF_Status* status = TF_NewStatus();
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder("MovingAverage");
  TF_OpDefinitionBuilderAddAttr(op, "window: int >= 1 = 2");
  TF_OpDefinitionBuilderAddInput(op, "values: float");
  TF_OpDefinitionBuilderAddOutput(op, "means: float");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, infer_shape);
  TF_RegisterOpDefinition(op, status);
  TF_RegisterKernelBuilder("MovingAverage", TF_NewKernelBuilder("MovingAverage", "CPU", create, compute, free), status);
  TF_DeleteStatus(status);
}
