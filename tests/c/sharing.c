// What the host can write to is never shared with what the library keeps, and it is aligned.
#include "graphs.h"
#include "tensorflow/c/eager/dlpack.h"

enum { SIDE = 16 };

static atomic_int freed;

static float* floats_in(TF_Tensor* t) { return TF_TensorData(t); }

static void refill(TF_Tensor* t, float value) {
  for (int i = 0; i < TF_TensorElementCount(t); i++) floats_in(t)[i] = value;
}

static TFE_TensorHandle* int_scalar(int32_t value) { return new_handle(new_tensor(TF_INT32, SCALAR, &value)); }

TEST(a_variable_changes_only_when_it_is_assigned) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), w = add_placeholder(graph, "w");
  TF_Output variable = add_variable(graph, "variable"), read = add_read(graph, "read", variable);
  TF_Output assign = NODE(graph, "AssignVariableOp", "assign", variable, NODE(graph, "Identity", "same", w));
  TF_Output y = NODE(graph, "MatMul", "y", x, read);
  TF_Session* session = new_session(graph);
  size_t size = SIDE * SIDE * sizeof(float);
  TF_Tensor* fed[] = {new_square(SIDE, 0),
                      TF_NewTensor(TF_FLOAT, SHAPE(SIDE, SIDE), aligned_alloc(64, size), size, free_and_count, &freed)};
  for (int value = 1; value <= 6; value++) {
    TF_Tensor* weights = fed[value / 4];
    refill(weights, value);
    run_target(session, w, weights, assign);
    refill(weights, -1);
    for (int run = 0; run < 4; run++) {
      expect_square(fetch(session, x, new_square(SIDE, 1), y), SIDE, SIDE * value);
      refill(fetch(session, NO_FEED, read), -2);
    }
    expect_square(fetch(session, NO_FEED, read), SIDE, value);
  }
}

TEST(writing_to_a_fetched_constant_changes_no_later_run) {
  TF_Graph* graph = TF_NewGraph();
  TF_OperationDescription* description = TF_NewOperation(graph, "Placeholder", "size");
  TF_SetAttrType(description, "dtype", TF_INT32);
  TF_Output size = finish(description), nines = add_constant(graph, "nines", FLOAT_VECTOR(9, 9));
  TF_Output folded = NODE(graph, "Square", "folded", add_constant(graph, "threes", FLOAT_VECTOR(3, 3)));
  TF_Output fetches[] = {nines, folded, NODE(graph, "Reshape", "reshape", folded, size),
                         NODE(graph, "Slice", "slice", folded, add_constant(graph, "start", INT_VECTOR(0)), size)};
  TF_Session* session = new_session(graph);
  for (int run = 0; run < 4 * COUNT_OF(fetches); run++) {
    TF_Tensor* result = fetch(session, size, INT_VECTOR(2), fetches[run / 4]);
    EXPECT_FLOATS(result, 9, 9);
    refill(result, 0);
  }
}

TEST(fetches_share_no_memory_with_each_other_or_with_the_feed) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x");
  TF_Output fetches[] = {NODE(graph, "Neg", "a", x), NODE(graph, "Neg", "b", x), NODE(graph, "Identity", "c", x)};
  TF_Tensor *fed = FLOAT_VECTOR(1), *results[3];
  OK(TF_SessionRun(new_session(graph), NULL, &x, &fed, 1, fetches, results, 3, NULL, 0, NULL, STATUS));
  refill(fed, 0);
  refill(results[0], 0);
  EXPECT_FLOATS(results[1], -1);
  EXPECT_FLOATS(results[2], 1);
}

// The three ways to the memory of a handle.
static float* memory_of(TFE_TensorHandle* h, int way) {
  if (way == 0) return floats_in(resolve(h));
  if (way == 1) return MUST(TFE_TensorHandleDevicePointer(h, STATUS));
  void* managed = MUST(TFE_HandleToDLPack(h, STATUS));
  float* data = *(float**)managed;
  TFE_CallDLManagedTensorDeleter(managed);
  return data;
}

