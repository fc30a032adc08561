// Clusters: servers, and contexts that run ops on them.
#include <arpa/inet.h>
#include <unistd.h>

#include "custom.h"

#define WORKER "/job:worker/replica:0/task:0"
#define REMOTE WORKER "/device:CPU:0"

static TF_Buffer* server_def(const char* job, const char* worker_address, int client_port) {
  char text[512];
  snprintf(text, sizeof text,
           "cluster { job { name: 'worker' tasks { key: 0 value: '%s' } }"
           "          job { name: 'client' tasks { key: 0 value: '127.0.0.1:%d' } } }"
           "job_name: '%s' protocol: 'grpc'",
           worker_address, client_port, job);
  return MUST(TFE_GetServerDef(text, STATUS));
}

static TF_Server* new_worker(const char* address) {
  TF_Buffer* def = server_def("worker", address, 1);
  return TF_NewServer(def->data, def->length, STATUS);
}

static const char* address_of(TF_Server* server) { return TF_ServerTarget(server) + strlen("grpc://"); }

static TF_Server* started_worker(const char* address) {
  TF_Server* server = MUST(new_worker(address));
  OK(TF_ServerStart(server, STATUS));
  return server;
}

static int free_port(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  int probe = socket(AF_INET, SOCK_STREAM, 0);
  EXPECT(!bind(probe, (struct sockaddr*)&address, size) && !getsockname(probe, (struct sockaddr*)&address, &size));
  close(probe);
  return ntohs(address.sin_port);
}

// Returns the ServerDef with which the context has become the client.
static TF_Buffer* connect_to(TFE_Context* ctx, TF_Server* worker) {
  TF_Buffer* def = server_def("client", address_of(worker), free_port());
  OK(TFE_ContextSetServerDef(ctx, 600, def->data, def->length, STATUS));
  return def;
}

static TFE_TensorHandle* negate_remotely(TFE_Context* ctx, TFE_TensorHandle* x) {
  TFE_Op* op = NEW_OP(ctx, "Neg", x);
  OK(TFE_OpSetDevice(op, REMOTE, STATUS));
  return run_op(op);
}

TEST(a_context_runs_ops_on_a_worker) {
  TFE_Context* ctx = new_context(false, 1);
  TFE_TensorHandle* older = CALL(ctx, "Abs", FLOAT_HANDLE(1, -2));
  EXPECT(TFE_GetContextId(ctx) == 0);
  connect_to(ctx, started_worker("127.0.0.1:0"));
  EXPECT(TFE_GetContextId(ctx) != 0);
  EXPECT_TEXT(MUST(TF_DeviceListName(MUST(TFE_ContextListDevices(ctx, STATUS)), 1, STATUS)), REMOTE);
  TFE_TensorHandle* far = negate_remotely(ctx, older);
  TFE_TensorHandle* unread = MUST(TFE_TensorHandleCopyToDevice(older, ctx, REMOTE, STATUS));
  EXPECT_TEXT(MUST(TFE_TensorHandleBackingDeviceName(far, STATUS)), REMOTE);
  EXPECT_INT(MUST(TFE_TensorHandleDim(unread, 0, STATUS)), 2);
  EXPECT_HOLDS(CALL(ctx, "Square", far), 1, 4);
  TFE_DeleteContext(ctx);
  EXPECT_HOLDS(far, -1, -2);
  EXPECT_ERROR(TF_CANCELLED, "deleted", TFE_TensorHandleResolve(unread, STATUS));
}

TEST(a_custom_op_runs_on_a_worker_alone_and_in_a_function) {
  load_example();
  TFE_Context* ctx = new_context(false, 1);
  connect_to(ctx, started_worker("127.0.0.1:0"));
  TFE_Op* op = NEW_OP(ctx, "MovingAverage", FLOAT_HANDLE(2, 4, 8));
  OK(TFE_OpSetDevice(op, REMOTE, STATUS));
  TFE_TensorHandle* means = run_op(op);
  EXPECT_TEXT(MUST(TFE_TensorHandleBackingDeviceName(means, STATUS)), REMOTE);
  EXPECT_HOLDS(means, 2, 3, 6);
  OK(TFE_ContextAddFunction(ctx, new_function("smooth", "MovingAverage", REMOTE), STATUS));
  EXPECT_HOLDS(CALL(ctx, "smooth", means), 2, 2.5, 4.5);
}

TEST(a_new_handle_of_a_rewritten_tensor_has_no_old_mirror) {
  TFE_Context* ctx = new_context(false, 1);
  connect_to(ctx, started_worker("127.0.0.1:0"));
  TF_Tensor* reused = FLOAT_VECTOR(0);
  for (float x = 1; x < 4; x++) {
    *(float*)TF_TensorData(reused) = x;
    TFE_TensorHandle* handle = MUST(TFE_NewTensorHandle(reused, STATUS));
    EXPECT_HOLDS(negate_remotely(ctx, handle), -x);
    TFE_DeleteTensorHandle(handle);
  }
}

