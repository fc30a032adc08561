// Eager ops: inputs, attributes, reuse and errors.
#include "harness.h"

static TFE_TensorHandle* matrix(void) { return new_handle(new_tensor(TF_FLOAT, SHAPE(2, 2), (float[]){1, 2, 3, 4})); }

TEST(an_op_describes_itself) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle *x = FLOAT_HANDLE(1), *y = FLOAT_HANDLE(2);
  TFE_Op* op = new_op(ctx, "ConcatV2", NULL, 0);
  OK(TFE_OpAddInputList(op, ARRAY(TFE_TensorHandle*, x, y, x), STATUS));
  OK(TFE_OpAddInput(op, MUST(TFE_NewTensorHandleFromScalar(TF_INT32, &(int32_t){0}, 4, STATUS)), STATUS));
  EXPECT_TEXT(MUST(TFE_OpGetName(op, STATUS)), "ConcatV2");
  EXPECT(MUST(TFE_OpGetContext(op, STATUS)) == ctx);
  EXPECT_INT(MUST(TFE_OpGetFlatInputCount(op, STATUS)), 4);
  EXPECT(MUST(TFE_OpGetFlatInput(op, 1, STATUS)) == y);
  TFE_DeleteTensorHandle(y);
  EXPECT_HOLDS(MUST(TFE_OpGetFlatInput(op, 1, STATUS)), 2);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "4 inputs", TFE_OpGetFlatInput(op, 4, STATUS));
  EXPECT_INT(MUST(TFE_OpGetInputLength(op, "values", STATUS)), 3);
  EXPECT_INT(MUST(TFE_OpGetOutputLength(op, "output", STATUS)), 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "\"values\"", TFE_OpGetInputLength(op, "valves", STATUS));
  EXPECT_HOLDS(run_op(op), 1, 2, 1);
}

TEST(types_of_attributes) {
  TFE_Context* ctx = new_context(false, 1);
  unsigned char is_list;
  EXPECT(MUST(TFE_OpNameGetAttrType(ctx, "Conv2D", "strides", &is_list, STATUS)) == TF_ATTR_INT && is_list);
  TFE_Op* op = new_op(ctx, "MatMul", NULL, 0);
  EXPECT(MUST(TFE_OpGetAttrType(op, "transpose_a", &is_list, STATUS)) == TF_ATTR_BOOL && !is_list);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "transpose_b", TFE_OpGetAttrType(op, "transpose_c", &is_list, STATUS));
}

enum { ATTR_LIST = 1, ATTR_S, ATTR_I, ATTR_F, ATTR_B, ATTR_TYPE, ATTR_SHAPE, ATTR_TENSOR };

// Returns the serialized AttrValue of one attribute.
static Wire attr_of(TFE_Op* op, const char* name) {
  enum { ENTRY = 2, KEY = 1, VALUE = 2 };
  TF_Buffer* list = TF_NewBuffer();
  OK(TFE_OpAttrsSerialize(TFE_OpGetAttrs(op), list, STATUS));
  for (int i = 0; i < count_fields(wire_of(list), ENTRY); i++) {
    Wire entry = get_bytes(wire_of(list), ENTRY, i);
    if (!strcmp(text_of(get_bytes(entry, KEY, 0)), name)) return get_bytes(entry, VALUE, 0);
  }
  FAIL("there is no attribute %s", name);
}

static Wire list_of(TFE_Op* op, const char* name, int field, int nth) {
  return get_bytes(get_bytes(attr_of(op, name), ATTR_LIST, 0), field, nth);
}

