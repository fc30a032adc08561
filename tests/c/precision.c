// Choosing the precision of a session. A bad TFGO_PRECISION shows whether anything has outranked that variable.
#include "tfgo/precision.h"

#include "graphs.h"

static TF_Session* try_session(TF_SessionOptions* options) { return TF_NewSession(TF_NewGraph(), options, STATUS); }

static TF_Session* try_model(TF_SessionOptions* options) {
  const char *folder = project_path("examples/classify/model"), *tag = "serve";
  return TF_LoadSessionFromSavedModel(options, NULL, folder, &tag, 1, TF_NewGraph(), NULL, STATUS);
}

TEST(a_session_of_each_precision_takes_and_gives_floats) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), y = NODE(graph, "Neg", "y", x);
  TF_SessionOptions* options = TF_NewSessionOptions();
  const char* names[] = {"float32", "bfloat16", "int8"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    OK(TF_SessionOptionsSetPrecision(options, names[i], STATUS));
    TF_Session* session = MUST(TF_NewSession(graph, options, STATUS));
    EXPECT_FLOATS(fetch(session, x, FLOAT_VECTOR(1.001f, 300), y), -1.001f, -300);
  }
}

TEST(the_variable_is_read_for_each_session) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  OK(try_session(options));
  setenv("TFGO_PRECISION", "half", 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "TFGO_PRECISION is \"half\"", try_session(options));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "TFGO_PRECISION is \"half\"", try_model(options));
  setenv("TFGO_PRECISION", "", 1);
  OK(try_session(options));
}

TEST(the_option_outranks_the_variable_and_outlasts_other_calls) {
  setenv("TFGO_PRECISION", "half", 1);
  TF_SessionOptions* options = TF_NewSessionOptions();
  OK(TF_SessionOptionsSetPrecision(options, "int8", STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "\"int4\", and must be one of float32, bfloat16, int8",
               TF_SessionOptionsSetPrecision(options, "int4", STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "precision", TF_SessionOptionsSetPrecision(options, NULL, STATUS));
  OK(TF_SetConfig(options, "", 0, STATUS));
  OK(try_session(options));
  OK(try_model(options));
}

TEST(tensorflows_switch_outranks_the_variable_and_outlasts_enabling_xla) {
  enum { GRAPH_OPTIONS = 10, REWRITE_OPTIONS = 10, ONEDNN_BFLOAT16 = 31, ON = 1 };
  setenv("TFGO_PRECISION", "half", 1);
  Wire config = NESTED(GRAPH_OPTIONS, NESTED(REWRITE_OPTIONS, int_field(ONEDNN_BFLOAT16, ON)));
  TF_SessionOptions* options = TF_NewSessionOptions();
  OK(TF_SetConfig(options, config.data, config.size, STATUS));
  TF_EnableXLACompilation(options, 1);
  OK(try_session(options));
}
