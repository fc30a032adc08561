// DLPack, as its header specifies it.
#include "tensorflow/c/eager/dlpack.h"

#include "harness.h"

// The layout that DLPack gives a DLManagedTensor.
typedef struct Managed {
  void* data;
  int32_t device_type, device_id, rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
  void* context;
  void (*deleter)(struct Managed*);
} Managed;

enum { DL_CPU = 1, DL_CUDA, DL_CUDA_HOST };
enum { DL_INT, DL_UINT, DL_FLOAT, DL_OPAQUE, DL_BFLOAT, DL_COMPLEX, DL_BOOL };

static atomic_int freed;

TEST(exported_memory_stays_alive) {
  float* data = memcpy(aligned_alloc(64, 64), (float[]){3, 4}, 8);
  TFE_TensorHandle* h = new_handle(TF_NewTensor(TF_FLOAT, SHAPE(2), data, 8, free_and_count, &freed));
  Managed* out = MUST(TFE_HandleToDLPack(h, STATUS));
  TFE_DeleteTensorHandle(h);
  EXPECT(out->device_type == DL_CPU && out->rank == 1 && out->shape[0] == 2 && out->code == DL_FLOAT &&
         out->bits == 32);
  EXPECT(freed == 0 && ((float*)out->data)[1] == 4);
  TFE_CallDLManagedTensorDeleter(out);
  EXPECT_INT(freed, 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "string",
               TFE_HandleToDLPack(new_handle(new_strings(ARRAY(const char*, "a"))), STATUS));
}

static void count_deletion(Managed* managed) { ++*(atomic_int*)managed->context; }

TEST(a_tensor_is_taken_over_only_on_success) {
  TFE_Context* ctx = new_context(false, 1);
  float data[] = {0, 1, 2, 3, 4};
  int64_t strides[] = {1, 2};
  Managed in = {data,   DL_CUDA,       0, 2, DL_FLOAT, 32, 1, (int64_t[]){2, 2}, strides, sizeof(float),
                &freed, count_deletion};
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "device type 2", TFE_HandleFromDLPack(&in, STATUS, ctx));
  in.device_type = DL_CPU;
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "strides", TFE_HandleFromDLPack(&in, STATUS, ctx));
  in.strides = NULL;
  TFE_TensorHandle* h = MUST(TFE_HandleFromDLPack(&in, STATUS, ctx));
  EXPECT(freed == 0 && TFE_TensorHandleDevicePointer(h, STATUS) == data + 1);
  EXPECT_HOLDS(CALL(ctx, "Neg", h), -1, -2, -3, -4);
  TFE_DeleteTensorHandle(h);
  EXPECT_INT(freed, 1);
}

static Managed* export(TFE_TensorHandle* h) { return MUST(TFE_HandleToDLPack(h, STATUS)); }

TEST(each_dtype_has_its_code_and_comes_back) {
  TFE_Context* ctx = new_context(false, 1);
  const int cases[][3] = {
      {TF_INT8, DL_INT, 8},       {TF_INT16, DL_INT, 16},       {TF_INT32, DL_INT, 32},   {TF_INT64, DL_INT, 64},
      {TF_UINT8, DL_UINT, 8},     {TF_UINT16, DL_UINT, 16},     {TF_UINT32, DL_UINT, 32}, {TF_UINT64, DL_UINT, 64},
      {TF_HALF, DL_FLOAT, 16},    {TF_FLOAT, DL_FLOAT, 32},     {TF_DOUBLE, DL_FLOAT, 64}, {TF_BFLOAT16, DL_BFLOAT, 16},
      {TF_COMPLEX64, DL_COMPLEX, 64}, {TF_COMPLEX128, DL_COMPLEX, 128}, {TF_BOOL, DL_BOOL, 8},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Managed* out = export(new_handle(new_tensor(cases[i][0], SHAPE(2, 3), lasting(96))));
    EXPECT(out->code == cases[i][1] && out->bits == cases[i][2] && out->lanes == 1 && out->byte_offset == 0);
    EXPECT(out->strides[0] == 3 && out->strides[1] == 1);  // In elements, not bytes.
    TFE_TensorHandle* back = MUST(TFE_HandleFromDLPack(out, STATUS, ctx));
    EXPECT(TFE_TensorHandleDataType(back) == (TF_DataType)cases[i][0] &&
           TFE_TensorHandleDevicePointer(back, STATUS) == out->data);
  }
}

