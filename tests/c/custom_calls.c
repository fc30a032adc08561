// What a kernel can do in its call, and what happens when it does wrong.
#include <semaphore.h>
#include <unistd.h>

#include "custom.h"

static const char* viewed(TF_StringView view) { return text_of((Wire){view.data, view.len}); }

static TFE_TensorHandle* try_on_one(const char* name) {
  return try_op(NEW_OP(new_context(false, 1), name, FLOAT_HANDLE(1)));
}

// ---- Inputs and outputs.

static void look_around(void* state, TF_OpKernelContext* context) {
  (void)state;
  EXPECT(TF_NumInputs(context) == 3 && TF_NumOutputs(context) == 1);
  EXPECT(TF_InputDatatype(context, 0) == TF_INT32 && TF_ExpectedOutputDataType(context, 0) == TF_FLOAT);
  EXPECT(MUST(TF_IsHostMemoryInput(context, 2, STATUS)) && MUST(TF_IsHostMemoryOutput(context, 0, STATUS)));
  TF_InputRange_Args range = {.struct_size = TF_InputRange_Args_STRUCT_SIZE, .status = STATUS};
  OK(TF_InputRange(context, "choices", &range));
  EXPECT(range.start == 1 && range.stop == 3);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "nothing", TF_InputRange(context, "nothing", &range));
  TF_Tensor* index;
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "list of 2", TF_GetInputByName(context, "choices", &index, STATUS));
  EXPECT_ERROR(TF_OUT_OF_RANGE, "no input 3", TF_GetInput(context, 3, &index, STATUS));
  OK(TF_GetInputByName(context, "index", &index, STATUS));
  EXPECT_TEXT(viewed(TF_GetOpKernelName(context)), "chosen");
  EXPECT_TEXT(viewed(TF_GetOpKernelRequestedInput(context, 2)), "second:0");
  EXPECT_TEXT(viewed(TF_GetDeviceName(context)), CPU(0));
  EXPECT_TEXT(viewed(TF_GetResourceMgrDefaultContainerName(context)), "localhost");
  EXPECT(TF_GetDeviceId(context) == 0 && TF_GetFrameId(context) == 0 && TF_GetIterId(context) == 0);
  EXPECT(TF_GetGraphDefVersion(context) > 2000);
  static int64_t last_step;
  EXPECT(TF_StepId(context) != last_step && TF_StepId(context) == TF_GetStepId(context));
  last_step = TF_StepId(context);
  TF_Buffer *functions = TF_NewBuffer(), *config = TF_NewBuffer();
  OK(TF_GetSerializedFunctionDefLibrary(context, functions, STATUS));
  EXPECT_INT(count_fields(wire_of(functions), 1), 1);
  OK(TF_GetSerializedConfigProto(context, config, STATUS));
  EXPECT_INT(get_int(wire_of(config), 2), 1);
  set_output(context, 0, input_of(context, 1 + *(int32_t*)TF_TensorData(index)));
}

TEST(a_kernel_finds_its_inputs_and_its_place) {
  DEFINE_OP("Choose", "attr N: int", "in index: int32", "in choices: N * float", "out y: float");
  add_kernel("Choose", look_around);
  TF_Graph* graph = TF_NewGraph();
  OK(TF_GraphCopyFunction(graph, new_function("unused", "Neg", NULL), NULL, STATUS));
  TF_Output index = add_constant(graph, "index", INT_VECTOR(1));
  TF_Output choices[] = {add_constant(graph, "first", FLOAT_VECTOR(1)), add_placeholder(graph, "second")};
  TF_OperationDescription* choose = describe(graph, "Choose", "chosen", &index, 1);
  TF_AddInputList(choose, choices, 2);
  TF_Output y = finish(choose);
  TF_SessionOptions* options = TF_NewSessionOptions();
  Wire one_thread = int_field(2, 1);
  OK(TF_SetConfig(options, one_thread.data, one_thread.size, STATUS));
  TF_Session* session = MUST(TF_NewSession(graph, options, STATUS));
  for (int run = 0; run < 2; run++) EXPECT_FLOATS(fetch(session, choices[1], FLOAT_VECTOR(run, 5), y), run, 5);
}

static void relay_handle(void* state, TF_OpKernelContext* context) {
  (void)state;
  TF_Buffer* handle = TF_NewBuffer();
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "no resource", TF_GetSerializedResourceHandleProto(context, 1, handle, STATUS));
  OK(TF_GetSerializedResourceHandleProto(context, 0, handle, STATUS));
  EXPECT_TEXT(text_of(get_bytes(wire_of(handle), 1, 0)), CPU(0));
  set_output(context, 0, input_of(context, 0));
}

TEST(a_kernel_reads_a_resource_handle_and_passes_it_on) {
  DEFINE_OP("Relay", "in handle: resource", "in x: float", "out same: resource");
  add_kernel("Relay", relay_handle);
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* x = FLOAT_HANDLE(5);
  EXPECT_HOLDS(run_op(new_read(ctx, CALL(ctx, "Relay", new_variable(ctx, x), x))), 5);
}

