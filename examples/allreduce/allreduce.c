// Two processes train one classifier, each on half of the data, and average their gradients with an all-reduce.
// They reach the weights that one process reaches on all of the data.
//
//   make demo-allreduce
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../check.h"
#include "../port.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"

enum { RANKS = 2, EXAMPLES = 512, FEATURES = 8, STEPS = 200, GROUP_KEY = 1, INSTANCE_KEY = 1 };

static float features[EXAMPLES][FEATURES], labels[EXAMPLES];
static TFE_Context* context;

static void make_data(void) {
  for (int i = 0; i < EXAMPLES; i++) {
    float score = 0;
    for (int j = 0; j < FEATURES; j++) {
      features[i][j] = 2.0f * (float)rand() / (float)RAND_MAX - 1.0f;
      score += features[i][j] * (float)(j - 3);
    }
    labels[i] = score > 0;
  }
}

// Ops

static TFE_TensorHandle* matrix(const float* values, int64_t rows, int64_t columns) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, (int64_t[]){rows, columns}, 2, rows * columns * sizeof(float));
  memcpy(TF_TensorData(tensor), values, TF_TensorByteSize(tensor));
  TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor, status);
  TF_DeleteTensor(tensor);
  return handle;
}

static TFE_TensorHandle* integer(int32_t value) {
  return TFE_NewTensorHandleFromScalar(TF_INT32, &value, sizeof value, status);
}

static TFE_TensorHandle* shared(TFE_TensorHandle* handle) { return TFE_TensorHandleCopySharingTensor(handle, status); }

// Consumes the inputs.
static TFE_Op* begin(const char* name, TFE_TensorHandle** inputs, int count) {
  TFE_Op* op = TFE_NewOp(context, name, status);
  check();
  for (int i = 0; i < count; i++) TFE_OpConsumeInput(op, inputs[i], status);
  return op;
}

static TFE_TensorHandle* finish(TFE_Op* op) {
  TFE_TensorHandle* result;
  TFE_Execute(op, &result, &(int){1}, status);
  check();
  TFE_DeleteOp(op);
  return result;
}

#define BEGIN(name, ...) begin(name, (TFE_TensorHandle*[]){__VA_ARGS__}, sizeof((void*[]){__VA_ARGS__}) / sizeof(void*))
#define OP(name, ...) finish(BEGIN(name, __VA_ARGS__))

// Every rank makes this call, with the same keys, and gets the same result.
static TFE_TensorHandle* average_over_ranks(TFE_TensorHandle* value) {
  TFE_Op* op = BEGIN("CollectiveReduceV2", value, integer(RANKS), integer(GROUP_KEY), integer(INSTANCE_KEY));
  TFE_OpSetAttrString(op, "merge_op", "Add", 3);
  TFE_OpSetAttrString(op, "final_op", "Div", 3);
  TFE_OpSetAttrFloat(op, "timeout_seconds", 60);
  return finish(op);
}

// Training

static void open_context(void) {
  status = TF_NewStatus();
  TFE_ContextOptions* options = TFE_NewContextOptions();
  context = TFE_NewContext(options, status);
  check();
  TFE_DeleteContextOptions(options);
}

static void join_cluster(int rank, const int ports[RANKS]) {
  char text[512];
  snprintf(
      text, sizeof text,
      "cluster { job { name: 'worker' tasks { key: 0 value: '127.0.0.1:%d' } tasks { key: 1 value: '127.0.0.1:%d' } } }"
      "job_name: 'worker' task_index: %d protocol: 'grpc'"
      "default_session_config { experimental { collective_group_leader: '/job:worker/replica:0/task:0' } }",
      ports[0], ports[1], rank);
  TF_Buffer* server_def = TFE_GetServerDef(text, status);
  check();
  TFE_EnableCollectiveOps(context, server_def->data, server_def->length, status);
  check();
  TF_DeleteBuffer(server_def);
}

// Runs logistic regression on one rank's share of the examples, and closes the context.
static void train(int rank, int ranks, float learned[FEATURES]) {
  int count = EXAMPLES / ranks;
  TFE_TensorHandle *x = matrix(features[rank * count], count, FEATURES), *y = matrix(&labels[rank * count], count, 1);
  TFE_TensorHandle* weights = matrix((float[FEATURES]){0}, FEATURES, 1);
  TFE_TensorHandle* rate = matrix(&(float){2.0f / (float)count}, 1, 1);
  for (int step = 0; step < STEPS; step++) {
    TFE_TensorHandle* errors = OP("Sub", OP("Sigmoid", OP("MatMul", shared(x), shared(weights))), shared(y));
    TFE_Op* product = BEGIN("MatMul", shared(x), errors);
    TFE_OpSetAttrBool(product, "transpose_a", true);
    TFE_TensorHandle* change = OP("Mul", finish(product), shared(rate));
    weights = OP("Sub", weights, ranks > 1 ? average_over_ranks(change) : change);
  }
  memcpy(learned, TFE_TensorHandleDevicePointer(weights, status), FEATURES * sizeof(float));
  TFE_TensorHandle* handles[] = {x, y, weights, rate};
  for (int i = 0; i < 4; i++) TFE_DeleteTensorHandle(handles[i]);
  TFE_DeleteContext(context);
  TF_DeleteStatus(status);
}

// Processes

// Returns the pipe on which the rank reports its weights. A process may fork as long as it has not used the library.
static int start_rank(int rank, const int ports[RANKS]) {
  int ends[2];
  require(!pipe(ends), "pipe");
  pid_t child = fork();
  require(child >= 0, "fork");
  if (child == 0) {
    float weights[FEATURES];
    open_context();
    join_cluster(rank, ports);
    train(rank, RANKS, weights);
    exit(write(ends[1], weights, sizeof weights) != sizeof weights);
  }
  close(ends[1]);
  return ends[0];
}

static void print_weights(const char* who, const float weights[FEATURES]) {
  printf("%-12s", who);
  for (int j = 0; j < FEATURES; j++) printf(" %8.4f", weights[j]);
  printf("\n");
}

int main(void) {
  make_data();
  int ports[RANKS] = {reserve_port(), reserve_port()}, reports[RANKS] = {start_rank(0, ports), start_rank(1, ports)};
  float alone[FEATURES], together[FEATURES], difference = 0;
  open_context();
  train(0, 1, alone);
  print_weights("one process", alone);
  for (int rank = 0; rank < RANKS; rank++) {
    if (read(reports[rank], together, sizeof together) != sizeof together) return 1;  // The rank has said why.
    print_weights(rank ? "rank 1 of 2" : "rank 0 of 2", together);
    for (int j = 0; j < FEATURES; j++) difference = fmaxf(difference, fabsf(together[j] - alone[j]));
  }
  while (wait(NULL) > 0) continue;
  printf("after %d steps the weights differ by at most %.1e\n", STEPS, difference);
  return difference < 1e-4f ? 0 : 1;
}
