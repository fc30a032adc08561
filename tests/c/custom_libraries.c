// Loading libraries of ops, and registering.
#include "custom.h"

static const char* unusual(const char* name) {
  char path[64];
  snprintf(path, sizeof path, "build/unusual/%s.so", name);
  return project_path(path);
}

static const char* only_op_of(TF_Library* library) {
  TF_Buffer ops = TF_GetOpList(library);
  EXPECT_INT(count_fields(wire_of(&ops), 1), 1);
  return text_of(get_bytes(get_bytes(wire_of(&ops), 1, 0), 1, 0));
}

TEST(a_library_lists_its_ops_each_time_that_it_is_loaded) {
  int before = count_fields(wire_of(TF_GetAllOpList()), 1);
  for (int load = 0; load < 2; load++) {
    TF_Library* library = load_example();
    EXPECT_TEXT(only_op_of(library), "MovingAverage");
    TF_DeleteLibraryHandle(library);
    EXPECT_TEXT(only_op_of(MUST(TF_LoadPluggableDeviceLibrary(unusual("constructor"), STATUS))), "FromConstructor");
  }
  EXPECT_INT(count_fields(wire_of(TF_GetAllOpList()), 1), before + 2);
  EXPECT_INT(count_fields(wire_of(MUST(TF_GetRegisteredKernelsForOp("MovingAverage", STATUS))), 1), 1);
  EXPECT_TEXT(take_stderr(), "");
}

static void load_from_thread(int index, void* unused) {
  (void)index, (void)unused;
  EXPECT_TEXT(only_op_of(load_example()), "MovingAverage");
}

TEST(threads_may_load_one_library_at_once) { on_threads(4, load_from_thread, NULL); }

static void write_start_of_example(const char* path, size_t size) {
  char* bytes = lasting(size);
  FILE *from = fopen(project_path("build/moving_average.so"), "rb"), *to = fopen(path, "wb");
  EXPECT(from && to && fread(bytes, 1, size, from) == size && fwrite(bytes, 1, size, to) == size);
  EXPECT(!fclose(from) && !fclose(to));
}

