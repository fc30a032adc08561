// Sessions, SavedModels, and the lists of ops and kernels.
#include <sys/stat.h>

#include "graphs.h"

typedef struct Served {
  TF_Session* session;
  TF_Output x, y;
} Served;

static void serve(int thread, void* shared) {
  Served* served = shared;
  for (int i = 0; i < 200; i++)
    EXPECT_FLOATS(fetch(served->session, served->x, FLOAT_VECTOR(thread, i), served->y), -thread, -i);
}

TEST(many_threads_run_a_session_whose_graph_was_deleted) {
  TF_Graph* graph = TF_NewGraph();
  Served served = {new_session(graph), add_placeholder(graph, "x"), {NULL, 0}};
  served.y = NODE(graph, "Neg", "y", served.x);
  OK(TF_ExtendSession(served.session, STATUS));
  TF_DeleteGraph(graph);
  on_threads(4, serve, &served);
  OK(TF_CloseSession(served.session, STATUS));
  TF_Tensor* result = FLOAT_VECTOR(0);
  EXPECT_ERROR(TF_CANCELLED, "closed",
               TF_SessionRun(served.session, NULL, NULL, NULL, 0, &served.y, &result, 1, NULL, 0, NULL, STATUS));
  EXPECT(result == NULL);
  OK(TF_DeleteSession(served.session, STATUS));
  EXPECT(TF_OperationName(served.y.oper) == NULL);
}

TEST(many_strings_of_each_length_pass_through_a_session) {
  enum { COUNT = 20000 };
  const char letters[] = "the quick brown fox jumps over the lazy dog";
  static const char* texts[COUNT];
  for (int i = 0; i < COUNT; i++) texts[i] = letters + i * 7 % sizeof letters;
  TF_Graph* graph = TF_NewGraph();
  TF_OperationDescription* description = TF_NewOperation(graph, "Placeholder", "x");
  TF_SetAttrType(description, "dtype", TF_STRING);
  TF_Output x = finish(description), y = NODE(graph, "Identity", "y", x);
  const TF_TString* back = TF_TensorData(fetch(new_session(graph), x, new_strings(texts, COUNT), y));
  for (int i = 0; i < COUNT; i++) {
    EXPECT_INT(TF_StringGetSize(&back[i]), strlen(texts[i]));
    EXPECT(memcmp(TF_StringGetDataPointer(&back[i]), texts[i], strlen(texts[i])) == 0);
  }
}

TEST(options_give_devices_and_step_stats) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), y = NODE(graph, "Neg", "y", x);
  TF_SessionOptions* options = TF_NewSessionOptions();
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "ConfigProto", TF_SetConfig(options, "\xff", 1, STATUS));
  TF_Buffer *config = TF_CreateConfig(0, 0, 3), *metadata = TF_NewBuffer();
  OK(TF_SetConfig(options, config->data, config->length, STATUS));
  TF_EnableXLACompilation(options, 1);
  TF_Session* session = MUST(TF_NewSession(graph, options, STATUS));
  EXPECT_INT(TF_DeviceListCount(MUST(TF_SessionListDevices(session, STATUS))), 3);
  TF_Tensor *value = FLOAT_VECTOR(1), *result;
  OK(TF_SessionRun(session, TF_CreateRunOptions(1), &x, &value, 1, &y, &result, 1, NULL, 0, metadata, STATUS));
  Wire device = get_bytes(get_bytes(wire_of(metadata), 1, 0), 1, 0);
  EXPECT_TEXT(text_of(get_bytes(get_bytes(device, 2, 0), 1, 0)), "y");
  TF_SetTarget(options, "elsewhere");
  EXPECT_ERROR(TF_NOT_FOUND, "elsewhere", TF_NewSession(graph, options, STATUS));
  TF_DeleteSessionOptions(options);
}

TEST(a_partial_run_is_fed_its_own_result) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output inputs[] = {add_placeholder(graph, "a"), add_placeholder(graph, "b")}, outputs[2];
  outputs[0] = NODE(graph, "Square", "square", inputs[0]);
  outputs[1] = NODE(graph, "Mul", "product", outputs[0], inputs[1]);
  TF_Session* session = new_session(graph);
  const char* handle;
  OK(TF_SessionPRunSetup(session, inputs, 2, outputs, 2, NULL, 0, &handle, STATUS));
  TF_Tensor *value = FLOAT_VECTOR(3), *square, *product;
  OK(TF_SessionPRun(session, handle, inputs, &value, 1, outputs, &square, 1, NULL, 0, STATUS));
  OK(TF_SessionPRun(session, handle, inputs + 1, &square, 1, outputs + 1, &product, 1, NULL, 0, STATUS));
  EXPECT_FLOATS(product, 81);
  TF_DeletePRunHandle(handle);
}

TEST(a_saved_model_loads_by_its_tag) {
  TF_Graph *written = TF_NewGraph(), *graph = TF_NewGraph();
  NODE(written, "Square", "y", add_placeholder(written, "x"));
  TF_Buffer *def = TF_NewBuffer(), *meta = TF_NewBuffer();
  OK(TF_GraphToGraphDef(written, def, STATUS));
  Wire model = NESTED(2, NESTED(1, text_field(4, "serve")), bytes_field(2, wire_of(def)), text_field(7, "unread"));
  EXPECT(mkdir("my modèle", 0700) == 0);
  FILE* file = fopen("my modèle/saved_model.pb", "wb");
  EXPECT(file && fwrite(model.data, model.size, 1, file) == 1 && fclose(file) == 0);
  TF_SessionOptions* options = TF_NewSessionOptions();
  const char *serve = "serve", *train = "train";
  EXPECT_ERROR(TF_NOT_FOUND, "[[\"serve\"]]",
               TF_LoadSessionFromSavedModel(options, NULL, "my modèle", &train, 1, graph, NULL, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "must be empty",
               TF_LoadSessionFromSavedModel(options, NULL, "my modèle", &serve, 1, written, NULL, STATUS));
  TF_Session* session =
      MUST(TF_LoadSessionFromSavedModel(options, NULL, "my modèle/", &serve, 1, graph, meta, STATUS));
  EXPECT_FLOATS(fetch(session, output_named(graph, "x"), FLOAT_VECTOR(5), output_named(graph, "y")), 25);
  EXPECT_TEXT(text_of(get_bytes(wire_of(meta), 7, 0)), "unread");
}

TEST(ops_and_kernels_are_listed) {
  TF_Buffer* ops = TF_GetAllOpList();
  EXPECT(count_fields(wire_of(ops), 1) > count_fields(wire_of(MUST(TF_GetAllRegisteredKernels(STATUS))), 1));
  EXPECT_TEXT(text_of(get_bytes(get_bytes(wire_of(MUST(TF_GetRegisteredKernelsForOp("Neg", STATUS))), 1, 0), 2, 0)),
              "CPU");
  EXPECT_INT(MUST(TF_GetRegisteredKernelsForOp("Nag", STATUS))->length, 0);
  EXPECT(MUST(TF_OpIsStateful("RandomUniform", STATUS)) && !MUST(TF_OpIsStateful("Neg", STATUS)));
  TF_ApiDefMap* map = MUST(TF_NewApiDefMap(ops, STATUS));
  const char* text = "op {graph_op_name: 'Neg' summary: 'Negates.'}";
  OK(TF_ApiDefMapPut(map, text, strlen(text), STATUS));
  EXPECT_TEXT(text_of(get_bytes(wire_of(MUST(TF_ApiDefMapGet(map, "Neg", 3, STATUS))), 7, 0)), "Negates.");
  TF_DeleteApiDefMap(map);
}
