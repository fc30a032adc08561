// Tensor handles, and memory that is shared with the caller.
#include "harness.h"

TEST(a_handle_describes_its_tensor) {
  TFE_Context* ctx = new_context(false, 1);
  TF_Tensor* tensor = MUST(TFE_AllocateHostTensor(ctx, TF_INT16, SHAPE(2, 3), STATUS));
  TFE_TensorHandle* h = MUST(TFE_NewTensorHandleFromTensor(ctx, tensor, STATUS));
  EXPECT(TFE_TensorHandleDataType(h) == TF_INT16 && MUST(TFE_TensorHandleNumDims(h, STATUS)) == 2);
  EXPECT(MUST(TFE_TensorHandleNumElements(h, STATUS)) == 6 && MUST(TFE_TensorHandleDim(h, 1, STATUS)) == 3);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "[2,3]", TFE_TensorHandleDim(h, 2, STATUS));
  EXPECT(MUST(TFE_TensorHandleDevicePointer(h, STATUS)) == TF_TensorData(tensor));
  EXPECT_INT(MUST(TFE_TensorHandleDeviceMemorySize(h, STATUS)), 12);
  TFE_TensorDebugInfo* info = MUST(TFE_TensorHandleTensorDebugInfo(h, STATUS));
  TFE_DeleteTensorHandle(h);
  EXPECT(TFE_TensorDebugInfoOnDeviceNumDims(info) == 2 && TFE_TensorDebugInfoOnDeviceDim(info, 0) == 2);
  TFE_DeleteTensorDebugInfo(info);
}

TEST(only_plain_data_has_a_pointer) {
  TFE_TensorHandle* text = new_handle(new_strings(ARRAY(const char*, "a")));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "string", TFE_TensorHandleDevicePointer(text, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "3 bytes", TFE_NewTensorHandleFromScalar(TF_FLOAT, "abc", 3, STATUS));
}

static atomic_int freed;

static TFE_TensorHandle* try_lend(TFE_Context* ctx, const char* device, int64_t count) {
  float* data = memcpy(malloc(8), (float[]){3, 4}, 8);
  TFE_TensorHandle* h =
      TFE_NewTensorHandleFromDeviceMemory(ctx, device, TF_FLOAT, SHAPE(count), data, 8, free_and_count, &freed, STATUS);
  EXPECT(!h || TFE_TensorHandleDevicePointer(h, NULL) == data);
  return h;
}

TEST(device_memory_is_read_in_place_and_never_written) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_Op* op = new_op(ctx, "Neg", NULL, 0);
  OK(TFE_OpConsumeInput(op, MUST(try_lend(ctx, CPU(0), 2)), STATUS));
  EXPECT_INT(freed, 0);
  TFE_TensorHandle* y = run_op(op);
  EXPECT_INT(freed, 1);
  EXPECT_HOLDS(y, -3, -4);
}

TEST(device_memory_is_released_once_on_each_error) {
  TFE_Context* ctx = new_context(false, 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "needs 12 bytes", try_lend(ctx, CPU(0), 3));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "CPU:5", try_lend(ctx, CPU(5), 2));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "device_name", try_lend(ctx, NULL, 2));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "ctx", try_lend(NULL, CPU(0), 2));
  EXPECT_INT(freed, 4);
}
