// Metrics, and their export to Prometheus.
#include <arpa/inet.h>
#include <float.h>
#include <math.h>
#include <unistd.h>

#include "graphs.h"
#include "tfgo/metrics.h"

static const char* scrape(void) {
  TF_Buffer text = {0};
  OK(TF_MetricsToPrometheusText(&text, STATUS));
  return text_of(wire_of(&text));
}

#define EXPECT_LINE(line) (strstr(scrape(), "\n" line "\n") ? (void)0 : FAIL("no line %s in:\n%s", line, scrape()))

TEST(counters) {
  TFE_MonitoringCounter0* c0 = MUST(TFE_MonitoringNewCounter0("/own/c0", STATUS, "Plain."));
  TFE_MonitoringCounter1* c1 = MUST(TFE_MonitoringNewCounter1("/own/c1", STATUS, "", "a"));
  TFE_MonitoringCounter2* c2 = MUST(TFE_MonitoringNewCounter2("/own/c2", STATUS, "", "a", "b"));
  TFE_MonitoringCounterCell* cell = TFE_MonitoringGetCellCounter0(c0);
  TFE_MonitoringCounterCellIncrementBy(cell, 3);
  TFE_MonitoringCounterCellIncrementBy(cell, -1);
  EXPECT(TFE_MonitoringCounterCellValue(cell) == 3 && strstr(take_stderr(), "cannot go down"));
  TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringGetCellCounter1(c1, "x"), 4);
  TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringGetCellCounter2(c2, "x", "y"), 5);
  EXPECT(TFE_MonitoringGetCellCounter0(c0) == cell &&
         TFE_MonitoringGetCellCounter2(c2, "xy", "") != TFE_MonitoringGetCellCounter2(c2, "x", "y"));
  EXPECT(strstr(scrape(), "# HELP own_c0_total Plain.\n"));
  EXPECT_LINE("# TYPE own_c0_total counter\nown_c0_total 3");
  EXPECT_LINE("own_c1_total{a=\"x\"} 4");
  EXPECT_LINE("own_c2_total{a=\"x\",b=\"y\"} 5");
  TFE_MonitoringDeleteCounter0(c0);
  TFE_MonitoringDeleteCounter1(c1);
  TFE_MonitoringDeleteCounter2(c2);
  EXPECT(!strstr(scrape(), "own_") && TFE_MonitoringCounterCellValue(cell) == -1);
}

TEST(a_count_saturates_and_is_not_inherited) {
  for (int round = 0; round < 2; round++) {
    TFE_MonitoringCounter0* counter = MUST(TFE_MonitoringNewCounter0("own", STATUS, ""));
    TFE_MonitoringCounterCell* cell = TFE_MonitoringGetCellCounter0(counter);
    for (int64_t bit = 0, total = 0; bit < 63; bit++) {
      TFE_MonitoringCounterCellIncrementBy(cell, 1LL << bit);
      EXPECT_INT(TFE_MonitoringCounterCellValue(cell), total += 1LL << bit);
    }
    TFE_MonitoringCounterCellIncrementBy(cell, 1);
    EXPECT_INT(TFE_MonitoringCounterCellValue(cell), INT64_MAX);
    TFE_MonitoringDeleteCounter0(counter);
  }
}

TEST(labels_of_any_length_find_their_own_cell) {
  TFE_MonitoringCounter2* counter = MUST(TFE_MonitoringNewCounter2("own", STATUS, "", "a", "b"));
  char text[81] = "";
  const char* end = (char*)memset(text, 'x', 80) + 80;
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < 80 * 80; i++) {
      TFE_MonitoringCounterCell* cell = TFE_MonitoringGetCellCounter2(counter, end - i / 80, end - i % 80);
      EXPECT(cell == TFE_MonitoringGetCellCounter2(counter, end - i / 80, end - i % 80));
      EXPECT_INT(TFE_MonitoringCounterCellValue(cell), round * i);
      TFE_MonitoringCounterCellIncrementBy(cell, i);
    }
  }
  EXPECT(TFE_MonitoringGetCellCounter2(counter, "x", "x"));
  TFE_MonitoringDeleteCounter2(counter);
  EXPECT(!TFE_MonitoringGetCellCounter2(counter, "x", "x"));
}

