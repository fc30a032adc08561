// The attributes that a kernel reads when it is made, and shape functions.
#include "custom.h"

static atomic_int constructions, deletions;

#define GET(kind, name, ...) OK(TF_OpKernelConstruction_GetAttr##kind(c, name, __VA_ARGS__, STATUS))

static void read_single_values(TF_OpKernelConstruction* c) {
  int32_t narrow, length, total;
  int64_t wide, dims[2];
  float rate;
  TF_Bool flag;
  TF_DataType dtype;
  TF_Tensor* tensor;
  char word[8] = "";
  GET(Int32, "small", &narrow);
  GET(Int64, "large", &wide);
  GET(Float, "rate", &rate);
  GET(Bool, "flag", &flag);
  GET(Type, "T", &dtype);
  EXPECT(narrow == -3 && wide == 5000000000 && rate == 0.5 && flag && dtype == TF_HALF);
  GET(Size, "word", &length, &total);
  EXPECT(length == -1 && total == 3);
  GET(String, "word", word, sizeof word);
  EXPECT_TEXT(word, "tea");
  GET(TensorShape, "size", dims, 2);
  EXPECT(dims[0] == 2 && dims[1] == -1);
  GET(Tensor, "table", &tensor);
  EXPECT_FLOATS(tensor, 1, 2);
  TF_DeleteTensor(tensor);
  EXPECT_TEXT(text_of(get_bytes(wire_of(MUST(TF_OpKernelConstruction_GetAttrFunction(c, "f", STATUS))), 1, 0)), "body");
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "5000000000", TF_OpKernelConstruction_GetAttrInt32(c, "large", &narrow, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "rate", TF_OpKernelConstruction_GetAttrInt32(c, "rate", &narrow, STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, "other", TF_OpKernelConstruction_GetAttrFloat(c, "other", &rate, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "rank 2", TF_OpKernelConstruction_GetAttrTensorShape(c, "size", dims, 1, STATUS));
}

static void read_lists(TF_OpKernelConstruction* c) {
  int32_t narrow[3] = {0}, length, total;
  int64_t wide[3];
  float rates[2];
  TF_Bool flags[2];
  TF_DataType dtypes[2];
  TF_Tensor* tensor;
  char *words[2], storage[5];
  size_t sizes[2];
  GET(Int32List, "counts", narrow, 2);
  GET(Int64List, "counts", wide, 3);
  EXPECT(narrow[1] == 2 && narrow[2] == 0 && wide[2] == 3);
  GET(FloatList, "rates", rates, 2);
  GET(BoolList, "flags", flags, 2);
  GET(TypeList, "types", dtypes, 2);
  EXPECT(rates[1] == 2.5 && !flags[0] && flags[1] && dtypes[1] == TF_STRING);
  GET(Size, "words", &length, &total);
  EXPECT(length == 2 && total == 5);
  GET(StringList, "words", words, sizes, 2, storage, sizeof storage);
  EXPECT_TEXT(text_of((Wire){words[1], sizes[1]}), "cde");
  GET(TensorList, "tables", &tensor, 1);
  EXPECT_FLOATS(tensor, 9);
  TF_DeleteTensor(tensor);
}

static void* read_everything(TF_OpKernelConstruction* c) {
  read_single_values(c);
  read_lists(c);
  EXPECT(MUST(TF_OpKernelConstruction_HasAttr(c, "rate", STATUS)));
  EXPECT(!MUST(TF_OpKernelConstruction_HasAttr(c, "other", STATUS)));
  TF_StringView name = TF_OpKernelConstruction_GetName(c);
  EXPECT_TEXT(text_of((Wire){name.data, name.len}), "Reader");
  EXPECT_INT(count_fields(wire_of(MUST(TF_OpKernelConstruction_GetNodeDef(c, STATUS))), 5), 15);
  constructions++;
  return NULL;
}

TEST(a_kernel_reads_attributes_of_every_kind) {
  DEFINE_OP("Reader", "in x: float", "out y: float", "attr small: int = -3", "attr large: int", "attr rate: float = 0.5",
            "attr flag: bool = true", "attr T: type = DT_HALF", "attr word: {'tea', 'milk'} = 'tea'",
            "attr size: shape = { dim { size: 2 } dim { size: -1 } }", "attr table: tensor", "attr f: func",
            "attr counts: list(int) = [1, 2, 3]", "attr rates: list(float) = [1.5, 2.5]",
            "attr flags: list(bool) = [false, true]", "attr types: list(type) = [DT_BOOL, DT_STRING]",
            "attr words: list(string) = ['ab', 'cde']",
            "attr tables: list(tensor) = [{ dtype: DT_FLOAT tensor_shape {} float_val: 9 }]");
  OK(TF_RegisterKernelBuilder("", TF_NewKernelBuilder("Reader", "CPU", read_everything, pass_on, NULL), STATUS));
  TFE_Context* ctx = new_context(false, 1);
  for (int call = 0; call < 3; call++) {
    TFE_Op* op = NEW_OP(ctx, "Reader", FLOAT_HANDLE(call));
    TFE_OpSetAttrInt(op, "large", 5000000000);
    OK(TFE_OpSetAttrTensor(op, "table", FLOAT_VECTOR(1, 2), STATUS));
    TFE_OpSetAttrFunctionName(op, "f", "body", strlen("body"));
    EXPECT_HOLDS(run_op(op), call);
  }
  EXPECT_INT(constructions, 1);
}

static TF_OpKernelConstruction* kept_construction;

static void* fail_at_first(TF_OpKernelConstruction* c) {
  kept_construction = c;
  TF_SetStatus(STATUS, TF_UNAVAILABLE, "not yet");
  if (constructions++ == 0) TF_OpKernelConstruction_Failure(c, STATUS);
  return malloc(1);
}

static void free_and_note(void* state) {
  free(state);
  deletions++;
}

TEST(a_kernel_that_cannot_be_made_fails_the_run_and_is_tried_again) {
  DEFINE_OP("Slow", "in x: float", "out y: float");
  OK(TF_RegisterKernelBuilder("", TF_NewKernelBuilder("Slow", "CPU", fail_at_first, pass_on, free_and_note), STATUS));
  TFE_Context* ctx = new_context(false, 1);
  EXPECT_ERROR(TF_UNAVAILABLE, "Slow: not yet", try_op(NEW_OP(ctx, "Slow", FLOAT_HANDLE(1))));
  EXPECT_INT(deletions, 1);
  EXPECT_HOLDS(CALL(ctx, "Slow", FLOAT_HANDLE(1)), 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "has been deleted", TF_OpKernelConstruction_HasAttr(kept_construction, "T", STATUS));
}

static TF_ShapeInferenceContext* kept_shapes;

// The output has the input's dimensions but the first, and then one for twice the last.
static void rearrange_shape(TF_ShapeInferenceContext* c, TF_Status* status) {
  kept_shapes = c;
  TF_ShapeHandle* shape = TF_NewShapeHandle();
  TF_DimensionHandle* last = TF_NewDimensionHandle();
  TF_DataType dtype;
  OK(TF_ShapeInferenceContext_GetAttrType(c, "T", &dtype, STATUS));
  EXPECT(dtype == TF_FLOAT && TF_ShapeInferenceContextNumInputs(c) == 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "no input 1", TF_ShapeInferenceContextGetInput(c, 1, shape, STATUS));
  OK(TF_ShapeInferenceContextGetInput(c, 0, shape, STATUS));
  if (!TF_ShapeInferenceContextRankKnown(c, shape)) return TF_ShapeInferenceContextSetUnknownShape(c, status);
  OK(TF_ShapeInferenceContextWithRankAtMost(c, shape, 3, shape, STATUS));
  TF_ShapeInferenceContextWithRankAtLeast(c, shape, 2, shape, status);
  if (TF_GetCode(status) != TF_OK) return;
  TF_ShapeInferenceContextDim(c, shape, -1, last);
  EXPECT(TF_DimensionHandleValueKnown(last));
  TF_ShapeHandle* doubled = TF_ShapeInferenceContextVectorFromSize(c, 2 * TF_DimensionHandleValue(last));
  OK(TF_ShapeInferenceContextSubshape(c, shape, 1, TF_ShapeInferenceContextRank(c, shape), shape, STATUS));
  OK(TF_ShapeInferenceContextConcatenateShapes(c, shape, doubled, shape, STATUS));
  TF_ShapeInferenceContextSetOutput(c, 0, shape, status);
}

TEST(a_shape_function_gives_and_refuses_shapes) {
  TF_OpDefinitionBuilder* op = DESCRIBE_OP("Rearrange", "attr T: type", "in x: T", "out y: T");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, rearrange_shape);
  OK(TF_RegisterOpDefinition(op, STATUS));
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), vector = add_constant(graph, "vector", FLOAT_VECTOR(1));
  EXPECT_INT(MUST(TF_GraphGetTensorNumDims(graph, NODE(graph, "Rearrange", "unknown", x), STATUS)), -1);
  OK(TF_GraphSetTensorShape(graph, x, SHAPE(2, -1, 4), STATUS));
  int64_t dims[3];
  OK(TF_GraphGetTensorShape(graph, NODE(graph, "Rearrange", "y", x), dims, 3, STATUS));
  EXPECT(dims[0] == -1 && dims[1] == 4 && dims[2] == 8);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "rank 2 or more",
               TF_FinishOperation(describe(graph, "Rearrange", "bad", &vector, 1), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "has been deleted", TF_ShapeInferenceContextSetUnknownShape(kept_shapes, STATUS));
}
