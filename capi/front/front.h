// The C side of the boundary, which runs before Go has started and after a fork.
#ifndef TFGO_FRONT_FRONT_H_
#define TFGO_FRONT_FRONT_H_

#include <stdbool.h>

#include "call.h"
#include "floats.h"
#include "tensorflow/c/tf_status.h"

// Go's own thread-local word has this model too, so it adds no demand on the loader.
extern _Thread_local tfgo_thread tfgo_this_thread __attribute__((tls_model("initial-exec")));

extern tfgo_shared_tables tfgo_tables __attribute__((visibility("hidden")));

// Marks the rest of a block as a call into Go, which gets the default floating-point state.
#define TFGO_IN_GO                                                                \
  __attribute__((cleanup(tfgo_restore_floats), unused)) tfgo_floats host_floats = \
      tfgo_this_thread.host_floats = tfgo_use_default_floats()

// Starts Go if no thread has. Where Go cannot run, as in a forked child, it says why and returns false.
bool tfgo_admit_thread(TF_Status* status);

// Gives a status the code, and the message, which comes from malloc or is NULL. It returns false, and leaves the
// message to the caller, if the status is NULL or has been deleted.
bool tfgo_status_take(TF_Status* status, TF_Code code, char* message);

// Hands a failure that no status can take to the log.
void tfgo_log_failure(tfgo_call* call);

static inline bool tfgo_enter(tfgo_call* call, TF_Status* status) {
  tfgo_thread* thread = &tfgo_this_thread;
  *call = (tfgo_call){.thread = thread};
  return thread->may_enter || tfgo_admit_thread(status);
}

static inline void tfgo_leave(tfgo_call* call, TF_Status* status) {
  if (!(status && tfgo_status_take(status, (TF_Code)call->code, call->message)) && call->code) tfgo_log_failure(call);
}

#endif
