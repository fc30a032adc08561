// Trains a small network to tell three spirals apart, saves it, and restores it in a new session.
//
//   make examples && build/train [CHECKPOINT_PREFIX]
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../check.h"
#include "tensorflow/c/c_api.h"

enum { CLASSES = 3, HIDDEN = 32, LAYERS = 3, WEIGHTS = 2 * LAYERS, BATCH = 128, TEST_POINTS = 1000, STEPS = 1000 };

static TF_Graph* graph;

typedef struct {
  TF_Output points, labels, prefix;  // What runs feed.
  TF_Output loss, accuracy;
  TF_Output weights[WEIGHTS];  // Handles of variables.
  const char* names[WEIGHTS];  // Their keys in a checkpoint.
  TF_Operation *initialize[2 * WEIGHTS], *update[WEIGHTS], *save, *restore[WEIGHTS];
} Model;

static float uniform(void) { return 2.0f * (float)rand() / (float)RAND_MAX - 1.0f; }

// Tensors

static TF_Tensor* new_floats(const int64_t* dims, int rank, float bound) {
  size_t count = 1;
  for (int i = 0; i < rank; i++) count *= dims[i];
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, dims, rank, count * sizeof(float));
  for (size_t i = 0; i < count; i++) ((float*)TF_TensorData(tensor))[i] = bound * uniform();
  return tensor;
}

static TF_Tensor* new_scalar(TF_DataType dtype, const void* value) {
  TF_Tensor* tensor = TF_AllocateTensor(dtype, NULL, 0, TF_DataTypeSize(dtype));
  memcpy(TF_TensorData(tensor), value, TF_DataTypeSize(dtype));
  return tensor;
}

// One text makes a scalar, and more make a vector. NULL makes them all empty.
static TF_Tensor* new_strings(const char* const* texts, int64_t count) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, &count, count > 1, count * sizeof(TF_TString));
  TF_TString* strings = TF_TensorData(tensor);
  for (int i = 0; i < count; i++) {
    TF_StringInit(&strings[i]);
    if (texts) TF_StringAssignView(&strings[i], texts[i], strlen(texts[i]));
  }
  return tensor;
}

static void new_batch(int64_t count, TF_Tensor* batch[2]) {
  batch[0] = new_floats((int64_t[]){count, 2}, 2, 0.04f);
  batch[1] = TF_AllocateTensor(TF_INT64, &count, 1, count * sizeof(int64_t));
  float(*points)[2] = TF_TensorData(batch[0]);
  int64_t* labels = TF_TensorData(batch[1]);
  for (int i = 0; i < count; i++) {
    labels[i] = i % CLASSES;
    float radius = 0.55f + 0.45f * uniform(), angle = 6 * radius + 2 * (float)M_PI * (float)labels[i] / CLASSES;
    points[i][0] += radius * cosf(angle);
    points[i][1] += radius * sinf(angle);
  }
}

// Operations

static TF_OperationDescription* begin(const char* type, const TF_Output* inputs, int count) {
  static int serial;
  char name[64];
  snprintf(name, sizeof name, "%s_%d", type, serial++);
  TF_OperationDescription* description = TF_NewOperation(graph, type, name);
  for (int i = 0; i < count; i++) TF_AddInput(description, inputs[i]);
  return description;
}

static TF_Output finish(TF_OperationDescription* description) {
  TF_Output output = {TF_FinishOperation(description, status), 0};
  check();
  return output;
}

static TF_Output finish_as(TF_OperationDescription* description, const char* attribute, TF_DataType dtype) {
  TF_SetAttrType(description, attribute, dtype);
  return finish(description);
}

#define BEGIN(type, ...) begin(type, (TF_Output[]){__VA_ARGS__}, sizeof((TF_Output[]){__VA_ARGS__}) / sizeof(TF_Output))
#define OP(type, ...) finish(BEGIN(type, __VA_ARGS__))

static TF_Output placeholder(TF_DataType dtype) { return finish_as(begin("Placeholder", NULL, 0), "dtype", dtype); }

static TF_Output value_of(TF_Output variable) {
  return finish_as(BEGIN("ReadVariableOp", variable), "dtype", TF_FLOAT);
}

// Consumes the tensor.
static TF_Output constant(TF_Tensor* tensor) {
  TF_OperationDescription* description = begin("Const", NULL, 0);
  TF_SetAttrTensor(description, "value", tensor, status);
  TF_Output output = finish_as(description, "dtype", TF_TensorType(tensor));
  TF_DeleteTensor(tensor);
  return output;
}

static TF_Output variable(const int64_t* dims, int rank, float bound, TF_Operation** initialize) {
  TF_OperationDescription* description = begin("VarHandleOp", NULL, 0);
  TF_SetAttrShape(description, "shape", dims, rank);
  TF_Output handle = finish_as(description, "dtype", TF_FLOAT);
  *initialize = OP("AssignVariableOp", handle, constant(new_floats(dims, rank, bound))).oper;
  return handle;
}

// The model

static void add_network(Model* model) {
  static const int64_t widths[LAYERS + 1] = {2, HIDDEN, HIDDEN, CLASSES};
  TF_Output x = model->points = placeholder(TF_FLOAT);
  for (int layer = 0, i = 0; layer < LAYERS; layer++, i += 2) {
    model->weights[i] = variable(&widths[layer], 2, sqrtf(6.0f / (float)widths[layer]), &model->initialize[i]);
    model->weights[i + 1] = variable(&widths[layer + 1], 1, 0.5f, &model->initialize[i + 1]);
    x = OP("BiasAdd", OP("MatMul", x, value_of(model->weights[i])), value_of(model->weights[i + 1]));
    if (layer < LAYERS - 1) x = OP("Relu", x);
  }
  TF_Output rows = constant(new_scalar(TF_INT32, &(int32_t){0}));
  TF_Output columns = constant(new_scalar(TF_INT32, &(int32_t){1}));
  model->labels = placeholder(TF_INT64);
  model->loss = OP("Mean", OP("SparseSoftmaxCrossEntropyWithLogits", x, model->labels), rows);
  TF_Output is_right = OP("Equal", OP("ArgMax", x, columns), model->labels);
  model->accuracy = OP("Mean", finish_as(BEGIN("Cast", is_right), "DstT", TF_FLOAT), rows);
}

