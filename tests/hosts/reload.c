// A host that loads and unloads the library, as a program with plugins does.
//
//   reload LIBRARY
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/eager/c_api.h"

#define EXPECT(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition), exit(1)))
#define API(name) ((__typeof__(name)*)dlsym(library, #name))

static void* library;
static pthread_barrier_t meeting;

static float negate(TFE_Context* ctx, float value) {
  TF_Status* status = API(TF_NewStatus)();
  TF_Tensor* tensor = API(TF_AllocateTensor)(TF_FLOAT, NULL, 0, sizeof value);
  *(float*)API(TF_TensorData)(tensor) = value;
  TFE_Op* op = API(TFE_NewOp)(ctx, "Neg", status);
  API(TFE_OpAddInput)(op, API(TFE_NewTensorHandle)(tensor, status), status);
  TFE_TensorHandle* result = NULL;
  API(TFE_Execute)(op, &result, &(int){1}, status);
  API(TFE_DeleteOp)(op);
  tensor = API(TFE_TensorHandleResolve)(result, status);
  EXPECT(API(TF_GetCode)(status) == TF_OK);
  return *(float*)API(TF_TensorData)(tensor);
}

// The thread ends, and so runs the library's destructors, after the library has been closed.
static void* outlive_the_library(void* ctx) {
  EXPECT(negate(ctx, 1) == -1);
  pthread_barrier_wait(&meeting);
  pthread_barrier_wait(&meeting);
  return NULL;
}

int main(int argc, char** argv) {
  EXPECT(argc == 2 && !pthread_barrier_init(&meeting, NULL, 2));
  EXPECT((library = dlopen(argv[1], RTLD_NOW)) && !dlclose(library));  // Before first use.
  TFE_Context* first = NULL;
  for (int round = 0; round < 20; round++) {
    EXPECT(library = dlopen(argv[1], round % 2 ? RTLD_NOW : RTLD_LAZY | RTLD_GLOBAL));
    TFE_ContextOptions* options = API(TFE_NewContextOptions)();
    API(TFE_ContextOptionsSetAsync)(options, round % 2);
    TFE_Context* ctx = API(TFE_NewContext)(options, NULL);
    if (!first) first = ctx;
    EXPECT(negate(ctx, round) == -round && negate(first, 5) == -5);
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, outlive_the_library, ctx));
    pthread_barrier_wait(&meeting);
    EXPECT(!dlclose(library) && !raise(SIGURG));  // The library's handler is still installed.
    pthread_barrier_wait(&meeting);
    EXPECT(!pthread_join(thread, NULL));
  }
  puts("the library works after dlclose and dlopen");
  return 0;
}
