// Asynchronous execution. A dequeue holds an executor up for as long as a test needs.
#include <unistd.h>

#include "harness.h"

TEST(execute_returns_before_the_op_has_run) {
  TFE_Context* ctx = new_context(true, 1);
  TFE_TensorHandle *queue = new_queue(ctx), *early = CALL(ctx, "Neg", FLOAT_HANDLE(1));
  TFE_TensorHandle* late = CALL(ctx, "Square", run_op(new_dequeue(ctx, queue)));
  EXPECT_INT(TFE_TensorHandleDataType(late), TF_FLOAT);
  EXPECT_HOLDS(early, -1);
  put_in_queue(ctx, queue, FLOAT_HANDLE(3));
  OK(TFE_TensorHandleGetStatus(late, STATUS));
  EXPECT_HOLDS(late, 9);
}

TEST(an_error_discards_the_queue_and_stays_until_cleared) {
  TFE_Context* ctx = new_context(true, 1);
  TFE_Executor* executor = TFE_ContextGetExecutorForThread(ctx);
  TFE_TensorHandle *queue = new_queue(ctx), *pair = FLOAT_HANDLE(1, 2);
  TFE_TensorHandle* bad = CALL(ctx, "AddV2", run_op(new_dequeue(ctx, queue)), pair);
  TFE_TensorHandle* discarded = CALL(ctx, "Neg", pair);
  put_in_queue(ctx, queue, FLOAT_HANDLE(1, 2, 3));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "AddV2", TFE_ExecutorWaitForAllPendingNodes(executor, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "has not been cleared", try_op(NEW_OP(ctx, "Neg", pair)));
  TFE_ExecutorClearError(executor);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "AddV2", TFE_TensorHandleNumDims(bad, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "AddV2", TFE_TensorHandleResolve(discarded, STATUS));
  EXPECT_HOLDS(CALL(ctx, "Neg", pair), -1, -2);
  CALL(ctx, "Neg", bad);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "AddV2", TFE_ContextAsyncWait(ctx, STATUS));
  OK(TFE_ContextAsyncWait(ctx, STATUS));
}

static bool runs_async(TFE_Context* ctx) {
  TFE_Executor* executor = TFE_ContextGetExecutorForThread(ctx);
  bool async = TFE_ExecutorIsAsync(executor);
  TFE_DeleteExecutor(executor);
  return async;
}

static void go_async(int index, void* ctx) {
  EXPECT(!runs_async(ctx));
  TFE_Executor* executor = TFE_NewExecutor(true, true, 0);
  TFE_ContextSetExecutorForThread(ctx, executor);
  TFE_DeleteExecutor(executor);
  EXPECT(runs_async(ctx));
  EXPECT_HOLDS(CALL(ctx, "Neg", FLOAT_HANDLE(index + 1)), -index - 1);
}

TEST(an_executor_is_set_for_one_thread_and_one_context) {
  TFE_Context *ctx = new_context(false, 1), *other = new_context(false, 1);
  for (int round = 0; round < 3; round++) on_threads(4, go_async, ctx);
  go_async(0, ctx);
  EXPECT(!runs_async(other));
}

enum { FLOOD = 20000 };
static atomic_int accepted;

static void flood_or_unblock(int index, void* shared) {
  TFE_Context* ctx = ((void**)shared)[0];
  TFE_TensorHandle *queue = ((void**)shared)[1], *x = FLOAT_HANDLE(1);
  if (index == 0) {
    for (; accepted < FLOOD; accepted++) TFE_DeleteTensorHandle(CALL(ctx, "Neg", x));
    return;
  }
  for (int seen = 0; seen == 0 || seen != accepted; usleep(100 * 1000)) seen = accepted;
  EXPECT(accepted < FLOOD);
  put_in_queue(ctx, queue, x);
}

TEST(a_fast_producer_waits) {
  TFE_Context* ctx = new_context(true, 1);
  TFE_TensorHandle* queue = new_queue(ctx);
  run_op(new_dequeue(ctx, queue));
  on_threads(2, flood_or_unblock, (void*[]){ctx, queue});
  OK(TFE_ContextAsyncWait(ctx, STATUS));
}

TEST(deleting_a_context_finishes_ops_but_cancels_waits) {
  TFE_Context* ctx = new_context(true, 1);
  TFE_TensorHandle *computed = CALL(ctx, "Neg", FLOAT_HANDLE(1)), *waiting = run_op(new_dequeue(ctx, new_queue(ctx)));
  TFE_DeleteContext(ctx);
  EXPECT_HOLDS(computed, -1);
  EXPECT_ERROR(TF_CANCELLED, "", TFE_TensorHandleGetStatus(waiting, STATUS));
}
