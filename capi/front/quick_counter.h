// The short cuts for counters. quick.h says what a short cut is.
#ifndef TFGO_FRONT_QUICK_COUNTER_H_
#define TFGO_FRONT_QUICK_COUNTER_H_

#include <stdlib.h>
#include <string.h>

#include "quick.h"

enum { TFGO_COUNT_BITS = 42, TFGO_RECENT_CELLS = 64 };

// A counter's word has the token's generation, above what C has counted. Threads that collide go on to Go, which
// spreads them over several words.
static inline bool tfgo_quick_TFE_MonitoringCounterCellIncrementBy(tfgo_call* call, TFE_MonitoringCounterCell* cell,
                                                                  int64_t value) {
  (void)call;
  tfgo_slot* slot = tfgo_find(&tfgo_tables.counter_cells, cell);
  if (!slot || (uint64_t)value >> (TFGO_COUNT_BITS - 1)) return false;
  uint64_t word = slot->word, count = word - ((uintptr_t)cell >> 32 << TFGO_COUNT_BITS);
  return count >> (TFGO_COUNT_BITS - 1) == 0 && atomic_compare_exchange_strong(&slot->word, &word, word + value);
}

// A cell that Go has given to this thread. It is the right answer for as long as it is live.
typedef struct tfgo_recent_cell {
  const void* counter;
  TFE_MonitoringCounterCell* cell;
  uint8_t size;
  char labels[47];  // Each with its NUL.
} tfgo_recent_cell;

// Returns the thread's entry for these labels, whose cell may be NULL or dead, or NULL if they cannot be kept.
static inline tfgo_recent_cell* tfgo_recent(tfgo_thread* thread, const void* counter, const char** labels, int count) {
  if (!thread->recent_cells) thread->recent_cells = calloc(TFGO_RECENT_CELLS, sizeof(tfgo_recent_cell));
  if (!thread->recent_cells) return NULL;
  char key[sizeof thread->recent_cells->labels];
  size_t size = 0, hash = (uintptr_t)counter >> TFGO_INDEX_SHIFT;
  for (int i = 0; i < count; i++) {
    const char* next = labels[i];
    do {
      if (!next || size == sizeof key) return NULL;
      hash = 31 * hash + (key[size++] = *next);
    } while (*next++);
  }
  tfgo_recent_cell* entry = &thread->recent_cells[hash % TFGO_RECENT_CELLS];
  if (entry->counter != counter || entry->size != size || memcmp(entry->labels, key, size)) {
    *entry = (tfgo_recent_cell){.counter = counter, .size = size};
    memcpy(entry->labels, key, size);
  }
  return entry;
}

extern void tfgo_TFE_MonitoringGetCellCounter1(uintptr_t call, uintptr_t result, uintptr_t counter, uintptr_t label1);
extern void tfgo_TFE_MonitoringGetCellCounter2(uintptr_t call, uintptr_t result, uintptr_t counter, uintptr_t label1,
                                               uintptr_t label2);

static inline bool tfgo_quick_TFE_MonitoringGetCellCounter1(tfgo_call* call, TFE_MonitoringCounterCell** result,
                                                           TFE_MonitoringCounter1* counter, const char* label1) {
  tfgo_recent_cell* entry = tfgo_recent(call->thread, counter, &label1, 1);
  if (!entry) return false;
  if (!tfgo_find(&tfgo_tables.counter_cells, entry->cell)) {
    entry->cell = NULL;
    tfgo_TFE_MonitoringGetCellCounter1((uintptr_t)call, (uintptr_t)&entry->cell, (uintptr_t)counter, (uintptr_t)label1);
  }
  *result = entry->cell;
  return true;
}

static inline bool tfgo_quick_TFE_MonitoringGetCellCounter2(tfgo_call* call, TFE_MonitoringCounterCell** result,
                                                            TFE_MonitoringCounter2* counter, const char* label1,
                                                            const char* label2) {
  tfgo_recent_cell* entry = tfgo_recent(call->thread, counter, (const char*[]){label1, label2}, 2);
  if (!entry) return false;
  if (!tfgo_find(&tfgo_tables.counter_cells, entry->cell)) {
    entry->cell = NULL;
    tfgo_TFE_MonitoringGetCellCounter2((uintptr_t)call, (uintptr_t)&entry->cell, (uintptr_t)counter, (uintptr_t)label1,
                                       (uintptr_t)label2);
  }
  *result = entry->cell;
  return true;
}

#endif
