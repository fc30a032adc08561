// The host's floating-point state and the library's stay apart.
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "harness.h"

// Large enough for the library's threads to take part.
enum { SIDE = 700, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static uint32_t bits_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Compares bits, as the thread's modes would bend a comparison of floats.
static void expect_quotient(TFE_Context* ctx, float x, float y, float want) {
  TFE_TensorHandle* quotient = CALL(ctx, "RealDiv", new_handle(new_square(SIDE, x)), new_handle(new_square(SIDE, y)));
  const float* got = TF_TensorData(resolve(quotient));
  for (int i = 0; i < SIDE * SIDE; i++) EXPECT_INT(bits_of(got[i]), bits_of(want));
}

static bool flushes_to_zero(void) {
  volatile float least = FLT_MIN;
  return bits_of(least / 2) == 0;
}

static void flush_to_zero(void) {
  fenv_t state;
  EXPECT(!fegetenv(&state));
#if defined(__x86_64__)
  state.__mxcsr |= 0x8040;
#else
  state.__fpcr |= 1 << 24;
#endif
  EXPECT(!fesetenv(&state) && flushes_to_zero());
}

TEST(traps_do_not_fire_in_the_library) {
  if (feenableexcept(TRAPS) < 0) return;  // Most arm64 processors have none.
  for (int async = 0; async < 2; async++) expect_quotient(new_context(async, 1), 1, 0, INFINITY);
  EXPECT_INT(fegetexcept(), TRAPS);
}

TEST(the_library_rounds_to_nearest) {
  fesetround(FE_DOWNWARD);
  for (int async = 0; async < 2; async++) expect_quotient(new_context(async, 1), 1, 3, 0x1.555556p-2f);
  EXPECT_INT(fegetround(), FE_DOWNWARD);
}

TEST(subnormal_numbers_stay_exact) {
  flush_to_zero();
  for (int async = 0; async < 2; async++) expect_quotient(new_context(async, 1), 0x1p-130f, 2, 0x1p-131f);
  EXPECT(flushes_to_zero());
}

TEST(the_flags_of_exceptions_are_the_hosts_own) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle *one = FLOAT_HANDLE(1), *zero = FLOAT_HANDLE(0);
  feclearexcept(FE_ALL_EXCEPT);
  feraiseexcept(FE_INVALID);
  CALL(ctx, "RealDiv", one, zero);
  EXPECT_INT(fetestexcept(FE_ALL_EXCEPT), FE_INVALID);
}

static atomic_int seen_rounding = -1;

static void note_rounding_and_change_it(void* data, size_t length, void* unused) {
  (void)length, (void)unused;
  seen_rounding = fegetround();
  fesetround(FE_TOWARDZERO);
  TF_DeleteTensor(new_square(2, 0));
  free(data);
}

static TFE_TensorHandle* new_watched_handle(void) {
  float* data = memset(aligned_alloc(64, 64), 0, 64);
  return new_handle(TF_NewTensor(TF_FLOAT, SHAPE(16), data, 64, note_rounding_and_change_it, NULL));
}

TEST(a_callback_gets_the_modes_of_its_thread) {
  fesetround(FE_UPWARD);
  TFE_DeleteTensorHandle(new_watched_handle());
  EXPECT_INT(seen_rounding, FE_UPWARD);
  EXPECT_INT(fegetround(), FE_UPWARD);
}

TEST(the_librarys_threads_keep_the_default_modes) {
  fesetround(FE_UPWARD);
  TFE_Context* ctx = new_context(true, 1);
  TFE_TensorHandle* queue = new_queue(ctx);
  for (int round = 0; round < 5; round++) {
    // The queued op is the last to hold the memory, so the callback runs on the executor's thread.
    run_op(new_dequeue(ctx, queue));
    TFE_TensorHandle* watched = new_watched_handle();
    CALL(ctx, "Neg", watched);
    TFE_DeleteTensorHandle(watched);
    TFE_Executor *queued = TFE_ContextGetExecutorForThread(ctx), *direct = TFE_NewExecutor(false, false, 0);
    TFE_ContextSetExecutorForThread(ctx, direct);
    put_in_queue(ctx, queue, FLOAT_HANDLE(1));
    TFE_ContextSetExecutorForThread(ctx, queued);
    expect_quotient(ctx, 1, 3, 0x1.555556p-2f);
    EXPECT_INT(atomic_exchange(&seen_rounding, -1), FE_TONEAREST);
  }
}
