// Collective ops, the transfers under them, and custom transports. Each task is a context or a server of this process.
#include <arpa/inet.h>
#include <semaphore.h>
#include <unistd.h>

#include "harness.h"
#include "tfgo/collective_rma.h"
#include "tfgo/rendezvous_types.h"

enum { MAX_TASKS = 8 };

#define TASK(index) "/job:rank/replica:0/task:" #index
#define DEVICE(index) TASK(index) "/device:CPU:0"

static int ports[MAX_TASKS], task_count;
static TFE_Context* contexts[MAX_TASKS];

// Each socket stays bound and never listens, which keeps its port for a server.
static void reserve_ports(int count) {
  for (task_count = 0; task_count < count; task_count++) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int holder = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(!setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
           !bind(holder, (struct sockaddr*)&address, sizeof address));
    EXPECT(!getsockname(holder, (struct sockaddr*)&address, &(socklen_t){sizeof address}));
    ports[task_count] = ntohs(address.sin_port);
  }
}

static Wire rank_def(int index, const char* protocol) {
  Wire job = text_field(1, "rank");
  for (int i = 0; i < task_count; i++) {
    char address[32];
    sprintf(address, "127.0.0.1:%d", ports[i]);
    job = MESSAGE(job, NESTED(2, int_field(1, i), text_field(2, address)));
  }
  return MESSAGE(NESTED(1, bytes_field(1, job)), text_field(2, "rank"), int_field(3, index),
                 NESTED(4, NESTED(16, text_field(1, TASK(0)))), text_field(5, protocol));
}

static void start_ranks(int count) {
  reserve_ports(count);
  for (int i = 0; i < count; i++) {
    Wire def = rank_def(i, "grpc");
    OK(TFE_EnableCollectiveOps(contexts[i] = new_context(i % 2, 1), def.data, def.size, STATUS));
  }
}

static TFE_TensorHandle* integer(int32_t value) { return new_handle(new_tensor(TF_INT32, SCALAR, &value)); }

static TFE_Op* new_sum(int rank, int instance) {
  TFE_Op* op = NEW_OP(contexts[rank], "CollectiveReduceV2", FLOAT_HANDLE(rank, 1), integer(task_count), integer(1),
                      integer(instance));
  TFE_OpSetAttrString(op, "merge_op", "Add", 3);
  TFE_OpSetAttrString(op, "final_op", "Id", 2);
  return op;
}

static void sum_and_leave(int rank, void* unused) {
  (void)unused;
  for (int instance = 0; instance < 5; instance++) EXPECT_HOLDS(run_op(new_sum(rank, instance)), 28, 8);
  TFE_DeleteContext(contexts[rank]);
}

TEST(eight_ranks_sum_and_each_leaves_when_it_is_done) {
  start_ranks(8);
  on_threads(8, sum_and_leave, NULL);
}

TEST(a_timeout_aborts_the_task) {
  start_ranks(2);
  TFE_Op* op = new_sum(0, 1);
  TFE_OpSetAttrFloat(op, "timeout_seconds", 0.02f);
  EXPECT_ERROR(TF_DEADLINE_EXCEEDED, "timed out", try_op(op));
  EXPECT_ERROR(TF_DEADLINE_EXCEEDED, "aborted", TFE_TensorHandleGetStatus(run_op(new_sum(1, 1)), STATUS));
}

TEST(abort_reads_its_status_and_health_follows_the_peer) {
  start_ranks(2);
  TF_Status* reason = TF_NewStatus();
  TF_SetStatus(reason, TF_OUT_OF_RANGE, "no more data");
  TFE_AbortCollectiveOps(contexts[0], reason);
  EXPECT_TEXT(TF_Message(reason), "no more data");
  EXPECT_ERROR(TF_OUT_OF_RANGE, "no more data", try_op(new_sum(0, 1)));
  OK(TFE_CollectiveOpsCheckPeerHealth(contexts[0], TASK(1), 0, STATUS));
  TFE_DeleteContext(contexts[1]);
  EXPECT_ERROR(TF_UNAVAILABLE, "", TFE_CollectiveOpsCheckPeerHealth(contexts[0], TASK(1), 10000, STATUS));
}

// ---- Remote access.

typedef struct {
  sem_t ended;
  TF_Code code;
} Outcome;

static Outcome* new_outcome(void) {
  Outcome* outcome = lasting(sizeof *outcome);
  sem_init(&outcome->ended, 0, 0);
  return outcome;
}

static void note_outcome(void* outcome, const TF_Status* status) {
  ((Outcome*)outcome)->code = TF_GetCode(status);
  sem_post(&((Outcome*)outcome)->ended);
}

