// Functions, in graphs and as eager ops.
#define _GNU_SOURCE
#include "graphs.h"

TEST(a_function_survives_serializing_and_runs_in_a_graph) {
  TF_Function* original = new_function("square", "Square", NULL);
  Wire three = int_field(3, 3);
  OK(TF_FunctionSetAttrValueProto(original, "note", three.data, three.size, STATUS));
  TF_Buffer *def = TF_NewBuffer(), *note = TF_NewBuffer(), *signature = TF_NewBuffer();
  OK(TF_FunctionToFunctionDef(original, def, STATUS));
  TF_Function* function = MUST(TF_FunctionImportFunctionDef(def->data, def->length, STATUS));
  OK(TF_FunctionGetAttrValueProto(function, "note", note, STATUS));
  EXPECT_INT(get_int(wire_of(note), 3), 3);
  TF_Graph* graph = TF_NewGraph();
  OK(TF_GraphCopyFunction(graph, function, new_function("slope", "Neg", NULL), STATUS));
  TF_DeleteFunction(function);
  OK(TF_GraphCopyFunction(graph, original, NULL, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "a different function",
               TF_GraphCopyFunction(graph, new_function("square", "Abs", NULL), NULL, STATUS));
  OK(TF_GraphGetOpDef(graph, "square", signature, STATUS));
  EXPECT_TEXT(text_of(get_bytes(get_bytes(wire_of(signature), 2, 0), 1, 0)), "x");
  EXPECT_FLOATS(
      fetch(new_session(graph), NO_FEED, NODE(graph, "square", "y", add_constant(graph, "x", FLOAT_VECTOR(4)))), 16);
  OK(TF_GraphRemoveFunction(graph, "slope", STATUS));
  EXPECT_INT(MUST(TF_GraphGetFunctions(graph, &function, 1, STATUS)), TF_GraphNumFunctions(graph));
  EXPECT_TEXT(TF_FunctionName(function), "square");
}

TEST(a_control_output_runs_and_a_missing_node_is_named) {
  TF_Graph* body = TF_NewGraph();
  TF_Output x = add_placeholder(body, "x"), y = NODE(body, "Neg", "y", x), check = NODE(body, "Reciprocal", "check", x);
  const TF_Operation* nodes[] = {y.oper, check.oper};
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "x:0",
               TF_GraphToFunction(body, "f", 0, 1, nodes, 0, NULL, 1, &y, NULL, NULL, NULL, STATUS));
  TF_Function* function = MUST(TF_GraphToFunctionWithControlOutputs(
      body, "f", 1, 2, nodes, 1, &x, 1, &y, (const char*[]){"out"}, 1, nodes + 1, NULL, NULL, "Negates.", STATUS));
  EXPECT(strlen(TF_FunctionName(function)) > strlen("f_"));
  TFE_Context* ctx = new_context(false, 1);
  OK(TFE_ContextAddFunction(ctx, function, STATUS));
  TFE_ContextEnableRunMetadata(ctx);
  EXPECT_HOLDS(CALL(ctx, TF_FunctionName(function), FLOAT_HANDLE(2)), -2);
  TF_Buffer* metadata = TF_NewBuffer();
  OK(TFE_ContextExportRunMetadata(ctx, metadata, STATUS));
  EXPECT(memmem(metadata->data, metadata->length, "Reciprocal", strlen("Reciprocal")));
}

TEST(an_eager_function_is_replaced_after_queued_calls) {
  TFE_Context* ctx = new_context(true, 1);
  OK(TFE_ContextAddFunction(ctx, new_function("f", "Square", NULL), STATUS));
  TFE_TensorHandle* queued = CALL(ctx, "f", FLOAT_HANDLE(3));
  OK(TFE_ContextRemoveFunction(ctx, "f", STATUS));
  EXPECT(!TFE_ContextHasFunction(ctx, "f"));
  EXPECT_ERROR(TF_NOT_FOUND, "\"f\"", TFE_ContextGetFunction(ctx, "f", STATUS));
  TF_Buffer *def = TF_NewBuffer(), *stored = TF_NewBuffer();
  OK(TF_FunctionToFunctionDef(new_function("f", "Neg", NULL), def, STATUS));
  OK(TFE_ContextAddFunctionDef(ctx, def->data, def->length, STATUS));
  OK(TFE_ContextGetFunctionDef(ctx, "f", stored, STATUS));
  EXPECT(stored->length == def->length && !memcmp(stored->data, def->data, def->length));
  EXPECT_HOLDS(CALL(ctx, "f", FLOAT_HANDLE(3)), -3);
  EXPECT_HOLDS(queued, 9);
}

TEST(a_result_is_on_the_device_that_made_it) {
  TFE_Context* ctx = new_context(false, 2);
  OK(TFE_ContextAddFunction(ctx, new_function("f", "Neg", "/cpu:1"), STATUS));
  EXPECT_TEXT(MUST(TFE_TensorHandleDeviceName(CALL(ctx, "f", FLOAT_HANDLE(1)), STATUS)), CPU(1));
}

static TFE_Op* new_choice(TFE_Context* ctx, const char* type, int32_t choice) {
  TFE_Op* op = NEW_OP(ctx, type, new_handle(new_tensor(TF_INT32, SCALAR, &choice)));
  OK(TFE_OpAddInputList(op, ARRAY(TFE_TensorHandle*, FLOAT_HANDLE(3)), STATUS));
  TFE_OpSetAttrTypeList(op, "Tout", ARRAY(TF_DataType, TF_FLOAT));
  return op;
}

TEST(functions_are_attributes_of_eager_ops) {
  TFE_Context* ctx = new_context(false, 1);
  OK(TFE_ContextAddFunction(ctx, new_function("square", "Square", NULL), STATUS));
  OK(TFE_ContextAddFunction(ctx, new_function("negate", "Neg", NULL), STATUS));
  const TFE_Op *square = new_op(ctx, "square", NULL, 0), *negate = new_op(ctx, "negate", NULL, 0);
  for (int32_t choice = 0; choice < 2; choice++) {
    TFE_Op *branch = new_choice(ctx, "If", choice), *pick = new_choice(ctx, "Case", choice);
    TFE_OpSetAttrFunction(branch, "then_branch", square);
    TFE_OpSetAttrFunctionName(branch, "else_branch", "negate", 6);
    TFE_OpSetAttrFunctionList(pick, "branches", ARRAY(const TFE_Op*, negate, square));
    EXPECT_HOLDS(run_op(branch), choice ? 9 : -3);
    EXPECT_HOLDS(run_op(pick), choice ? 9 : -3);
  }
}
