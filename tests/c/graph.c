// Building graphs, and asking about them.
#include "graphs.h"

TEST(edges_lead_both_ways) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), y = add_placeholder(graph, "y");
  TF_OperationDescription* description = TF_NewOperationLocked(graph, "AddN", "sum");
  TF_AddInputList(description, ARRAY(TF_Output, x, y, x));
  TF_AddControlInput(description, y.oper);
  TF_SetDevice(description, "/cpu:0");
  TF_Operation* sum = MUST(TF_FinishOperationLocked(description, STATUS));
  EXPECT_TEXT(TF_OperationName(sum), "sum");
  EXPECT_TEXT(TF_OperationOpType(sum), "AddN");
  EXPECT_TEXT(TF_OperationDevice(sum), "/cpu:0");
  EXPECT_INT(TF_OperationNumInputs(sum), 3);
  EXPECT_INT(MUST(TF_OperationInputListLength(sum, "inputs", STATUS)), 3);
  EXPECT_INT(MUST(TF_OperationOutputListLength(sum, "sum", STATUS)), TF_OperationNumOutputs(sum));
  EXPECT_INT(TF_OperationInputType((TF_Input){sum, 2}), TF_OperationOutputType(x));
  EXPECT(TF_OperationInput((TF_Input){sum, 1}).oper == y.oper);
  TF_Output inputs[3] = {{NULL, 0}};
  TF_OperationAllInputs(sum, inputs, 2);
  EXPECT(inputs[1].oper == y.oper && inputs[2].oper == NULL);
  TF_Input consumers[2];
  EXPECT_INT(TF_OperationOutputConsumers(x, consumers, 2), TF_OperationOutputNumConsumers(x));
  EXPECT(consumers[1].oper == sum && consumers[1].index == 2);
  TF_Operation* found;
  EXPECT(TF_OperationGetControlInputs(sum, &found, 1) == TF_OperationNumControlInputs(sum) && found == y.oper);
  EXPECT(TF_OperationGetControlOutputs(y.oper, &found, 1) == TF_OperationNumControlOutputs(y.oper) && found == sum);
  size_t position = 2;
  EXPECT(TF_GraphNextOperation(graph, &position) == sum && TF_GraphNextOperation(graph, &position) == NULL);
}

TEST(a_mistake_in_a_description_is_reported_when_it_is_finished) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x");
  TF_OperationDescription* description = describe(graph, "Neg", "y", ARRAY(TF_Output, {NULL, 0}));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "NULL", TF_FinishOperation(description, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "no output 4",
               TF_FinishOperation(describe(graph, "Neg", "y", ARRAY(TF_Output, {x.oper, 4})), STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, "Nag", TF_FinishOperation(describe(graph, "Nag", "y", &x, 1), STATUS));
  EXPECT(TF_GraphOperationByName(graph, "y") == NULL);
}

TEST(shapes_are_refined_and_constants_evaluated) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x");
  EXPECT_INT(MUST(TF_GraphGetTensorNumDims(graph, x, STATUS)), -1);
  OK(TF_GraphSetTensorShape(graph, x, SHAPE(-1, 3), STATUS));
  OK(TF_GraphSetTensorShape(graph, x, SHAPE(2, -1), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "[2,3]", TF_GraphSetTensorShape(graph, x, SHAPE(2, 4), STATUS));
  int64_t dims[2];
  OK(TF_GraphGetTensorShape(graph, NODE(graph, "Neg", "y", x), dims, 2, STATUS));
  EXPECT(dims[0] == 2 && dims[1] == 3);
  TF_Tensor* value;
  EXPECT(MUST(TF_TryEvaluateConstant(graph, NODE(graph, "Size", "size", x), &value, STATUS)));
  EXPECT_INT(*(int32_t*)TF_TensorData(value), 6);
  EXPECT(!MUST(TF_TryEvaluateConstant(graph, x, &value, STATUS)) && value == NULL);
}

