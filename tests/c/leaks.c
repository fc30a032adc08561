#define _GNU_SOURCE
#include "leaks.h"

#include <dlfcn.h>
#include <unistd.h>

#include "sound.h"
#include "tensorflow/c/kernels_experimental.h"
#include "tfgo/cancellation.h"
#include "tfgo/local_service.h"
#include "tfgo/metrics.h"

__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);

const char* __asan_default_options(void) {
  return "leak_check_at_exit=0:allocator_may_return_null=1:detect_stack_use_after_return=1";
}

typedef struct Made {
  const char* type;
  const void* object;
  struct Made* earlier;
} Made;

static Made* _Atomic latest;

void* library_function(const char* name) { return dlsym(RTLD_NEXT, name); }

void* note_made(const char* type, const void* object) {
  if (!object) return NULL;
  Made* made = lasting(sizeof *made);
  *made = (Made){type, object, latest};
  while (!atomic_compare_exchange_weak(&latest, &made->earlier, made)) continue;
  return (void*)object;
}

static void expect_to_reach_zero(const char* name) {
  for (int tries = 0; metric(name); tries++) {  // Other threads may still be letting go.
    if (tries < 1000) {
      usleep(10 * 1000);
      continue;
    }
    TF_Buffer* scrape = TF_NewBuffer();
    TF_MetricsToPrometheusText(scrape, STATUS);
    for (char *rest = (char*)text_of(wire_of(scrape)), *line; (line = strsep(&rest, "\n"));) {
      if (!strncmp(line, name, strlen(name)) && atof(strrchr(line, ' '))) puts(line);
    }
    FAIL("the library has leaked");
  }
}

void expect_no_leaks(void) {
  // What has no deleter is borrowed, or is plain memory, which the list keeps from counting as a leak.
  for (Made* made = latest; made; made = made->earlier) try_delete(made->type, (void*)made->object);
  expect_to_reach_zero("tfgo_handles");
  expect_to_reach_zero("tfgo_memory_in_use_bytes");
  if (__lsan_do_recoverable_leak_check) EXPECT(!__lsan_do_recoverable_leak_check());
}

// ---- The functions that hand out objects through a parameter.

static bool is_live(const TF_Status* status) { return !strstr(TF_Message(status), "is not a TF_Status"); }

// Runs a call, and notes `count` objects if it succeeds. Only a live status can tell that.
#define NOTING(type, objects, count, ...)                        \
  TF_Status* own = is_live(status) ? status : STATUS;            \
  __VA_ARGS__;                                                   \
  for (int i = 0; TF_GetCode(own) == TF_OK && i < (count); i++) note_made(#type, (objects)[i])

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) {
  NOTING(TFE_TensorHandle, results, *count, REAL(TFE_Execute)(op, results, count, own));
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* options, const TF_Output* inputs, TF_Tensor* const* values,
                   int input_count, const TF_Output* outputs, TF_Tensor** results, int count,
                   const TF_Operation* const* targets, int target_count, TF_Buffer* metadata, TF_Status* status) {
  NOTING(TF_Tensor, results, count,
         REAL(TF_SessionRun)(session, options, inputs, values, input_count, outputs, results, count, targets,
                             target_count, metadata, own));
}

void TF_SessionRunCancellable(TF_Session* session, const TF_Buffer* options, const TF_Output* inputs,
                              TF_Tensor* const* values, int input_count, const TF_Output* outputs, TF_Tensor** results,
                              int count, const TF_Operation* const* targets, int target_count, TF_Buffer* metadata,
                              TFE_CancellationManager* manager, TF_Status* status) {
  NOTING(TF_Tensor, results, count,
         REAL(TF_SessionRunCancellable)(session, options, inputs, values, input_count, outputs, results, count, targets,
                                        target_count, metadata, manager, own));
}

void TF_SessionPRun(TF_Session* session, const char* handle, const TF_Output* inputs, TF_Tensor* const* values,
                    int input_count, const TF_Output* outputs, TF_Tensor** results, int count,
                    const TF_Operation* const* targets, int target_count, TF_Status* status) {
  NOTING(TF_Tensor, results, count,
         REAL(TF_SessionPRun)(session, handle, inputs, values, input_count, outputs, results, count, targets,
                              target_count, own));
}

