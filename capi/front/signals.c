// Shares signals with the host. Go takes five of them for the whole process when it starts. One handler here stands
// in front of Go's, and gives the host what the library has not caused, as if the library were not there.
#define _GNU_SOURCE
#include <pthread.h>

#include "front.h"
#include "signals.h"

typedef void (*handler)(int, siginfo_t*, void*);

// The linker's names for the bounds of the library's code.
extern const char __ehdr_start[] __attribute__((visibility("hidden"))), _etext[] __attribute__((visibility("hidden")));

static struct shared_signal {
  int number;
  struct sigaction host;
} shared[] = {{.number = SIGSEGV}, {.number = SIGBUS}, {.number = SIGFPE}, {.number = SIGPIPE}, {.number = SIGURG}};
static struct shared_signal* const shared_end = shared + sizeof shared / sizeof *shared;

static handler go_handler;
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;

static struct shared_signal* find(int number) {
  struct shared_signal* s = shared;
  while (s->number != number) s++;
  return s;
}

static bool is_function(const struct sigaction* action) {
  return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool interrupted_the_library(const ucontext_t* context) {
#if defined(__x86_64__)
  uintptr_t place = context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  uintptr_t place = context->uc_mcontext.pc;
#else
#error "libtfgo needs to know where this processor's context has the program counter"
#endif
  return place >= (uintptr_t)__ehdr_start && place < (uintptr_t)_etext;
}

// Go's handler must not be interrupted. Returning from the signal restores the mask.
static void pass_to_go(int number, siginfo_t* info, void* context) {
  tfgo_block_signals(NULL);
  go_handler(number, info, context);
}

static void pass_to_host(int number, siginfo_t* info, void* context) {
  struct shared_signal* s = find(number);
  struct sigaction host = s->host;
  bool is_fault = number != SIGURG && info->si_code > 0;
  if (is_function(&host)) {
    if (host.sa_flags & SA_RESETHAND) s->host.sa_handler = SIG_DFL;
    host.sa_sigaction(number, info, context);
  } else if (is_fault || (host.sa_handler == SIG_DFL && number != SIGURG)) {
    signal(number, SIG_DFL);
    if (!is_fault) raise(number);  // A fault comes again by itself, with its address.
  }
}

static void dispatch(int number, siginfo_t* info, void* context) {
  if (number == SIGURG) {
    // Each Go runtime in the process preempts with it, and must see every one. The host's handler may pass it back.
    tfgo_thread* thread = &tfgo_this_thread;
    if (thread->passing_signal) return;
    pass_to_go(number, info, context);
    thread->passing_signal = true;
    pass_to_host(number, info, context);
    thread->passing_signal = false;
  } else if (!interrupted_the_library(context) || (number != SIGPIPE && info->si_code <= 0)) {
    pass_to_host(number, info, context);
  } else if (number != SIGPIPE) {  // A write to a broken pipe returns an error too.
    pass_to_go(number, info, context);
  }
}

// The host's handler of a fault or a broken pipe runs with the mask and the flags that it asked for.
static void stand_before_host(const struct shared_signal* s) {
  struct sigaction action = s->host;
  if (s->number != SIGPIPE || action.sa_handler != SIG_IGN) {  // Programs that the host starts inherit this one.
    if (!is_function(&action) || s->number == SIGURG) {
      action.sa_flags = SA_RESTART;
      sigfillset(&action.sa_mask);  // Or another handler could start on top of this one, on the small signal stack.
    }
    action.sa_flags = (action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO | SA_ONSTACK;
    action.sa_sigaction = dispatch;
  }
  sigaction(s->number, &action, NULL);
}

void tfgo_block_signals(sigset_t* before) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, before);
}

void tfgo_restore_mask(sigset_t* mask) {
  for (struct shared_signal* s = shared; s < shared_end; s++) {
    if (s->number != SIGPIPE) sigdelset(mask, s->number);
  }
  pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void tfgo_note_host_signals(void) {
  for (struct shared_signal* s = shared; s < shared_end; s++) sigaction(s->number, NULL, &s->host);
}

void tfgo_share_signals(void) {
  struct sigaction go;
  sigaction(SIGURG, NULL, &go);
  go_handler = go.sa_sigaction;
  for (struct shared_signal* s = shared; s < shared_end; s++) stand_before_host(s);
}

void tfgo_protect_signal_handlers(void) {
  pthread_mutex_lock(&changing);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) || action.sa_sigaction == dispatch) continue;
    // A handler of faults stays in front: it may end by restoring the one that it found, which would then call it
    // again.
    if (number == SIGURG || (number == SIGPIPE && action.sa_handler == SIG_DFL)) {
      find(number)->host = action;
      stand_before_host(find(number));
    } else if (is_function(&action) && !(action.sa_flags & SA_ONSTACK)) {
      action.sa_flags |= SA_ONSTACK;
      sigaction(number, &action, NULL);
    }
  }
  pthread_mutex_unlock(&changing);
}
