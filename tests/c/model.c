// Models by the names of their inputs and outputs. The model layer's own tests cover fitting and saving in depth.
#include "tfgo/model.h"

#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

#define FLOAT_ATTR(name) "attr {key: '" name "' value {type: DT_FLOAT}}"
#define FLOATS_ATTR(name) "attr {key: '" name "' value {list {type: DT_FLOAT}}}"
#define PORT(side, key, tensor) side " {key: '" key "' value {name: '" tensor "'}}"
#define SIGNATURE(name, ports) "signature_def {key: '" name "' value {" ports "}}"

// By default it gives x and -x. The signatures put and take pass a value through a queue.
static TF_Model* load_echo(void) {
  static const char text[] =
      "meta_graphs { meta_info_def {tags: 'echo'} graph_def { versions {producer: 1000}"
      "node {name: 'in' op: 'Placeholder'" FLOAT_ATTR("dtype")
      "  attr {key: 'shape' value {shape {dim {size: -1} dim {size: 2}}}}}"
      "node {name: 'same' op: 'Identity' input: 'in'" FLOAT_ATTR("T") "}"
      "node {name: 'minus' op: 'Neg' input: 'in'" FLOAT_ATTR("T") "}"
      "node {name: 'queue' op: 'FIFOQueueV2'" FLOATS_ATTR("component_types") "}"
      "node {name: 'put' op: 'QueueEnqueueV2' input: ['queue', 'in']" FLOATS_ATTR("Tcomponents") "}"
      "node {name: 'take' op: 'QueueDequeueV2' input: 'queue'" FLOATS_ATTR("component_types") "}}"
      SIGNATURE("serving_default",
                PORT("inputs", "x", "in:0") PORT("outputs", "minus", "minus:0") PORT("outputs", "same", "same:0"))
      SIGNATURE("put", PORT("inputs", "x", "in:0") PORT("outputs", "done", "put"))
      SIGNATURE("take", PORT("outputs", "x", "take:0")) "}";
  mkdir("echo", 0777);
  FILE* file = fopen("echo/saved_model.pbtxt", "w");
  EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
  return MUST(TF_LoadModel("echo", NULL, STATUS));
}

static TF_ModelInput row_at(const void* two_floats) {
  return (TF_ModelInput){"x", TF_FLOAT, 2, {1, 2}, two_floats, 2 * sizeof(float), NULL};
}

static void expect_and_delete(TF_Tensor* tensor, float first, float second) {
  EXPECT_FLOATS(tensor, first, second);
  TF_DeleteTensor(tensor);
}

TEST(a_model_says_what_it_has) {
  TF_Model* model = load_echo();
  int count;
  const char* const* names = MUST(TF_ModelSignatures(model, &count, STATUS));
  EXPECT_INT(count, 3);
  EXPECT_TEXT(names[1], "serving_default");
  const TF_ModelSpec* x = MUST(TF_ModelInputs(model, NULL, &count, STATUS));
  EXPECT(count == 1 && x->dtype == TF_FLOAT && x->num_dims == 2 && x->dims[0] == -1 && x->dims[1] == 2 && !x->optional);
  EXPECT_TEXT(x->name, "x");
  EXPECT_TEXT(x->tensor_name, "in:0");
  EXPECT_TEXT(TF_DataTypeName(x->dtype), "float32");
  EXPECT(x == MUST(TF_ModelInputs(model, "serving_default", &count, STATUS)));  // Asking again takes no more memory.
  EXPECT_TEXT(MUST(TF_ModelOutputs(model, NULL, &count, STATUS))[1].name, "same");
  EXPECT_INT(MUST(TF_ModelOutputs(model, "take", &count, STATUS))->num_dims, -1);
  EXPECT_INT(MUST(TF_ModelGraphTensor(model, "queue", STATUS))->dtype, TF_RESOURCE);
  EXPECT_ERROR(TF_NOT_FOUND, "no signature \"predict\"; its signatures are [\"put\" \"serving_default\" \"take\"]",
               TF_ModelInputs(model, "predict", &count, STATUS));
  EXPECT_INT(count, 0);
}