static void double_text(void* state, TF_OpKernelContext* context) {
  (void)state;
  TF_Tensor *x = input_of(context, 0), *y = MUST(TF_AllocateOutput(context, 0, TF_STRING, SHAPE(1), 0, STATUS));
  const TF_TString* given = TF_TensorData(x);
  Wire text = {TF_StringGetDataPointer(given), TF_StringGetSize(given)}, twice = MESSAGE(text, text);
  TF_StringCopy(TF_TensorData(y), twice.data, twice.size);
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
}

TEST(a_kernel_takes_and_gives_strings) {
  DEFINE_OP("Twice", "in x: string", "out y: string");
  add_kernel("Twice", double_text);
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* x = new_handle(new_strings(ARRAY(const char*, "fifteen letters")));
  const TF_TString* y = TF_TensorData(resolve(CALL(ctx, "Twice", CALL(ctx, "Twice", x))));
  EXPECT_TEXT(text_of((Wire){TF_StringGetDataPointer(y), TF_StringGetSize(y)}),
              "fifteen lettersfifteen lettersfifteen lettersfifteen letters");
}

static int forwarded;

static void add_one_in_place(void* state, TF_OpKernelContext* context) {
  (void)state;
  TF_DeleteTensor(MUST(TF_ForwardInputOrAllocateOutput(context, ARRAY(int, 0), 0, SHAPE(2), &forwarded, STATUS)));
  const float* x = TF_TensorData(input_of(context, 0));
  float* y = TF_TensorData(MUST(TF_GetMutableOutput(context, 0, STATUS)));
  float* scratch = TF_TensorData(MUST(TF_AllocateTemp(context, TF_FLOAT, SHAPE(2), NULL, STATUS)));
  for (int i = 0; i < 2; i++) scratch[i] = x[i] + 1;
  memcpy(y, scratch, 2 * sizeof *y);
}

TEST(an_input_is_overwritten_only_if_nothing_else_holds_it) {
  add_unary("AddOne", add_one_in_place);
  TFE_TensorHandle* held = FLOAT_HANDLE(1, 2);
  EXPECT_HOLDS(CALL(new_context(false, 1), "AddOne", held), 2, 3);
  EXPECT_HOLDS(held, 1, 2);
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), y = NODE(graph, "AddOne", "y", NODE(graph, "Neg", "negated", x));
  TF_Output of_constant = NODE(graph, "AddOne", "z", add_constant(graph, "c", FLOAT_VECTOR(5, 6)));
  TF_Session* session = new_session(graph);
  EXPECT_FLOATS(fetch(session, x, FLOAT_VECTOR(3, 4), y), -2, -3);
  EXPECT_INT(forwarded, 0);
  for (int run = 0; run < 2; run++) EXPECT_FLOATS(fetch(session, NO_FEED, of_constant), 6, 7);
  EXPECT_INT(forwarded, -1);
}

static TF_Tensor* reused;

static void count_in_kept_tensor(void* state, TF_OpKernelContext* context) {
  (void)state;
  ++*(float*)TF_TensorData(reused);
  set_output(context, 0, reused);
}

TEST(a_variable_does_not_share_a_tensor_that_a_kernel_keeps) {
  add_unary("Count", count_in_kept_tensor);
  reused = FLOAT_VECTOR(0);
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* variable = new_variable(ctx, CALL(ctx, "Count", FLOAT_HANDLE(0)));
  EXPECT_HOLDS(CALL(ctx, "Count", FLOAT_HANDLE(0)), 2);
  EXPECT_HOLDS(run_op(new_read(ctx, variable)), 1);
}

// ---- Mistakes.

static TF_OpKernelContext* kept_context;

static void keep_context(void* state, TF_OpKernelContext* context) {
  (void)state;
  kept_context = context;
}

static void allocate_integers(void* state, TF_OpKernelContext* context) {
  (void)state;
  *(int64_t*)TF_TensorData(TF_AllocateOutput(context, 0, TF_INT64, SHAPE(1), 8, STATUS)) = 1;
}

static void set_integers(void* state, TF_OpKernelContext* context) {
  (void)state;
  EXPECT_ERROR(TF_OUT_OF_RANGE, "no output 1", TF_SetOutput(context, 1, FLOAT_VECTOR(1), STATUS));
  EXPECT_ERROR(TF_FAILED_PRECONDITION, "output 0", TF_GetMutableOutput(context, 0, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "output 0 must be float", TF_SetOutput(context, 0, INT_VECTOR(1), STATUS));
}

static void fail_twice(void* state, TF_OpKernelContext* context) {
  pass_on(state, context);
  TF_SetStatus(STATUS, TF_DATA_LOSS, "100% lost");
  TF_OpKernelContext_Failure(context, STATUS);
  TF_SetStatus(STATUS, TF_ABORTED, "later");
  TF_OpKernelContext_Failure(context, STATUS);
}

TEST(a_kernel_that_does_wrong_gives_a_status) {
  add_unary("Idle", keep_context);
  add_unary("AllocatesIntegers", allocate_integers);
  add_unary("SetsIntegers", set_integers);
  add_unary("Fails", fail_twice);
  EXPECT_ERROR(TF_INTERNAL, "Idle: the kernel has neither set output 0", try_on_one("Idle"));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "has given int64", try_on_one("AllocatesIntegers"));
  EXPECT_ERROR(TF_INTERNAL, "output 0", try_on_one("SetsIntegers"));
  EXPECT_ERROR(TF_DATA_LOSS, "Fails: 100% lost", try_on_one("Fails"));
}

