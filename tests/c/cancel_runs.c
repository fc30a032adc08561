// Runs of sessions and executables that a cancellation manager stops.
#include <unistd.h>

#include "graphs.h"
#include "modules.h"
#include "tfgo/cancellation.h"

static TFE_CancellationManager* manager;
static TF_Session* session;
static TF_Output size, product;

static TF_Tensor* multiply_ones(int side) {
  TF_Tensor *value = INT_VECTOR(side, side), *result;
  TF_SessionRunCancellable(session, NULL, &size, &value, 1, &product, &result, 1, NULL, 0, NULL, manager, STATUS);
  return result;
}

static void run_or_cancel(int index, void* unused) {
  (void)unused;
  if (index == 0) {
    EXPECT_ERROR(TF_CANCELLED, "cancelled", multiply_ones(8192));  // Over 10^12 operations, if nothing stops it.
  } else {
    usleep(30 * 1000);
    TFE_CancellationManagerStartCancel(manager);
  }
}

TEST(a_session_outlives_its_cancelled_run) {
  TF_Graph* graph = TF_NewGraph();
  size = add_constant(graph, "size", INT_VECTOR(1, 1));
  TF_Output ones =
      NODE(graph, "Fill", "ones", size, add_constant(graph, "one", new_tensor(TF_FLOAT, SCALAR, &(float){1})));
  product = NODE(graph, "MatMul", "product", ones, ones);
  session = new_session(graph);
  manager = TFE_NewCancellationManager();
  on_threads(2, run_or_cancel, NULL);
  EXPECT_ERROR(TF_CANCELLED, "cancelled", multiply_ones(2));
  manager = TFE_NewCancellationManager();
  EXPECT_FLOATS(MUST(multiply_ones(2)), 2, 2, 2, 2);
}

TEST(a_cancelled_executable_takes_no_donation) {
  TF_LocalService* service = new_service(1);
  TF_XlaExecutable* executable = compile(service, identity_module(), NULL);
  TF_ShapedBuffer *x = upload(service, 0, MATRIX(1, 2, 3, 4, 5, 6)), *result;
  const TF_Bool donate = 1;
  manager = TFE_NewCancellationManager();
  EXPECT_VALUE(MUST(TF_XlaExecutableRunCancellable(executable, -1, &x, NULL, 1, manager, STATUS)), 1, 2, 3, 4, 5, 6);
  TFE_CancellationManagerStartCancel(manager);
  EXPECT_ERROR(TF_CANCELLED, "cancelled",
               TF_XlaExecutableRunCancellable(executable, -1, &x, &donate, 1, manager, STATUS));
  EXPECT_ERROR(TF_CANCELLED, "cancelled",
               TF_XlaExecutableRunReplicatedCancellable(executable, &x, &donate, 1, &result, 1, manager, STATUS));
  EXPECT_VALUE(x, 1, 2, 3, 4, 5, 6);
}