void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs, int input_count, const TF_Output* outputs,
                         int output_count, const TF_Operation* const* targets, int target_count, const char** handle,
                         TF_Status* status) {
  NOTING(char, handle, 1,
         REAL(TF_SessionPRunSetup)(session, inputs, input_count, outputs, output_count, targets, target_count, handle,
                                   own));
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result, TF_Status* status) {
  unsigned char known;
  NOTING(TF_Tensor, result, 1, known = REAL(TF_TryEvaluateConstant)(graph, output, result, own));
  return known;
}

void TF_OperationGetAttrTensor(TF_Operation* oper, const char* name, TF_Tensor** result, TF_Status* status) {
  NOTING(TF_Tensor, result, 1, REAL(TF_OperationGetAttrTensor)(oper, name, result, own));
}

void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* name, TF_Tensor** results, int room,
                                   TF_Status* status) {
  NOTING(TF_Tensor, results, room, REAL(TF_OperationGetAttrTensorList)(oper, name, results, room, own));
}

void TF_GetInput(TF_OpKernelContext* context, int index, TF_Tensor** result, TF_Status* status) {
  NOTING(TF_Tensor, result, 1, REAL(TF_GetInput)(context, index, result, own));
}

void TF_GetInputByName(TF_OpKernelContext* context, const char* name, TF_Tensor** result, TF_Status* status) {
  NOTING(TF_Tensor, result, 1, REAL(TF_GetInputByName)(context, name, result, own));
}

int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** results, int room, TF_Status* status) {
  int count;
  NOTING(TF_Function, results, count, count = REAL(TF_GraphGetFunctions)(graph, results, room, own));
  return count;
}

int TF_LocalServiceCompileExecutables(TF_LocalService* service, const void* module, size_t size,
                                      const TF_XlaShape* const* layouts, int layout_count,
                                      const TF_XlaBuildOptions* options, TF_XlaExecutable** results, int room,
                                      TF_Status* status) {
  int count;
  NOTING(TF_XlaExecutable, results, count,
         count = REAL(TF_LocalServiceCompileExecutables)(service, module, size, layouts, layout_count, options, results,
                                                         room, own));
  return count;
}

int TF_LocalServiceCompileAotResults(TF_LocalService* service, const void* module, size_t size,
                                     const TF_XlaShape* const* layouts, int layout_count,
                                     const TF_XlaBuildOptions* options, TF_Buffer** results, int room,
                                     TF_Status* status) {
  int count;
  NOTING(TF_Buffer, results, count,
         count = REAL(TF_LocalServiceCompileAotResults)(service, module, size, layouts, layout_count, options, results,
                                                        room, own));
  return count;
}

void TF_XlaExecutableRunReplicated(TF_XlaExecutable* executable, TF_ShapedBuffer* const* arguments,
                                   const TF_Bool* donate, int argument_count, TF_ShapedBuffer** results, int count,
                                   TF_Status* status) {
  NOTING(TF_ShapedBuffer, results, count,
         REAL(TF_XlaExecutableRunReplicated)(executable, arguments, donate, argument_count, results, count, own));
}

void TF_XlaExecutableRunReplicatedCancellable(TF_XlaExecutable* executable, TF_ShapedBuffer* const* arguments,
                                              const TF_Bool* donate, int argument_count, TF_ShapedBuffer** results,
                                              int count, TFE_CancellationManager* manager, TF_Status* status) {
  NOTING(TF_ShapedBuffer, results, count,
         REAL(TF_XlaExecutableRunReplicatedCancellable)(executable, arguments, donate, argument_count, results, count,
                                                        manager, own));
}

// A loop that is neither finished nor aborted holds two graphs and their ports.
TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int count, TF_Status* status) {
  TF_WhileParams params = REAL(TF_NewWhile)(graph, inputs, count, status);
  note_made("TF_Graph", params.cond_graph);
  note_made("TF_Graph", params.body_graph);
  note_made("TF_Output", params.cond_inputs);
  note_made("TF_Output", params.body_inputs);
  note_made("TF_Output", params.body_outputs);
  return params;
}