TEST(a_context_is_refused_once_its_call_has_ended) {
  add_unary("Idle", keep_context);
  try_on_one("Idle");
  TF_Tensor* input;
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "TF_OpKernelContext", TF_GetInput(kept_context, 0, &input, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "TF_OpKernelContext", TF_SetOutput(kept_context, 0, FLOAT_VECTOR(1), STATUS));
  EXPECT(!TF_AllocateOutput(kept_context, 0, TF_FLOAT, SHAPE(1), 4, STATUS));
  EXPECT_INT(TF_NumInputs(kept_context), -1);
}

// ---- Asynchronous kernels. Later returns at once, and the test ends its call.

static sem_t began;
static TF_AsyncOpKernelDoneCallback* kept_done;
static atomic_int states_deleted;

static void begin_later(void* state, TF_OpKernelContext* context, TF_AsyncOpKernelDoneCallback* done) {
  keep_context(state, context);
  kept_done = done;
  sem_post(&began);
}

static void count_deletion(void* state) {
  (void)state;
  states_deleted++;
}

static void add_later(void) {
  EXPECT(!sem_init(&began, 0, 0));
  DEFINE_OP("Later", "in x: float", "out y: float");
  OK(TF_RegisterKernelBuilder("", TF_NewAsyncKernelBuilder("Later", "CPU", NULL, begin_later, count_deletion), STATUS));
}

static void end_later(void) {
  while (sem_wait(&began)) continue;
  pass_on(NULL, kept_context);
  TF_RunAsyncOpKernelDoneCallback(kept_done);
}

TEST(an_asynchronous_kernel_ends_on_another_thread) {
  add_later();
  TFE_TensorHandle* y = CALL(new_context(true, 1), "Later", FLOAT_HANDLE(8));
  end_later();
  EXPECT_HOLDS(y, 8);
  TF_RunAsyncOpKernelDoneCallback(kept_done);
  EXPECT(strstr(take_stderr(), "has been deleted"));
}

static void release_later(void* state, TF_OpKernelContext* context, TF_AsyncOpKernelDoneCallback* done) {
  end_later();
  pass_on(state, context);
  TF_RunAsyncOpKernelDoneCallback(done);
}

TEST(a_graph_goes_on_while_an_asynchronous_kernel_waits) {
  add_later();
  DEFINE_OP("Release", "in x: float", "out y: float");
  OK(TF_RegisterKernelBuilder("", TF_NewAsyncKernelBuilder("Release", "CPU", NULL, release_later, NULL), STATUS));
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), waiting = NODE(graph, "Later", "waiting", x);
  TF_Output y = NODE(graph, "AddV2", "y", waiting, NODE(graph, "Release", "release", x));
  EXPECT_FLOATS(fetch(new_session(graph), x, FLOAT_VECTOR(4), y), 8);
}

TEST(a_run_times_out_and_the_kernel_keeps_what_it_uses) {
  add_later();
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), y = NODE(graph, "Later", "y", NODE(graph, "Neg", "negated", x));
  TF_Session* session = new_session(graph);
  TF_Tensor *value = FLOAT_VECTOR(4), *result;
  Wire timeout = int_field(2, 500);
  EXPECT_ERROR(TF_DEADLINE_EXCEEDED, "",
               TF_SessionRun(session, TF_NewBufferFromString(timeout.data, timeout.size), &x, &value, 1, &y, &result, 1,
                             NULL, 0, NULL, STATUS));
  OK(TF_DeleteSession(session, STATUS));
  EXPECT_FLOATS(input_of(kept_context, 0), -4);
  EXPECT_INT(states_deleted, 0);
  end_later();
  while (!states_deleted) usleep(1000);
}

static void defer_the_end(void* state, TF_OpKernelContext* context) {
  TF_IncNumDeferredOps(context);
  begin_later(state, context, NULL);
}

TEST(a_deferred_op_keeps_the_call_open) {
  EXPECT(!sem_init(&began, 0, 0));
  add_unary("Defers", defer_the_end);
  TFE_TensorHandle* y = CALL(new_context(true, 1), "Defers", FLOAT_HANDLE(8));
  while (sem_wait(&began)) continue;
  usleep(10 * 1000);
  pass_on(NULL, kept_context);
  TF_DecNumDeferredOps(kept_context);
  EXPECT_HOLDS(y, 8);
}
