// TF_Tensor.
#include <malloc.h>

#include "harness.h"

TEST(allocated_tensor_describes_itself) {
  TF_Tensor* t = TF_AllocateTensor(TF_DOUBLE, SHAPE(2, 3), 48);
  EXPECT(TF_TensorType(t) == TF_DOUBLE && TF_NumDims(t) == 2 && TF_Dim(t, 0) == 2 && TF_Dim(t, 1) == 3);
  EXPECT(TF_TensorElementCount(t) == 6 && TF_TensorByteSize(t) == 48);
  EXPECT(TF_TensorIsAligned(t) && (uintptr_t)TF_TensorData(t) % TF_TensorDefaultAlignment() == 0);
  EXPECT(TF_Dim(t, 2) == -1 && strstr(take_stderr(), "no dimension 2"));
  EXPECT_INT(TF_TensorElementCount(TF_AllocateTensor(TF_FLOAT, SHAPE(1LL << 40, 0), 0)), 0);
}

TEST(sizes_of_dtypes) {
  const struct {
    TF_DataType dtype;
    int size;
  } cases[] = {{TF_BOOL, 1},        {TF_HALF, 2},   {TF_BFLOAT16, 2}, {TF_UINT32, 4},
               {TF_COMPLEX128, 16}, {TF_STRING, 0}, {TF_VARIANT, 0}};
  for (int i = 0; i < COUNT_OF(cases); i++) EXPECT_INT(TF_DataTypeSize(cases[i].dtype), cases[i].size);
}

TEST(impossible_tensors_are_null) {
  EXPECT(!TF_AllocateTensor(TF_FLOAT, SHAPE(3), 11));
  EXPECT(!TF_AllocateTensor(TF_FLOAT, SHAPE(2, -3), 24));
  EXPECT(!TF_AllocateTensor(TF_FLOAT, SHAPE(INT64_MAX, 4), 16));
  EXPECT(!TF_AllocateTensor(TF_FLOAT, SHAPE(1LL << 50), 1ULL << 52));
  EXPECT(!TF_AllocateTensor(TF_FLOAT, SCALAR, SIZE_MAX));
  EXPECT(!TF_AllocateTensor((TF_DataType)77, SCALAR, 4));
}

TEST(aligned_memory_is_used_in_place_until_its_last_user_goes) {
  atomic_int freed = 0;
  float* data = aligned_alloc(64, 64);
  TF_Tensor* t = TF_NewTensor(TF_FLOAT, SHAPE(16), data, 64, free_and_count, &freed);
  EXPECT(TF_TensorData(t) == data && !TF_TensorMaybeMove(t));
  TFE_TensorHandle* handle = new_handle(t);
  EXPECT_INT(freed, 0);
  TFE_DeleteTensorHandle(handle);
  EXPECT_INT(freed, 1);
}

static void only_count(void* data, size_t length, void* calls) { free_and_count(NULL, data ? length : 0, calls); }

TEST(unaligned_memory_is_copied_and_released_at_once) {
  atomic_int released = 0;
  _Alignas(64) float data[] = {0, 1, 2};
  TF_Tensor* t = TF_NewTensor(TF_FLOAT, SHAPE(2), data + 1, 8, only_count, &released);
  EXPECT(released == 1 && TF_TensorIsAligned(t));
  EXPECT_FLOATS(t, 1, 2);
  TF_DeleteTensor(t);
  EXPECT_INT(released, 1);
}

TEST(short_memory_is_refused_and_released) {
  atomic_int freed = 0;
  EXPECT(!TF_NewTensor(TF_FLOAT, SHAPE(17), aligned_alloc(64, 64), 64, free_and_count, &freed));
  EXPECT(freed == 1 && strstr(take_stderr(), "needs 68 bytes"));
}

TEST(only_an_unshared_tensor_can_be_moved) {
  TF_Tensor* t = FLOAT_VECTOR(1);
  TFE_TensorHandle* sharer = MUST(TFE_NewTensorHandle(t, STATUS));
  EXPECT(!TF_TensorMaybeMove(t));
  TFE_DeleteTensorHandle(sharer);
  EXPECT(TF_TensorMaybeMove(t) == t);
}

