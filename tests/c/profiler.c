// The profiler, in this process and over gRPC.
#include "tfgo/profiler.h"

#include <glob.h>
#include <unistd.h>

#include "harness.h"
#include "tfgo/metrics.h"

enum { TRACE_EVENTS = 4, EVENT_NAME = 3, DURATION_PS = 10 };

static Wire trace_of(TFE_Profiler* profiler) {
  TF_Buffer trace;
  OK(TFE_ProfilerSerializeToString(profiler, &trace, STATUS));
  return wire_of(&trace);
}

static size_t count_files(const char* pattern) {
  glob_t found;
  size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;
  globfree(&found);
  return count;
}

TEST(a_recording_holds_the_ops_of_its_time) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* x = CALL(ctx, "Abs", FLOAT_HANDLE(1));
  TFE_Profiler* profiler = TFE_NewProfiler();
  CALL(ctx, "Neg", x);
  Wire trace = trace_of(profiler), event = get_bytes(trace, TRACE_EVENTS, 0);
  EXPECT(count_fields(trace, TRACE_EVENTS) == 1 && get_int(event, DURATION_PS) > 0);
  EXPECT_TEXT(text_of(get_bytes(event, EVENT_NAME, 0)), "Neg");
  CALL(ctx, "Square", x);
  Wire again = trace_of(profiler);
  EXPECT(again.size == trace.size && !memcmp(again.data, trace.data, trace.size));

  TF_Buffer json;
  OK(TFE_ProfilerSerializeToChromeTrace(profiler, &json, STATUS));
  EXPECT(strstr(text_of(wire_of(&json)), "\"name\":\"Neg\""));
  OK(TFE_ProfilerSaveToLogdir(profiler, "журнал", STATUS));
  EXPECT(count_files("журнал/plugins/profile/*/*.xplane.pb") == 1);
  EXPECT(count_files("журнал/events.out.tfevents.*") == 1);
}

TEST(one_recording_runs_at_a_time) {
  TFE_Profiler *first = TFE_NewProfiler(), *second = TFE_NewProfiler();
  EXPECT(TFE_ProfilerIsOk(first) && !TFE_ProfilerIsOk(second));
  TF_Buffer untouched = {0};
  EXPECT_ERROR(TF_UNAVAILABLE, "another profiler", TFE_ProfilerSerializeToString(second, &untouched, STATUS));
  TFE_DeleteProfiler(second);
  EXPECT(!untouched.data && !TFE_ProfilerIsOk(TFE_NewProfiler()));
  TFE_DeleteProfiler(first);
  EXPECT(TFE_ProfilerIsOk(TFE_NewProfiler()));
}

TEST(a_full_recording_counts_what_it_drops) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_Profiler* profiler = TFE_NewProfilerWithLimit(3);
  for (int i = 0; i < 10; i++) CALL(ctx, "Neg", FLOAT_HANDLE(1));
  EXPECT_INT(MUST(TFE_ProfilerDroppedEvents(profiler, STATUS)), 7);
}

static char address[32];
static atomic_bool asked;

static void work_or_ask(int index, void* ctx) {
  for (TFE_TensorHandle* x = FLOAT_HANDLE(1); index == 0 && !asked; usleep(200))
    TFE_DeleteTensorHandle(CALL(ctx, "Neg", x));
  if (index == 0) return;
  EXPECT(MUST(TFE_ProfilerClientStartTracing(address, "logs", NULL, true, 100, 50, STATUS)));
  TF_Buffer report = {0};
  while (!strstr(text_of(wire_of(&report)), "Neg"))
    OK(TFE_ProfilerClientMonitor(address, 100, 1, false, &report, STATUS));
  asked = true;
}

// Starts a profiler server on a port that a metrics server has found to be free.
static int start_server(void) {
  TF_MetricsServer* holder = MUST(TF_NewMetricsServer("0", STATUS));
  int port = TF_MetricsServerPort(holder);
  TF_DeleteMetricsServer(holder);
  TFE_StartProfilerServer(port);
  sprintf(address, "127.0.0.1:%d", port);
  return port;
}

TEST(a_server_is_traced_and_monitored) {
  TFE_StartProfilerServer(start_server());
  EXPECT(strstr(take_stderr(), "in use"));
  on_threads(2, work_or_ask, new_context(false, 1));
  EXPECT_INT(count_files("logs/plugins/profile/*/127.0.0.1_*.xplane.pb"), 1);
}

TEST(clients_report_what_went_wrong) {
  start_server();
  EXPECT_ERROR(TF_UNAVAILABLE, "no op ran",
               EXPECT(!TFE_ProfilerClientStartTracing(address, "logs", "", true, 1, 2, STATUS)));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "0 ms", TFE_ProfilerClientStartTracing(address, "logs", "", true, 0, 1, STATUS));
  TF_Buffer report = {0};
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "host:port", TFE_ProfilerClientMonitor("no port", 1, 1, false, &report, STATUS));
  EXPECT(!report.data);
}

TEST(a_session_run_is_traced_counted_and_timed) {
  enum { STEP_STATS = 1, DEV_STATS = 1, NODE_STATS = 2 };
  TF_Graph* graph = TF_NewGraph();
  TF_OperationDescription* description = TF_NewOperation(graph, "Placeholder", "x");
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_Output x = {MUST(TF_FinishOperation(description, STATUS)), 0};
  TF_AddInput(description = TF_NewOperation(graph, "Sqrt", "root"), x);
  TF_Output root = {MUST(TF_FinishOperation(description, STATUS)), 0};
  TF_Session* session = MUST(TF_NewSession(graph, TF_NewSessionOptions(), STATUS));

  TFE_Profiler* profiler = TFE_NewProfiler();
  TF_Tensor *input = FLOAT_VECTOR(4), *output;
  TF_Buffer metadata = {0}, json, metrics = {0};
  OK(TF_SessionRun(session, TF_CreateRunOptions(true), &x, &input, 1, &root, &output, 1, NULL, 0, &metadata, STATUS));
  EXPECT(count_fields(get_bytes(get_bytes(wire_of(&metadata), STEP_STATS, 0), DEV_STATS, 0), NODE_STATS) > 0);
  OK(TFE_ProfilerSerializeToChromeTrace(profiler, &json, STATUS));
  EXPECT(strstr(text_of(wire_of(&json)), "\"name\":\"Sqrt\",\"args\":{\"label\":\"root\"}"));
  EXPECT(strstr(text_of(wire_of(&json)), "\"name\":\"SessionRun\""));
  OK(TF_MetricsToPrometheusText(&metrics, STATUS));
  EXPECT(strstr(text_of(wire_of(&metrics)), "\ntfgo_session_run_seconds_count 1\n"));
  EXPECT(!strstr(text_of(wire_of(&metrics)), "\ntfgo_graph_ops_total 0\n"));
}
