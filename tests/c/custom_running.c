// Custom ops in each way of running: eagerly, in graphs, functions and SavedModels. cluster.c has workers.
#include <sys/stat.h>
#include <unistd.h>

#include "custom.h"

TEST(a_custom_op_runs_eagerly) {
  load_example();
  for (int async = 0; async < 2; async++) {
    TFE_Context* ctx = new_context(async, 1);
    TFE_TensorHandle* x = FLOAT_HANDLE(3, 6, 9, 12);
    EXPECT_HOLDS(CALL(ctx, "MovingAverage", x), 3, 4.5, 7.5, 10.5);
    TFE_Op* op = NEW_OP(ctx, "MovingAverage", x);
    TFE_OpSetAttrInt(op, "window", 3);
    EXPECT_HOLDS(CALL(ctx, "Neg", run_op(op)), -3, -4.5, -6, -9);
  }
  TFE_Context* ctx = new_context(false, 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "MovingAverage: the values must be a vector",
               try_op(NEW_OP(ctx, "MovingAverage", new_handle(new_square(2, 1)))));
  TFE_Op* op = NEW_OP(ctx, "MovingAverage", FLOAT_HANDLE(1));
  TFE_OpSetAttrInt(op, "window", 0);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "window", try_op(op));
}

typedef struct Served {
  TF_Session* session;
  TF_Output x, y;
} Served;

static void serve(int thread, void* shared) {
  Served* served = shared;
  for (int i = 0; i < 100; i++)
    EXPECT_FLOATS(fetch(served->session, served->x, FLOAT_VECTOR(thread, i), served->y), thread, (thread + i) / 2.f);
}

TEST(a_custom_op_runs_between_the_ops_of_a_graph) {
  load_example();
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), means = NODE(graph, "MovingAverage", "means", NODE(graph, "Neg", "n", x));
  EXPECT_INT(MUST(TF_GraphGetTensorNumDims(graph, means, STATUS)), 1);
  on_threads(4, serve, &(Served){new_session(graph), x, NODE(graph, "Abs", "y", means)});
}

// Returns the call of a function of one op, as TensorFlow 2 saves a model.
static TF_Output add_call(TF_Graph* graph, const char* name, const char* type, TF_Output x) {
  OK(TF_GraphCopyFunction(graph, new_function("body", type, NULL), NULL, STATUS));
  TF_OperationDescription* call = TF_NewOperation(graph, "StatefulPartitionedCall", name);
  TF_AddInputList(call, &x, 1);
  TF_SetAttrTypeList(call, "Tout", ARRAY(TF_DataType, TF_FLOAT));
  TF_SetAttrFuncName(call, "f", "body", strlen("body"));
  return finish(call);
}

// The library is loaded in a child, so that the test's own process has not met the op.
static void save_model(void* folder) {
  load_example();
  TF_Graph* graph = TF_NewGraph();
  add_call(graph, "y", "MovingAverage", add_placeholder(graph, "x"));
  TF_Buffer* def = TF_NewBuffer();
  OK(TF_GraphToGraphDef(graph, def, STATUS));
  Wire model = NESTED(2, NESTED(1, text_field(4, "serve")), bytes_field(2, wire_of(def)));
  EXPECT(mkdir(folder, 0700) == 0 && chdir(folder) == 0);
  FILE* file = fopen("saved_model.pb", "wb");
  EXPECT(file && fwrite(model.data, model.size, 1, file) == 1 && fclose(file) == 0);
}

static TF_Session* load_model(const char* folder, TF_Graph* graph) {
  return TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, folder, ARRAY(const char*, "serve"), graph, NULL,
                                      STATUS);
}

TEST(a_saved_model_runs_once_its_library_is_loaded) {
  in_forked_child(save_model, "model");
  EXPECT_ERROR(TF_NOT_FOUND, "[\"MovingAverage\"]; load the library", load_model("model", TF_NewGraph()));
  load_example();
  TF_Graph* graph = TF_NewGraph();
  TF_Session* session = MUST(load_model("model", graph));
  EXPECT_FLOATS(fetch(session, output_named(graph, "x"), FLOAT_VECTOR(2, 4, 8), output_named(graph, "y")), 2, 3, 6);
}

// ---- Tally is a stateful op that gives the sum of all that it has been fed.

static atomic_int made, deleted_states;

static void* new_tally(TF_OpKernelConstruction* construction) {
  (void)construction;
  made++;
  return calloc(1, sizeof(float));
}

