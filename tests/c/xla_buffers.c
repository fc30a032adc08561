// The XLA service: its options, shapes, buffers, accounts and global data.
#include "modules.h"

TEST(options_are_checked_when_the_service_is_made) {
  TF_LocalServiceOptions* options = TF_NewLocalServiceOptions();
  TF_LocalServiceOptionsSetPlatform(options, "TPU");
  EXPECT_ERROR(TF_NOT_FOUND, "\"TPU\"", EXPECT(!TF_NewLocalService(options, STATUS)));
  TF_LocalServiceOptionsSetPlatform(options, "cPu");
  TF_LocalServiceOptionsSetNumberOfReplicas(options, 2);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "replicas", TF_NewLocalService(options, STATUS));
  TF_LocalServiceOptionsSetDeviceCount(options, 3);
  TF_LocalServiceOptionsSetIntraOpParallelismThreads(options, 1);
  TF_LocalService* service = MUST(TF_NewLocalService(options, STATUS));
  EXPECT_INT(MUST(TF_LocalServiceReplicaNumberToDeviceOrdinal(service, 1, STATUS)), 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "replica 2",
               EXPECT_INT(TF_LocalServiceReplicaNumberToDeviceOrdinal(service, 2, STATUS), -1));
}

TEST(a_tuple_shape_lends_its_elements) {
  TF_XlaShape *array = matrix_shape(COLUMN_MAJOR), *empty = MUST(TF_NewXlaTupleShape(NULL, 0, STATUS));
  TF_XlaShape* tuple = MUST(TF_NewXlaTupleShape(ARRAY(const TF_XlaShape*, empty, array), STATUS));
  TF_DeleteXlaShape(array);
  const TF_XlaShape* const* elements;
  EXPECT_INT(TF_XlaShapeGetTuple(tuple, &elements), 2);
  EXPECT_INT(TF_XlaShapeGetTuple(elements[0], NULL), 0);
  EXPECT_INT(TF_XlaShapeGetTuple(elements[1], NULL), -1);
  EXPECT_INT(TF_XlaShapeGetArray(tuple, NULL, NULL, NULL), -1);
  TF_DeleteXlaShape((TF_XlaShape*)elements[1]);
  EXPECT(strstr(take_stderr(), "borrowed"));
  TF_DataType type;
  const int64_t *dims, *order;
  EXPECT_INT(TF_XlaShapeGetArray(elements[1], &type, &dims, &order), 2);
  EXPECT(type == TF_FLOAT && dims[0] == ROWS && dims[1] == COLUMNS && order[0] == 0 && order[1] == 1);
}