TEST(int_gauges) {
  TFE_MonitoringIntGauge0* g0 = MUST(TFE_MonitoringNewIntGauge0("own0", STATUS, ""));
  TFE_MonitoringIntGauge1* g1 = MUST(TFE_MonitoringNewIntGauge1("own1", STATUS, "", "a"));
  TFE_MonitoringIntGauge2* g2 = MUST(TFE_MonitoringNewIntGauge2("own2", STATUS, "", "a", "b"));
  TFE_MonitoringIntGaugeCellSet(TFE_MonitoringGetCellIntGauge0(g0), INT64_MIN);
  TFE_MonitoringIntGaugeCellSet(TFE_MonitoringGetCellIntGauge1(g1, "x"), -1);
  TFE_MonitoringIntGaugeCellSet(TFE_MonitoringGetCellIntGauge2(g2, "x", "y"), 2);
  EXPECT_INT(TFE_MonitoringIntGaugeCellValue(TFE_MonitoringGetCellIntGauge0(g0)), INT64_MIN);
  EXPECT_LINE("own1{a=\"x\"} -1");
  EXPECT_LINE("own2{a=\"x\",b=\"y\"} 2");
  TFE_MonitoringDeleteIntGauge0(g0);
  TFE_MonitoringDeleteIntGauge1(g1);
  TFE_MonitoringDeleteIntGauge2(g2);
  EXPECT(!strstr(scrape(), "\nown"));
}

TEST(bool_gauges) {
  TFE_MonitoringBoolGauge0* g0 = MUST(TFE_MonitoringNewBoolGauge0("own0", STATUS, ""));
  TFE_MonitoringBoolGauge1* g1 = MUST(TFE_MonitoringNewBoolGauge1("own1", STATUS, "", "a"));
  TFE_MonitoringBoolGauge2* g2 = MUST(TFE_MonitoringNewBoolGauge2("own2", STATUS, "", "a", "b"));
  TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringGetCellBoolGauge0(g0), true);
  TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringGetCellBoolGauge2(g2, "x", "y"), true);
  EXPECT(TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringGetCellBoolGauge0(g0)));
  EXPECT(!TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringGetCellBoolGauge1(g1, "x")));
  EXPECT_LINE("own1{a=\"x\"} 0");
  EXPECT_LINE("own2{a=\"x\",b=\"y\"} 1");
  TFE_MonitoringDeleteBoolGauge0(g0);
  TFE_MonitoringDeleteBoolGauge1(g1);
  TFE_MonitoringDeleteBoolGauge2(g2);
  EXPECT(!strstr(scrape(), "\nown"));
}

TEST(string_gauges) {
  TFE_MonitoringStringGauge0* g0 = MUST(TFE_MonitoringNewStringGauge0("own0", STATUS, ""));
  TFE_MonitoringStringGauge1* g1 = MUST(TFE_MonitoringNewStringGauge1("own1", STATUS, "", "a"));
  TFE_MonitoringStringGauge2* g2 = MUST(TFE_MonitoringNewStringGauge2("own2", STATUS, "", "a", "b"));
  TFE_MonitoringStringGauge3* g3 = MUST(TFE_MonitoringNewStringGauge3("own3", STATUS, "", "a", "b", "c"));
  TFE_MonitoringStringGauge4* g4 = MUST(TFE_MonitoringNewStringGauge4("own4", STATUS, "", "a", "b", "c", "d"));
  TFE_MonitoringStringGaugeCell* cells[] = {
      TFE_MonitoringGetCellStringGauge0(g0), TFE_MonitoringGetCellStringGauge1(g1, "1"),
      TFE_MonitoringGetCellStringGauge2(g2, "1", "2"), TFE_MonitoringGetCellStringGauge3(g3, "1", "2", "3"),
      TFE_MonitoringGetCellStringGauge4(g4, "1", "2", "3", "4")};
  for (int i = 0; i < COUNT_OF(cells); i++) {
    char text[] = "v1";
    TFE_MonitoringStringGaugeCellSet(cells[i], text);
    text[1] = '2';
    TF_Buffer value = {"not initialized", 15, NULL};
    TFE_MonitoringStringGaugeCellValue(cells[i], &value);
    EXPECT_TEXT(text_of(wire_of(&value)), "v1");
  }
  EXPECT_LINE("own4_info{a=\"1\",b=\"2\",c=\"3\",d=\"4\",value=\"v1\"} 1");
  TFE_MonitoringDeleteStringGauge0(g0);
  TFE_MonitoringDeleteStringGauge1(g1);
  TFE_MonitoringDeleteStringGauge2(g2);
  TFE_MonitoringDeleteStringGauge3(g3);
  TFE_MonitoringDeleteStringGauge4(g4);
  EXPECT(!strstr(scrape(), "\nown"));
}