TEST(a_library_that_cannot_serve_says_why) {
  EXPECT_ERROR(TF_UNIMPLEMENTED, "cpp.so needs TensorFlow's C++", TF_LoadLibrary(unusual("cpp"), STATUS));
  EXPECT_ERROR(TF_UNIMPLEMENTED, "needs the function TF_GetStream", TF_LoadLibrary(unusual("absent"), STATUS));
  EXPECT_ERROR(TF_UNIMPLEMENTED, "SE_InitPlugin", TF_LoadPluggableDeviceLibrary(unusual("device"), STATUS));
  for (int load = 0; load < 2; load++) {
    EXPECT_ERROR(TF_INVALID_ARGUMENT, "mistaken.so: the input \"x: flaot\" of the op Mistaken",
                 TF_LoadLibrary(unusual("mistaken"), STATUS));
  }
  EXPECT_ERROR(TF_NOT_FOUND, "nowhere.so", TF_LoadLibrary("./nowhere.so", STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, "nowhere.so", TF_LoadLibrary("nowhere.so", STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, "not a shared library", TF_LoadLibrary(project_path("README.md"), STATUS));
  EXPECT_ERROR(TF_FAILED_PRECONDITION, "is a directory", TF_LoadLibrary("./", STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "empty", TF_LoadLibrary("", STATUS));
  write_start_of_example("cut.so", 5000);
  EXPECT_ERROR(TF_DATA_LOSS, "cut off", TF_LoadLibrary("./cut.so", STATUS));
  EXPECT_INT(TF_GetOpList(MUST(TF_LoadLibrary(unusual("empty"), STATUS))).length, 0);
  EXPECT(strstr(take_stderr(), "has registered no op"));
}

TEST(a_bad_registration_is_a_status_and_leaves_nothing) {
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "U is neither", TF_RegisterOpDefinition(DESCRIBE_OP("Mine", "in x: U"), STATUS));
  EXPECT_ERROR(TF_ALREADY_EXISTS, "Neg", TF_RegisterOpDefinition(DESCRIBE_OP("Neg", "in x: float"), STATUS));
  DEFINE_OP("Mine", "in x: float", "out y: float");
  EXPECT_ERROR(TF_ALREADY_EXISTS, "Mine", TF_RegisterOpDefinition(DESCRIBE_OP("Mine", "in x: half"), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "compute function",
               TF_RegisterKernelBuilder("", TF_NewKernelBuilder("Mine", "CPU", NULL, NULL, NULL), STATUS));
  EXPECT_ERROR(TF_UNIMPLEMENTED, "no kernel for Mine", try_op(NEW_OP(new_context(false, 1), "Mine", FLOAT_HANDLE(1))));
}

// ---- Which kernel runs. Each gives the number that its state points to.

static void give_mark(void* mark, TF_OpKernelContext* context) { set_output(context, 0, FLOAT_VECTOR(*(float*)mark)); }

static void* mark_one(TF_OpKernelConstruction* unused) { return (void)unused, memcpy(lasting(4), &(float){1}, 4); }
static void* mark_two(TF_OpKernelConstruction* unused) { return (void)unused, memcpy(lasting(4), &(float){2}, 4); }

static TF_KernelBuilder* marker(const char* device, int mark, TF_DataType dtype) {
  TF_KernelBuilder* kernel = TF_NewKernelBuilder("Pick", device, mark == 1 ? mark_one : mark_two, give_mark, NULL);
  OK(TF_KernelBuilder_TypeConstraint(kernel, "T", dtype, STATUS));
  return kernel;
}

TEST(a_kernel_is_chosen_by_device_dtype_priority_and_label) {
  TF_KernelBuilder *preferred = marker("CPU", 2, TF_INT32), *labelled = marker("CPU", 2, TF_FLOAT);
  TF_KernelBuilder_Priority(preferred, 5);
  TF_KernelBuilder_Label(labelled, "other");
  TF_KernelBuilder_HostMemory(labelled, "x");
  TF_KernelBuilder* kernels[] = {marker("CPU", 1, TF_FLOAT), marker("DEFAULT", 2, TF_FLOAT), marker("CPU", 1, TF_INT32),
                                 preferred, labelled, marker("GPU", 1, TF_DOUBLE),
                                 marker("CPU", 1, TF_STRING), marker("CPU", 2, TF_STRING)};
  for (int i = 0; i < COUNT_OF(kernels); i++) OK(TF_RegisterKernelBuilder("", kernels[i], STATUS));
  DEFINE_OP("Pick", "attr T: type", "in x: T", "out mark: float");

  TFE_Context* ctx = new_context(false, 1);
  EXPECT_HOLDS(CALL(ctx, "Pick", FLOAT_HANDLE(0)), 1);
  EXPECT_HOLDS(CALL(ctx, "Pick", new_handle(INT_VECTOR(0))), 2);
  EXPECT_ERROR(TF_UNIMPLEMENTED, "Pick with T=",
               try_op(NEW_OP(ctx, "Pick", new_handle(new_vector(TF_DOUBLE, ARRAY(double, 0))))));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "2 kernels of the same priority",
               try_op(NEW_OP(ctx, "Pick", new_handle(new_strings(ARRAY(const char*, ""))))));
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x");
  TF_OperationDescription* asking = describe(graph, "Pick", "y", &x, 1);
  TF_SetAttrString(asking, "_kernel", "other", strlen("other"));
  EXPECT_FLOATS(fetch(new_session(graph), x, FLOAT_VECTOR(0), finish(asking)), 2);
}

TEST(a_kernel_def_takes_the_place_of_the_builders) {
  DEFINE_OP("Named", "in x: float", "out y: float");
  OK(TF_RegisterKernelBuilderWithKernelDef(text_of(MESSAGE(text_field(1, "Named"), text_field(2, "CPU"))), "",
                                           TF_NewKernelBuilder("Other", "GPU", NULL, pass_on, NULL), STATUS));
  EXPECT_HOLDS(CALL(new_context(false, 1), "Named", FLOAT_HANDLE(4)), 4);
}