TEST(an_export_is_on_device_zero_and_has_no_data_if_it_is_empty) {
  TFE_Context* ctx = new_context(false, 2);
  Managed* empty = export(new_handle(new_tensor(TF_FLOAT, SHAPE(3, 0), NULL)));
  EXPECT(!empty->data && empty->rank == 2 && empty->shape[0] == 3 && empty->shape[1] == 0);
  EXPECT_INT(MUST(TFE_TensorHandleDim(MUST(TFE_HandleFromDLPack(empty, STATUS, ctx)), 0, STATUS)), 3);
  Managed* scalar = export(
      MUST(TFE_TensorHandleCopyToDevice(new_handle(new_tensor(TF_FLOAT, SCALAR, &(float){5})), ctx, CPU(1), STATUS)));
  EXPECT(scalar->device_id == 0 && scalar->rank == 0 && *(float*)scalar->data == 5);
  scalar->deleter(scalar);
}

TEST(what_the_specification_allows_is_read) {
  TFE_Context* ctx = new_context(false, 1);
  static float data[] = {1, 2};
  char* odd = memcpy((char*)lasting(16) + 1, data, sizeof data);
  int64_t shape[] = {1, 2}, any_stride[] = {77, 1};
  Managed cases[] = {
      {data, DL_CPU, 0, 2, DL_FLOAT, 32, 1, shape, any_stride, 0, NULL, NULL},  // No deleter.
      {data, DL_CUDA_HOST, 0, 2, DL_FLOAT, 32, 1, shape, NULL, 0, (void*)1, NULL},
      {odd - 1, DL_CPU, 0, 2, DL_FLOAT, 32, 1, shape, NULL, 1, &freed, count_deletion},  // It is copied, to align it.
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    TFE_TensorHandle* h = MUST(TFE_HandleFromDLPack(&cases[i], STATUS, ctx));
    EXPECT_HOLDS(CALL(ctx, "Neg", h), -1, -2);
    TFE_DeleteTensorHandle(h);
  }
  EXPECT(freed == 1 && data[0] == 1);
}

TEST(what_cannot_be_read_is_refused) {
  TFE_Context* ctx = new_context(false, 1);
  float data[8];
  int64_t two[] = {2}, negative[] = {-1}, huge[] = {INT64_MAX};
  const struct {
    Managed in;
    const char* words;
  } cases[] = {
      {{data, DL_CPU, 0, 1, DL_FLOAT, 32, 4, two, NULL, 0, &freed, count_deletion}, "4 lanes"},
      {{data, DL_CPU, 0, 1, DL_BOOL, 1, 1, two, NULL, 0, &freed, count_deletion}, "1 bits"},
      {{data, DL_CPU, 0, 1, DL_OPAQUE, 64, 1, two, NULL, 0, &freed, count_deletion}, "code 3"},
      {{data, DL_CPU, 9, 1, DL_FLOAT, 32, 1, two, NULL, 0, &freed, count_deletion}, "number 9"},
      {{data, DL_CPU, 0, -1, DL_FLOAT, 32, 1, two, NULL, 0, &freed, count_deletion}, "-1 elements"},
      {{data, DL_CPU, 0, 1, DL_FLOAT, 32, 1, NULL, NULL, 0, &freed, count_deletion}, "shape is NULL"},
      {{data, DL_CPU, 0, 1, DL_FLOAT, 32, 1, negative, NULL, 0, &freed, count_deletion}, ""},
      {{data, DL_CPU, 0, 1, DL_FLOAT, 32, 1, huge, NULL, 0, &freed, count_deletion}, ""},
      {{data + 1, DL_CPU, 0, 1, DL_FLOAT, 32, 1, two, negative, 0, &freed, count_deletion}, "strides"},
      {{NULL, DL_CPU, 0, 1, DL_FLOAT, 32, 1, two, NULL, 256, &freed, count_deletion}, "is NULL"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    if (TFE_HandleFromDLPack((void*)&cases[i].in, STATUS, ctx) || !*TF_Message(STATUS) ||
        !strstr(TF_Message(STATUS), cases[i].words)) {
      FAIL("case %d says \"%s\"", i, TF_Message(STATUS));
    }
  }
  EXPECT_INT(freed, 0);
}

static void call_deleter(void* managed) { ((Managed*)managed)->deleter(managed); }
static void call_deleter_on_thread(int index, void* managed) { (void)index, call_deleter(managed); }

TEST(the_deleter_may_be_called_by_a_new_thread_or_a_forked_child) {
  TFE_TensorHandle* h =
      new_handle(TF_NewTensor(TF_UINT8, SHAPE(64), aligned_alloc(64, 64), 64, free_and_count, &freed));
  Managed* out = export(h);
  TFE_DeleteTensorHandle(h);
  in_forked_child(call_deleter, out);
  on_threads(1, call_deleter_on_thread, out);
  EXPECT_INT(freed, 1);
}