TEST(samplers) {
  enum { SUM = 4, BUCKET_LIMIT = 6, BUCKET = 7 };
  TFE_MonitoringBuckets* buckets = TFE_MonitoringNewExponentialBuckets(1, 10, 2);
  TFE_MonitoringSampler0* s0 = MUST(TFE_MonitoringNewSampler0("own0", buckets, STATUS, ""));
  TFE_MonitoringSampler1* s1 = MUST(TFE_MonitoringNewSampler1("own1", buckets, STATUS, "", "a"));
  TFE_MonitoringSampler2* s2 = MUST(TFE_MonitoringNewSampler2("own2", buckets, STATUS, "", "a", "b"));
  TFE_MonitoringDeleteBuckets(buckets);
  const double samples[] = {1, 5, NAN, 50};
  for (int i = 0; i < COUNT_OF(samples); i++)
    TFE_MonitoringSamplerCellAdd(TFE_MonitoringGetCellSampler0(s0), samples[i]);
  TF_Buffer value;
  TFE_MonitoringSamplerCellValue(TFE_MonitoringGetCellSampler0(s0), &value);
  EXPECT(!memcmp(get_bytes(wire_of(&value), SUM, 0).data, &(double){56}, 8));
  EXPECT(!memcmp(get_bytes(wire_of(&value), BUCKET_LIMIT, 0).data, (double[]){1, 10, DBL_MAX}, 24));
  EXPECT(!memcmp(get_bytes(wire_of(&value), BUCKET, 0).data, (double[]){0, 2, 1}, 24));
  TFE_MonitoringSamplerCellAdd(TFE_MonitoringGetCellSampler1(s1, "x"), 2);
  TFE_MonitoringSamplerCellAdd(TFE_MonitoringGetCellSampler2(s2, "x", "y"), 7);
  EXPECT_LINE("own1_bucket{a=\"x\",le=\"10\"} 1");
  EXPECT_LINE("own2_sum{a=\"x\",b=\"y\"} 7");
  TFE_MonitoringDeleteSampler0(s0);
  TFE_MonitoringDeleteSampler1(s1);
  TFE_MonitoringDeleteSampler2(s2);
  EXPECT(!strstr(scrape(), "\nown"));
  EXPECT(!TFE_MonitoringNewExponentialBuckets(0, 2, 3) && !TFE_MonitoringNewExponentialBuckets(1, 1, 3));
  EXPECT(!TFE_MonitoringNewExponentialBuckets(1, 2, 0) && !TFE_MonitoringNewExponentialBuckets(1, 2, INT32_MAX));
}

TEST(a_name_has_one_metric_at_a_time) {
  TFE_MonitoringCounter0* first = MUST(TFE_MonitoringNewCounter0("name", STATUS, ""));
  EXPECT_ERROR(TF_ALREADY_EXISTS, "\"name\"", EXPECT(!TFE_MonitoringNewBoolGauge0("name", STATUS, "")));
  TFE_MonitoringDeleteCounter0(first);
  OK(TFE_MonitoringNewBoolGauge0("name", STATUS, ""));
}