TEST(options_are_checked) {
  load_echo();
  OK(TF_LoadModel("echo", &(TF_ModelOptions){(const char*[]){"echo"}, 1, 1, "int8", {0}}, STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, "echo",
               TF_LoadModel("echo", &(TF_ModelOptions){.tags = (const char*[]){"serve"}, .num_tags = 1}, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "tags is NULL", TF_LoadModel("echo", &(TF_ModelOptions){.num_tags = 1}, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "threads is -1", TF_LoadModel("echo", &(TF_ModelOptions){.threads = -1}, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "\"int4\"", TF_LoadModel("echo", &(TF_ModelOptions){.precision = "int4"}, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "reserved", TF_LoadModel("echo", &(TF_ModelOptions){.reserved[3] = 1}, STATUS));
}

TEST(results_go_to_buffers_or_tensors_in_any_order) {
  TF_Model* model = load_echo();
  char unaligned[1 + 2 * sizeof(float)];
  TF_ModelInput ways[] = {
      row_at((float[]){1, 2}),
      row_at(memcpy(unaligned + 1, (float[]){1, 2}, 2 * sizeof(float))),
      {.dtype = TF_DOUBLE, .num_dims = 1, .dims = {2}, .data = (double[]){1, 2}, .size = 2 * sizeof(double)},
      {.name = "in:0", .tensor = FLOAT_VECTOR(1, 2)},
  };
  for (int i = 0; i < COUNT_OF(ways); i++) {
    float minus[3] = {0, 0, 7};
    TF_ModelOutput outputs[] = {{.name = "same"}, {"minus", minus, sizeof minus, .dtype = TF_FLOAT}};
    OK(TF_ModelRun(model, NULL, &ways[i], 1, outputs, 2, STATUS));
    expect_and_delete(outputs[0].tensor, 1, 2);
    EXPECT(minus[0] == -1 && minus[1] == -2 && minus[2] == 7 && outputs[1].size == 8 && !outputs[1].tensor);
    EXPECT(outputs[0].dtype == TF_FLOAT && outputs[1].num_dims == 2 && outputs[1].dims[1] == 2);
  }
}

TEST(a_buffer_without_a_dtype_takes_what_fits) {
  TF_Model* model = load_echo();
  TF_ModelInput input = row_at((float[]){1, 2});
  float small[1] = {7}, large[2];
  TF_ModelOutput outputs[] = {{"same", small, .capacity = sizeof small}, {"minus", large, .capacity = sizeof large}};
  OK(TF_ModelRun(model, NULL, &input, 1, outputs, 2, STATUS));
  expect_and_delete(outputs[0].tensor, 1, 2);
  EXPECT(small[0] == 7 && large[1] == -2 && outputs[1].dtype == TF_FLOAT && !outputs[1].tensor);
}

TEST(nothing_refers_to_the_callers_memory_after_a_run) {
  TF_Model* model = load_echo();
  _Alignas(64) float x[] = {1, 2};
  TF_ModelInput input = row_at(x);
  TF_ModelOutput same = {.name = "same"}, taken = {0};
  OK(TF_ModelRun(model, NULL, &input, 1, &same, 1, STATUS));
  OK(TF_ModelRun(model, "put", &input, 1, NULL, 0, STATUS));
  x[0] = x[1] = 0;
  OK(TF_ModelRun(model, "take", NULL, 0, &taken, 1, STATUS));
  expect_and_delete(same.tensor, 1, 2);
  expect_and_delete(taken.tensor, 1, 2);
}

TEST(a_mistake_is_named_and_leaves_no_result) {
  TF_Model* model = load_echo();
  float x[3] = {0}, y[2];
  struct {
    TF_ModelInput input;
    TF_ModelOutput output;
    const char* words;
  } mistakes[] = {
      {{.name = "x"}, {.name = "minus"}, "the input \"x\" is missing; the model takes \"x\" (float32 [?, 2])"},
      {{.name = "z"}, {.name = "minus"}, "there is no input \"z\"; the model takes \"x\""},
      {{"x", TF_FLOAT, 1, {3}, x, 12, NULL}, {.name = "minus"}, "(float32 [?, 2]) cannot take the shape [3]"},
      {{"x", TF_FLOAT, 1, {2}, x, 12, NULL}, {.name = "minus"}, "float32 [2] has 8 bytes, and size is 12"},
      {{"x", TF_FLOAT, 1, {2}, NULL, 8, NULL}, {.name = "minus"}, "data is NULL"},
      {{"x", TF_FLOAT, 9, {2}, x, 8, NULL}, {.name = "minus"}, "num_dims is 9"},
      {{"x", TF_FLOAT, 2, {-1, -2}, x, 8, NULL}, {.name = "minus"}, "inputs[0] (\"x\")"},
      {{"x", 0, 1, {2}, x, 8, NULL}, {.name = "minus"}, "cannot be made from bytes"},
      {{"x", TF_STRING, 1, {2}, x, 8, NULL}, {.name = "minus"}, "give several in a tensor"},
      {row_at(x), {.name = "y"}, "there is no output \"y\"; the model gives \"minus\""},
      {row_at(x), {.name = NULL}, "there is no output \"\""},
      {row_at(x), {"minus", y, 7, .dtype = TF_FLOAT}, "has 8 bytes, and the buffer's capacity is 7"},
      {row_at(x), {"minus", y, 8, .dtype = TF_INT32}, "it is float32 [1, 2], and the buffer's dtype is int32"},
  };
  for (int i = 0; i < COUNT_OF(mistakes); i++) {
    TF_ModelOutput outputs[] = {{.name = "same"}, mistakes[i].output};
    EXPECT_ERROR(TF_INVALID_ARGUMENT, mistakes[i].words,
                 TF_ModelRun(model, NULL, &mistakes[i].input, 1, outputs, 2, STATUS));
    EXPECT(!outputs[0].tensor && !outputs[1].tensor);
  }
}

TEST(a_part_of_the_graph_runs_by_its_own_names) {
  TF_Model* model = load_echo();
  TF_ModelInput input = {.name = "in", .tensor = FLOAT_VECTOR(1, 2)};
  TF_ModelOutput output = {.name = "take:0"};
  OK(TF_ModelRunGraph(model, (const char*[]){"put"}, 1, &input, 1, NULL, 0, NULL, STATUS));
  OK(TF_ModelRunGraph(model, NULL, 0, NULL, 0, &output, 1, NULL, STATUS));
  expect_and_delete(output.tensor, 1, 2);
}

typedef struct Waiting {
  TF_Model* model;
  TFE_CancellationManager* manager;
  int ending;
} Waiting;

static void wait_or_end(int index, void* shared) {
  Waiting* w = shared;
  if (index == 0) {
    TF_ModelRunCancellable(w->model, "take", NULL, 0, NULL, 0, w->manager, STATUS);
    bool came_late = strstr(TF_Message(STATUS), "has been closed") || strstr(TF_Message(STATUS), "has been deleted");
    EXPECT(TF_GetCode(STATUS) == TF_CANCELLED || came_late);
    return;
  }
  usleep(20 * 1000);
  if (w->ending == 0) TFE_CancellationManagerStartCancel(w->manager);
  if (w->ending == 1) TF_CloseModel(w->model);
  if (w->ending == 2) TF_DeleteModel(w->model);
}

TEST(a_run_ends_when_it_is_cancelled_or_its_model_goes) {
  TF_Code afterwards[] = {TF_OK, TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT};
  for (int ending = 0; ending < COUNT_OF(afterwards); ending++) {
    Waiting waiting = {load_echo(), TFE_NewCancellationManager(), ending};
    on_threads(2, wait_or_end, &waiting);
    TF_ModelInput input = row_at((float[]){1, 2});
    EXPECT_ERROR(afterwards[ending], "", TF_ModelRun(waiting.model, NULL, &input, 1, NULL, 0, STATUS));
  }
}

TEST(a_saved_copy_of_the_demo_has_its_variables_and_knows_a_bag) {
  TF_Model* model = MUST(TF_LoadModel(project_path("examples/classify/model"), NULL, STATUS));
  OK(TF_ModelSave(model, "copy", STATUS));
  TF_Model* copy = MUST(TF_LoadModel("copy", NULL, STATUS));
  int count;
  const TF_ModelSpec* variables = MUST(TF_ModelVariables(model, &count, STATUS));
  EXPECT(count > 0);
  for (int i = 0; i < count; i++) {
    TF_Tensor* before = MUST(TF_ModelReadVariable(model, variables[i].name, STATUS));
    TF_Tensor* after = MUST(TF_ModelReadVariable(copy, variables[i].name, STATUS));
    EXPECT(TF_NumDims(after) == variables[i].num_dims && TF_TensorByteSize(after) == TF_TensorByteSize(before));
    EXPECT(!memcmp(TF_TensorData(before), TF_TensorData(after), TF_TensorByteSize(before)));
    memset(TF_TensorData(after), 0, TF_TensorByteSize(after));  // It is a copy.
  }
  char image[4096], label[16] = "";
  FILE* file = fopen(project_path("examples/classify/samples/bag.png"), "rb");
  TF_ModelInput input = {.dtype = TF_STRING, .data = image, .size = fread(image, 1, sizeof image, file)};
  fclose(file);
  TF_ModelOutput output = {"label", label, sizeof label - 1, .dtype = TF_STRING};
  OK(TF_ModelRun(copy, NULL, &input, 1, &output, 1, STATUS));
  EXPECT_TEXT(label, "bag");
  EXPECT_INT(output.size, 3);
}
