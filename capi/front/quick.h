// Short cuts for the calls whose whole cost is the crossing into Go. The entry point of NAME tries tfgo_quick_NAME
// first, and goes on to Go if that returns false: so a short cut handles the plain case alone, and reports no errors.
#ifndef TFGO_FRONT_QUICK_H_
#define TFGO_FRONT_QUICK_H_

#include <stdatomic.h>

#include "front.h"
#include "tensorflow/c/eager/c_api_experimental.h"

// Go's handle.Shared. Package handle describes tokens and states.
typedef struct tfgo_slot {
  _Atomic uint64_t state, word;
  bool quiet;
  _Atomic uint32_t note_count;
  uintptr_t notes[5];
} tfgo_slot;

enum { TFGO_FIRST_CHUNK_SIZE = 64, TFGO_INDEX_SHIFT = 4 };
static const uint64_t TFGO_ALIVE = (uint64_t)1 << 31;

extern void tfgo_recycle(uintptr_t token);

// The state of a token's slot while the token is live and no call is using it.
static inline uint64_t tfgo_idle_state(const void* token) { return (uintptr_t)token >> 32 << 32 | TFGO_ALIVE; }

static inline bool tfgo_is_live(uint64_t state, const void* token) {
  return (state & -TFGO_ALIVE) == tfgo_idle_state(token);
}

// Returns the slot of a live token, or NULL.
static inline tfgo_slot* tfgo_find(tfgo_directory* directory, const void* token) {
  uint32_t shifted = ((uint32_t)(uintptr_t)token >> TFGO_INDEX_SHIFT) + TFGO_FIRST_CHUNK_SIZE;
  int chunk = 31 - __builtin_clz(shifted / TFGO_FIRST_CHUNK_SIZE);
  if (chunk >= TFGO_CHUNK_COUNT || (uintptr_t)token % (1 << TFGO_INDEX_SHIFT)) return NULL;
  tfgo_slot* slots = (tfgo_slot*)__atomic_load_n(&directory->chunks[chunk], __ATOMIC_ACQUIRE);
  tfgo_slot* slot = slots ? slots + (shifted - (TFGO_FIRST_CHUNK_SIZE << chunk)) : NULL;
  return slot && tfgo_is_live(slot->state, token) ? slot : NULL;
}

static inline bool tfgo_change_if_idle(tfgo_slot* slot, const void* token, int64_t change) {
  uint64_t idle = tfgo_idle_state(token);
  return atomic_compare_exchange_strong(&slot->state, &idle, idle + change);
}

static inline bool tfgo_delete_quietly(tfgo_thread* thread, tfgo_directory* directory, const void* token) {
  tfgo_slot* slot = tfgo_find(directory, token);
  if (!slot || !slot->quiet || slot->note_count || thread->deleted_count == TFGO_MAX_DELETED) return false;
  // A callback may be on one of the library's threads, which need never make another call.
  if (thread->callback_depth || !tfgo_change_if_idle(slot, token, -TFGO_ALIVE)) return false;
  thread->deleted[thread->deleted_count++] = (uintptr_t)token;
  return true;
}

static inline bool tfgo_quick_TF_DeleteTensor(tfgo_call* call, TF_Tensor* tensor) {
  return tfgo_delete_quietly(call->thread, &tfgo_tables.tensors, tensor);
}

static inline bool tfgo_quick_TFE_DeleteTensorHandle(tfgo_call* call, TFE_TensorHandle* h) {
  return tfgo_delete_quietly(call->thread, &tfgo_tables.tensor_handles, h);
}

static inline bool tfgo_quick_TFE_DeleteOp(tfgo_call* call, TFE_Op* op) {
  return tfgo_delete_quietly(call->thread, &tfgo_tables.ops, op);
}

// A tensor's word is the address of its data.
static inline bool tfgo_quick_TF_TensorData(tfgo_call* call, void** result, const TF_Tensor* tensor) {
  (void)call;
  tfgo_slot* slot = tfgo_find(&tfgo_tables.tensors, tensor);
  uintptr_t data = slot ? slot->word : 0;
  if (!data || !tfgo_is_live(slot->state, tensor)) return false;
  *result = (void*)data;
  return true;
}

static inline bool tfgo_begin_use(const TFE_TensorHandle* h) {
  tfgo_slot* slot = tfgo_find(&tfgo_tables.tensor_handles, h);
  uint64_t state = slot ? slot->state : 0;
  return tfgo_is_live(state, h) && atomic_compare_exchange_strong(&slot->state, &state, state + 1);
}

// The input is noted in the op's slot, with a use of the handle that Go ends. An op's word is 1 if it takes no notes.
static inline bool tfgo_quick_TFE_OpAddInput(tfgo_call* call, TFE_Op* op, TFE_TensorHandle* input) {
  (void)call;
  tfgo_slot* slot = tfgo_find(&tfgo_tables.ops, op);
  if (!slot || slot->word || !tfgo_change_if_idle(slot, op, 1)) return false;
  uint32_t count = slot->note_count;
  bool noted = count < sizeof slot->notes / sizeof *slot->notes && tfgo_begin_use(input);
  if (noted) {
    slot->notes[count] = (uintptr_t)input;
    atomic_store_explicit(&slot->note_count, count + 1, memory_order_release);
  }
  if ((uint32_t)--slot->state == 0) {  // Another thread has deleted the op meanwhile.
    TFGO_IN_GO;
    tfgo_recycle((uintptr_t)op);
  }
  return noted;
}

#endif
