// TF_AddGradients at the boundary. The derivatives themselves are tested in runtime/graph/grad.
#include "harness.h"

static TF_Output add_source(TF_Graph* graph, const char* name, TF_Tensor* value) {
  TF_OperationDescription* description = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  OK(TF_SetAttrTensor(description, "value", value, STATUS));
  return (TF_Output){MUST(TF_FinishOperation(description, STATUS)), 0};
}

static TF_Output add_unary(TF_Graph* graph, const char* type, TF_Output x) {
  TF_OperationDescription* description = TF_NewOperation(graph, type, type);
  TF_AddInput(description, x);
  return (TF_Output){MUST(TF_FinishOperation(description, STATUS)), 0};
}

static TF_Tensor* computed(TF_Graph* graph, TF_Output output) {
  TF_Tensor* result;
  TF_Session* session = MUST(TF_NewSession(graph, TF_NewSessionOptions(), STATUS));
  OK(TF_SessionRun(session, NULL, NULL, NULL, 0, &output, &result, 1, NULL, 0, NULL, STATUS));
  return result;
}

static bool is_under(TF_Output output, const char* scope) {
  return !strncmp(TF_OperationName(output.oper), scope, strlen(scope));
}

TEST(initial_gradients_weight_the_sum) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_source(graph, "x", FLOAT_VECTOR(1, 2)), y = add_unary(graph, "Square", x), slope;
  TF_Output weights = add_source(graph, "weights", FLOAT_VECTOR(10, -1));
  OK(TF_AddGradients(graph, &y, 1, &x, 1, NULL, STATUS, &slope));
  EXPECT_FLOATS(computed(graph, slope), 2, 4);
  OK(TF_AddGradients(graph, &y, 1, &x, 1, &weights, STATUS, &slope));
  EXPECT_FLOATS(computed(graph, slope), 20, -4);
}

TEST(prefixes) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_source(graph, "inputs/x", FLOAT_VECTOR(1)), y = add_unary(graph, "Square", x), slope;
  OK(TF_AddGradients(graph, &y, 1, &x, 1, NULL, STATUS, &slope));
  EXPECT(is_under(slope, "gradients/"));
  OK(TF_AddGradientsWithPrefix(graph, NULL, &y, 1, &x, 1, NULL, STATUS, &slope));
  EXPECT(is_under(slope, "gradients_1/"));
  OK(TF_AddGradientsWithPrefix(graph, "inputs/slopes", &y, 1, &x, 1, NULL, STATUS, &slope));
  EXPECT(is_under(slope, "inputs/slopes/"));
  const char* taken[] = {"gradients", "inputs", "Square"};
  for (int i = 0; i < COUNT_OF(taken); i++) {
    EXPECT_ERROR(TF_INVALID_ARGUMENT, taken[i],
                 TF_AddGradientsWithPrefix(graph, taken[i], &y, 1, &x, 1, NULL, STATUS, &slope));
  }
}

TEST(where_there_is_no_gradient) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_source(graph, "x", FLOAT_VECTOR(1)), stopped = add_unary(graph, "StopGradient", x), slope = x;
  TF_Output shuffled = add_unary(graph, "RandomShuffle", x);
  EXPECT_ERROR(TF_NOT_FOUND, "RandomShuffle", TF_AddGradients(graph, &shuffled, 1, &x, 1, NULL, STATUS, &slope));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "unreachable", TF_AddGradients(graph, &x, 1, &stopped, 1, NULL, STATUS, &slope));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "dy", TF_AddGradients(graph, &stopped, 1, &x, 1, NULL, STATUS, NULL));
  EXPECT(slope.oper == x.oper);
  OK(TF_AddGradients(graph, &stopped, 1, &x, 1, NULL, STATUS, &slope));
  EXPECT(slope.oper == NULL && slope.index == -1);
}