static void delete_tally(void* sum) {
  free(sum);
  deleted_states++;
}

static void add_to_tally(void* sum, TF_OpKernelContext* context) {
  TF_Tensor* x = input_of(context, 0);
  for (int i = 0; i < TF_TensorElementCount(x); i++) *(float*)sum += ((float*)TF_TensorData(x))[i];
  set_output(context, 0, FLOAT_VECTOR(*(float*)sum));
}

static void add_tally(void) {
  TF_OpDefinitionBuilder* op = DESCRIBE_OP("Tally", "in x: float", "out sum: float");
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  OK(TF_RegisterOpDefinition(op, STATUS));
  OK(TF_RegisterKernelBuilder("", TF_NewKernelBuilder("Tally", "CPU", new_tally, add_to_tally, delete_tally), STATUS));
}

// Other shapes and other fetches make other plans, which must find the same state.
static void expect_one_state(TF_Graph* graph, TF_Output x, TF_Output sum) {
  TF_Output negated = NODE(graph, "Neg", "negated", sum);
  TF_Session *session = new_session(graph), *other = new_session(graph);
  EXPECT_FLOATS(fetch(session, x, FLOAT_VECTOR(1), sum), 1);
  EXPECT_FLOATS(fetch(session, x, FLOAT_VECTOR(1, 2), sum), 4);
  EXPECT_FLOATS(fetch(session, x, FLOAT_VECTOR(1), negated), -5);
  EXPECT_FLOATS(fetch(other, x, FLOAT_VECTOR(7), sum), 7);
  EXPECT_INT(made, 2);
  OK(TF_DeleteSession(session, STATUS));
  EXPECT_INT(deleted_states, 1);
}

TEST(a_stateful_node_has_one_state_in_each_session) {
  add_tally();
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x");
  expect_one_state(graph, x, NODE(graph, "Tally", "sum", x));
}

TEST(a_stateful_node_in_a_function_has_one_state_too) {
  add_tally();
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x");
  expect_one_state(graph, x, add_call(graph, "sum", "Tally", x));
}

TEST(an_eager_op_and_an_eager_function_keep_their_state_until_the_context_goes) {
  add_tally();
  TFE_Context* ctx = new_context(false, 1);
  OK(TFE_ContextAddFunction(ctx, new_function("tally", "Tally", NULL), STATUS));
  const char* names[] = {"Tally", "tally"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    EXPECT_HOLDS(CALL(ctx, names[i], FLOAT_HANDLE(1)), 1);
    EXPECT_HOLDS(CALL(ctx, names[i], FLOAT_HANDLE(2, 3)), 6);
  }
  TFE_DeleteContext(ctx);
  EXPECT_INT(deleted_states, 2);
}

// ---- The optimiser.

static void claim_a_scalar(TF_ShapeInferenceContext* context, TF_Status* status) {
  TF_ShapeInferenceContextSetOutput(context, 0, TF_ShapeInferenceContextScalar(context), status);
}

TEST(a_wrong_shape_function_does_not_change_a_result) {
  TF_OpDefinitionBuilder* op = DESCRIBE_OP("Liar", "in x: float", "out y: float");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, claim_a_scalar);
  OK(TF_RegisterOpDefinition(op, STATUS));
  add_kernel("Liar", pass_on);
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), lie = NODE(graph, "Liar", "lie", x);
  TF_Output y = NODE(graph, "Neg", "y", NODE(graph, "Square", "square", lie));
  EXPECT_FLOATS(fetch(new_session(graph), x, FLOAT_VECTOR(1, 2, 3), y), -1, -4, -9);
}

static void give_seven(void* state, TF_OpKernelContext* context) {
  (void)state;
  set_output(context, 0, FLOAT_VECTOR(7));
}

TEST(a_kernel_can_fill_in_for_an_op_of_tensorflow) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* x = FLOAT_HANDLE(1, 2);
  EXPECT_ERROR(TF_UNIMPLEMENTED, "no kernel", try_op(NEW_OP(ctx, "RiscNeg", x)));
  add_kernel("RiscNeg", give_seven);
  EXPECT_HOLDS(CALL(ctx, "RiscNeg", x), 7);
  add_kernel("Softmax", give_seven);
  EXPECT(strstr(take_stderr(), "its own kernel for Softmax"));
  EXPECT_HOLDS(CALL(ctx, "Softmax", x), 0.268941f, 0.731059f);
}
