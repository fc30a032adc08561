// Each tensor has a connection of its own, with a thread at either end: the receiver sends a Request and the key, and
// the sender answers with a Reply, the message of its status and the tensor.
#define _GNU_SOURCE
#include "unix_transport.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tfgo/rendezvous_types.h"

enum { MAX_RANK = 254, MAX_TEXT = 4096 };

typedef struct {
  int64_t step_id;
  uint64_t key_length;
} Request;

typedef struct {
  int32_t code, message_length, dead, dtype, rank;
} Reply;

// A socket and the thread that works on it.
typedef struct Link {
  struct Transport* transport;
  struct Link* next;
  int socket;
  void (*work)(struct Link*);
  // Set at the receiving end only.
  TF_ParsedKey* key;
  TF_RendezvousDoneCallback* callback;
} Link;

typedef struct Transport {
  const TF_GrpcServer* server;
  struct sockaddr_un address;
  pthread_mutex_t mutex;
  pthread_cond_t link_ended;
  Link* links;
  bool stopped;
} Transport;

static const char* socket_folder;
static atomic_int carried;

int tensors_carried(void) { return carried; }

static bool address_of(const char* task_address, struct sockaddr_un* address) {
  address->sun_family = AF_UNIX;
  int length = snprintf(address->sun_path, sizeof address->sun_path, "%s/%s", socket_folder, task_address);
  return length < (int)sizeof address->sun_path;
}

// Links

static void* run_link(void* argument) {
  Link *link = argument, **place;
  Transport* transport = link->transport;
  link->work(link);
  pthread_mutex_lock(&transport->mutex);
  for (place = &transport->links; *place != link; place = &(*place)->next) continue;
  *place = link->next;
  close(link->socket);
  free(link);
  pthread_cond_broadcast(&transport->link_ended);
  pthread_mutex_unlock(&transport->mutex);
  return NULL;
}

// Takes over the socket, on failure too.
static bool start_link(Link wanted) {
  Transport* transport = wanted.transport;
  Link* link = malloc(sizeof *link);
  pthread_t thread;
  pthread_mutex_lock(&transport->mutex);
  wanted.next = transport->links;
  bool started = link && wanted.socket >= 0 && !transport->stopped &&
                 (*link = wanted, !pthread_create(&thread, NULL, run_link, link));
  if (started) {
    transport->links = link;
    pthread_detach(thread);
  } else {
    close(wanted.socket);
    free(link);
  }
  pthread_mutex_unlock(&transport->mutex);
  return started;
}

