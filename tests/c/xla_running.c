// Compiling, storing and running HLO modules.
#include "modules.h"

#define RUN(executable, donate, ...)                                             \
  TF_XlaExecutableRun(executable, -1, (TF_ShapedBuffer*[]){__VA_ARGS__}, donate, \
                      COUNT_OF(((TF_ShapedBuffer*[]){__VA_ARGS__})), STATUS)

static const TF_Bool first_donated[] = {1, 0};

static TF_Buffer* compile_aot(TF_LocalService* service, Wire module, const TF_XlaBuildOptions* options) {
  TF_Buffer* stored;
  EXPECT_INT(
      MUST(TF_LocalServiceCompileAotResults(service, module.data, module.size, NULL, -1, options, &stored, 1, STATUS)),
      1);
  return stored;
}

TEST(an_executable_is_specialised_to_layouts) {
  TF_LocalService* service = new_service(2);
  TF_XlaBuildOptions* options = TF_NewXlaBuildOptions();
  TF_XlaBuildOptionsSetResultLayout(options, matrix_shape(COLUMN_MAJOR));
  TF_XlaBuildOptionsSetDeviceOrdinal(options, 1);
  Wire module = binary_module("subtract", NO_ALIAS);
  const TF_XlaShape *layouts[] = {matrix_shape(COLUMN_MAJOR), matrix_shape(ROW_MAJOR)}, *parameters, *returned;
  TF_XlaExecutable* executable;
  OK(TF_LocalServiceCompileExecutables(service, module.data, module.size, layouts, 2, options, &executable, 1, STATUS));
  TF_DeleteXlaBuildOptions(options);
  const int64_t* order;
  EXPECT_INT(TF_XlaExecutableGetSignature(executable, &parameters, &returned), 1);
  EXPECT(TF_XlaShapeGetTuple(parameters, NULL) == 2 && TF_XlaShapeGetArray(returned, NULL, NULL, &order) == 2 &&
         order[0] == 0);
  TF_ShapedBuffer* x =
      MUST(TF_NewShapedBufferFromTensor(service, 1, MATRIX(10, 20, 30, 40, 50, 60), layouts[0], STATUS));
  TF_ShapedBuffer* y = upload(service, 1, MATRIX(1, 2, 3, 4, 5, 6));
  EXPECT(!memcmp(data_of(MUST(RUN(executable, NULL, x, y))), (float[]){9, 36, 18, 45, 27, 54}, sizeof(float[6])));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "argument 0: the buffer is f32[2,3], and", RUN(executable, NULL, y, y));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "argument 1: the buffer is on device 0",
               RUN(executable, NULL, x, upload(service, 0, MATRIX(0))));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "takes 2 arguments", RUN(executable, NULL, x));
}

TEST(a_bad_module_or_option_is_named) {
  TF_LocalService* service = new_service(1);
  TF_XlaExecutable* out = NULL;
  Wire good = identity_module(), unknown = binary_module("juggle", NO_ALIAS);
  Wire misshapen = binary_module("negate", NO_ALIAS);
  EXPECT_ERROR(TF_UNIMPLEMENTED, "juggle",
               TF_LocalServiceCompileExecutables(service, unknown.data, unknown.size, NULL, -1, NULL, &out, 1, STATUS));
  EXPECT_ERROR(
      TF_INVALID_ARGUMENT, "negate.3",
      TF_LocalServiceCompileExecutables(service, misshapen.data, misshapen.size, NULL, -1, NULL, &out, 1, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "",
               TF_LocalServiceCompileExecutables(service, good.data, good.size / 2, NULL, -1, NULL, &out, 1, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "",
               TF_LocalServiceCompileExecutables(service, good.data, good.size, NULL, 0, NULL, &out, 1, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "room",
               TF_LocalServiceCompileExecutables(service, good.data, good.size, NULL, -1, NULL, &out, 0, STATUS));
  EXPECT_ERROR(
      TF_INVALID_ARGUMENT, "replicas",
      TF_LocalServiceCompileExecutables(service, good.data, good.size, NULL, -1, for_replicas(2), &out, 1, STATUS));
  EXPECT(!out);
}

TEST(a_donated_array_is_reused_unless_it_is_shared) {
  TF_LocalService* service = new_service(1);
  TF_XlaExecutable* add = compile(service, binary_module("add", MUST_ALIAS), NULL);
  TF_ShapedBuffer *x = upload(service, 0, MATRIX(1, 2)), *y = upload(service, 0, MATRIX(10, 10));
  const void* address = data_of(x);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "must be donated", RUN(add, NULL, x, y));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "only once", RUN(add, first_donated, x, x));
  TF_ShapedBuffer* sum = MUST(RUN(add, first_donated, x, y));
  EXPECT(data_of(sum) == address);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "donated", TF_ShapedBufferToTensor(x, STATUS));
  EXPECT_INT(TF_XlaShapeGetArray(TF_ShapedBufferShape(x), NULL, NULL, NULL), 2);
  TFE_TensorHandle* reader = MUST(TF_ShapedBufferToTensorHandle(sum, new_context(false, 1), STATUS));
  EXPECT_VALUE(MUST(RUN(add, first_donated, sum, y)), 21, 22, 0, 0, 0, 0);
  EXPECT_HOLDS(reader, 11, 12, 0, 0, 0, 0);
}

