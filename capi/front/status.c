// TF_Status is in C because a forked child must be able to read why it was refused, and because every call touches
// one. Like other objects it is a checked token: a slot and the generation of that slot.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "front.h"

typedef struct payload {
  struct payload* next;
  char* value;
  char key[];
} payload;

typedef struct slot {
  _Alignas(64) _Atomic uintptr_t token;  // Zero while the slot is free.
  _Atomic TF_Code code;
  uint32_t index, generation;
  char* _Atomic message;
  payload* payloads;
  struct slot* next_free;
} slot;

enum { CHUNK_SIZE = 1024, CHUNK_COUNT = 16384, INDEX_SHIFT = 4, GENERATION_SHIFT = 32, GENERATIONS = 1 << 22 };
static const uintptr_t STATUS_MARK = (uintptr_t)1 << 62;

static slot* _Atomic chunks[CHUNK_COUNT];
static uint32_t slots_made;
static slot* free_slots;
// It guards every change, so that one thread may delete a status while another sets it.
static pthread_mutex_t slots_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_slots(void) { pthread_mutex_lock(&slots_mutex); }
static void unlock_slots(void) { pthread_mutex_unlock(&slots_mutex); }
static void keep_lock_across_fork(void) { pthread_atfork(lock_slots, unlock_slots, unlock_slots); }

static slot* find(const TF_Status* status) {
  uintptr_t token = (uintptr_t)status, index = (token >> INDEX_SHIFT) % (CHUNK_SIZE * CHUNK_COUNT);
  slot* chunk = atomic_load_explicit(&chunks[index / CHUNK_SIZE], memory_order_acquire);
  if (!token || !chunk) return NULL;
  slot* found = &chunk[index % CHUNK_SIZE];
  return atomic_load_explicit(&found->token, memory_order_acquire) == token ? found : NULL;
}

static slot* make_slot(void) {
  if (slots_made == CHUNK_SIZE * CHUNK_COUNT) return NULL;
  if (slots_made % CHUNK_SIZE == 0) {
    slot* chunk = aligned_alloc(_Alignof(slot), CHUNK_SIZE * sizeof(slot));
    if (!chunk) return NULL;
    chunks[slots_made / CHUNK_SIZE] = memset(chunk, 0, CHUNK_SIZE * sizeof(slot));
  }
  slot* made = &chunks[slots_made / CHUNK_SIZE][slots_made % CHUNK_SIZE];
  made->index = slots_made++;
  return made;
}

static void store(slot* status, TF_Code code, char* message) {
  free(atomic_exchange(&status->message, message));
  while (status->payloads) {
    payload* first = status->payloads;
    status->payloads = first->next;
    free(first->value);
    free(first);
  }
  status->code = code;
}

TF_Status* TF_NewStatus(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, keep_lock_across_fork);
  lock_slots();
  slot* status = free_slots ? free_slots : make_slot();
  if (status) free_slots = status->next_free;
  unlock_slots();
  if (!status) return NULL;
  uintptr_t generation = status->generation++ % GENERATIONS;
  uintptr_t token = STATUS_MARK | generation << GENERATION_SHIFT | (uintptr_t)status->index << INDEX_SHIFT;
  status->token = token;
  return (TF_Status*)token;
}

void TF_DeleteStatus(TF_Status* s) {
  if (!find(s)) return;
  lock_slots();
  slot* status = find(s);
  if (status) {
    status->token = 0;
    store(status, TF_OK, NULL);
    status->next_free = free_slots;
    free_slots = status;
  }
  unlock_slots();
}

bool tfgo_status_take(TF_Status* s, TF_Code code, char* message) {
  slot* status = find(s);
  if (!status || (code == TF_OK && status->code == TF_OK)) return status;  // The usual call changes nothing.
  lock_slots();
  if ((status = find(s))) store(status, code, message);
  unlock_slots();
  return status;
}

void TF_SetStatus(TF_Status* s, TF_Code code, const char* msg) {
  char* copy = code != TF_OK && msg ? strdup(msg) : NULL;
  if (!tfgo_status_take(s, code, copy)) free(copy);
}

TF_Code TF_GetCode(const TF_Status* s) {
  slot* status = find(s);
  return status ? status->code : TF_INVALID_ARGUMENT;
}

const char* TF_Message(const TF_Status* s) {
  slot* status = find(s);
  if (!status) return "the status is NULL, has been deleted or is not a TF_Status";
  const char* message = status->message;
  return message ? message : "";
}

static void set_payload(slot* status, const char* key, const char* value) {
  payload** place = &status->payloads;
  while (*place && strcmp((*place)->key, key)) place = &(*place)->next;
  char* copy = strdup(value);
  if (copy && !*place && (*place = calloc(1, sizeof(payload) + strlen(key) + 1))) strcpy((*place)->key, key);
  if (!copy || !*place) {
    free(copy);
    return;
  }
  free((*place)->value);
  (*place)->value = copy;
}

void TF_SetPayload(TF_Status* s, const char* key, const char* value) {
  if (!find(s) || !key || !value) return;
  lock_slots();
  slot* status = find(s);
  if (status && status->code != TF_OK) set_payload(status, key, value);
  unlock_slots();
}

// Each step starts from the status again and works on copies, because the visitor may change or delete it.
void TF_ForEachPayload(const TF_Status* s, TF_PayloadVisitor visitor, void* capture) {
  for (size_t visited = 0; visitor && find(s); visited++) {
    lock_slots();
    slot* status = find(s);
    payload* each = status ? status->payloads : NULL;
    for (size_t i = 0; each && i < visited; i++) each = each->next;
    char *key = each ? strdup(each->key) : NULL, *value = each ? strdup(each->value) : NULL;
    unlock_slots();
    if (key && value) visitor(key, value, capture);
    free(key);
    free(value);
    if (!each) return;
  }
}