// Names that start with an underscore may be set on any op.
TEST(single_attributes_read_back) {
  TF_OperationDescription* description = TF_NewOperation(TF_NewGraph(), "NoOp", "n");
  TF_SetAttrString(description, "_a", "te\0xt", 5);
  TF_SetAttrInt(description, "_i", -7);
  TF_SetAttrFloat(description, "_f", 0.5f);
  TF_SetAttrBool(description, "_b", 1);
  TF_SetAttrType(description, "_type", TF_HALF);
  TF_SetAttrShape(description, "_shape", SHAPE(-1, 9));
  TF_SetAttrFuncName(description, "_func", "f", 1);
  TF_SetAttrPlaceholder(description, "_later", "T");
  OK(TF_SetAttrTensor(description, "_tensor", FLOAT_VECTOR(1, 2), STATUS));
  Wire shape = NESTED(2, int_field(1, 4)), three = int_field(3, 3);
  OK(TF_SetAttrTensorShapeProto(description, "_proto", shape.data, shape.size, STATUS));
  OK(TF_SetAttrValueProto(description, "_value", three.data, three.size, STATUS));
  TF_Operation* n = finish(description).oper;
  char text[8] = "";
  EXPECT(TF_OperationGetNumAttrs(n) == 11 && TF_OperationGetAttrNameLength(n, 0) == 2);
  OK(TF_OperationGetAttrName(n, 0, text, STATUS));
  EXPECT_TEXT(text, "_a");
  EXPECT_INT(MUST(TF_OperationGetAttrMetadata(n, "_a", STATUS)).total_size, 5);
  EXPECT_INT(MUST(TF_OperationGetAttrMetadata(n, "_func", STATUS)).type, TF_ATTR_FUNC);
  EXPECT_INT(MUST(TF_OperationGetAttrMetadata(n, "_later", STATUS)).type, TF_ATTR_PLACEHOLDER);
  int64_t i, dims[2];
  float f;
  unsigned char b;
  TF_DataType type;
  TF_Tensor* tensor;
  TF_Buffer *proto = TF_NewBuffer(), *value = TF_NewBuffer();
  OK(TF_OperationGetAttrString(n, "_a", text, 4, STATUS));
  OK(TF_OperationGetAttrInt(n, "_i", &i, STATUS));
  OK(TF_OperationGetAttrFloat(n, "_f", &f, STATUS));
  OK(TF_OperationGetAttrBool(n, "_b", &b, STATUS));
  OK(TF_OperationGetAttrType(n, "_type", &type, STATUS));
  OK(TF_OperationGetAttrShape(n, "_shape", dims, 2, STATUS));
  OK(TF_OperationGetAttrTensor(n, "_tensor", &tensor, STATUS));
  OK(TF_OperationGetAttrTensorShapeProto(n, "_proto", proto, STATUS));
  OK(TF_OperationGetAttrValueProto(n, "_value", value, STATUS));
  EXPECT(!memcmp(text, "te\0x\0", 5) && i == -7 && f == 0.5f && b && type == TF_HALF && dims[0] == -1 && dims[1] == 9);
  EXPECT_FLOATS(tensor, 1, 2);
  EXPECT(get_int(get_bytes(wire_of(proto), 2, 0), 1) == 4 && get_int(wire_of(value), 3) == 3);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "of type int, not float", TF_OperationGetAttrFloat(n, "_i", &f, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "no attribute \"_z\"", TF_OperationGetAttrFloat(n, "_z", &f, STATUS));
}

