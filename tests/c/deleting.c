// One thread deletes an object while others have work under way with it. They get the right result or an error.
#include <unistd.h>

#include "graphs.h"
#include "modules.h"
#include "sound.h"

enum { ROUNDS = 12, SIDE = 96 };

// The objects of one round. Each test makes those that it needs.
static TFE_Context* ctx;
static TFE_TensorHandle *x, *variable;
static TF_Graph* graph;
static TF_Session* session;
static TF_Output input, output;
static TF_Tensor* feed;

typedef struct Race {
  const char* type;
  void* victim;
  bool (*use)(void);  // Returns whether it has succeeded.
  int round;
  atomic_int successes;
  atomic_bool deleted;
} Race;

// Any of the ways in which a call may find that its object has gone.
static bool succeeded(void) {
  TF_Code code = TF_GetCode(STATUS);
  bool gone = strstr(TF_Message(STATUS), "deleted") || code == TF_CANCELLED || code == TF_FAILED_PRECONDITION ||
              code == TF_NOT_FOUND;
  if (code != TF_OK && !gone) FAIL("%s", TF_Message(STATUS));
  return code == TF_OK;
}

static void use_or_delete(int index, void* shared) {
  Race* race = shared;
  if (index == 0) {
    for (int tries = 0; tries < 20 && race->successes < race->round % 3; tries++) usleep(200);
    usleep(40 * race->round);
    EXPECT(try_delete(race->type, race->victim));
    race->deleted = true;
  } else {
    while (race->use() && !race->deleted) race->successes++;
  }
}

static void race(int round, int users, const char* type, void* victim, bool (*use)(void)) {
  on_threads(1 + users, use_or_delete, &(Race){.type = type, .victim = victim, .use = use, .round = round});
  const char* log = take_stderr();
  if (strstr(log, "a bug in libtfgo")) FAIL("%s", log);
}

// ---- Eager execution.

// Returns the result of an op with one or two inputs, or NULL.
static TFE_TensorHandle* try_call(const char* name, TFE_TensorHandle* first, TFE_TensorHandle* second) {
  TFE_Op* op = TFE_NewOp(ctx, name, STATUS);
  if (!succeeded()) return NULL;
  if (!strcmp(name, "ReadVariableOp")) TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  TFE_OpAddInput(op, first, STATUS);
  if (succeeded() && second) TFE_OpAddInput(op, second, STATUS);
  if (succeeded()) return try_op(op);
  TFE_DeleteOp(op);
  return NULL;
}

static bool holds_or_fails(TFE_TensorHandle* result, float value) {
  TF_Tensor* tensor = succeeded() ? TFE_TensorHandleResolve(result, STATUS) : NULL;
  if (!succeeded()) return false;
  expect_square(tensor, SIDE, value);
  TFE_DeleteTensorHandle(result);
  return true;
}

static bool multiply(void) { return holds_or_fails(try_call("MatMul", x, x), 4 * SIDE); }
static bool read_variable(void) { return holds_or_fails(try_call("ReadVariableOp", variable, NULL), 2); }
static bool call_function(void) { return holds_or_fails(try_call("weigh", x, NULL), 6 * SIDE); }

// The function has a constant, which its compiled form holds.
static void add_function(void) {
  TF_Graph* body = TF_NewGraph();
  TF_Output in = add_placeholder(body, "x");
  TF_Output out = NODE(body, "MatMul", "y", in, add_constant(body, "w", new_square(SIDE, 3)));
  OK(TFE_ContextAddFunction(
      ctx, MUST(TF_GraphToFunction(body, "weigh", 0, -1, NULL, 1, &in, 1, &out, NULL, NULL, NULL, STATUS)), STATUS));
}

static void set_up_eager(int round) {
  ctx = new_context(round % 2, 1);
  x = new_handle(new_square(SIDE, 2));
  variable = new_variable(ctx, new_handle(new_square(SIDE, 2)));
  add_function();
}

TEST(a_context) {
  bool (*uses[])(void) = {multiply, read_variable, call_function};
  for (int i = 0; i < COUNT_OF(uses); i++) {
    for (int round = 0; round < ROUNDS; round++) set_up_eager(round), race(round, 2, "TFE_Context", ctx, uses[i]);
  }
}

TEST(a_tensor_handle) {
  for (int round = 0; round < ROUNDS; round++) {
    set_up_eager(round);
    race(round, 2, "TFE_TensorHandle", x, multiply);
    race(round, 2, "TFE_TensorHandle", variable, read_variable);
  }
}

