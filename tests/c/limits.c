// The settings that bound what a model may use, set as a host sets them: after the library has started.
#include <sys/resource.h>

#include "harness.h"

enum { MEBIBYTE = 1 << 20 };

static TFE_Op* new_fill(TFE_Context* ctx, int count, TF_Tensor* value) {
  return NEW_OP(ctx, "Fill", new_handle(INT_VECTOR(count)), new_handle(value));
}

static TF_Tensor* one_float(void) { return new_tensor(TF_FLOAT, SCALAR, &(float){1}); }

static TFE_TensorHandle* scalar_text(TFE_Context* ctx, const char* text) {
  return CALL(ctx, "Reshape", new_handle(new_strings(&text, 1)), new_handle(new_vector(TF_INT32, &(int32_t){0}, 0)));
}

TEST(the_memory_limit_refuses_and_the_next_call_works) {
  compute(NULL);
  setenv("TFGO_MEMORY_LIMIT", "64M", 1);
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* first = run_op(new_fill(ctx, 10 * MEBIBYTE, one_float()));
  EXPECT_ERROR(TF_RESOURCE_EXHAUSTED, "TFGO_MEMORY_LIMIT", try_op(new_fill(ctx, 14 * MEBIBYTE, one_float())));
  EXPECT(TF_AllocateTensor(TF_UINT8, SHAPE(40 * MEBIBYTE), 40 * MEBIBYTE) == NULL);
  EXPECT(strstr(take_stderr(), "TFGO_MEMORY_LIMIT") != NULL);
  TFE_DeleteTensorHandle(first);
  run_op(new_fill(ctx, 14 * MEBIBYTE, one_float()));
}

TEST(bad_settings_are_named) {
  setenv("TFGO_MEMORY_LIMIT", "plenty", 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "TFGO_MEMORY_LIMIT is \"plenty\"", TFE_NewContext(TFE_NewContextOptions(), STATUS));
  unsetenv("TFGO_MEMORY_LIMIT");
  setenv("TFGO_FILE_OPS", "no", 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "TFGO_FILE_OPS is \"no\"", TFE_NewContext(TFE_NewContextOptions(), STATUS));
}

TEST(huge_tensors_are_refused_under_ulimit) {
  TFE_Context* ctx = new_context(false, 1);
  struct rlimit old, lowered;
  EXPECT(getrlimit(RLIMIT_AS, &old) == 0);
  lowered = (struct rlimit){process_figure("VmSize") * 1024 + 512 * MEBIBYTE, old.rlim_max};
  EXPECT(setrlimit(RLIMIT_AS, &lowered) == 0);
  EXPECT_ERROR(TF_RESOURCE_EXHAUSTED, "out of memory", try_op(new_fill(ctx, 128 * MEBIBYTE, one_float())));
  EXPECT_ERROR(TF_RESOURCE_EXHAUSTED, "out of memory",
               try_op(NEW_OP(ctx, "Fill", new_handle(INT_VECTOR(32 * MEBIBYTE)), scalar_text(ctx, "a"))));
  multiply_squares(ctx, 128);
  EXPECT(setrlimit(RLIMIT_AS, &old) == 0);
}

typedef struct Limit {
  int resource;
  const char *figure, *name;
  int64_t mebibytes;  // Beyond what the process has.
} Limit;

static void start_under(void* given) {
  const Limit* limit = given;
  struct rlimit old;
  EXPECT(getrlimit(limit->resource, &old) == 0);
  struct rlimit lowered = {process_figure(limit->figure) * 1024 + limit->mebibytes * MEBIBYTE, old.rlim_max};
  EXPECT(setrlimit(limit->resource, &lowered) == 0);
  TFE_ContextOptions* options = TFE_NewContextOptions();
  if (!options) {
    EXPECT_ERROR(TF_RESOURCE_EXHAUSTED, limit->name, TFE_NewContext(options, STATUS));
    EXPECT(setrlimit(limit->resource, &old) == 0);
  }
  multiply_squares(new_context(false, 1), 128);
}

TEST(a_start_under_ulimit_works_or_is_refused_until_the_limit_is_raised) {
  if (has_sanitizer()) return;  // Its own tables need more than any of these limits.
  for (int step = 1; step <= 25; step++) {
    in_forked_child(start_under, &(Limit){RLIMIT_AS, "VmSize", "ulimit -v", 100 * step});
    in_forked_child(start_under, &(Limit){RLIMIT_DATA, "VmData", "ulimit -d", 10 * step});
  }
  const char* said = take_stderr();
  EXPECT(strstr(said, "ulimit -v") && strstr(said, "ulimit -d"));
}

TEST(without_file_ops_a_context_reaches_no_file) {
  TFE_Context* free_ctx = new_context(false, 1);
  setenv("TFGO_FILE_OPS", "0", 1);
  TFE_Context* ctx = new_context(false, 1);
  CALL(free_ctx, "WriteFile", scalar_text(ctx, "note"), scalar_text(ctx, "text"));
  EXPECT_ERROR(TF_PERMISSION_DENIED, "TFGO_FILE_OPS=0", try_op(NEW_OP(ctx, "ReadFile", scalar_text(ctx, "note"))));
}