TEST(each_kind_of_attribute_is_kept_and_copied) {
  enum { DIM = 2, SIZE = 1, UNKNOWN_RANK = 3, DTYPE = 1 };
  TFE_Context* ctx = new_context(false, 1);
  TFE_Op *source = new_op(ctx, "NoOp", NULL, 0), *op = new_op(ctx, "NoOp", NULL, 0);
  TFE_OpSetAttrString(source, "s", "abc", 2);
  TFE_OpSetAttrInt(source, "i", -5);
  TFE_OpSetAttrFloat(source, "f", 0.5f);
  TFE_OpSetAttrBool(source, "b", 2);
  TFE_OpSetAttrType(source, "type", TF_HALF);
  OK(TFE_OpSetAttrShape(source, "shape", SHAPE(3, -1), STATUS));
  OK(TFE_OpSetAttrTensor(source, "tensor", INT_VECTOR(1), STATUS));
  TFE_OpSetAttrStringList(source, "ss", (const void*[]){"x", "yz"}, ARRAY(size_t, 1, 2));
  TFE_OpSetAttrIntList(source, "is", ARRAY(int64_t, 'h', 'i'));
  TFE_OpSetAttrFloatList(source, "fs", ARRAY(float, 1, 2));
  TFE_OpSetAttrBoolList(source, "bs", ARRAY(unsigned char, 1, 9));
  TFE_OpSetAttrTypeList(source, "types", ARRAY(TF_DataType, TF_INT32, TF_STRING));
  OK(TFE_OpSetAttrShapeList(source, "shapes", (const int64_t*[]){(int64_t[]){4}, NULL}, ARRAY(int, 1, -1), STATUS));
  Wire value = int_field(ATTR_I, 42);
  OK(TFE_OpSetAttrValueProto(source, "proto", value.data, value.size, STATUS));
  TFE_OpSetAttrInt(source, "own", 1);
  TFE_OpSetAttrInt(op, "own", 2);
  TFE_OpAddAttrs(op, TFE_OpGetAttrs(source));
  TFE_DeleteOp(source);

  EXPECT_TEXT(text_of(get_bytes(attr_of(op, "s"), ATTR_S, 0)), "ab");
  EXPECT_INT(get_int(attr_of(op, "i"), ATTR_I), -5);
  EXPECT(!memcmp(get_bytes(attr_of(op, "f"), ATTR_F, 0).data, &(float){0.5f}, 4));
  EXPECT_INT(get_int(attr_of(op, "b"), ATTR_B), 1);
  EXPECT_INT(get_int(attr_of(op, "type"), ATTR_TYPE), TF_HALF);
  EXPECT_INT(get_int(get_bytes(get_bytes(attr_of(op, "shape"), ATTR_SHAPE, 0), DIM, 1), SIZE), -1);
  EXPECT_INT(get_int(get_bytes(attr_of(op, "tensor"), ATTR_TENSOR, 0), DTYPE), TF_INT32);
  EXPECT_TEXT(text_of(list_of(op, "ss", ATTR_S, 1)), "yz");
  EXPECT_TEXT(text_of(list_of(op, "is", ATTR_I, 0)), "hi");
  EXPECT(!memcmp(list_of(op, "fs", ATTR_F, 0).data, (float[]){1, 2}, 8));
  EXPECT_TEXT(text_of(list_of(op, "bs", ATTR_B, 0)), "\1\1");
  EXPECT_TEXT(text_of(list_of(op, "types", ATTR_TYPE, 0)), ((char[]){TF_INT32, TF_STRING, 0}));
  EXPECT_INT(get_int(list_of(op, "shapes", ATTR_SHAPE, 1), UNKNOWN_RANK), 1);
  EXPECT_INT(get_int(attr_of(op, "proto"), ATTR_I), 42);
  EXPECT_INT(get_int(attr_of(op, "own"), ATTR_I), 2);
}

TEST(attributes_choose_the_kernel) {
  TFE_Context* ctx = new_context(false, 1);
  EXPECT_HOLDS(CALL(ctx, "MatMul", matrix(), matrix()), 7, 10, 15, 22);
  TFE_Op* op = NEW_OP(ctx, "MatMul", matrix(), matrix());
  TFE_OpSetAttrBool(op, "transpose_a", true);
  EXPECT_HOLDS(run_op(op), 10, 14, 14, 20);
}

TEST(reset_forgets_all_but_the_context) {
  TFE_Op* op = NEW_OP(new_context(false, 2), "MatMul", matrix());
  TFE_OpSetAttrBool(op, "transpose_a", true);
  OK(TFE_OpReset(op, "Neg", CPU(1), STATUS));
  EXPECT_TEXT(MUST(TFE_OpGetDevice(op, STATUS)), CPU(1));
  EXPECT_ERROR(TF_NOT_FOUND, "Nag", TFE_OpReset(op, "Nag", NULL, STATUS));
  OK(TFE_OpReset(op, "MatMul", NULL, STATUS));
  EXPECT_TEXT(TFE_OpGetDevice(op, STATUS), "");
  for (int i = 0; i < 2; i++) OK(TFE_OpAddInput(op, matrix(), STATUS));
  EXPECT_HOLDS(run_op(op), 7, 10, 15, 22);
}