static TFE_Op* op;

static bool reuse_op(void) {
  TFE_TensorHandle* result = NULL;
  for (int i = 0; i < 2; i++) TFE_OpAddInput(op, x, STATUS);
  TFE_Execute(op, &result, &(int){1}, STATUS);
  return holds_or_fails(result, 4 * SIDE);
}

TEST(an_op) {
  for (int round = 0; round < ROUNDS; round++)
    set_up_eager(round), race(round, 1, "TFE_Op", op = new_op(ctx, "MatMul", NULL, 0), reuse_op);
}

static TFE_Executor* executor;

static bool multiply_on_executor(void) {
  TFE_ContextSetExecutorForThread(ctx, executor);
  if (!multiply()) return false;
  TFE_ExecutorWaitForAllPendingNodes(executor, STATUS);
  return succeeded();
}

TEST(an_executor) {
  set_up_eager(0);
  for (int round = 0; round < ROUNDS; round++)
    race(round, 2, "TFE_Executor", executor = TFE_NewExecutor(true, false, 0), multiply_on_executor);
}

static TFE_TensorHandle* queue;

static bool wait_on_queue(void) {
  TFE_TensorHandle* result = NULL;
  TFE_Execute(op, &result, &(int){1}, STATUS);
  if (succeeded()) TFE_TensorHandleResolve(result, STATUS);
  EXPECT(!succeeded());
  return false;
}

TEST(a_context_on_which_a_thread_waits) {
  for (int round = 0; round < ROUNDS; round++) {
    queue = new_queue(ctx = new_context(round % 2, 1));
    op = new_dequeue(ctx, queue);
    race(round, 1, "TFE_Context", ctx, wait_on_queue);
  }
}

static TFE_CancellationManager* manager;

static bool multiply_cancellably(void) {
  TFE_Op* product = NEW_OP(ctx, "MatMul", x, x);
  TFE_OpSetCancellationManager(product, manager, STATUS);
  bool result = succeeded() && holds_or_fails(try_op(product), 4 * SIDE);
  TFE_ContextAsyncWait(ctx, STATUS);
  return result;
}

TEST(a_cancellation_manager) {
  for (int round = 0; round < ROUNDS; round++) {
    set_up_eager(round);
    race(round, 2, "TFE_CancellationManager", manager = TFE_NewCancellationManager(), multiply_cancellably);
  }
}

// ---- Graphs and sessions.

static void set_up_session(void) {
  graph = TF_NewGraph();
  TF_Output weights = add_variable(graph, "w");
  TF_Output assignment =
      NODE(graph, "AssignVariableOp", "assign", weights, add_constant(graph, "initial", new_square(SIDE, 3)));
  input = add_placeholder(graph, "x");
  output = NODE(graph, "MatMul", "y", input, add_read(graph, "read", weights));
  run_target(session = new_session(graph), NO_FEED, assignment);
  feed = new_square(SIDE, 2);
}

static bool run_session(void) {
  TF_Tensor* result;
  TF_SessionRun(session, NULL, &input, &feed, 1, &output, &result, 1, NULL, 0, NULL, STATUS);
  return succeeded() && (expect_square(result, SIDE, 6 * SIDE), true);
}

static bool run_in_parts(void) {
  const char* handle;
  TF_Tensor* result;
  TF_SessionPRunSetup(session, &input, 1, &output, 1, NULL, 0, &handle, STATUS);
  if (succeeded()) TF_SessionPRun(session, handle, &input, &feed, 1, &output, &result, 1, NULL, 0, STATUS);
  TF_DeletePRunHandle(handle);
  return succeeded() && (expect_square(result, SIDE, 6 * SIDE), true);
}

TEST(a_session) {
  for (int round = 0; round < 2 * ROUNDS; round++) {
    set_up_session();
    if (round % 4 < 2) TF_DeleteGraph(graph);  // Then the graph goes with the session.
    race(round / 2, 2, "TF_Session", session, round % 2 ? run_in_parts : run_session);
  }
}

TEST(a_tensor) {
  for (int round = 0; round < ROUNDS; round++) set_up_session(), race(round, 2, "TF_Tensor", feed, run_session);
}