TEST(set_shape_stays_within_the_memory) {
  TF_Tensor* t = FLOAT_VECTOR(1, 2, 3, 4);
  TF_SetShape(t, SHAPE(2, 2));
  TF_SetShape(t, SHAPE(5));
  EXPECT(TF_NumDims(t) == 2 && TF_Dim(t, 0) == 2);
  TF_SetShape(t, SHAPE(3));
  EXPECT_HOLDS(new_handle(t), 1, 2, 3);
}

TEST(bitcast_shares_memory) {
  TF_Tensor *from = INT_VECTOR(0x3f800000, 0x40000000), *to = INT_VECTOR(0);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "8 bytes", TF_TensorBitcastFrom(from, TF_FLOAT, to, SHAPE(3), STATUS));
  OK(TF_TensorBitcastFrom(from, TF_FLOAT, to, SHAPE(1, 2), STATUS));
  EXPECT(TF_TensorData(to) == TF_TensorData(from));
  TF_DeleteTensor(from);
  EXPECT_FLOATS(to, 1, 2);
}

TEST(from_proto) {
  enum { DTYPE = 1, TENSOR_SHAPE = 2, CONTENT = 4, DIM = 2, SIZE = 1 };
  Wire proto = MESSAGE(int_field(DTYPE, TF_FLOAT), NESTED(TENSOR_SHAPE, NESTED(DIM, int_field(SIZE, 2))),
                       bytes_field(CONTENT, (Wire){(const char*)(float[]){5, 6}, 8}));
  TF_Tensor* t = INT_VECTOR(0);
  OK(TF_TensorFromProto(&(TF_Buffer){proto.data, proto.size, NULL}, t, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "TensorProto",
               TF_TensorFromProto(&(TF_Buffer){proto.data, proto.size - 1, NULL}, t, STATUS));
  EXPECT_FLOATS(t, 5, 6);
}

TEST(strings_of_each_length_survive_a_handle) {
  const char* texts[] = {"", "exactly twenty-two b..", "twenty-three bytes long", "\xff\xfe not UTF-8"};
  const TF_TString* back = TF_TensorData(resolve(new_handle(new_strings(texts, COUNT_OF(texts)))));
  for (int i = 0; i < COUNT_OF(texts); i++) {
    EXPECT_TEXT(text_of((Wire){TF_StringGetDataPointer(&back[i]), TF_StringGetSize(&back[i])}), texts[i]);
  }
}

enum { LONG_STRING = 1 << 20 };

static size_t malloced(void) {
#if __GLIBC_PREREQ(2, 33)
  struct mallinfo2 heap = mallinfo2();
#else
  struct mallinfo heap = mallinfo();
#endif
  return heap.uordblks + heap.hblkhd;
}

TEST(an_allocated_tensor_frees_the_strings_that_were_put_in_it) {
  const char* text = lasting(LONG_STRING);
  size_t before = malloced();
  for (int round = 0; round < 12; round++) {
    TF_Tensor* t = TF_AllocateTensor(TF_STRING, SHAPE(1), 3 * sizeof(TF_TString));
    TF_TString* strings = TF_TensorData(t);
    TF_SetShape(t, SHAPE(2));
    for (int i = 0; i < 2; i++) TF_StringCopy(&strings[i], text, LONG_STRING);
    memset(&strings[2], TF_TSTR_LARGE, sizeof *strings);  // What lies past the shape is no string.
    if (round % 3 == 0) TF_StringDealloc(&strings[0]);
    if (round % 3 == 1) TF_SetShape(t, SHAPE(1));
    TFE_TensorHandle* handle = new_handle(t);
    TF_Tensor* back = resolve(handle);
    EXPECT_INT(TF_StringGetSize(TF_TensorData(back)), round % 3 ? LONG_STRING : 0);
    TF_DeleteTensor(back);
    TFE_DeleteTensorHandle(handle);
  }
  EXPECT(malloced() < before + LONG_STRING);
}

TEST(strings_in_the_callers_memory_stay_the_callers) {
  const char text[] = "too long to lie in the struct itself";
  TF_TString string;
  TF_StringInit(&string);
  TF_StringCopy(&string, text, sizeof text);
  TF_DeleteTensor(TF_NewTensor(TF_STRING, SCALAR, &string, sizeof string, NULL, NULL));
  EXPECT_TEXT(TF_StringGetDataPointer(&string), text);
  TF_StringDealloc(&string);
}