static int new_socket(void) { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

static bool move(const Link* link, bool sending, void* data, size_t size) {
  for (char *next = data, *end = next + size; next < end;) {
    ssize_t moved =
        sending ? send(link->socket, next, end - next, MSG_NOSIGNAL) : recv(link->socket, next, end - next, 0);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    if (moved > 0) next += moved;
  }
  return true;
}

static bool put(const Link* link, const void* data, size_t size) { return move(link, true, (void*)data, size); }
static bool get(const Link* link, void* data, size_t size) { return move(link, false, data, size); }

// Tensors: the dimensions, then the bytes or, for each string, its length and its bytes.

static bool put_tensor(const Link* link, const TF_Tensor* tensor) {
  int64_t dims[MAX_RANK];
  for (int i = 0; i < TF_NumDims(tensor); i++) dims[i] = TF_Dim(tensor, i);
  bool ok = put(link, dims, TF_NumDims(tensor) * sizeof *dims);
  if (TF_TensorType(tensor) != TF_STRING) return ok && put(link, TF_TensorData(tensor), TF_TensorByteSize(tensor));
  const TF_TString* strings = TF_TensorData(tensor);
  for (int64_t i = 0; ok && i < TF_TensorElementCount(tensor); i++) {
    uint64_t length = TF_StringGetSize(&strings[i]);
    ok = put(link, &length, sizeof length) && put(link, TF_StringGetDataPointer(&strings[i]), length);
  }
  return ok;
}

// On failure *tensor may be set all the same.
static bool get_tensor(const Link* link, const Reply* reply, TF_Tensor** tensor) {
  int64_t dims[MAX_RANK];
  if (reply->rank < 0 || reply->rank > MAX_RANK || !get(link, dims, reply->rank * sizeof *dims)) return false;
  size_t size = reply->dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(reply->dtype);
  for (int i = 0; i < reply->rank; i++) size *= dims[i];
  if (!(*tensor = TF_AllocateTensor(reply->dtype, dims, reply->rank, size))) return false;
  if (reply->dtype != TF_STRING) return get(link, TF_TensorData(*tensor), size);
  TF_TString* strings = TF_TensorData(*tensor);
  bool ok = true;
  for (int64_t i = 0; ok && i < TF_TensorElementCount(*tensor); i++) {
    uint64_t length;
    ok = get(link, &length, sizeof length) && length <= INT32_MAX &&
         get(link, TF_TString_ResizeUninitialized(&strings[i], length), length);
  }
  return ok;
}

static void delete_received(TF_Tensor* tensor) {
  if (tensor && TF_TensorType(tensor) == TF_STRING) {
    for (int64_t i = 0; i < TF_TensorElementCount(tensor); i++)
      TF_StringDealloc((TF_TString*)TF_TensorData(tensor) + i);
  }
  TF_DeleteTensor(tensor);
}

// Sending

typedef struct {
  sem_t ready;
  Reply reply;
  char message[MAX_TEXT];
  TF_Tensor* tensor;
} Found;

// The link's thread does the writing, because a server that stops waits for this function before it shuts the links.
static void keep_found(void* user_data, TF_Tensor* tensor, bool dead, const TF_Status* status) {
  Found* found = user_data;
  snprintf(found->message, sizeof found->message, "%s", TF_Message(status));
  found->reply = (Reply){.code = TF_GetCode(status), .message_length = (int32_t)strlen(found->message), .dead = dead};
  found->tensor = tensor;
  sem_post(&found->ready);
}

static void answer(Link* link) {
  Request request;
  char key[MAX_TEXT];
  if (!get(link, &request, sizeof request) || request.key_length > sizeof key || !get(link, key, request.key_length))
    return;
  Found found;
  sem_init(&found.ready, 0, 0);
  TF_GrpcServerRecvLocalAsync(link->transport->server, request.step_id, key, request.key_length, keep_found, &found);
  while (sem_wait(&found.ready)) continue;
  sem_destroy(&found.ready);
  if (found.tensor) {
    found.reply.dtype = TF_TensorType(found.tensor);
    found.reply.rank = TF_NumDims(found.tensor);
  }
  // If a write fails, the receiver finds the connection closed.
  if (put(link, &found.reply, sizeof found.reply) && put(link, found.message, found.reply.message_length) &&
      found.tensor) {
    put_tensor(link, found.tensor);
  }
  TF_DeleteTensor(found.tensor);
}

static void accept_requests(Link* listener) {
  for (;;) {
    int accepted = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
    if (accepted >= 0) {
      start_link((Link){.transport = listener->transport, .socket = accepted, .work = answer});
    } else if (errno == EINVAL) {  // The socket has been shut down.
      return;
    } else {
      usleep(1000);
    }
  }
}

// Receiving

static void fetch(Link* link) {
  TF_RendezvousDoneCallback* callback = link->callback;
  Request request = {link->key->step_id, link->key->full_key_len};
  Reply reply = {0};
  char message[MAX_TEXT] = "";
  TF_Tensor* tensor = NULL;
  bool ok = put(link, &request, sizeof request) && put(link, link->key->full_key, request.key_length) &&
            get(link, &reply, sizeof reply) && (uint32_t)reply.message_length < sizeof message &&
            get(link, message, reply.message_length) &&
            (reply.code != TF_OK || reply.dead || get_tensor(link, &reply, &tensor));
  TF_Status* status = TF_NewStatus();
  TF_SetStatus(status, ok ? (TF_Code)reply.code : TF_UNAVAILABLE,
               ok ? message : "the Unix socket to the source task has broken");
  carried += ok && tensor;
  callback->tensor = tensor;
  callback->status = status;
  callback->dead = reply.dead;
  TF_RendezvousDone(callback);
  TF_DeleteStatus(status);
  delete_received(tensor);
}

static void* step_init(void* server_context) { return ((TF_ServerContext*)server_context)->context; }

static void receive(TF_ParsedKey* key, TF_RendezvousArgs* args, TF_RendezvousDoneCallback* callback, void* transport) {
  (void)args;
  struct sockaddr_un source;
  Link link = {.transport = transport, .socket = new_socket(), .work = fetch, .key = key, .callback = callback};
  if (key->full_key_len > MAX_TEXT || !address_of(key->src_address, &source) ||
      connect(link.socket, (struct sockaddr*)&source, sizeof source)) {
    close(link.socket);
    link.socket = -1;
  }
  if (!start_link(link)) TF_RendezvousForwardToGrpc(callback);
}

// Servers

static bool accepts(const char* protocol) { return !strcmp(protocol, "grpc+unix"); }

static void* server_init(const TF_GrpcServer* server, TF_Status* status) {
  Transport* transport = malloc(sizeof *transport);
  if (transport)
    *transport =
        (Transport){.server = server, .mutex = PTHREAD_MUTEX_INITIALIZER, .link_ended = PTHREAD_COND_INITIALIZER};
  if (transport && address_of(TF_GrpcServerAddress(server), &transport->address)) return transport;
  TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, transport ? "the path of the Unix socket is too long" : "out of memory");
  free(transport);
  return NULL;
}

static void server_start(const TF_GrpcServer* server, void* context, TF_Status* status) {
  (void)server;
  Transport* transport = context;
  int listener = new_socket();
  unlink(transport->address.sun_path);  // This process has the task's port, so a socket of that name is stale.
  if (bind(listener, (struct sockaddr*)&transport->address, sizeof transport->address) || listen(listener, SOMAXCONN)) {
    TF_SetStatusFromIOError(status, errno, transport->address.sun_path);
    close(listener);
  } else if (!start_link((Link){.transport = transport, .socket = listener, .work = accept_requests})) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "the transport cannot start a thread");
  }
}

static void server_stop(const TF_GrpcServer* server, void* context, TF_Status* status) {
  (void)server, (void)status;
  Transport* transport = context;
  unlink(transport->address.sun_path);
  pthread_mutex_lock(&transport->mutex);
  transport->stopped = true;
  for (Link* link = transport->links; link; link = link->next) shutdown(link->socket, SHUT_RDWR);
  pthread_mutex_unlock(&transport->mutex);
}

static void server_join(const TF_GrpcServer* server, void* context, TF_Status* status) {
  (void)server, (void)status;
  Transport* transport = context;
  pthread_mutex_lock(&transport->mutex);
  while (transport->links) pthread_cond_wait(&transport->link_ended, &transport->mutex);
  pthread_mutex_unlock(&transport->mutex);
}

void register_unix_transport(const char* folder) {
  socket_folder = folder;
  TF_RemoteRendezvousBuilder* builder = TF_NewRemoteRendezvousBuilder(step_init, receive, NULL);
  TF_GrpcServerFactory* factory =
      TF_NewGrpcServerFactory(accepts, server_init, server_start, server_stop, server_join, free, builder);
  TF_RegisterGrpcServerFactory("unix", factory);
  TF_DeleteGrpcServerFactory(factory);
  TF_DeleteRemoteRendezvousBuilder(builder);
}