TEST(stored_bytes_load_in_another_service_unless_damaged) {
  TF_Buffer* stored = compile_aot(new_service(1), binary_module("multiply", NO_ALIAS), NULL);
  TF_LocalService* service = new_service(1);
  TF_ShapedBuffer* x = upload(service, 0, MATRIX(1, 2, 3));
  EXPECT_VALUE(
      MUST(RUN(MUST(TF_LocalServiceLoadAotResult(service, stored->data, stored->length, NULL, STATUS)), NULL, x, x)), 1,
      4, 9, 0, 0, 0);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "",
               TF_LocalServiceLoadAotResult(service, stored->data, stored->length - 1, NULL, STATUS));
  ((char*)stored->data)[stored->length / 2] ^= 1;
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "",
               TF_LocalServiceLoadAotResult(service, stored->data, stored->length, NULL, STATUS));
  TF_DeleteBuffer(stored);
  stored = compile_aot(new_service(2), all_reduce_module(), for_replicas(2));
  EXPECT_ERROR(TF_FAILED_PRECONDITION, "2 replicas",
               TF_LocalServiceLoadAotResult(service, stored->data, stored->length, NULL, STATUS));
}

TEST(replicas_succeed_or_fail_together) {
  TF_LocalService* service = new_service(2);
  TF_XlaExecutable* sum = compile(service, all_reduce_module(), for_replicas(2));
  TF_ShapedBuffer *x = upload(service, 0, MATRIX(1, 2)), *y = upload(service, 1, MATRIX(30, 40)), *results[2] = {0};
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "2 replicas", RUN(sum, NULL, x));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "replica 1: argument 0",
               TF_XlaExecutableRunReplicated(sum, (TF_ShapedBuffer*[]){x, x}, first_donated, 1, results, 2, STATUS));
  EXPECT(!results[0] && stats_of(service, 0).live_bytes == 64 && stats_of(service, 0).program_bytes == 0);
  OK(TF_XlaExecutableRunReplicated(sum, (TF_ShapedBuffer*[]){x, y}, first_donated, 1, results, 2, STATUS));
  for (int replica = 0; replica < 2; replica++) {
    EXPECT_INT(TF_ShapedBufferDeviceOrdinal(results[replica]), replica);
    EXPECT_VALUE(results[replica], 31, 42, 0, 0, 0, 0);
  }
}

typedef struct Pool {
  bool exhausted;
  int taken, out;
} Pool;

static void* take(void* user_data, int device, size_t size, size_t alignment) {
  Pool* pool = user_data;
  void* block = NULL;
  if (device != 0 || pool->exhausted || posix_memalign(&block, alignment, size)) return NULL;
  pool->taken++;
  pool->out++;
  return block;
}

static void give_back(void* user_data, int device, void* data, size_t size) {
  memset(data, device, size);
  free(data);
  ((Pool*)user_data)->out--;
}

TEST(temporaries_come_from_the_callers_allocator) {
  TF_LocalService* service = new_service(1);
  TF_XlaBuildOptions* options = TF_NewXlaBuildOptions();
  Pool pool = {.exhausted = true};
  TF_XlaBuildOptionsSetDeviceAllocator(options, take, NULL, &pool);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "deallocate", TF_LocalServiceLoadAotResult(service, "", 0, options, STATUS));
  TF_XlaBuildOptionsSetDeviceAllocator(options, take, give_back, &pool);
  TF_XlaExecutable* executable = compile(service, two_dots_module(), options);
  TF_ShapedBuffer* x = upload(service, 0, MATRIX(2, 0, 0, 0, 3, 0));
  EXPECT_ERROR(TF_RESOURCE_EXHAUSTED, "allocator", RUN(executable, first_donated, x));
  pool.exhausted = false;
  EXPECT_VALUE(MUST(RUN(executable, NULL, x)), 8, 0, 0, 0, 27, 0);
  EXPECT(pool.taken == 1 && pool.out == 0);
}

TEST(a_program_is_loaded_by_a_run_until_flushed_or_deleted) {
  TF_LocalService* service = new_service(1);
  TF_XlaExecutable* add = compile(service, binary_module("add", NO_ALIAS), NULL);
  TF_ShapedBuffer* x = upload(service, 0, MATRIX(4));
  for (int round = 0; round < 2; round++) {
    OK(TF_ReshardFlushProgramMemory(service, 0, STATUS));
    EXPECT_INT(stats_of(service, 0).program_bytes, 0);
    EXPECT_VALUE(MUST(RUN(add, NULL, x, x)), 8, 0, 0, 0, 0, 0);
    EXPECT(stats_of(service, 0).program_bytes > 0);
  }
  TF_DeleteXlaExecutable(add);
  EXPECT_INT(stats_of(service, 0).program_bytes, 0);
}

typedef struct Shared {
  TF_LocalService* service;
  TF_XlaExecutable* add;
} Shared;

static void count_or_disturb(int thread, void* argument) {
  enum { ROUNDS = 200 };
  Shared* shared = argument;
  TF_ShapedBuffer *total = upload(shared->service, 0, MATRIX(0)), *one = upload(shared->service, 0, MATRIX(1));
  for (int i = 0; i < ROUNDS; i++) {
    if (thread == 0) OK(TF_ReshardPerformCompaction(shared->service, 0, STATUS));
    if (thread == 1) OK(TF_ReshardFlushProgramMemory(shared->service, 0, STATUS));
    TF_ShapedBuffer* next = MUST(RUN(shared->add, first_donated, total, one));
    TF_DeleteShapedBuffer(total);
    total = next;
  }
  EXPECT_VALUE(total, ROUNDS, 0, 0, 0, 0, 0);
  TF_DeleteShapedBuffer(total);
  TF_DeleteShapedBuffer(one);
}

TEST(runs_go_on_through_compaction_and_flushing) {
  Shared shared = {.service = new_service(1)};
  shared.add = compile(shared.service, binary_module("add", MAY_ALIAS), NULL);
  on_threads(4, count_or_disturb, &shared);
  EXPECT_INT(stats_of(shared.service, 0).live_bytes, 0);
}
