// Compiles a training step ahead of time, stores it, loads it into a new service and runs it on two replicas.
//
//   make examples && build/replicas examples/replicas/step.pb /tmp/step.aot
//
// step.hlo is the module as text, and serialize.py makes step.pb from it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../check.h"
#include "tfgo/local_service.h"

enum { REPLICAS = 2, EXAMPLES = 16, FEATURES = 3, STEPS = 40 };
enum { WEIGHTS, INPUTS, TARGETS, PARAMETERS };  // The module takes these,
enum { NEXT_WEIGHTS, LOSS };                    // and returns a tuple of these.

static const float true_weights[FEATURES] = {2, -1, 0.5f};

static char* read_file(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  require(file != NULL, path);
  char* bytes = NULL;
  *size = 0;
  for (size_t room = 4096; !feof(file); room *= 2) {
    require((bytes = realloc(bytes, room)) != NULL, path);
    *size += fread(bytes + *size, 1, room - *size, file);
    require(!ferror(file), path);
  }
  fclose(file);
  return bytes;
}

static TF_LocalService* new_service(void) {
  TF_LocalServiceOptions* options = TF_NewLocalServiceOptions();
  TF_LocalServiceOptionsSetDeviceCount(options, REPLICAS);
  TF_LocalServiceOptionsSetNumberOfReplicas(options, REPLICAS);
  TF_LocalService* service = TF_NewLocalService(options, status);
  check();
  TF_DeleteLocalServiceOptions(options);
  return service;
}

static void compile_and_store(const char* module_path, const char* stored_path) {
  size_t size;
  char* module = read_file(module_path, &size);
  TF_LocalService* service = new_service();
  TF_XlaBuildOptions* options = TF_NewXlaBuildOptions();
  TF_XlaBuildOptionsSetNumReplicas(options, REPLICAS);
  TF_Buffer* compiled;
  TF_LocalServiceCompileAotResults(service, module, size, NULL, -1, options, &compiled, 1, status);
  check();
  FILE* file = fopen(stored_path, "wb");
  require(file && fwrite(compiled->data, 1, compiled->length, file) == compiled->length && fclose(file) == 0,
          stored_path);
  printf("stored %zu bytes in %s\n", compiled->length, stored_path);
  TF_DeleteBuffer(compiled);
  TF_DeleteXlaBuildOptions(options);
  TF_DeleteLocalService(service);
  free(module);
}

static TF_XlaExecutable* load(TF_LocalService* service, const char* stored_path) {
  size_t size;
  char* stored = read_file(stored_path, &size);
  TF_XlaExecutable* executable = TF_LocalServiceLoadAotResult(service, stored, size, NULL, status);
  check();
  free(stored);
  return executable;
}

// Gives one replica zero weights, and examples of its own.
static void make_arguments(TF_LocalService* service, int replica, TF_ShapedBuffer* arguments[PARAMETERS]) {
  TF_Tensor* tensors[PARAMETERS] = {
      [WEIGHTS] = TF_AllocateTensor(TF_FLOAT, (int64_t[]){FEATURES}, 1, sizeof(float[FEATURES])),
      [INPUTS] = TF_AllocateTensor(TF_FLOAT, (int64_t[]){EXAMPLES, FEATURES}, 2, sizeof(float[EXAMPLES][FEATURES])),
      [TARGETS] = TF_AllocateTensor(TF_FLOAT, (int64_t[]){EXAMPLES}, 1, sizeof(float[EXAMPLES])),
  };
  float *weights = TF_TensorData(tensors[WEIGHTS]), *targets = TF_TensorData(tensors[TARGETS]);
  float(*inputs)[FEATURES] = TF_TensorData(tensors[INPUTS]);
  for (int j = 0; j < FEATURES; j++) weights[j] = 0;
  for (int i = 0; i < EXAMPLES; i++) {
    targets[i] = 0;
    for (int j = 0; j < FEATURES; j++) {
      inputs[i][j] = 2.0f * (float)rand() / (float)RAND_MAX - 1.0f;
      targets[i] += inputs[i][j] * true_weights[j];
    }
  }
  int device = TF_LocalServiceReplicaNumberToDeviceOrdinal(service, replica, status);
  check();
  for (int p = 0; p < PARAMETERS; p++) {
    arguments[p] = TF_NewShapedBufferFromTensor(service, device, tensors[p], NULL, status);
    check();
    TF_DeleteTensor(tensors[p]);
  }
}

static TF_ShapedBuffer* element(const TF_ShapedBuffer* tuple, int64_t index) {
  TF_ShapedBuffer* part = TF_ShapedBufferSubBuffer(tuple, &index, 1, status);
  check();
  return part;
}

static const float* floats(TF_ShapedBuffer* array) {
  const float* data = TF_ShapedBufferData(array, status);
  check();
  return data;
}

// The weights are donated, so each step writes the new ones over the old.
static float step(TF_XlaExecutable* executable, TF_ShapedBuffer* arguments[REPLICAS][PARAMETERS]) {
  const TF_Bool donate[PARAMETERS] = {[WEIGHTS] = 1};
  TF_ShapedBuffer* results[REPLICAS];
  TF_XlaExecutableRunReplicated(executable, *arguments, donate, PARAMETERS, results, REPLICAS, status);
  check();
  TF_ShapedBuffer* loss = element(results[0], LOSS);
  float value = *floats(loss);
  TF_DeleteShapedBuffer(loss);
  for (int replica = 0; replica < REPLICAS; replica++) {
    TF_DeleteShapedBuffer(arguments[replica][WEIGHTS]);
    arguments[replica][WEIGHTS] = element(results[replica], NEXT_WEIGHTS);
    TF_DeleteShapedBuffer(results[replica]);
  }
  return value;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s MODULE FILE_TO_STORE\n", argv[0]);
    return 2;
  }
  status = TF_NewStatus();
  compile_and_store(argv[1], argv[2]);

  // From here on only the stored file is used, as it could be on another machine.
  TF_LocalService* service = new_service();
  TF_XlaExecutable* executable = load(service, argv[2]);
  TF_ShapedBuffer* arguments[REPLICAS][PARAMETERS];
  for (int replica = 0; replica < REPLICAS; replica++) make_arguments(service, replica, arguments[replica]);
  for (int i = 0; i < STEPS; i++) {
    float loss = step(executable, arguments);
    if (i % 10 == 0) printf("step %2d: loss %g\n", i, loss);
  }
  int learned = 1;
  for (int replica = 0; replica < REPLICAS; replica++) {
    const float* weights = floats(arguments[replica][WEIGHTS]);
    printf("replica %d: weights %.3f %.3f %.3f\n", replica, weights[0], weights[1], weights[2]);
    for (int j = 0; j < FEATURES; j++) learned &= fabsf(weights[j] - true_weights[j]) < 1e-2f;
    for (int p = 0; p < PARAMETERS; p++) TF_DeleteShapedBuffer(arguments[replica][p]);
  }
  TF_DeleteXlaExecutable(executable);
  TF_DeleteLocalService(service);
  TF_DeleteStatus(status);
  return !learned;
}