static void stop_or_join(int index, void* server) { OK((index ? TF_ServerStop : TF_ServerJoin)(server, STATUS)); }

TEST(a_stopped_worker_frees_its_port_for_the_next) {
  TFE_Context* ctx = new_context(false, 1);
  TF_Server* worker = started_worker("127.0.0.1:0");
  TF_Buffer* def = connect_to(ctx, worker);
  EXPECT_ERROR(TF_UNAVAILABLE, "in use", new_worker(address_of(worker)));
  on_threads(2, stop_or_join, worker);
  EXPECT_ERROR(TF_FAILED_PRECONDITION, "stopped", TF_ServerStart(worker, STATUS));
  EXPECT(!MUST(TFE_ContextCheckAlive(ctx, WORKER, STATUS)));
  started_worker(address_of(worker));
  TF_DeleteServer(worker);
  OK(TFE_ContextUpdateServerDef(ctx, 600, def->data, def->length, STATUS));
  EXPECT(MUST(TFE_ContextCheckAlive(ctx, WORKER, STATUS)));
  EXPECT_HOLDS(negate_remotely(ctx, FLOAT_HANDLE(3)), -3);
}

TEST(a_context_that_finds_no_worker_stays_usable) {
  TFE_Context* ctx = new_context(false, 1);
  TF_Server* worker = MUST(new_worker("127.0.0.1:0"));
  TF_Buffer* def = server_def("client", address_of(worker), free_port());
  EXPECT_ERROR(TF_DEADLINE_EXCEEDED, WORKER,
               TFE_ContextSetServerDefWithTimeoutAndRetries(ctx, 600, def->data, def->length, 20, 1, STATUS, false));
  EXPECT_TEXT(MUST(TFE_TensorHandleDeviceName(CALL(ctx, "Neg", FLOAT_HANDLE(1)), STATUS)), CPU(0));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "no cluster", TFE_ContextUpdateServerDef(ctx, 600, def->data, def->length, STATUS));
  OK(TF_ServerStart(worker, STATUS));
  OK(TFE_ContextSetServerDefWithTimeout(ctx, 600, def->data, def->length, 60000, STATUS, true));
  EXPECT_HOLDS(negate_remotely(ctx, FLOAT_HANDLE(3)), -3);
}

TEST(bad_descriptions_of_servers_are_refused) {
  EXPECT_ERROR(TF_INTERNAL, "not a ServerDef", TFE_GetServerDef("cluster {", STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "", TF_NewServer("\xff", 1, STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, "protocol", TF_NewServer("", 0, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "99999", new_worker("127.0.0.1:99999"));
  TF_Buffer* def = server_def("absent", "127.0.0.1:1", 2);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "absent", TF_NewServer(def->data, def->length, STATUS));
  def = server_def("client", "no port", 2);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "no port",
               TFE_ContextSetServerDef(new_context(false, 1), 0, def->data, def->length, STATUS));
  setenv("TFGO_TLS_CERT", "alone.pem", 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "TFGO_TLS_KEY", new_worker("127.0.0.1:0"));
}

static void expect_no_mirroring(int index, void* ctx) {
  (void)index;
  EXPECT_INT(TFE_ContextGetMirroringPolicy(ctx), TFE_MIRRORING_NONE);
}

TEST(the_mirroring_policy_belongs_to_a_context_and_a_thread) {
  EXPECT_INT(TFE_ContextGetMirroringPolicy(new_context(false, 1)), TFE_MIRRORING_ALL);
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TFE_ContextOptionsSetMirroringPolicy(options, TFE_MIRRORING_NONE);
  TFE_Context* ctx = MUST(TFE_NewContext(options, STATUS));
  TFE_ContextSetThreadLocalMirroringPolicy(ctx, TFE_MIRRORING_ALL);
  TFE_ContextSetThreadLocalMirroringPolicy(ctx, 7);
  EXPECT(strstr(take_stderr(), "got 7"));
  EXPECT_INT(TFE_ContextGetMirroringPolicy(ctx), TFE_MIRRORING_ALL);
  on_threads(1, expect_no_mirroring, ctx);
}

TEST(a_reset_closes_every_session) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = MUST(TF_NewSession(TF_NewGraph(), options, STATUS));
  OK(TF_Reset(options, NULL, 0, STATUS));
  EXPECT_ERROR(TF_CANCELLED, "closed",
               TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, 0, NULL, STATUS));
  TF_SetTarget(options, "elsewhere");
  EXPECT_ERROR(TF_NOT_FOUND, "elsewhere", TF_Reset(options, NULL, 0, STATUS));
}
