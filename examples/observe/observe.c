// Serves metrics while it multiplies matrices, and writes a trace that opens in Perfetto.
//
//   make examples && build/observe [ADDRESS [SECONDS [TRACE_FILE]]]
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../check.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tfgo/metrics.h"
#include "tfgo/profiler.h"

enum { SIZE = 256, TRACED_EVENTS = 2000 };

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static TFE_TensorHandle* new_matrix(void) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, (int64_t[]){SIZE, SIZE}, 2, SIZE * SIZE * sizeof(float));
  float* elements = TF_TensorData(tensor);
  for (int i = 0; i < SIZE * SIZE; i++) elements[i] = (float)rand() / (float)RAND_MAX - 0.5f;
  TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor, status);
  TF_DeleteTensor(tensor);
  check();
  return handle;
}

// Reuses `op` to compute name(x) or name(x, y), and consumes x.
static TFE_TensorHandle* apply(TFE_Op* op, const char* name, TFE_TensorHandle* x, TFE_TensorHandle* y) {
  TFE_OpReset(op, name, NULL, status);
  check();
  TFE_OpConsumeInput(op, x, status);
  if (y) TFE_OpAddInput(op, y, status);
  TFE_TensorHandle* result;
  TFE_Execute(op, &result, &(int){1}, status);
  check();
  return result;
}

static void work(double seconds, TFE_MonitoringSamplerCell* latency) {
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TFE_Context* ctx = TFE_NewContext(options, status);
  check();
  TFE_Op* op = TFE_NewOp(ctx, "MatMul", status);
  TFE_TensorHandle *weights = new_matrix(), *state = new_matrix();
  for (double start, end = seconds_now() + seconds; (start = seconds_now()) < end;) {
    state = apply(op, "Tanh", apply(op, "MatMul", state, weights), NULL);
    TFE_MonitoringSamplerCellAdd(latency, seconds_now() - start);
  }
  TFE_DeleteTensorHandle(state);
  TFE_DeleteTensorHandle(weights);
  TFE_DeleteOp(op);
  TFE_DeleteContext(ctx);
  TFE_DeleteContextOptions(options);
}

static void save_trace(TFE_Profiler* profiler, const char* path) {
  TF_Buffer* trace = TF_NewBuffer();
  TFE_ProfilerSerializeToChromeTrace(profiler, trace, status);
  check();
  FILE* file = fopen(path, "w");
  if (!file || fwrite(trace->data, 1, trace->length, file) != trace->length || fclose(file)) {
    perror(path);
    exit(1);
  }
  TF_DeleteBuffer(trace);
  printf("Wrote %s, without the last %lld events. Open it in Perfetto.\n", path,
         (long long)TFE_ProfilerDroppedEvents(profiler, status));
}

int main(int argc, char** argv) {
  status = TF_NewStatus();
  double seconds = argc > 2 ? atof(argv[2]) : 10;
  TFE_MonitoringBuckets* buckets = TFE_MonitoringNewExponentialBuckets(1e-5, 2, 16);
  TFE_MonitoringSampler0* latency =
      TFE_MonitoringNewSampler0("/example/step_seconds", buckets, status, "Duration of a step.");
  check();
  TF_MetricsServer* server = TF_NewMetricsServer(argc > 1 ? argv[1] : "9464", status);
  check();
  printf("Serving /metrics on port %d for %g s.\n", TF_MetricsServerPort(server), seconds);
  fflush(stdout);

  TFE_Profiler* profiler = TFE_NewProfilerWithLimit(TRACED_EVENTS);
  work(seconds, TFE_MonitoringGetCellSampler0(latency));
  save_trace(profiler, argc > 3 ? argv[3] : "trace.json");

  TFE_DeleteProfiler(profiler);
  TF_DeleteMetricsServer(server);
  TFE_MonitoringDeleteSampler0(latency);
  TFE_MonitoringDeleteBuckets(buckets);
  TF_DeleteStatus(status);
  return 0;
}
