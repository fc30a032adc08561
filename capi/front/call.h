// What a C entry point and its Go body share.
#ifndef TFGO_FRONT_CALL_H_
#define TFGO_FRONT_CALL_H_

#include <stdbool.h>
#include <stdint.h>

enum { TFGO_MAX_DELETED = 6, TFGO_CHUNK_COUNT = 22 };

// A thread's floating-point state: how its modes differ from the default, and the flags of past exceptions.
typedef struct tfgo_floats {
  uint32_t modes, flags;
} tfgo_floats;

// The storage of one of the host's threads. It must stay small: a library that is loaded with dlopen gets little.
typedef struct tfgo_thread {
  bool may_enter, passing_signal;
  uint16_t callback_depth;  // How many of the host's callbacks the thread is inside.
  uint32_t deleted_count;
  uintptr_t deleted[TFGO_MAX_DELETED];  // Tokens that quick.h has ended, whose objects the next call into Go recycles.
  uintptr_t state;                      // The token of the thread's state in Go, which sets it.
  int64_t turn;                         // A parallel.Turn, which only Go touches.
  struct tfgo_recent_cell* recent_cells;
  tfgo_floats host_floats;  // The host's state when the call began, which its callbacks run in.
} tfgo_thread;

// Where C finds the slots of a handle table.
typedef struct tfgo_directory {
  uintptr_t chunks[TFGO_CHUNK_COUNT];
} tfgo_directory;

typedef struct tfgo_shared_tables {
  tfgo_directory tensors, tensor_handles, ops, counter_cells;
} tfgo_shared_tables;

// One call into Go. It lives on the C stack, so a callback that calls the library again cannot disturb it.
typedef struct tfgo_call {
  tfgo_thread* thread;
  int32_t code;
  char* message;  // From malloc, and set on failure only.
} tfgo_call;

// Marks the rest of a block as a call of the host's code. The functions are weak, as only the library's link has them.
#define TFGO_IN_CALLBACK \
  __attribute__((cleanup(tfgo_end_callback), unused)) tfgo_floats host_floats = tfgo_begin_callback()
__attribute__((weak)) tfgo_floats tfgo_begin_callback(void);
__attribute__((weak)) void tfgo_end_callback(const tfgo_floats* host_floats);

#endif