TEST(list_attributes_read_back) {
  TF_Graph* graph = TF_NewGraph();
  TF_OperationDescription* description = TF_NewOperation(graph, "NoOp", "n");
  TF_ColocateWith(description, add_placeholder(graph, "x").oper);
  TF_SetAttrStringList(description, "_s", (const void*[]){"ab", "c"}, ARRAY(size_t, 2, 1));
  TF_SetAttrIntList(description, "_i", ARRAY(int64_t, 4, 5));
  TF_SetAttrFloatList(description, "_f", ARRAY(float, 1.5f));
  TF_SetAttrBoolList(description, "_b", ARRAY(unsigned char, 0, 2));
  TF_SetAttrTypeList(description, "_type", ARRAY(TF_DataType, TF_BOOL));
  TF_SetAttrShapeList(description, "_shape", (const int64_t*[]){NULL, (int64_t[]){3, 1}}, ARRAY(int, -1, 2));
  OK(TF_SetAttrTensorList(description, "_tensor", ARRAY(TF_Tensor*, FLOAT_VECTOR(8)), STATUS));
  Wire shape = NESTED(2, int_field(1, 4));
  OK(TF_SetAttrTensorShapeProtoList(description, "_proto", (const void*[]){shape.data}, &shape.size, 1, STATUS));
  TF_Operation* n = finish(description).oper;
  TF_AttrMetadata metadata = MUST(TF_OperationGetAttrMetadata(n, "_shape", STATUS));
  EXPECT(metadata.is_list && metadata.list_size == 2 && metadata.type == TF_ATTR_SHAPE && metadata.total_size == 2);
  void* texts[2];
  size_t lengths[2];
  char storage[8] = "";
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "too small",
               TF_OperationGetAttrStringList(n, "_s", texts, lengths, 2, storage, 2, STATUS));
  OK(TF_OperationGetAttrStringList(n, "_s", texts, lengths, 2, storage, 3, STATUS));
  EXPECT(lengths[0] == 2 && !strcmp(texts[1], "c"));
  OK(TF_OperationGetAttrStringList(n, "_class", texts, lengths, 2, storage, 7, STATUS));
  EXPECT_TEXT(storage, "loc:@x");
  int64_t ints[2] = {0, 0}, *dims[2], sizes[2];
  int ranks[2];
  float f;
  unsigned char bools[2];
  TF_DataType type;
  TF_Tensor* tensor;
  TF_Buffer* proto;
  OK(TF_OperationGetAttrIntList(n, "_i", ints, 1, STATUS));
  OK(TF_OperationGetAttrFloatList(n, "_f", &f, 1, STATUS));
  OK(TF_OperationGetAttrBoolList(n, "_b", bools, 2, STATUS));
  OK(TF_OperationGetAttrTypeList(n, "_type", &type, 1, STATUS));
  OK(TF_OperationGetAttrShapeList(n, "_shape", dims, ranks, 2, sizes, 2, STATUS));
  OK(TF_OperationGetAttrTensorList(n, "_tensor", &tensor, 1, STATUS));
  OK(TF_OperationGetAttrTensorShapeProtoList(n, "_proto", &proto, 1, STATUS));
  EXPECT(ints[0] == 4 && ints[1] == 0 && f == 1.5f && bools[1] == 1 && type == TF_BOOL && ranks[0] == -1 &&
         dims[1][0] == 3);
  EXPECT_FLOATS(tensor, 8);
  EXPECT_INT(get_int(get_bytes(wire_of(proto), 2, 0), 1), 4);
  TF_DeleteBuffer(proto);
}

TEST(an_export_imports_with_options) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), three = add_constant(graph, "three", FLOAT_VECTOR(3));
  NODE(graph, "Square", "y", x);
  TF_Buffer *def = TF_NewBuffer(), *versions = TF_NewBuffer();
  OK(TF_GraphToGraphDef(graph, def, STATUS));
  OK(TF_GraphVersions(graph, versions, STATUS));
  EXPECT_INT(get_int(wire_of(versions), 1), 2129);
  TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions();
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "already has", TF_GraphImportGraphDef(graph, def, options, STATUS));
  TF_ImportGraphDefOptionsSetUniquifyNames(options, 1);
  TF_ImportGraphDefOptionsSetValidateColocationConstraints(options, 0);
  TF_ImportGraphDefOptionsSetDefaultDevice(options, "/cpu:0");
  TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, three);
  TF_ImportGraphDefOptionsRemapControlDependency(options, "absent", three.oper);
  TF_ImportGraphDefOptionsAddControlDependency(options, three.oper);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "y", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(options, "x");
  EXPECT(TF_ImportGraphDefOptionsNumReturnOutputs(options) == 1 &&
         TF_ImportGraphDefOptionsNumReturnOperations(options) == 1);
  TF_ImportGraphDefResults* results = MUST(TF_GraphImportGraphDefWithResults(graph, def, options, STATUS));
  int count, *indexes;
  TF_Output *outputs, again;
  TF_Operation** operations;
  const char** names;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  EXPECT_FLOATS(fetch(new_session(graph), NO_FEED, outputs[0]), 9);
  TF_ImportGraphDefResultsReturnOperations(results, &count, &operations);
  EXPECT_TEXT(TF_OperationName(operations[0]), "x_1");
  EXPECT_TEXT(TF_OperationDevice(operations[0]), "/cpu:0");
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names, &indexes);
  EXPECT(count == 1 && !strcmp(names[0], "absent") && indexes[0] == -1);
  TF_DeleteImportGraphDefResults(results);
  TF_ImportGraphDefOptionsSetPrefix(options, "y");
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options, 1);
  OK(TF_GraphImportGraphDefWithReturnOutputs(graph, def, options, &again, 1, STATUS));
  EXPECT_TEXT(TF_OperationName(again.oper), "y_2/y");
  TF_DeleteImportGraphDefOptions(options);
}

