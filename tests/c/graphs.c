#include "graphs.h"

TF_OperationDescription* describe(TF_Graph* graph, const char* type, const char* name, const TF_Output* inputs,
                                  int count) {
  TF_OperationDescription* description = TF_NewOperation(graph, type, name);
  for (int i = 0; i < count; i++) TF_AddInput(description, inputs[i]);
  return description;
}

TF_Output finish(TF_OperationDescription* description) {
  return (TF_Output){MUST(TF_FinishOperation(description, STATUS)), 0};
}

TF_Output add_constant(TF_Graph* graph, const char* name, TF_Tensor* value) {
  TF_OperationDescription* description = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  OK(TF_SetAttrTensor(description, "value", value, STATUS));
  return finish(description);
}

TF_Output add_placeholder(TF_Graph* graph, const char* name) {
  TF_OperationDescription* description = TF_NewOperation(graph, "Placeholder", name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  return finish(description);
}

TF_Output output_named(TF_Graph* graph, const char* name) {
  TF_Operation* operation = TF_GraphOperationByName(graph, name);
  if (!operation) FAIL("the graph has no %s", name);
  return (TF_Output){operation, 0};
}

TF_Output add_variable(TF_Graph* graph, const char* name) {
  TF_OperationDescription* description = TF_NewOperation(graph, "VarHandleOp", name);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", NULL, -1);
  TF_SetAttrString(description, "shared_name", name, strlen(name));
  return finish(description);
}

TF_Output add_read(TF_Graph* graph, const char* name, TF_Output variable) {
  TF_OperationDescription* description = describe(graph, "ReadVariableOp", name, &variable, 1);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  return finish(description);
}

TF_Session* new_session(TF_Graph* graph) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = MUST(TF_NewSession(graph, options, STATUS));
  TF_DeleteSessionOptions(options);
  return session;
}

void run_target(TF_Session* session, TF_Output input, TF_Tensor* value, TF_Output target) {
  OK(TF_SessionRun(session, NULL, &input, &value, value != NULL, NULL, NULL, 0, (const TF_Operation*[]){target.oper}, 1,
                   NULL, STATUS));
}

TF_Tensor* fetch(TF_Session* session, TF_Output input, TF_Tensor* value, TF_Output output) {
  TF_Tensor* result;
  OK(TF_SessionRun(session, NULL, &input, &value, value != NULL, &output, &result, 1, NULL, 0, NULL, STATUS));
  return result;
}

TF_Function* new_function(const char* name, const char* type, const char* device) {
  TF_Graph* body = TF_NewGraph();
  TF_Output x = add_placeholder(body, "x");
  TF_OperationDescription* description = describe(body, type, "y", &x, 1);
  if (device) TF_SetDevice(description, device);
  TF_Output y = finish(description);
  TF_Function* function = MUST(TF_GraphToFunction(body, name, 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, STATUS));
  TF_DeleteGraph(body);
  return function;
}