static void add_training(Model* model) {
  TF_Output gradients[WEIGHTS];
  TF_AddGradients(graph, &model->loss, 1, model->weights, WEIGHTS, NULL, status, gradients);
  check();
  TF_Output rate = constant(new_scalar(TF_FLOAT, &(float){0.05f}));
  TF_Output momentum = constant(new_scalar(TF_FLOAT, &(float){0.9f}));
  for (int i = 0; i < WEIGHTS; i++) {
    int64_t dims[2];
    TF_Operation* weight = model->weights[i].oper;
    int rank = (int)TF_OperationGetAttrMetadata(weight, "shape", status).total_size;
    TF_OperationGetAttrShape(weight, "shape", dims, rank, status);
    TF_Output velocity = variable(dims, rank, 0, &model->initialize[WEIGHTS + i]);
    TF_OperationDescription* update =
        BEGIN("ResourceApplyMomentum", model->weights[i], velocity, rate, gradients[i], momentum);
    // No weight changes until every gradient has been computed from it.
    for (int j = 0; j < WEIGHTS; j++) TF_AddControlInput(update, gradients[j].oper);
    model->update[i] = finish(update).oper;
  }
}

static void add_saving(Model* model) {
  TF_Output values[WEIGHTS];
  TF_DataType dtypes[WEIGHTS];
  for (int i = 0; i < WEIGHTS; i++) {
    model->names[i] = TF_OperationName(model->weights[i].oper);
    values[i] = value_of(model->weights[i]);
    dtypes[i] = TF_FLOAT;
  }
  model->prefix = placeholder(TF_STRING);
  TF_Output names = constant(new_strings(model->names, WEIGHTS)), whole = constant(new_strings(NULL, WEIGHTS));
  TF_OperationDescription* save = BEGIN("SaveV2", model->prefix, names, whole);
  TF_AddInputList(save, values, WEIGHTS);
  model->save = finish(save).oper;

  TF_OperationDescription* restore = BEGIN("RestoreV2", model->prefix, names, whole);
  TF_SetAttrTypeList(restore, "dtypes", dtypes, WEIGHTS);
  TF_Operation* stored = finish(restore).oper;
  for (int i = 0; i < WEIGHTS; i++) model->restore[i] = OP("AssignVariableOp", model->weights[i], {stored, i}).oper;
}

// Running

static TF_Session* new_session(void) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  TF_DeleteSessionOptions(options);
  check();
  return session;
}

// Feeds a batch, runs the targets, and returns a scalar.
static float run(TF_Session* session, const Model* model, TF_Tensor* batch[2], TF_Output fetch, TF_Operation** targets,
                 int count) {
  TF_Tensor* result;
  TF_SessionRun(session, NULL, (TF_Output[]){model->points, model->labels}, batch, 2, &fetch, &result, 1,
                (const TF_Operation**)targets, count, NULL, status);
  check();
  float value = *(float*)TF_TensorData(result);
  TF_DeleteTensor(result);
  return value;
}

static void run_with_prefix(TF_Session* session, const Model* model, const char* prefix, TF_Operation** targets,
                            int count) {
  TF_Tensor* text = new_strings(&prefix, 1);
  TF_SessionRun(session, NULL, &model->prefix, &text, 1, NULL, NULL, 0, (const TF_Operation**)targets, count, NULL,
                status);
  TF_DeleteTensor(text);
  check();
}

static void train(TF_Session* session, Model* model) {
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, (const TF_Operation**)model->initialize, 2 * WEIGHTS, NULL,
                status);
  check();
  for (int step = 0; step <= STEPS; step++) {
    TF_Tensor* batch[2];
    new_batch(BATCH, batch);
    float loss = run(session, model, batch, model->loss, model->update, WEIGHTS);
    if (step % 200 == 0) printf("step %4d  loss %.4f\n", step, loss);
    TF_DeleteTensor(batch[0]);
    TF_DeleteTensor(batch[1]);
  }
}

int main(int argc, char** argv) {
  const char* prefix = argc > 1 ? argv[1] : "spirals";
  status = TF_NewStatus();
  graph = TF_NewGraph();
  Model model;
  add_network(&model);
  add_training(&model);
  add_saving(&model);
  TF_Tensor* test[2];
  new_batch(TEST_POINTS, test);

  TF_Session* session = new_session();
  train(session, &model);
  float trained = run(session, &model, test, model.accuracy, NULL, 0);
  run_with_prefix(session, &model, prefix, &model.save, 1);
  TF_DeleteSession(session, status);
  printf("trained:  %.1f%% of new points right; saved as %s\n", 100 * trained, prefix);

  session = new_session();
  run_with_prefix(session, &model, prefix, model.restore, WEIGHTS);
  float restored = run(session, &model, test, model.accuracy, NULL, 0);
  TF_DeleteSession(session, status);
  printf("restored: %.1f%%\n", 100 * restored);

  TF_DeleteTensor(test[0]);
  TF_DeleteTensor(test[1]);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return trained > 0.95f && restored == trained ? 0 : 1;
}