TEST(operations_can_be_edited) {
  TF_Graph* graph = TF_NewGraph();
  TF_SetRequireShapeInferenceFns(graph, true);
  TF_Output x = add_placeholder(graph, "x"), y = NODE(graph, "Neg", "y", x);
  TF_Output two = add_constant(graph, "two", FLOAT_VECTOR(2));
  OK(TF_UpdateEdge(graph, two, (TF_Input){y.oper, 0}, STATUS));
  TF_AddOperationControlInput(graph, y.oper, x.oper);
  EXPECT_INT(TF_OperationNumControlInputs(y.oper), 1);
  TF_RemoveAllControlInputs(graph, y.oper);
  TF_SetRequestedDevice(graph, y.oper, "/cpu:0");
  EXPECT_FLOATS(fetch(new_session(graph), NO_FEED, y), -2);
  Wire three = int_field(3, 3), full_type = int_field(1, 1000);
  OK(TF_SetAttr(graph, y.oper, "_hint", TF_NewBufferFromString(three.data, three.size), STATUS));
  EXPECT_INT(TF_OperationGetNumAttrs(y.oper), 2);
  OK(TF_ClearAttr(graph, y.oper, "_hint", STATUS));
  TF_SetFullType(graph, y.oper, TF_NewBufferFromString(full_type.data, full_type.size));
  TF_Buffer* def = TF_NewBuffer();
  OK(TF_OperationToNodeDef(y.oper, def, STATUS));
  EXPECT(count_fields(wire_of(def), 5) == 1 && get_int(get_bytes(wire_of(def), 7, 0), 1) == 1000);
  EXPECT(TF_GetHandleShapeAndType(graph, x) == NULL);
  Wire held = NESTED(2, int_field(2, TF_INT64));
  OK(TF_SetHandleShapeAndType(graph, x, held.data, held.size, STATUS));
  EXPECT_INT(get_int(get_bytes(wire_of(TF_GetHandleShapeAndType(graph, x)), 2, 0), 2), TF_INT64);
}

TEST(the_handles_inside_a_loops_parameters_are_checked) {
  TF_Graph *graph = TF_NewGraph(), *gone = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), y;
  void* wrong[] = {NULL, add_placeholder(gone, "x").oper, FLOAT_VECTOR(1)};
  TF_DeleteGraph(gone);
  for (int i = 0; i < COUNT_OF(wrong); i++) {
    for (int in_body = 0; in_body < 2; in_body++) {
      TF_WhileParams loop = TF_NewWhile(graph, &x, 1, STATUS);
      loop.name = "loop";
      loop.cond_output = loop.cond_inputs[0];
      loop.body_outputs[0] = loop.body_inputs[0];
      (in_body ? loop.body_outputs : &loop.cond_output)->oper = wrong[i];
      EXPECT_ERROR(TF_INVALID_ARGUMENT, in_body ? "body_outputs" : "cond_output", TF_FinishWhile(&loop, STATUS, &y));
      EXPECT_ERROR(TF_INVALID_ARGUMENT, "has been deleted", TF_FinishWhile(&loop, STATUS, &y));
    }
    EXPECT_ERROR(TF_INVALID_ARGUMENT, "cond_graph",
                 TF_FinishWhile(&(TF_WhileParams){.cond_graph = wrong[i]}, STATUS, &y));
  }
}

TEST(a_loop_doubles_until_it_passes_a_limit) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), y;
  TF_WhileParams abandoned = TF_NewWhile(graph, &x, 1, STATUS), unfinished = TF_NewWhile(graph, &x, 1, STATUS);
  TF_AbortWhile(&abandoned);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "name", TF_FinishWhile(&unfinished, STATUS, &y));
  TF_WhileParams loop = TF_NewWhile(graph, &x, 1, STATUS);
  TF_Output limit = add_constant(loop.cond_graph, "limit", new_tensor(TF_FLOAT, SCALAR, (float[]){100}));
  loop.cond_output = NODE(loop.cond_graph, "Less", "less", loop.cond_inputs[0], limit);
  loop.body_outputs[0] = NODE(loop.body_graph, "AddV2", "twice", loop.body_inputs[0], loop.body_inputs[0]);
  loop.name = "loop";
  OK(TF_FinishWhile(&loop, STATUS, &y));
  EXPECT_FLOATS(fetch(new_session(graph), x, new_tensor(TF_FLOAT, SCALAR, (float[]){3}), y), 192);
}