TEST(impossible_shapes_are_refused) {
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "permutation",
               TF_NewXlaArrayShape(TF_FLOAT, (int64_t[]){1, 1}, SHAPE(1, 1), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "too large",
               TF_NewXlaArrayShape(TF_FLOAT, (int64_t[]){INT64_MAX, 2}, NULL, 2, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "type", TF_NewXlaArrayShape((TF_DataType)0, NULL, SCALAR, STATUS));
  const TF_XlaShape* doubled = matrix_shape(ROW_MAJOR);
  for (int i = 0; i < 64 && doubled; i++)
    doubled = TF_NewXlaTupleShape(ARRAY(const TF_XlaShape*, doubled, doubled), STATUS);
  EXPECT(strstr(TF_Message(STATUS), "parts in all"));
}

TEST(a_layout_is_the_order_in_memory) {
  TF_LocalService* service = new_service(2);
  TF_ShapedBuffer* buffer =
      MUST(TF_NewShapedBufferFromTensor(service, 1, MATRIX(1, 2, 3, 4, 5, 6), matrix_shape(COLUMN_MAJOR), STATUS));
  EXPECT(!memcmp(data_of(buffer), (float[]){1, 4, 2, 5, 3, 6}, sizeof(float[6])));
  EXPECT_VALUE(buffer, 1, 2, 3, 4, 5, 6);
  EXPECT_INT(TF_ShapedBufferDeviceOrdinal(buffer), 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "row-major", TF_ShapedBufferToTensorHandle(buffer, new_context(false, 1), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "f32[2,3]",
               TF_NewShapedBufferFromTensor(service, 0, FLOAT_VECTOR(1), matrix_shape(ROW_MAJOR), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "string",
               TF_NewShapedBufferFromTensor(service, 0, new_strings(ARRAY(const char*, "a")), NULL, STATUS));
}

TEST(an_array_lives_until_its_last_reference_goes) {
  TF_LocalService* service = new_service(1);
  TF_ShapedBuffer* array = upload(service, 0, FLOAT_VECTOR(7, 8));
  TF_ShapedBuffer* empty = upload(service, 0, new_vector(TF_INT32, NULL, 0));
  TF_ShapedBuffer* tuple = MUST(TF_NewTupleShapedBuffer(service, 0, BUFFERS(empty, array, array), STATUS));
  TF_ShapedBuffer* part = MUST(TF_ShapedBufferSubBuffer(tuple, SHAPE(2), STATUS));
  EXPECT_INT(TF_XlaShapeGetTuple(TF_ShapedBufferShape(tuple), NULL), 3);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "no element [3]", TF_ShapedBufferSubBuffer(tuple, SHAPE(3), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "tuple", TF_ShapedBufferData(tuple, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "another service",
               TF_NewTupleShapedBuffer(new_service(1), 0, BUFFERS(array), STATUS));
  TFE_TensorHandle* handle = MUST(TF_ShapedBufferToTensorHandle(part, new_context(false, 1), STATUS));
  TF_ShapedBuffer* buffers[] = {array, empty, tuple, part};
  for (int i = 0; i < COUNT_OF(buffers); i++) TF_DeleteShapedBuffer(buffers[i]);
  EXPECT_INT(stats_of(service, 0).live_bytes, 64);
  EXPECT(((float*)MUST(TFE_TensorHandleDevicePointer(handle, STATUS)))[1] == 8);
  TFE_DeleteTensorHandle(handle);
  EXPECT_INT(stats_of(service, 0).live_bytes, 0);
  EXPECT_INT(stats_of(service, 0).peak_live_bytes, 64);
}

TEST(handles_and_buffers_share_memory_that_no_op_writes) {
  TF_LocalService* service = new_service(2);
  TFE_Context* ctx = new_context(true, 2);
  TFE_TensorHandle* queued = CALL(ctx, "Neg", FLOAT_HANDLE(1, 2));
  TF_ShapedBuffer* buffer = MUST(TF_NewShapedBufferFromTensorHandle(service, 1, queued, STATUS));
  EXPECT(data_of(buffer) == MUST(TFE_TensorHandleDevicePointer(queued, STATUS)));
  EXPECT_INT(stats_of(service, 1).live_bytes, 0);
  TFE_DeleteTensorHandle(queued);
  TFE_TensorHandle* shared = MUST(TF_ShapedBufferToTensorHandle(buffer, ctx, STATUS));
  EXPECT_TEXT(MUST(TFE_TensorHandleDeviceName(shared, STATUS)), CPU(1));
  TFE_Op* negate = NEW_OP(ctx, "Neg", shared);
  TFE_DeleteTensorHandle(shared);
  EXPECT_HOLDS(run_op(negate), 1, 2);
  TF_DeleteLocalService(service);
  EXPECT_VALUE(buffer, -1, -2);
}

TEST(the_memory_limit_is_for_each_device) {
  TF_LocalServiceOptions* options = TF_NewLocalServiceOptions();
  TF_LocalServiceOptionsSetDeviceCount(options, 2);
  TF_LocalServiceOptionsSetMemoryLimit(options, 100);
  TF_LocalService* service = MUST(TF_NewLocalService(options, STATUS));
  upload(service, 0, FLOAT_VECTOR(1));
  EXPECT_ERROR(TF_RESOURCE_EXHAUSTED, "limit of 100",
               TF_NewShapedBufferFromTensor(service, 0, FLOAT_VECTOR(1), NULL, STATUS));
  upload(service, 1, FLOAT_VECTOR(1));
  TF_XlaMemoryStats old = {offsetof(TF_XlaMemoryStats, reserved_bytes), -1, -1, -1, -1};
  OK(TF_LocalServiceGetMemoryStats(service, 1, &old, STATUS));
  EXPECT(old.live_bytes == 64 && old.peak_live_bytes == 64 && old.reserved_bytes == -1 && old.program_bytes == -1);
}

TEST(global_data_owns_its_buffers) {
  TF_LocalService* service = new_service(2);
  TF_ShapedBuffer *first = upload(service, 0, FLOAT_VECTOR(1)), *second = upload(service, 1, FLOAT_VECTOR(2));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "buffers[1]",
               EXPECT_INT(TF_LocalServiceRegisterReplicatedBuffers(service, BUFFERS(first, first), NULL, STATUS), -1));
  TF_GlobalDataHandle data =
      MUST(TF_LocalServiceRegisterReplicatedBuffers(service, BUFFERS(first, second), "bias", STATUS));
  TF_ShapedBuffer* borrowed = MUST(TF_LocalServiceGlobalDataToShapedBuffer(service, data, 1, STATUS));
  TF_DeleteShapedBuffer(borrowed);
  EXPECT(strstr(take_stderr(), "global data"));
  EXPECT_VALUE(borrowed, 2);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "bias", TF_LocalServiceGlobalDataToShapedBuffer(service, data, 2, STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, "never issued", TF_LocalServiceUnregister(service, data + 1, STATUS));
  OK(TF_LocalServiceUnregister(service, data, STATUS));
  EXPECT_INT(stats_of(service, 0).live_bytes + stats_of(service, 1).live_bytes, 0);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "unregistered", TF_LocalServiceGlobalDataToShapedBuffer(service, data, 0, STATUS));
  TF_ShapedBuffer* last = upload(service, 0, FLOAT_VECTOR(3));
  EXPECT(MUST(TF_LocalServiceRegisterReplicatedBuffers(service, &last, 1, NULL, STATUS)) > data);
  TF_DeleteLocalService(service);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "deleted", TF_ShapedBufferData(last, STATUS));
}

TEST(compaction_moves_what_is_not_pinned) {
  enum { COUNT = 4000 };
  static TF_ShapedBuffer* buffers[COUNT];
  TF_LocalService* service = new_service(1);
  for (int i = 0; i < COUNT; i++) buffers[i] = upload(service, 0, new_vector(TF_FLOAT, (float[256]){[255] = i}, 256));
  for (int i = 1; i < COUNT; i += 2) TF_DeleteShapedBuffer(buffers[i]);
  const void* pinned = data_of(buffers[COUNT / 2]);
  TF_XlaMemoryStats before = stats_of(service, 0);
  OK(TF_ReshardPerformCompaction(service, 0, STATUS));
  EXPECT_INT(stats_of(service, 0).live_bytes, before.live_bytes);
  EXPECT(stats_of(service, 0).reserved_bytes < before.reserved_bytes * 6 / 10);
  EXPECT(data_of(buffers[COUNT / 2]) == pinned);
  for (int i = 0; i < COUNT; i += 2) EXPECT_INT(((const float*)data_of(buffers[i]))[255], i);
}
