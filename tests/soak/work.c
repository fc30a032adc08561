#include "work.h"

#include "graphs.h"

enum { MAX_SIDE = 160 };

static int below(unsigned* seed, int limit) { return rand_r(seed) % limit; }

// ---- Eager ops, in a shared context or in one that lasts for a few of them.

static TFE_Context* shared_contexts[2];

static void call_a_new_function(TFE_Context* ctx, TFE_TensorHandle* one, int side) {
  static atomic_llong names;
  char name[32];
  sprintf(name, "negate%lld", names++);
  TF_Function* function = new_function(name, "Neg", NULL);
  OK(TFE_ContextAddFunction(ctx, function, STATUS));
  TFE_TensorHandle* result = CALL(ctx, name, one);
  expect_square(resolve(result), side, -1);
  OK(TFE_ContextRemoveFunction(ctx, name, STATUS));
  TFE_DeleteTensorHandle(result);
  TF_DeleteFunction(function);
}

static void run_eager_ops(unsigned* seed) {
  bool own = below(seed, 4) == 0;
  TFE_Context* ctx = own ? new_context(below(seed, 2), 1) : shared_contexts[below(seed, 2)];
  int side = 1 + below(seed, 16), steps = 1 + below(seed, 50);
  TFE_TensorHandle *one = new_handle(new_square(side, 1)), *variable = new_variable(ctx, one);
  for (int i = 0; i < steps; i++) CALL(ctx, "AssignAddVariableOp", variable, one);
  TFE_TensorHandle* sum = run_op(new_read(ctx, variable));
  expect_square(resolve(sum), side, 1 + steps);
  call_a_new_function(ctx, one, side);
  multiply_squares(ctx, 1 + below(seed, MAX_SIDE));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "Neg", try_op(NEW_OP(ctx, "Neg", one, one)));
  TFE_DeleteTensorHandle(one);
  TFE_DeleteTensorHandle(variable);
  TFE_DeleteTensorHandle(sum);
  if (own) TFE_DeleteContext(ctx);
}

// ---- Sessions, with feeds of ever new shapes.

typedef struct Served {
  TF_Session* session;
  TF_Output x, y;
} Served;

static Served shared_session;

// y = relu(x · x + 1)
static Served open_session(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Tensor* one = FLOAT_VECTOR(1);
  TF_Output x = add_placeholder(graph, "x"), bias = add_constant(graph, "bias", one);
  TF_Output y = NODE(graph, "Relu", "y", NODE(graph, "AddV2", "sum", NODE(graph, "MatMul", "product", x, x), bias));
  Served served = {new_session(graph), x, y};
  TF_DeleteTensor(one);
  TF_DeleteGraph(graph);
  return served;
}

static void run_sessions(unsigned* seed) {
  bool own = below(seed, 4) == 0;
  Served served = own ? open_session() : shared_session;
  for (int i = 0; i < 4; i++) {
    int side = 1 + below(seed, MAX_SIDE), value = below(seed, 8);
    TF_Tensor* x = new_square(side, value);
    expect_square(fetch(served.session, served.x, x, served.y), side, value * value * side + 1);
    TF_DeleteTensor(x);
  }
  if (own) OK(TF_DeleteSession(served.session, STATUS));
}

// ---- A SavedModel, loaded, run and unloaded.

static const char* model_folder;
static struct {
  const char *path, *label;
  TF_Tensor* file;
} images[] = {
    {.path = "examples/classify/samples/bag.png", .label = "bag"},
    {.path = "examples/classify/samples/trouser.png", .label = "trouser"},
    {.path = "examples/classify/samples/sneaker.png", .label = "sneaker"},
};

static TF_Tensor* read_image(const char* path) {
  char contents[8192];
  FILE* file = fopen(project_path(path), "rb");
  EXPECT(file);
  size_t size = fread(contents, 1, sizeof contents, file);
  EXPECT(feof(file) && !fclose(file));
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, SCALAR, sizeof(TF_TString));
  TF_StringCopy(TF_TensorData(tensor), contents, size);
  return tensor;
}

