// Calls between the host and Go that have no generated entry point.
#include <stddef.h>

#include "front.h"

extern void tfgo_delete_exported(uintptr_t managed);

char tfgo_begin_callback(void) { return tfgo_this_thread.callback_depth++, 0; }
void tfgo_end_callback(char* unused) { (void)unused, tfgo_this_thread.callback_depth--; }

// A forked child may inherit a DLManagedTensor, and cannot enter Go.
void tfgo_dlpack_deleter(void* managed) {
  tfgo_call call;
  if (managed && tfgo_enter(&call, NULL)) tfgo_delete_exported((uintptr_t)managed);
}
