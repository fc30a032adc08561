// What start.c and Go ask of signals.c.
#ifndef TFGO_FRONT_SIGNALS_H_
#define TFGO_FRONT_SIGNALS_H_

#include <signal.h>

// These come just before Go starts, and just after.
void tfgo_note_host_signals(void);
void tfgo_share_signals(void);

// Blocks every signal on this thread. `before` may be NULL.
void tfgo_block_signals(sigset_t* before);

// Gives this thread its mask back, but for the signals that Go cannot do without.
void tfgo_restore_mask(sigset_t* mask);

// Catches up with the handlers that the host has installed since: they move to signal stacks.
void tfgo_protect_signal_handlers(void);

#endif