TEST(a_consumed_input_becomes_the_output_unless_it_is_shared) {
  TFE_Context* ctx = new_context(false, 1);
  for (int shared = 0; shared < 2; shared++) {
    TFE_TensorHandle* x = FLOAT_HANDLE(1, 2);
    TFE_TensorHandle* other = shared ? MUST(TFE_TensorHandleCopySharingTensor(x, STATUS)) : NULL;
    void* memory = TFE_TensorHandleDevicePointer(x, STATUS);
    TFE_Op* op = new_op(ctx, "Neg", NULL, 0);
    OK(TFE_OpConsumeInput(op, x, STATUS));
    EXPECT_ERROR(TF_INVALID_ARGUMENT, "deleted", TFE_TensorHandleGetStatus(x, STATUS));
    TFE_TensorHandle* y = run_op(op);
    EXPECT_INT(TFE_TensorHandleDevicePointer(y, STATUS) == memory, !shared);
    EXPECT_HOLDS(y, -1, -2);
    if (shared) EXPECT_HOLDS(other, 1, 2);
  }
}

TEST(several_results_need_room) {
  TFE_Op* op = new_op(new_context(false, 1), "Unpack", NULL, 0);
  TFE_OpSetAttrInt(op, "num", 2);
  TFE_TensorHandle* rows[3] = {0};
  OK(TFE_OpAddInput(op, matrix(), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "2 results", TFE_Execute(op, rows, &(int){1}, STATUS));
  int count = 3;
  OK(TFE_OpAddInput(op, matrix(), STATUS));
  OK(TFE_Execute(op, rows, &count, STATUS));
  EXPECT(count == 2 && !rows[2]);
  EXPECT_HOLDS(rows[1], 3, 4);
}

TEST(errors_name_the_cause_and_leave_the_context_usable) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* pair = FLOAT_HANDLE(1, 2);
  EXPECT_ERROR(TF_NOT_FOUND, "\"Frobnicate\"", TFE_NewOp(ctx, "Frobnicate", STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "[3]", try_op(NEW_OP(ctx, "AddV2", pair, FLOAT_HANDLE(1, 2, 3))));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "int32", try_op(NEW_OP(ctx, "AddV2", pair, new_handle(INT_VECTOR(1)))));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "2 inputs", try_op(NEW_OP(ctx, "AddV2", pair)));
  EXPECT_ERROR(TF_NOT_FOUND, "DstT", try_op(NEW_OP(ctx, "Cast", pair)));
  EXPECT_HOLDS(CALL(ctx, "AddV2", pair, pair), 2, 4);
}

TEST(inputs_keep_their_order_however_many_and_however_added) {
  TFE_Op* op = new_op(new_context(false, 1), "Pack", NULL, 0);
  TFE_OpSetAttrInt(op, "N", 13);
  TFE_OpSetAttrType(op, "T", TF_FLOAT);
  TFE_TensorHandle* inputs[13];
  for (int i = 0; i < 13; i++) inputs[i] = FLOAT_HANDLE(i);
  for (int i = 0; i < 13; i++) OK((i == 2 ? TFE_OpConsumeInput : TFE_OpAddInput)(op, inputs[i], STATUS));
  for (int i = 3; i < 13; i++) TFE_DeleteTensorHandle(inputs[i]);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "deleted", TFE_OpAddInput(op, inputs[12], STATUS));
  EXPECT_HOLDS(run_op(op), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
}

static void run_on_this_thread(int index, void* op) { EXPECT_HOLDS(run_op(op), index - 1); }

TEST(an_op_may_move_to_another_thread) {
  on_threads(1, run_on_this_thread, NEW_OP(new_context(false, 1), "Neg", FLOAT_HANDLE(1)));
}

TEST(a_view_of_attributes_follows_later_inputs) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_Op *source = new_op(ctx, "Neg", NULL, 0), *copy = new_op(ctx, "NoOp", NULL, 0);
  const TFE_OpAttrs* view = TFE_OpGetAttrs(source);
  OK(TFE_OpAddInput(source, FLOAT_HANDLE(1), STATUS));
  TFE_OpAddAttrs(copy, view);
  EXPECT_INT(get_int(attr_of(copy, "T"), ATTR_TYPE), TF_FLOAT);
}

TEST(deleting_an_op_releases_its_inputs_at_once) {
  for (int looked_at = 0; looked_at < 2; looked_at++) {
    atomic_int freed = 0;
    TFE_TensorHandle* x =
        new_handle(TF_NewTensor(TF_FLOAT, SHAPE(16), aligned_alloc(64, 64), 64, free_and_count, &freed));
    TFE_Op* op = NEW_OP(new_context(false, 1), "Neg", x);
    if (looked_at) EXPECT_INT(TFE_OpGetFlatInputCount(op, STATUS), 1);
    TFE_DeleteTensorHandle(x);
    EXPECT_INT(freed, 0);
    TFE_DeleteOp(op);
    EXPECT_INT(freed, 1);
  }
}