static TF_Code await(Outcome* outcome) {
  while (sem_wait(&outcome->ended)) continue;
  return outcome->code;
}

static Outcome* post(TF_CollectiveRemoteAccess* access, const char* key, TF_Tensor* tensor) {
  Outcome* outcome = new_outcome();
  TF_CollectiveRemoteAccessPostToPeer(access, key, DEVICE(0), tensor, NULL, note_outcome, outcome);
  return outcome;
}

static Outcome* pull(TF_CollectiveRemoteAccess* access, const char* key, TF_Tensor* tensor) {
  Outcome* outcome = new_outcome();
  TF_CollectiveRemoteAccessRecvFromPeer(access, DEVICE(0), TASK(0), false, key, DEVICE(1), tensor, NULL, note_outcome,
                                        outcome);
  return outcome;
}

TEST(a_post_is_pulled_by_another_task) {
  start_ranks(2);
  TF_CollectiveRemoteAccess* producer = MUST(TF_NewCollectiveRemoteAccessDistributed(contexts[0], 9, STATUS));
  TF_CollectiveRemoteAccess* consumer = MUST(TF_NewCollectiveRemoteAccessDistributed(contexts[1], 9, STATUS));
  TF_Tensor* into = FLOAT_VECTOR(0, 0);
  Outcome* pulled = pull(consumer, "a", into);
  EXPECT_INT(await(post(producer, "a", FLOAT_VECTOR(3, 4))), TF_OK);
  EXPECT_INT(await(pulled), TF_OK);
  Outcome* posted = post(producer, "a", FLOAT_VECTOR(5));
  EXPECT_INT(await(post(producer, "a", FLOAT_VECTOR(6))), TF_INTERNAL);
  EXPECT_INT(await(pull(consumer, "a", into)), TF_INTERNAL);
  EXPECT_INT(await(posted), TF_OK);
  EXPECT_FLOATS(into, 3, 4);

  EXPECT_INT(await(post(producer, NULL, into)), TF_INVALID_ARGUMENT);
  EXPECT_INT(await(post(producer, "a", NULL)), TF_INVALID_ARGUMENT);
  EXPECT_INT(await(post(consumer, "a device of another task", into)), TF_INVALID_ARGUMENT);

  pulled = pull(consumer, "never posted", into);
  TF_DeleteCollectiveRemoteAccessDistributed(consumer);
  EXPECT(!sem_trywait(&pulled->ended) && pulled->code == TF_CANCELLED);
  posted = post(producer, "never pulled", into);
  TF_CollectiveRemoteAccessStartAbort(producer, TF_NewStatus());
  EXPECT_INT(await(posted), TF_ABORTED);
}

// ---- Custom transports.

static enum { CARRY, FORWARD, END_AGAIN, LOSE, FORGET_THE_TENSOR, REFUSE_TO_START } behaviour;
static const TF_GrpcServer* servers[MAX_TASKS];
static char stages[MAX_TASKS][64];
static atomic_int carried, open_steps;

static bool accepts(const char* protocol) { return !strcmp(protocol, "grpc+test"); }

static void* server_init(const TF_GrpcServer* server, TF_Status* status) {
  (void)status;
  int index = atoi(strrchr(TF_GrpcServerTaskName(server), ':') + 1);
  EXPECT_INT(atoi(strrchr(TF_GrpcServerAddress(server), ':') + 1), ports[index]);
  servers[index] = server;
  return strcpy(stages[index], "init");
}

