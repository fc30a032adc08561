// A client has a worker in another process compute tensors, and gets them back over the transport of unix_transport.c.
//
//   make examples && build/transport
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../check.h"
#include "../port.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "unix_transport.h"

static TF_Buffer* server_def(const char* job, const int ports[2]) {
  char text[512];
  snprintf(text, sizeof text,
           "cluster { job { name: 'client' tasks { key: 0 value: '127.0.0.1:%d' } }"
           "          job { name: 'worker' tasks { key: 0 value: '127.0.0.1:%d' } } }"
           "job_name: '%s' protocol: 'grpc+unix'",
           ports[0], ports[1], job);
  TF_Buffer* def = TFE_GetServerDef(text, status);
  check();
  return def;
}

// Serves until the other end of the pipe is closed.
static void be_worker(const TF_Buffer* def, int lifeline) {
  TF_Server* server = TF_NewServer(def->data, def->length, status);
  check();
  TF_ServerStart(server, status);
  check();
  while (read(lifeline, &(char){0}, 1) > 0) continue;
  TF_DeleteServer(server);
}

static TF_Tensor* compute_on_worker(TFE_Context* context, const char* name, int32_t argument) {
  TFE_Op* op = TFE_NewOp(context, name, status);
  TFE_OpSetDevice(op, "/job:worker/task:0/device:CPU:0", status);
  TFE_OpConsumeInput(op, TFE_NewTensorHandleFromScalar(TF_INT32, &argument, sizeof argument, status), status);
  TFE_TensorHandle* there;
  TFE_Execute(op, &there, &(int){1}, status);
  check();
  TF_Tensor* here = TFE_TensorHandleResolve(there, status);
  check();
  TFE_DeleteTensorHandle(there);
  TFE_DeleteOp(op);
  return here;
}

static bool be_client(const TF_Buffer* def) {
  TFE_ContextOptions* options = TFE_NewContextOptions();
  TFE_Context* context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  TFE_ContextSetServerDef(context, 60, def->data, def->length, status);
  check();
  TF_Tensor *square = compute_on_worker(context, "Square", 12), *text = compute_on_worker(context, "AsString", 2024);
  int number = *(int32_t*)TF_TensorData(square), length = (int)TF_StringGetSize(TF_TensorData(text));
  const char* digits = TF_StringGetDataPointer(TF_TensorData(text));
  printf("the worker says %d and \"%.*s\"; %d tensors came over a Unix socket\n", number, length, digits,
         tensors_carried());
  bool right = number == 144 && length == 4 && !memcmp(digits, "2024", 4) && tensors_carried() == 2;
  TF_DeleteTensor(square);
  TF_DeleteTensor(text);
  TFE_DeleteContext(context);
  return right;
}

int main(void) {
  char folder[] = "/tmp/tfgo-transport-XXXXXX";
  int ports[2] = {reserve_port(), reserve_port()}, lifeline[2];
  require(mkdtemp(folder) && !pipe(lifeline), "preparing");
  pid_t worker = fork();  // A process may fork as long as it has not used the library.
  require(worker >= 0, "fork");
  status = TF_NewStatus();
  register_unix_transport(folder);
  TF_Buffer* def = server_def(worker ? "client" : "worker", ports);
  bool right = true;
  if (worker) {
    right = be_client(def);
    close(lifeline[1]);
    wait(NULL);
    rmdir(folder);
  } else {
    close(lifeline[1]);
    be_worker(def, lifeline[0]);
  }
  TF_DeleteBuffer(def);
  TF_DeleteStatus(status);
  return right ? 0 : 1;
}
