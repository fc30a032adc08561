// Builds and runs graphs for the tests (graphs.c). Whatever is called must succeed.
#ifndef TFGO_TESTS_GRAPHS_H_
#define TFGO_TESTS_GRAPHS_H_

#include "harness.h"

// The first output of a new operation with the given inputs.
#define NODE(graph, type, name, ...) finish(describe(graph, type, name, ARRAY(TF_Output, __VA_ARGS__)))
#define NO_FEED (TF_Output){NULL, 0}, NULL

TF_OperationDescription* describe(TF_Graph* graph, const char* type, const char* name, const TF_Output* inputs,
                                  int count);
TF_Output finish(TF_OperationDescription* description);
TF_Output add_constant(TF_Graph* graph, const char* name, TF_Tensor* value);
// A placeholder of floats, of unknown shape.
TF_Output add_placeholder(TF_Graph* graph, const char* name);
// A resource variable of floats, of unknown shape.
TF_Output add_variable(TF_Graph* graph, const char* name);
TF_Output add_read(TF_Graph* graph, const char* name, TF_Output variable);
TF_Output output_named(TF_Graph* graph, const char* name);
TF_Session* new_session(TF_Graph* graph);
TF_Tensor* fetch(TF_Session* session, TF_Output input, TF_Tensor* value, TF_Output output);
void run_target(TF_Session* session, TF_Output input, TF_Tensor* value, TF_Output target);

// A function of one float tensor that applies one op to it, on the device unless that is NULL.
TF_Function* new_function(const char* name, const char* type, const char* device);

#endif