TEST(writing_to_a_handle_changes_it_and_not_the_variable) {
  for (int i = 0; i < 6; i++) {
    TFE_Context* ctx = new_context(i % 2, 1);
    TFE_TensorHandle *value = CALL(ctx, "Neg", FLOAT_HANDLE(1)), *variable = new_variable(ctx, value);
    TFE_TensorHandle* read = run_op(new_read(ctx, variable));
    *memory_of(read, i / 2) = 5;
    *memory_of(value, i / 2) = 6;
    EXPECT_HOLDS(run_op(new_read(ctx, variable)), -1);
    EXPECT_HOLDS(CALL(ctx, "AddV2", read, value), 11);
    EXPECT(memory_of(read, 0) == memory_of(read, 1) && memory_of(read, 1) == memory_of(read, 2));
  }
}

TEST(handles_of_one_result_share_it_without_a_copy) {
  for (int async = 0; async < 2; async++) {
    TFE_Context* ctx = new_context(async, 1);
    TFE_TensorHandle *result = CALL(ctx, "Neg", FLOAT_HANDLE(1)), *same = CALL(ctx, "Identity", result);
    EXPECT(memory_of(same, 0) == memory_of(result, 0));
  }
}

TEST(queues_and_lists_hold_what_they_were_given) {
  TFE_Context* ctx = new_context(false, 1);
  TF_Tensor* fed = FLOAT_VECTOR(1, 2);
  TFE_TensorHandle *value = MUST(TFE_NewTensorHandle(fed, STATUS)), *queue = new_queue(ctx);
  TFE_TensorHandle* any_shape = int_scalar(-1);
  TFE_TensorHandle* list = CALL(ctx, "TensorListFromTensor", value, any_shape);
  put_in_queue(ctx, queue, value);
  refill(fed, 0);
  EXPECT_HOLDS(run_op(new_dequeue(ctx, queue)), 1, 2);
  for (int round = 0; round < 2; round++) {
    TFE_Op* get = NEW_OP(ctx, "TensorListGetItem", list, int_scalar(0), any_shape);
    TFE_OpSetAttrType(get, "element_dtype", TF_FLOAT);
    TF_Tensor* item = resolve(run_op(get));
    EXPECT_FLOATS(item, 1);
    refill(item, 0);
  }
}

TEST(equal_tensors_of_a_checkpoint_are_apart) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* prefix = new_handle(new_strings(ARRAY(const char*, "./saved")));
  prefix = CALL(ctx, "Squeeze", prefix);
  TFE_TensorHandle* names = new_handle(new_strings(ARRAY(const char*, "a", "b")));
  TFE_TensorHandle* whole = new_handle(new_strings(ARRAY(const char*, "", "")));
  TFE_TensorHandle* values[] = {FLOAT_HANDLE(1, 2), FLOAT_HANDLE(1, 2)};
  TFE_Op* save = NEW_OP(ctx, "SaveV2", prefix, names, whole);
  OK(TFE_OpAddInputList(save, values, 2, STATUS));
  run_op(save);
  TFE_Op* restore = NEW_OP(ctx, "RestoreV2", prefix, names, whole);
  TFE_OpSetAttrTypeList(restore, "dtypes", ARRAY(TF_DataType, TF_FLOAT, TF_FLOAT));
  OK(TFE_Execute(restore, values, &(int){2}, STATUS));
  refill(resolve(values[0]), 0);
  EXPECT_HOLDS(values[1], 1, 2);
}

TEST(slices_are_aligned) {
  TFE_Context* ctx = new_context(false, 1);
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), one = add_constant(graph, "one", INT_VECTOR(1));
  TF_Output slice = NODE(graph, "Slice", "slice", NODE(graph, "Neg", "negated", x), one, one);
  float* slices[4] = {[3] = floats_in(fetch(new_session(graph), x, FLOAT_VECTOR(0, -7), slice))};
  TFE_TensorHandle* ones = new_handle(INT_VECTOR(1));
  for (int way = 0; way < 3; way++) slices[way] = memory_of(CALL(ctx, "Slice", FLOAT_HANDLE(0, 7), ones, ones), way);
  for (int i = 0; i < COUNT_OF(slices); i++) EXPECT((uintptr_t)slices[i] % 64 == 0 && *slices[i] == 7);
}