static bool fold_and_run(void) {
  static atomic_int count;
  char name[32];
  sprintf(name, "product%d", count++);
  TF_OperationDescription* description = describe(graph, "MatMul", name, ARRAY(TF_Output, input, input));
  if (!description) return false;
  TF_Output product = {TF_FinishOperation(description, STATUS), 0};
  TF_Tensor* result;
  if (succeeded() && TF_TryEvaluateConstant(graph, product, &result, STATUS)) expect_square(result, SIDE, 4 * SIDE);
  TF_Session* own = succeeded() ? TF_NewSession(graph, TF_NewSessionOptions(), STATUS) : NULL;
  if (!succeeded()) return false;
  expect_square(fetch(own, NO_FEED, product), SIDE, 4 * SIDE);
  OK(TF_DeleteSession(own, STATUS));
  return true;
}

TEST(a_graph) {
  for (int round = 0; round < ROUNDS; round++) {
    input = add_constant(graph = TF_NewGraph(), "x", new_square(SIDE, 2));
    race(round, 2, "TF_Graph", graph, fold_and_run);
  }
}

static bool load_model(void) {
  const char* tag = "serve";
  TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, project_path("examples/classify/model"), &tag, 1, graph,
                               NULL, STATUS);
  succeeded();
  return false;
}

TEST(a_graph_into_which_a_model_is_loading) {
  for (int round = 0; round < 3; round++) race(4 * round, 1, "TF_Graph", graph = TF_NewGraph(), load_model);
}

// ---- Servers.

static TF_Server* server;

static bool start_and_join(void) {
  TF_ServerStart(server, STATUS);
  if (succeeded()) TF_ServerJoin(server, STATUS);
  succeeded();
  return false;
}

TEST(a_server) {
  for (int round = 0; round < ROUNDS; round++) race(round, 2, "TF_Server", server = new_lone_server(), start_and_join);
}

// ---- XLA.

static TF_LocalService* service;
static TF_XlaExecutable* executable;
static TF_ShapedBuffer* argument;

static bool run_executable(void) {
  TF_ShapedBuffer* sum = TF_XlaExecutableRun(executable, 0, (TF_ShapedBuffer*[]){argument, argument}, NULL, 2, STATUS);
  if (!succeeded()) return false;
  EXPECT_VALUE(sum, 2, 4, 6, 8, 10, 12);
  TF_LocalServiceRegisterReplicatedBuffers(service, &sum, 1, "sum", STATUS);
  return succeeded();
}

TEST(each_part_of_an_xla_run) {
  for (int round = 0; round < 3 * ROUNDS; round++) {
    executable = compile(service = new_service(1), binary_module("add", NO_ALIAS), NULL);
    argument = upload(service, 0, MATRIX(1, 2, 3, 4, 5, 6));
    const char* types[] = {"TF_LocalService", "TF_XlaExecutable", "TF_ShapedBuffer"};
    race(round / 3, 2, types[round % 3], (void*[]){service, executable, argument}[round % 3], run_executable);
  }
}

// ---- The short cuts that C takes without entering Go.

static void use_or_replace(int index, void* shared) {
  TFE_TensorHandle* _Atomic* place = shared;
  for (int i = 0; i < 20000; i++) {
    if (index == 0) {
      TFE_DeleteTensorHandle(atomic_exchange(place, FLOAT_HANDLE(7)));
      continue;
    }
    TF_Tensor* tensor = TFE_TensorHandleResolve(*place, STATUS);
    if (tensor) EXPECT_FLOATS(tensor, 7);
    EXPECT_INT(TF_GetCode(STATUS), tensor ? TF_OK : TF_INVALID_ARGUMENT);
    TF_DeleteTensor(tensor);
  }
}

TEST(a_small_handle) {
  TFE_TensorHandle* _Atomic place = NULL;
  on_threads(3, use_or_replace, (void*)&place);
}

static TFE_Op* _Atomic current_op;

static void add_or_replace(int index, void* shared) {
  for (int i = 0; i < 30000; i++) {
    if (index == 0) {
      TFE_DeleteOp(atomic_exchange(&current_op, new_op(ctx, "AddN", NULL, 0)));
    } else {
      TFE_OpAddInput(current_op, shared, STATUS);
      EXPECT(TF_GetCode(STATUS) == TF_OK || TF_GetCode(STATUS) == TF_INVALID_ARGUMENT);
    }
  }
}

TEST(an_op_that_is_getting_inputs) {
  static atomic_int freed;
  x = new_handle(TF_NewTensor(TF_UINT8, SHAPE(64), aligned_alloc(64, 64), 64, free_and_count, &freed));
  ctx = new_context(false, 1);
  on_threads(2, add_or_replace, x);
  TFE_DeleteOp(current_op);
  EXPECT_INT(freed, 0);
  TFE_DeleteTensorHandle(x);
  EXPECT_INT(freed, 1);
}
