// Loads a SavedModel, and prints what it sees in each image file and how long that takes.
//
//   classify MODEL IMAGE...
//
// It uses only TensorFlow's C API, so it builds against libtensorflow too. docs/models.md shows a shorter way.
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/tf_tstring.h"

enum { kTimedRuns = 100 };
enum { kLabel, kProbability, kNumOutputs };

typedef struct {
  TF_Graph* graph;
  TF_Session* session;
  TF_Output input, outputs[kNumOutputs];
} Model;

static bool Succeeded(const TF_Status* status, const char* subject) {
  if (TF_GetCode(status) != TF_OK) fprintf(stderr, "%s: %s\n", subject, TF_Message(status));
  return TF_GetCode(status) == TF_OK;
}

static double Milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// The names are those of the model's signature, which `saved_model_cli show --all --dir MODEL` lists.
static void LoadModel(Model* model, const char* folder, TF_Status* status) {
  const char* tag = "serve";
  TF_SessionOptions* options = TF_NewSessionOptions();
  model->graph = TF_NewGraph();
  model->session = TF_LoadSessionFromSavedModel(options, NULL, folder, &tag, 1, model->graph, NULL, status);
  TF_DeleteSessionOptions(options);
  if (TF_GetCode(status) != TF_OK) return;

  TF_Operation* file = TF_GraphOperationByName(model->graph, "serving_default_file");
  TF_Operation* call = TF_GraphOperationByName(model->graph, "StatefulPartitionedCall");
  if (file == NULL || call == NULL) {
    TF_SetStatus(status, TF_NOT_FOUND, "the model's signature has no input named file");
    return;
  }
  model->input = (TF_Output){file, 0};
  for (int i = 0; i < kNumOutputs; i++) model->outputs[i] = (TF_Output){call, i};
  if (TF_OperationNumOutputs(call) != kNumOutputs || TF_OperationOutputType(model->outputs[kLabel]) != TF_STRING ||
      TF_OperationOutputType(model->outputs[kProbability]) != TF_FLOAT) {
    TF_SetStatus(status, TF_INVALID_ARGUMENT, "the model must return a label and a probability");
  }
}

// Returns the contents, which the caller frees, or NULL with errno set.
static char* ReadFile(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return NULL;
  char* contents = NULL;
  *size = 0;
  for (size_t capacity = 4096; !feof(file); capacity *= 2) {
    char* grown = ferror(file) ? NULL : realloc(contents, capacity);
    if (grown == NULL) {
      free(contents);
      contents = NULL;
      break;
    }
    contents = grown;
    *size += fread(contents + *size, 1, capacity - *size, file);
  }
  int cause = errno;
  fclose(file);
  errno = cause;
  return contents;
}

static void DeleteAll(TF_Tensor** results) {
  for (int i = 0; i < kNumOutputs; i++) TF_DeleteTensor(results[i]);
}

// The first run gives the answer, and those that follow are timed.
static void Report(const Model* model, const char* path, TF_Tensor* file, TF_Status* status) {
  TF_Tensor *answer[kNumOutputs] = {NULL}, *repeat[kNumOutputs] = {NULL};
  TF_SessionRun(model->session, NULL, &model->input, &file, 1, model->outputs, answer, kNumOutputs, NULL, 0, NULL,
                status);
  double start = Milliseconds();
  for (int run = 0; run < kTimedRuns && TF_GetCode(status) == TF_OK; run++) {
    TF_SessionRun(model->session, NULL, &model->input, &file, 1, model->outputs, repeat, kNumOutputs, NULL, 0, NULL,
                  status);
    DeleteAll(repeat);
  }
  double each = (Milliseconds() - start) / kTimedRuns;
  if (TF_GetCode(status) == TF_OK) {
    const TF_TString* label = TF_TensorData(answer[kLabel]);
    const float* probability = TF_TensorData(answer[kProbability]);
    const char* slash = strrchr(path, '/');
    printf("%-16s %-12.*s %10.1f%% %11.3f\n", slash ? slash + 1 : path, (int)TF_StringGetSize(label),
           TF_StringGetDataPointer(label), 100 * *probability, each);
  }
  DeleteAll(answer);
}

static bool Classify(const Model* model, const char* path, TF_Status* status) {
  size_t size;
  char* contents = ReadFile(path, &size);
  if (contents == NULL) {
    perror(path);
    return false;
  }
  TF_Tensor* file = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_StringInit(TF_TensorData(file));
  TF_StringAssignView(TF_TensorData(file), contents, size);
  Report(model, path, file, status);
  TF_DeleteTensor(file);
  free(contents);
  return Succeeded(status, path);
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fprintf(stderr, "usage: %s MODEL IMAGE...\n", argv[0]);
    return 2;
  }
  TF_Status* status = TF_NewStatus();
  Model model;
  double start = Milliseconds();
  LoadModel(&model, argv[1], status);
  bool ok = Succeeded(status, argv[1]);
  if (ok) {
    printf("Loaded %s in %.1f ms.\n\n", argv[1], Milliseconds() - start);
    printf("%-16s %-12s %11s %11s\n", "image", "answer", "probability", "ms an image");
    for (int i = 2; i < argc; i++) ok &= Classify(&model, argv[i], status);
  }
  if (model.session != NULL) TF_DeleteSession(model.session, status);
  TF_DeleteGraph(model.graph);
  TF_DeleteStatus(status);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