#define STAGE(name)                                                                      \
  static void server_##name(const TF_GrpcServer* server, void* log, TF_Status* status) { \
    (void)server, strcat(log, " " #name);                                                \
    if (behaviour == REFUSE_TO_START) TF_SetStatus(status, TF_PERMISSION_DENIED, #name); \
  }
STAGE(start)
STAGE(stop)
STAGE(join)

static void server_delete(void* log) { strcat(log, " delete"); }

static void* step_init(void* server_context) {
  open_steps++;
  return server_context;
}

static void step_delete(void* context) { (void)context, open_steps--; }

static void deliver(void* given, TF_Tensor* tensor, bool dead, const TF_Status* status) {
  TF_RendezvousDoneCallback* callback = given;
  EXPECT(!dead && TF_GetCode(status) == TF_OK);
  carried++;
  callback->tensor = behaviour == CARRY || behaviour == END_AGAIN ? tensor : NULL;
  if (behaviour == LOSE) TF_SetStatus(callback->status = TF_NewStatus(), TF_DATA_LOSS, "dropped on the way");
  TF_RendezvousDone(callback);
  TF_DeleteTensor(tensor);
}

static void receive(TF_ParsedKey* key, TF_RendezvousArgs* args, TF_RendezvousDoneCallback* callback, void* context) {
  EXPECT(((TF_ServerContext*)context)->server == servers[0] && args->alloc_attrs->on_host &&
         callback->recv_args == args);
  EXPECT_TEXT(key->src_device, DEVICE(1));
  EXPECT_TEXT(key->src_address, TF_GrpcServerAddress(servers[1]));
  static TF_RendezvousDoneCallback* _Atomic previous;
  TF_RendezvousDoneCallback* ended = atomic_exchange(&previous, callback);
  if (behaviour == END_AGAIN) {  // None of these may end the receive under way.
    EXPECT(ended != callback);
    TF_RendezvousDone(ended);
    TF_RendezvousForwardToGrpc(ended);
    TF_RendezvousDone((TF_RendezvousDoneCallback*)key);
  }
  if (behaviour == FORWARD) {
    TF_RendezvousForwardToGrpc(callback);
  } else {
    TF_GrpcServerRecvLocalAsync(servers[1], key->step_id, key->full_key, key->full_key_len, deliver, callback);
  }
}

static TF_Server* new_custom_server(void) {
  TF_RemoteRendezvousBuilder* builder = TF_NewRemoteRendezvousBuilder(step_init, receive, step_delete);
  TF_RegisterGrpcServerFactory("test", TF_NewGrpcServerFactory(accepts, server_init, server_start, server_stop,
                                                               server_join, server_delete, builder));
  reserve_ports(2);
  Wire unknown = rank_def(1, "grpc+unknown"), def = rank_def(1, "grpc+test");
  EXPECT_ERROR(TF_NOT_FOUND, "grpc+unknown", TF_NewServer(unknown.data, unknown.size, STATUS));
  return MUST(TF_NewServer(def.data, def.size, STATUS));
}

static TFE_TensorHandle* remote_value(TFE_Context* ctx) {
  TFE_Op* op = NEW_OP(ctx, "Neg", FLOAT_HANDLE(1, 2));
  OK(TFE_OpSetDevice(op, DEVICE(1), STATUS));
  return run_op(op);
}

TEST(a_custom_transport_carries_forwards_and_fails) {
  TF_Server* worker = new_custom_server();
  OK(TF_ServerStart(worker, STATUS));
  TFE_Context* ctx = new_context(false, 1);
  Wire def = rank_def(0, "grpc+test");
  OK(TFE_ContextSetServerDef(ctx, 0, def.data, def.size, STATUS));
  for (behaviour = CARRY; behaviour <= FORWARD; behaviour++) EXPECT_HOLDS(remote_value(ctx), -1, -2);
  EXPECT(carried == 1 && open_steps == 1);
  TFE_TensorHandle *lost = remote_value(ctx), *forgotten = remote_value(ctx);
  behaviour = LOSE;
  EXPECT_ERROR(TF_DATA_LOSS, "dropped on the way", TFE_TensorHandleResolve(lost, STATUS));
  behaviour = FORGET_THE_TENSOR;
  EXPECT_ERROR(TF_INTERNAL, "no tensor", TFE_TensorHandleResolve(forgotten, STATUS));
  TFE_DeleteContext(ctx);
  TF_DeleteServer(worker);
  for (int i = 0; i < 2; i++) EXPECT_TEXT(stages[i], "init start stop join delete");
  EXPECT_INT(open_steps, 0);
}

TEST(ending_a_callback_again_leaves_later_receives_alone) {
  TF_Server* worker = new_custom_server();
  OK(TF_ServerStart(worker, STATUS));
  TFE_Context* ctx = new_context(false, 1);
  Wire def = rank_def(0, "grpc+test");
  OK(TFE_ContextSetServerDef(ctx, 0, def.data, def.size, STATUS));
  EXPECT_HOLDS(remote_value(ctx), -1, -2);
  behaviour = END_AGAIN;
  for (int i = 0; i < 8; i++) EXPECT_HOLDS(remote_value(ctx), -1, -2);
  EXPECT_INT(carried, 9);
  TFE_DeleteContext(ctx);
  TF_DeleteServer(worker);
}

TEST(a_transport_that_does_not_start_is_only_deleted) {
  TF_Server* worker = new_custom_server();
  behaviour = REFUSE_TO_START;
  for (int i = 0; i < 2; i++) EXPECT_ERROR(TF_PERMISSION_DENIED, "start", TF_ServerStart(worker, STATUS));
  TF_DeleteServer(worker);
  EXPECT_TEXT(stages[1], "init start delete");
}
