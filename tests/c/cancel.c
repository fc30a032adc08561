// Cancellation managers, and the ops that heed them.
#include <unistd.h>

#include "harness.h"

static TFE_CancellationManager* manager;

static TFE_CancellationToken on_cancel(void (*callback)(void*), void* context) {
  TFE_CancellationToken token = TFE_CancellationManagerGetToken(manager);
  EXPECT(TFE_CancellationManagerRegisterCallback(manager, token, &(TFE_CancelCallback){callback, context}, "test"));
  return token;
}

static void count_call(void* calls) { ++*(int*)calls; }

static void look_at_the_manager(void* token) {
  EXPECT(TFE_CancellationManagerIsCancelling(manager) && !TFE_CancellationManagerIsCancelled(manager));
  EXPECT(!TFE_CancellationManagerDeregisterCallback(manager, *(TFE_CancellationToken*)token));
}

TEST(registered_callbacks_run_once) {
  manager = TFE_NewCancellationManager();
  int kept = 0, withdrawn = 0;
  TFE_CancellationToken token = on_cancel(count_call, &kept);
  on_cancel(look_at_the_manager, &token);
  EXPECT(TFE_CancellationManagerDeregisterCallback(manager, on_cancel(count_call, &withdrawn)));
  EXPECT(TFE_CancellationManagerTryDeregisterCallback(manager, on_cancel(count_call, &withdrawn)));
  EXPECT(!TFE_CancellationManagerIsCancelling(manager) && !TFE_CancellationManagerIsCancelled(manager));
  TFE_CancellationManagerStartCancel(manager);
  TFE_CancellationManagerStartCancel(manager);
  EXPECT(TFE_CancellationManagerIsCancelled(manager) && !TFE_CancellationManagerTryDeregisterCallback(manager, token));
  EXPECT(!TFE_CancellationManagerRegisterCallback(manager, token + 9, &(TFE_CancelCallback){count_call, &withdrawn},
                                                  NULL));
  EXPECT(kept == 1 && withdrawn == 0);
}

TEST(deleting_a_manager_cancels_it) {
  manager = TFE_NewCancellationManager();
  int calls = 0;
  on_cancel(count_call, &calls);
  TFE_DeleteCancellationManager(manager);
  EXPECT_INT(calls, 1);
}

static TFE_Op* cancellable(TFE_Op* op) {
  OK(TFE_OpSetCancellationManager(op, manager = TFE_NewCancellationManager(), STATUS));
  return op;
}

static void run_or_cancel(int index, void* op) {
  if (index == 0) {
    EXPECT_ERROR(TF_CANCELLED, "cancelled", try_op(op));
  } else {
    usleep(30 * 1000);
    TFE_CancellationManagerStartCancel(manager);
  }
}

TEST(a_blocked_op_ends_and_takes_nothing) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* queue = new_queue(ctx);
  on_threads(2, run_or_cancel, cancellable(new_dequeue(ctx, queue)));
  put_in_queue(ctx, queue, FLOAT_HANDLE(5));
  EXPECT_HOLDS(run_op(new_dequeue(ctx, queue)), 5);
}

TEST(a_queued_op_ends_without_waiting_for_its_turn) {
  TFE_Context* ctx = new_context(true, 1);
  run_op(new_dequeue(ctx, new_queue(ctx)));
  TFE_TensorHandle* queued = run_op(cancellable(NEW_OP(ctx, "Neg", FLOAT_HANDLE(1))));
  TFE_CancellationManagerStartCancel(manager);
  EXPECT_ERROR(TF_CANCELLED, "Neg", TFE_TensorHandleGetStatus(queued, STATUS));
}

static TFE_TensorHandle* ones(TFE_Context* ctx, TF_Tensor* shape) {
  return CALL(ctx, "Fill", new_handle(shape), new_handle(new_tensor(TF_FLOAT, SCALAR, &(float){1})));
}

// Each is over 10^12 operations, if nothing stops it.
TEST(long_products_stop) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* square = ones(ctx, INT_VECTOR(8192, 8192));
  on_threads(2, run_or_cancel, cancellable(NEW_OP(ctx, "MatMul", square, square)));
  TFE_Op* convolution =
      NEW_OP(ctx, "Conv2D", ones(ctx, INT_VECTOR(1, 256, 256, 128)), ones(ctx, INT_VECTOR(25, 25, 128, 128)));
  TFE_OpSetAttrIntList(convolution, "strides", SHAPE(1, 1, 1, 1));
  TFE_OpSetAttrString(convolution, "padding", "SAME", 4);
  on_threads(2, run_or_cancel, cancellable(convolution));
}
