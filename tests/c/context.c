// Eager contexts: devices, placement, caches and run metadata.
#include "harness.h"

TEST(config_sets_the_devices) {
  TF_DeviceList* list = MUST(TFE_ContextListDevices(new_context(false, 2), STATUS));
  EXPECT_INT(TF_DeviceListCount(list), 2);
  EXPECT_TEXT(MUST(TF_DeviceListName(list, 1, STATUS)), CPU(1));
  EXPECT_TEXT(MUST(TF_DeviceListType(list, 1, STATUS)), "CPU");
  EXPECT(MUST(TF_DeviceListMemoryBytes(list, 0, STATUS)) > 0);
  EXPECT(MUST(TF_DeviceListIncarnation(list, 0, STATUS)) != TF_DeviceListIncarnation(list, 1, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "2 devices", TF_DeviceListName(list, 2, STATUS));
  TF_DeleteDeviceList(list);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "ConfigProto",
               TFE_ContextOptionsSetConfig(TFE_NewContextOptions(), "\xff", 1, STATUS));
}

TEST(host_address_space) {
  TF_Buffer text = {"not initialized", 15, NULL};
  TFE_HostAddressSpace(new_context(false, 1), &text);
  EXPECT_TEXT(text_of(wire_of(&text)), "/job:localhost/replica:0/task:0");
}

static TFE_TensorHandle* try_negate_on(TFE_Context* ctx, const char* device, TFE_TensorHandle* x) {
  TFE_Op* op = NEW_OP(ctx, "Neg", x);
  OK(TFE_OpSetDevice(op, device, STATUS));
  return try_op(op);
}

TEST(ops_run_where_they_are_placed) {
  TFE_Context* ctx = new_context(false, 2);
  TFE_TensorHandle* y = MUST(try_negate_on(ctx, "/cpu:1", FLOAT_HANDLE(1)));
  EXPECT_TEXT(MUST(TFE_TensorHandleDeviceName(y, STATUS)), CPU(1));
  EXPECT_TEXT(MUST(TFE_TensorHandleBackingDeviceName(y, STATUS)), CPU(1));
  EXPECT_TEXT(MUST(TFE_TensorHandleDeviceType(y, STATUS)), "CPU");
  EXPECT_INT(MUST(TFE_TensorHandleDeviceID(y, STATUS)), 1);
  TFE_TensorHandle* moved = MUST(TFE_TensorHandleCopyToDevice(y, ctx, "CPU:0", STATUS));
  EXPECT_INT(TFE_TensorHandleDeviceID(moved, STATUS), 0);
  EXPECT_HOLDS(moved, -1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "CPU:7", TFE_TensorHandleCopyToDevice(y, ctx, "CPU:7", STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "nonsense", TFE_OpSetDevice(NEW_OP(ctx, "Neg", y), "/nonsense", STATUS));
}

TEST(soft_placement_and_its_log) {
  TFE_Context* ctx = new_context(false, 1);
  EXPECT(!try_negate_on(ctx, "/device:GPU:0", FLOAT_HANDLE(1)) && strstr(TF_Message(STATUS), "GPU:0"));
  OK(TFE_ContextSetSoftDevicePlacement(ctx, true, STATUS));
  OK(TFE_ContextSetLogDevicePlacement(ctx, true, STATUS));
  EXPECT_HOLDS(try_negate_on(ctx, "/device:GPU:0", FLOAT_HANDLE(1)), -1);
  EXPECT_TEXT(take_stderr(), "Executing op Neg in device " CPU(0) "\n");
}

static void expect_explicit_policy(int index, void* ctx) {
  EXPECT(index == 0 && TFE_ContextGetDevicePlacementPolicy(ctx) == TFE_DEVICE_PLACEMENT_EXPLICIT);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, CPU(1), try_negate_on(ctx, "/cpu:1", FLOAT_HANDLE(1)));
}

TEST(a_thread_has_its_own_placement_policy) {
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TF_Buffer* config = TF_CreateConfig(false, false, 2);
  OK(TFE_ContextOptionsSetConfig(options, config->data, config->length, STATUS));
  TFE_ContextOptionsSetDevicePlacementPolicy(options, TFE_DEVICE_PLACEMENT_EXPLICIT);
  TFE_Context* ctx = MUST(TFE_NewContext(options, STATUS));
  TFE_ContextSetThreadLocalDevicePlacementPolicy(ctx, TFE_DEVICE_PLACEMENT_WARN);
  EXPECT(MUST(try_negate_on(ctx, "/cpu:1", FLOAT_HANDLE(1))) && strstr(take_stderr(), CPU(1)));
  on_threads(1, expect_explicit_policy, ctx);
}

static float seeded_draw(TFE_Context* ctx) {
  TFE_Op* op = NEW_OP(ctx, "RandomUniform", new_handle(INT_VECTOR(1)));
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  TFE_OpSetAttrInt(op, "seed", 7);
  return *(float*)TF_TensorData(resolve(run_op(op)));
}