TEST(awkward_names_and_labels_are_mapped) {
  MUST(TFE_MonitoringNewIntGauge0("/a/b", STATUS, ""));
  TFE_MonitoringGetCellIntGauge1(MUST(TFE_MonitoringNewIntGauge1("a.b", STATUS, "", "9 x")), "\"\n\xff");
  EXPECT_LINE("a_b 0");
  EXPECT_LINE("a_b_2{_9_x=\"\\\"\\n\uFFFDFF\"} 0");
}

static void count_labels(int index, void* counter) {
  for (int i = 0; i < 26000; i++) {
    TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringGetCellCounter1(counter, (char[]){'a' + (i + index) % 26, 0}),
                                         1);
  }
}

TEST(threads_lose_no_update) {
  on_threads(4, count_labels, MUST(TFE_MonitoringNewCounter1("own", STATUS, "", "letter")));
  EXPECT_LINE("own_total{letter=\"q\"} 4000");
}

TEST(the_runtime_counts_its_work) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* x = FLOAT_HANDLE(1);
  for (int i = 0; i < 3; i++) TFE_DeleteTensorHandle(CALL(ctx, "Neg", x));
  EXPECT_LINE("tfgo_eager_ops_total{op=\"Neg\"} 3");
  EXPECT_LINE("tfgo_eager_kernel_cache_hits_total 2");
  EXPECT_LINE("tfgo_memory_in_use_bytes 64");
  EXPECT(!try_op(NEW_OP(ctx, "AddV2", x)));
  EXPECT_LINE("tfgo_errors_total{code=\"INVALID_ARGUMENT\",source=\"eager\"} 1");
}

static void make_and_delete(int count, void* unused) {
  (void)unused;
  TF_Tensor* tensors[20];
  for (int i = 0; i < count; i++) tensors[i] = FLOAT_VECTOR(i);
  for (int i = 0; i < count; i++) TF_DeleteTensor(tensors[i]);
}

TEST(threads_that_end_leave_no_memory_in_use) {
  on_threads(20, make_and_delete, NULL);
  EXPECT_LINE("tfgo_memory_in_use_bytes 0");
}

// Returns the reply to a GET from a port of this machine, or NULL if nothing listens there.
static const char* http_get(int port, const char* path) {
  static char reply[1 << 16];
  int connection = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  if (connect(connection, (struct sockaddr*)&address, sizeof address)) return NULL;
  dprintf(connection, "GET %s HTTP/1.0\r\n\r\n", path);
  reply[fread(reply, 1, sizeof reply - 1, fdopen(connection, "r"))] = 0;
  return reply;
}

TEST(the_server_starts_and_stops) {
  MUST(TFE_MonitoringNewCounter0("own", STATUS, ""));
  TF_MetricsServer* server = MUST(TF_NewMetricsServer("0", STATUS));
  int port = TF_MetricsServerPort(server);
  EXPECT(strstr(http_get(port, "/metrics"), "\nown_total 0\n") && strstr(http_get(port, "/"), " 404 "));
  char address[32];
  sprintf(address, "127.0.0.1:%d", port);
  EXPECT_ERROR(TF_UNAVAILABLE, address, TF_NewMetricsServer(address, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "99999", TF_NewMetricsServer("99999", STATUS));
  TF_DeleteMetricsServer(server);
  TF_DeleteMetricsServer(MUST(TF_NewMetricsServer(address, STATUS)));
}

TEST(functions_share_one_count_however_many_there_are) {
  TFE_Context* ctx = new_context(false, 1);
  for (int i = 0; i < 2; i++) {
    OK(TFE_ContextAddFunction(ctx, new_function(i ? "f" : "g", "Neg", NULL), STATUS));
    CALL(ctx, i ? "f" : "g", FLOAT_HANDLE(1));
  }
  EXPECT_LINE("tfgo_eager_ops_total{op=\"function\"} 2");
}
