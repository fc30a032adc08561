// Short ways to make tensors and run eager ops.
#include <math.h>

#include "harness.h"

TF_Tensor* new_tensor(TF_DataType dtype, const int64_t* dims, int rank, const void* elements) {
  size_t size = TF_DataTypeSize(dtype);
  for (int i = 0; i < rank; i++) size *= dims[i];
  TF_Tensor* tensor = TF_AllocateTensor(dtype, dims, rank, size);
  EXPECT(tensor);
  if (size) memcpy(TF_TensorData(tensor), elements, size);
  return tensor;
}

TF_Tensor* new_vector(TF_DataType dtype, const void* elements, int count) {
  return new_tensor(dtype, SHAPE(count), elements);
}

TF_Tensor* new_strings(const char** texts, int count) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, SHAPE(count), count * sizeof(TF_TString));
  TF_TString* strings = TF_TensorData(tensor);
  for (int i = 0; i < count; i++) TF_StringCopy(&strings[i], texts[i], strlen(texts[i]));
  memcpy(lasting(count * sizeof *strings), strings, count * sizeof *strings);  // The long ones stay the test's to free.
  return tensor;
}

void expect_floats(const char* file, int line, const TF_Tensor* tensor, const float* want, int count) {
  expect_int(file, line, "the dtype", TF_TensorType(tensor), TF_FLOAT);
  expect_int(file, line, "the number of elements", TF_TensorElementCount(tensor), count);
  const float* got = TF_TensorData(tensor);
  for (int i = 0; i < count; i++) {
    if (!(fabsf(got[i] - want[i]) <= 1e-5f * fabsf(want[i])))
      fail_at(file, line, "element %d is %g, want %g", i, got[i], want[i]);
  }
}

void free_and_count(void* data, size_t length, void* calls) {
  (void)length;
  free(data);
  ++*(atomic_int*)calls;
}

TFE_Context* new_context(bool async, int cpus) {
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TF_Buffer* config = TF_CreateConfig(false, false, cpus);
  OK(TFE_ContextOptionsSetConfig(options, config->data, config->length, STATUS));
  TFE_ContextOptionsSetAsync(options, async);
  TFE_Context* ctx = MUST(TFE_NewContext(options, STATUS));
  TF_DeleteBuffer(config);
  TFE_DeleteContextOptions(options);
  return ctx;
}

TFE_TensorHandle* new_handle(TF_Tensor* tensor) {
  TFE_TensorHandle* handle = MUST(TFE_NewTensorHandle(tensor, STATUS));
  TF_DeleteTensor(tensor);
  return handle;
}

TF_Tensor* resolve(TFE_TensorHandle* handle) { return MUST(TFE_TensorHandleResolve(handle, STATUS)); }

TFE_Op* new_op(TFE_Context* ctx, const char* name, TFE_TensorHandle** inputs, int count) {
  TFE_Op* op = MUST(TFE_NewOp(ctx, name, STATUS));
  for (int i = 0; i < count; i++) OK(TFE_OpAddInput(op, inputs[i], STATUS));
  return op;
}

TFE_TensorHandle* try_op(TFE_Op* op) {
  TFE_TensorHandle* result = NULL;
  TFE_Execute(op, &result, &(int){1}, STATUS);
  TFE_DeleteOp(op);
  return result;
}

TFE_TensorHandle* run_op(TFE_Op* op) { return MUST(try_op(op)); }

TFE_TensorHandle* new_queue(TFE_Context* ctx) {
  TFE_Op* op = new_op(ctx, "FIFOQueueV2", NULL, 0);
  TFE_OpSetAttrTypeList(op, "component_types", ARRAY(TF_DataType, TF_FLOAT));
  return run_op(op);
}

TFE_Op* new_dequeue(TFE_Context* ctx, TFE_TensorHandle* queue) {
  TFE_Op* op = NEW_OP(ctx, "QueueDequeueV2", queue);
  TFE_OpSetAttrTypeList(op, "component_types", ARRAY(TF_DataType, TF_FLOAT));
  return op;
}

// The op runs on an executor of its own, because the thread's may be held up by the dequeue.
void put_in_queue(TFE_Context* ctx, TFE_TensorHandle* queue, TFE_TensorHandle* value) {
  TFE_Executor *usual = TFE_ContextGetExecutorForThread(ctx), *direct = TFE_NewExecutor(false, false, 0);
  TFE_ContextSetExecutorForThread(ctx, direct);
  TFE_Op* op = NEW_OP(ctx, "QueueEnqueueV2", queue);
  OK(TFE_OpAddInputList(op, &value, 1, STATUS));
  run_op(op);
  TFE_ContextSetExecutorForThread(ctx, usual);
  TFE_DeleteExecutor(direct);
  TFE_DeleteExecutor(usual);
}

void compute(void* unused) {
  (void)unused;
  TFE_Context* ctx = new_context(true, 1);
  TFE_TensorHandle *x = FLOAT_HANDLE(1), *y = CALL(ctx, "Neg", x);
  TF_Tensor* result = resolve(y);
  EXPECT_FLOATS(result, -1);
  TF_DeleteTensor(result);
  TFE_DeleteTensorHandle(x);
  TFE_DeleteTensorHandle(y);
  TFE_DeleteContext(ctx);
}

TF_Tensor* new_square(int side, float value) {
  TF_Tensor* square = TF_AllocateTensor(TF_FLOAT, SHAPE(side, side), sizeof(float) * side * side);
  float* elements = TF_TensorData(square);
  EXPECT(elements);
  for (int i = 0; i < side * side; i++) elements[i] = value;
  return square;
}

void expect_square(TF_Tensor* square, int side, float value) {
  EXPECT_INT(TF_TensorElementCount(square), side * side);
  const float* elements = TF_TensorData(square);
  for (int i = 0; i < side * side; i++) {
    if (elements[i] != value) FAIL("element %d is %g, want %g", i, elements[i], value);
  }
  TF_DeleteTensor(square);
}

void multiply_squares(TFE_Context* ctx, int side) {
  TFE_TensorHandle *x = new_handle(new_square(side, 2)), *product = CALL(ctx, "MatMul", x, x);
  TFE_DeleteTensorHandle(x);
  expect_square(resolve(product), side, 4 * side);
  TFE_DeleteTensorHandle(product);
}

TFE_TensorHandle* new_variable(TFE_Context* ctx, TFE_TensorHandle* value) {
  const char* anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  TFE_Op* op = new_op(ctx, "VarHandleOp", NULL, 0);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  OK(TFE_OpSetAttrShape(op, "shape", NULL, -1, STATUS));
  TFE_OpSetAttrString(op, "shared_name", anonymous, strlen(anonymous));
  TFE_TensorHandle* variable = run_op(op);
  CALL(ctx, "AssignVariableOp", variable, value);
  return variable;
}

TFE_Op* new_read(TFE_Context* ctx, TFE_TensorHandle* variable) {
  TFE_Op* op = NEW_OP(ctx, "ReadVariableOp", variable);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  return op;
}

TF_Server* new_lone_server(void) {
  enum { CLUSTER = 1, JOB_NAME = 2, PROTOCOL = 5, JOB = 1, NAME = 1, TASKS = 2, ADDRESS = 2 };
  Wire def =
      MESSAGE(NESTED(CLUSTER, NESTED(JOB, text_field(NAME, "lone"), NESTED(TASKS, text_field(ADDRESS, "127.0.0.1:0")))),
              text_field(JOB_NAME, "lone"), text_field(PROTOCOL, "grpc"));
  return MUST(TF_NewServer(def.data, def.size, STATUS));
}