TEST(clearing_caches_restarts_seeded_ops) {
  TFE_Context* ctx = new_context(false, 1);
  float first = seeded_draw(ctx);
  EXPECT(seeded_draw(ctx) != first);
  TFE_ContextClearCaches(ctx);
  EXPECT(seeded_draw(ctx) == first);
}

TEST(variables_keep_their_value_between_steps) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_Op* create = new_op(ctx, "VarHandleOp", NULL, 0);
  TFE_OpSetAttrType(create, "dtype", TF_FLOAT);
  OK(TFE_OpSetAttrShape(create, "shape", SHAPE(2), STATUS));
  TFE_TensorHandle* variable = run_op(create);
  TFE_ContextStartStep(ctx);
  CALL(ctx, "AssignVariableOp", variable, FLOAT_HANDLE(1, 2));
  TFE_ContextEndStep(ctx);
  CALL(ctx, "AssignAddVariableOp", variable, FLOAT_HANDLE(10, 20));
  TFE_Op* read = NEW_OP(ctx, "ReadVariableOp", variable);
  TFE_OpSetAttrType(read, "dtype", TF_FLOAT);
  TFE_TensorHandle* value = run_op(read);
  TFE_DeleteContext(ctx);
  EXPECT_HOLDS(value, 11, 22);
}

enum { STEP_STATS = 1, DEV_STATS = 1, DEVICE = 1, NODE_STATS = 2, NODE_NAME = 1 };

static Wire export_first_device(TFE_Context* ctx) {
  TF_Buffer* metadata = TF_NewBuffer();
  OK(TFE_ContextExportRunMetadata(ctx, metadata, STATUS));
  return get_bytes(get_bytes(wire_of(metadata), STEP_STATS, 0), DEV_STATS, 0);
}

TEST(run_metadata_lists_each_op_once) {
  TFE_Context* ctx = new_context(true, 1);
  resolve(CALL(ctx, "Abs", FLOAT_HANDLE(1)));
  TFE_ContextEnableRunMetadata(ctx);
  CALL(ctx, "Square", CALL(ctx, "Neg", FLOAT_HANDLE(1)));
  Wire device = export_first_device(ctx);
  EXPECT_TEXT(text_of(get_bytes(device, DEVICE, 0)), CPU(0));
  EXPECT_INT(count_fields(device, NODE_STATS), 2);
  EXPECT_TEXT(text_of(get_bytes(get_bytes(device, NODE_STATS, 1), NODE_NAME, 0)), "Square");
  EXPECT_INT(export_first_device(ctx).size, 0);
  TFE_ContextDisableRunMetadata(ctx);
  TFE_ContextEnableGraphCollection(ctx);
  CALL(ctx, "Neg", FLOAT_HANDLE(1));
  EXPECT_INT(export_first_device(ctx).size, 0);
  TFE_ContextDisableGraphCollection(ctx);
}

TEST(run_options_ask_for_a_trace) {
  enum { TRACE_LEVEL = 1, FULL_TRACE = 3 };
  EXPECT_INT(get_int(wire_of(TF_CreateRunOptions(true)), TRACE_LEVEL), FULL_TRACE);
  EXPECT_INT(TF_CreateRunOptions(false)->length, 0);
}

static void add_up(int index, void* ctx) {
  TFE_TensorHandle *step = FLOAT_HANDLE(index), *sum = FLOAT_HANDLE(0);
  for (int i = 0; i < 2000; i++) {
    TFE_TensorHandle* next = CALL(ctx, "AddV2", sum, step);
    TFE_DeleteTensorHandle(sum);
    sum = next;
  }
  EXPECT_HOLDS(sum, 2000 * index);
}

TEST(threads_share_a_context) {
  on_threads(6, add_up, new_context(false, 1));
  on_threads(6, add_up, new_context(true, 1));
}

TEST(a_context_with_one_device_can_be_given_more) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* variable = new_variable(ctx, FLOAT_HANDLE(4));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "got 0", TFE_SetLogicalCpuDevices(ctx, 0, NULL, STATUS));
  EXPECT_ERROR(TF_UNIMPLEMENTED, "/job:other", TFE_SetLogicalCpuDevices(ctx, 3, "/job:other", STATUS));
  OK(TFE_SetLogicalCpuDevices(ctx, 3, "/job:localhost/replica:0/task:0", STATUS));
  EXPECT_INT(TF_DeviceListCount(MUST(TFE_ContextListDevices(ctx, STATUS))), 3);
  TFE_Op* op = NEW_OP(ctx, "Neg", run_op(new_read(ctx, variable)));
  OK(TFE_OpSetDevice(op, CPU(2), STATUS));
  TFE_TensorHandle* y = run_op(op);
  EXPECT_TEXT(MUST(TFE_TensorHandleDeviceName(y, STATUS)), CPU(2));
  EXPECT_HOLDS(y, -4);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "3 CPU devices already", TFE_SetLogicalCpuDevices(ctx, 2, "", STATUS));
}
