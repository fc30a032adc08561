// The log, debug strings and switches.
#include "graphs.h"
#include "tensorflow/c/logging.h"

TEST(the_log_follows_its_levels) {
  TF_Log(TF_FATAL, "%d%% of %s", 50, "it");
  TF_VLog(1, "hidden");
  EXPECT_TEXT(take_stderr(), "libtfgo: fatal: 50% of it\n");
  setenv("TF_CPP_MAX_VLOG_LEVEL", "1", 1);
  TF_VLog(1, "first");
  TF_DVLog(1, "second");
  TF_DVLog(2, "hidden");
  setenv("TF_CPP_MIN_LOG_LEVEL", "2", 1);
  TF_Log(TF_WARNING, "hidden");
  TF_Log(TF_ERROR, "third");
  EXPECT_TEXT(take_stderr(), "libtfgo: info: first\nlibtfgo: info: second\nlibtfgo: error: third\n");
}

static char heard[64];

static void listen_to(const char* text) { strcat(heard, text); }

TEST(listeners_get_what_a_model_prints) {
  TF_RegisterLogListener(listen_to);
  TF_RegisterLogListener(listen_to);
  TF_Tensor* text = TF_AllocateTensor(TF_STRING, SCALAR, sizeof(TF_TString));
  TF_StringCopy(TF_TensorData(text), "%s", 2);
  CALL(new_context(false, 1), "PrintV2", new_handle(text));
  EXPECT_TEXT(heard, "%s\n%s\n");
  EXPECT_TEXT(take_stderr(), "");
}

TEST(graphs_and_functions_are_shown_as_text) {
  TF_Graph* graph = TF_NewGraph();
  add_placeholder(graph, "x");
  size_t length;
  char* text = (char*)TF_GraphDebugString(graph, &length);
  EXPECT(strlen(text) == length && strstr(text, "node {\n  name: \"x\"\n  op: \"Placeholder\"\n"));
  free(text);
  text = TF_FunctionDebugString(new_function("negate", "Neg", NULL), NULL);
  EXPECT(strstr(text, "name: \"negate\"") && strstr(text, "op: \"Neg\""));
  free(text);
}

TEST(the_switches_of_the_jit_keep_their_values) {
  TF_InitMain("", NULL, NULL);
  EXPECT(TF_SetXlaEnableLazyCompilation(0) && !TF_SetXlaEnableLazyCompilation(1));
  EXPECT(!TF_SetTfXlaCpuGlobalJit(1) && TF_SetTfXlaCpuGlobalJit(1));
  EXPECT(!TF_GetXlaConstantFoldingDisabled() && !TF_GetXlaAutoJitEnabled());
  TF_SetXlaConstantFoldingDisabled(1);
  TF_SetXlaAutoJitMode("single-gpu(2)");
  TF_SetXlaMinClusterSize(3);
  EXPECT(TF_GetXlaConstantFoldingDisabled() && TF_GetXlaAutoJitEnabled());
  TF_SetXlaAutoJitMode("fast");
  EXPECT(strstr(take_stderr(), "\"fast\"") && TF_GetXlaAutoJitEnabled());
  TF_SetXlaAutoJitMode("-1");
  EXPECT(!TF_GetXlaAutoJitEnabled());
}
