// Callbacks that call the library, and even delete the object whose work has called them.
#include <unistd.h>

#include "graphs.h"

static atomic_int calls;
static TFE_Context* ctx;
static TFE_TensorHandle* variable;
static TF_Session* session;
static TF_Output other_in, sum, value_out;

static void free_then_act(void* data, size_t length, void* action) {
  ((void (*)(void*))action)(NULL);
  free_and_count(data, length, &calls);
}

// A tensor of one zero, whose deallocator runs the action.
static TF_Tensor* acting_tensor(void (*action)(void*)) {
  return TF_NewTensor(TF_FLOAT, SHAPE(1), memset(aligned_alloc(64, 64), 0, 64), sizeof(float), free_then_act, action);
}

static void await_calls(int count) {
  while (calls < count) usleep(1000);
}

// Only the op holds the tensor, so it is released where the op runs.
static TFE_TensorHandle* negate_acting_tensor(void (*action)(void*)) {
  TFE_Op* op = new_op(ctx, "Neg", NULL, 0);
  OK(TFE_OpConsumeInput(op, new_handle(acting_tensor(action)), STATUS));
  return run_op(op);
}

TEST(a_deallocator_may_call_the_library) {
  TF_DeleteTensor(acting_tensor(compute));
  for (int async = 0; async < 2; async++) {
    ctx = new_context(async, 1);
    EXPECT_HOLDS(negate_acting_tensor(compute), 0);
  }
  await_calls(3);
}

static void nest(void* unused) {
  static int depth;
  (void)unused;
  if (++depth < 100) TFE_DeleteTensorHandle(new_handle(acting_tensor(nest)));
}

TEST(callbacks_nest) {
  nest(NULL);
  EXPECT_INT(calls, 99);
}

static void delete_context(void* unused) { (void)unused, TFE_DeleteContext(ctx); }

TEST(a_deallocator_may_delete_the_context_of_its_op) {
  for (int async = 0; async < 2; async++) {
    ctx = new_context(async, 1);
    EXPECT_HOLDS(negate_acting_tensor(delete_context), 0);
    await_calls(async + 1);
  }
}

static void read_variable(void* unused) { (void)unused, EXPECT(run_op(new_read(ctx, variable))); }

TEST(a_deallocator_may_read_the_variable_that_was_assigned_its_memory) {
  ctx = new_context(false, 1);
  variable = new_variable(ctx, FLOAT_HANDLE(5));
  TFE_Op* assign = NEW_OP(ctx, "AssignVariableOp", variable);
  OK(TFE_OpConsumeInput(assign, new_handle(acting_tensor(read_variable)), STATUS));
  run_op(assign);
  EXPECT_INT(calls, 1);
  EXPECT_HOLDS(run_op(new_read(ctx, variable)), 0);
}

// Returns the name of a partial run that alone holds the value, until it is fed other_in.
static const char* open_session_holding(TF_Tensor* value) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output value_in = add_placeholder(graph, "value");
  other_in = add_placeholder(graph, "other");
  sum = NODE(graph, "AddV2", "sum", value_in, other_in);
  value_out = add_constant(graph, "constant", FLOAT_VECTOR(1));
  session = new_session(graph);
  const char* name;
  OK(TF_SessionPRunSetup(session, ARRAY(TF_Output, value_in, other_in), &sum, 1, NULL, 0, &name, STATUS));
  OK(TF_SessionPRun(session, name, &value_in, &value, 1, NULL, NULL, 0, NULL, 0, STATUS));
  TF_DeleteTensor(value);
  return name;
}

static void run_session(void* unused) {
  (void)unused;
  TF_Tensor* result;
  TF_SessionRun(session, NULL, NULL, NULL, 0, &value_out, &result, 1, NULL, 0, NULL, STATUS);
  EXPECT(result || TF_GetCode(STATUS) == TF_CANCELLED);
}

static void close_session(void* unused) { (void)unused, OK(TF_CloseSession(session, STATUS)); }
static void delete_session(void* unused) { (void)unused, OK(TF_DeleteSession(session, STATUS)); }

TEST(a_deallocator_may_run_close_or_delete_its_session) {
  void (*actions[])(void*) = {run_session, close_session, delete_session};
  for (int i = 0; i < COUNT_OF(actions); i++) {
    const char* name = open_session_holding(acting_tensor(actions[i]));
    TF_Tensor *other = FLOAT_VECTOR(1), *result;
    EXPECT_INT(calls, 2 * i);
    TF_SessionPRun(session, name, &other_in, &other, 1, &sum, &result, 1, NULL, 0, STATUS);
    EXPECT_INT(calls, 2 * i + 1);
    TF_DeletePRunHandle(name);
    TF_DeletePRunHandle(open_session_holding(acting_tensor(actions[i])));
    OK(TF_CloseSession(session, STATUS));
    EXPECT_INT(calls, 2 * i + 2);
  }
}

static void delete_manager(void* manager) {
  compute(NULL);
  TFE_DeleteCancellationManager(manager);
  calls++;
}

TEST(a_cancel_callback_may_delete_its_manager) {
  TFE_CancellationManager* manager = TFE_NewCancellationManager();
  TFE_CancellationToken token = TFE_CancellationManagerGetToken(manager);
  EXPECT(
      TFE_CancellationManagerRegisterCallback(manager, token, &(TFE_CancelCallback){delete_manager, manager}, "test"));
  TFE_CancellationManagerStartCancel(manager);
  EXPECT_INT(calls, 1);
}

static void delete_status(const char* key, const char* value, void* status) {
  TF_DeleteStatus(status);
  EXPECT(!strcmp(key, "key") && !strcmp(value, "value"));
  calls++;
}

TEST(a_visitor_may_delete_its_status) {
  TF_Status* status = TF_NewStatus();
  TF_SetStatus(status, TF_ABORTED, "");
  TF_SetPayload(status, "key", "value");
  TF_SetPayload(status, "next", "value");
  TF_ForEachPayload(status, delete_status, status);
  EXPECT_INT(calls, 1);
}