static void load_a_model(unsigned* seed) {
  const char* tag = "serve";
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = MUST(TF_LoadSessionFromSavedModel(options, NULL, model_folder, &tag, 1, graph, NULL, STATUS));
  for (int i = 0; i < 3; i++) {
    int image = below(seed, COUNT_OF(images));
    TF_Tensor* label = fetch(session, output_named(graph, "serving_default_file"), images[image].file,
                             output_named(graph, "StatefulPartitionedCall"));
    EXPECT(!strcasecmp(TF_StringGetDataPointer(TF_TensorData(label)), images[image].label));
    TF_DeleteTensor(label);
  }
  OK(TF_DeleteSession(session, STATUS));
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
}

// ---- An op that would wait for ever, cancelled.

static void count_call(void* calls) { ++*(int*)calls; }

static void cancel_an_op(unsigned* seed) {
  TFE_Context* ctx = shared_contexts[0];
  TFE_Executor *usual = TFE_ContextGetExecutorForThread(ctx), *own = TFE_NewExecutor(true, false, 0);
  TFE_CancellationManager* manager = TFE_NewCancellationManager();
  int calls = 0;
  EXPECT(TFE_CancellationManagerRegisterCallback(manager, TFE_CancellationManagerGetToken(manager),
                                                 &(TFE_CancelCallback){count_call, &calls}, "soak"));
  TFE_TensorHandle* queue = new_queue(ctx);
  TFE_ContextSetExecutorForThread(ctx, own);
  TFE_Op* op = new_dequeue(ctx, queue);
  OK(TFE_OpSetCancellationManager(op, manager, STATUS));
  TFE_TensorHandle* never = run_op(op);
  TFE_ContextSetExecutorForThread(ctx, usual);
  if (below(seed, 2)) multiply_squares(ctx, 64);  // It gives the op time to begin.
  TFE_CancellationManagerStartCancel(manager);
  EXPECT_INT(calls, 1);
  EXPECT_ERROR(TF_CANCELLED, "", TFE_TensorHandleResolve(never, STATUS));
  EXPECT_ERROR(TF_CANCELLED, "", TFE_ExecutorWaitForAllPendingNodes(own, STATUS));
  TFE_DeleteTensorHandle(never);
  TFE_DeleteTensorHandle(queue);
  TFE_DeleteCancellationManager(manager);
  TFE_DeleteExecutor(own);
  TFE_DeleteExecutor(usual);
}

// ---- Metrics: a shared counter, and one that comes and goes under a new name.

static TFE_MonitoringCounter1* shared_counter;
static atomic_llong counted;

static void update_metrics(unsigned* seed) {
  static atomic_llong names;
  char name[64], series[80];
  sprintf(name, "soak_%lld", names++);
  sprintf(series, "%s_count{", name);
  TFE_MonitoringBuckets* buckets = TFE_MonitoringNewExponentialBuckets(1, 2, 8);
  TFE_MonitoringSampler1* sampler = MUST(TFE_MonitoringNewSampler1(name, buckets, STATUS, "", "side"));
  int samples = 1 + below(seed, 100);
  for (int i = 0; i < samples; i++) {
    const char* label = below(seed, 2) ? "left" : "right";
    TFE_MonitoringSamplerCellAdd(TFE_MonitoringGetCellSampler1(sampler, label), i);
    TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringGetCellCounter1(shared_counter, label), 1);
  }
  counted += samples;
  EXPECT_INT(metric(series), samples);
  TFE_MonitoringDeleteSampler1(sampler);
  TFE_MonitoringDeleteBuckets(buckets);
}

const Work works[WORK_KINDS] = {
    {"bursts of eager ops", run_eager_ops},       {"bursts of session runs", run_sessions},
    {"models loaded and unloaded", load_a_model}, {"cancellations", cancel_an_op},
    {"metrics made and scraped", update_metrics},
};

void set_up_work(void) {
  for (int async = 0; async < 2; async++) shared_contexts[async] = new_context(async, 1);
  shared_session = open_session();
  model_folder = project_path("examples/classify/model");
  for (int i = 0; i < COUNT_OF(images); i++) images[i].file = read_image(images[i].path);
  shared_counter = MUST(TFE_MonitoringNewCounter1("soak_shared", STATUS, "", "side"));
  TFE_MonitoringGetCellCounter1(shared_counter, "left");
  TFE_MonitoringGetCellCounter1(shared_counter, "right");
}

void check_totals(void) {
  OK(TFE_ContextAsyncWait(shared_contexts[1], STATUS));
  EXPECT_INT(metric("soak_shared_total"), counted);
}
