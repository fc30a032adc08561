// Keeps the objects that the library lends to callbacks alive, so that misuse.c can pass them to any function.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "custom.h"
#include "leaks.h"
#include "sound.h"

typedef struct Loan {
  const char* type;
  void* object;
  pthread_t thread;
  sem_t lent, returned;
  bool over;
  struct Loan* earlier;
} Loan;

static Loan* latest;
static _Thread_local Loan* own_loan;  // The library calls back on the thread that has called it.

static bool is_lent(const char* type) {
  return is(type, "TF_ShapeInferenceContext") || is(type, "TF_OpKernelConstruction") ||
         is(type, "TF_OpKernelContext") || is(type, "TF_AsyncOpKernelDoneCallback");
}

static void lend_if_wanted(const char* type, void* object) {
  if (!is(type, own_loan->type)) return;
  own_loan->object = object;
  sem_post(&own_loan->lent);
  while (sem_wait(&own_loan->returned)) continue;
}

static void lend_shapes(TF_ShapeInferenceContext* context, TF_Status* status) {
  (void)status;
  lend_if_wanted("TF_ShapeInferenceContext", context);
}

static void* lend_construction(TF_OpKernelConstruction* construction) {
  lend_if_wanted("TF_OpKernelConstruction", construction);
  return NULL;
}

static void lend_call(void* state, TF_OpKernelContext* context, TF_AsyncOpKernelDoneCallback* done) {
  (void)state;
  lend_if_wanted("TF_OpKernelContext", context);
  lend_if_wanted("TF_AsyncOpKernelDoneCallback", done);
  TF_RunAsyncOpKernelDoneCallback(done);
}

static void add_lender(void) {
  TF_OpDefinitionBuilder* op = DESCRIBE_OP("Lender", "attr T: type", "in x: T", "out y: T", "out z: T");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, lend_shapes);
  OK(TF_RegisterOpDefinition(op, STATUS));
  OK(TF_RegisterKernelBuilder("", TF_NewAsyncKernelBuilder("Lender", "CPU", lend_construction, lend_call, NULL), STATUS));
}

// What the run gives depends on what the borrower has done, so it has no fetches and may fail.
static void* run_lender(void* loan) {
  own_loan = loan;
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_constant(graph, "x", FLOAT_VECTOR(1));
  const TF_Operation* target = NODE(graph, "Lender", "y", x).oper;
  TF_Session* session = new_session(graph);
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, &target, 1, NULL, STATUS);
  if (strstr(TF_Message(STATUS), "a bug in libtfgo")) FAIL("%s", TF_Message(STATUS));
  OK(TF_DeleteSession(session, STATUS));
  TF_DeleteStatus(STATUS);
  return NULL;
}

void* borrow(const char* type) {
  if (!is_lent(type)) return NULL;
  if (!latest) add_lender();
  Loan* loan = lasting(sizeof *loan);
  *loan = (Loan){.type = type, .earlier = latest};
  latest = loan;
  EXPECT(!sem_init(&loan->lent, 0, 0) && !sem_init(&loan->returned, 0, 0));
  EXPECT(!pthread_create(&loan->thread, NULL, run_lender, loan));
  while (sem_wait(&loan->lent)) continue;
  return note_made(type, loan->object);
}

bool give_back(const char* type, void* object) {
  for (Loan* loan = latest; loan; loan = loan->earlier) {
    if (loan->over || loan->object != object || !is(loan->type, type)) continue;
    loan->over = true;
    sem_post(&loan->returned);
    // The borrower may have deferred the end of the call.
    for (int waits = 0; pthread_tryjoin_np(loan->thread, NULL); waits++) {
      usleep(100);
      if (waits > 1000 && is(type, "TF_OpKernelContext")) TF_DecNumDeferredOps(object);
    }
  }
  return is_lent(type);
}
