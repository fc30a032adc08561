// Calls between the host and Go that have no generated entry point.
#include <stddef.h>

#include "front.h"

extern void tfgo_delete_exported(uintptr_t managed);

tfgo_floats tfgo_begin_callback(void) {
  tfgo_thread* thread = &tfgo_this_thread;
  thread->callback_depth++;
  tfgo_restore_floats(&thread->host_floats);
  return thread->host_floats;
}

// The callback may have changed the modes, and a call of its own will have overwritten the thread's note of them.
void tfgo_end_callback(const tfgo_floats* host_floats) {
  tfgo_thread* thread = &tfgo_this_thread;
  tfgo_use_default_floats();
  thread->host_floats = *host_floats;
  thread->callback_depth--;
}

// A forked child may inherit a DLManagedTensor, and cannot enter Go.
void tfgo_dlpack_deleter(void* managed) {
  tfgo_call call;
  if (!managed || !tfgo_enter(&call, NULL)) return;
  TFGO_IN_GO;
  tfgo_delete_exported((uintptr_t)managed);
}
