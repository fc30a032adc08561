// The host's signals work as they would without the library.
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static atomic_int handled;
static size_t handler_stack = 12 << 10;

// Like a handler that prints or unwinds, it needs more stack than a goroutine starts with.
static void count_signal(int number) {
  volatile char room[handler_stack];
  for (size_t i = 0; i < sizeof room; i++) room[i] = number;
  handled++;
}

static void install(int number, void (*handler)(int), int flags) {
  EXPECT(!sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL));
}

typedef enum Order { BEFORE_FIRST_USE, BEFORE_THE_CONTEXT, AFTER_THE_CONTEXT } Order;

typedef struct Trial {
  int number;
  Order order;
  void (*handler)(int);
  int flags;
} Trial;

static TFE_Context* set_up(const Trial* trial) {
  if (trial->order == BEFORE_FIRST_USE) install(trial->number, trial->handler, trial->flags);
  compute(NULL);
  if (trial->order == BEFORE_THE_CONTEXT) install(trial->number, trial->handler, trial->flags);
  TFE_Context* ctx = new_context(false, 1);
  if (trial->order == AFTER_THE_CONTEXT) install(trial->number, trial->handler, trial->flags);
  return ctx;
}

static void in_each_order(void (*body)(void* trial), int number, void (*handler)(int)) {
  for (Order order = 0; order <= AFTER_THE_CONTEXT; order++) in_forked_child(body, &(Trial){number, order, handler, 0});
}

static void raise_it(void* given) {
  const Trial* trial = given;
  TFE_Context* ctx = set_up(trial);
  int before = handled;
  EXPECT(!raise(trial->number) && handled > before);
  multiply_squares(ctx, 128);
}

TEST(the_host_gets_each_signal_that_it_raises) {
  const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGPIPE, SIGURG, SIGINT, SIGPROF};
  for (int i = 0; i < COUNT_OF(numbers); i++) in_each_order(raise_it, numbers[i], count_signal);
}

// ---- Faults.

static sigjmp_buf recovery;

static void recover(int number) { siglongjmp(recovery, number); }

static void fault(void) { *(volatile char*)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1; }

static void fault_and_recover(void) {
  if (sigsetjmp(recovery, true)) return;
  fault();
  FAIL("there was no fault");
}

static void recover_in_deallocator(void* data, size_t length, void* calls) {
  fault_and_recover();
  free_and_count(data, length, calls);
}

static void survive_faults(void* trial) {
  TFE_Context* ctx = set_up(trial);
  fault_and_recover();
  TF_DeleteTensor(TF_NewTensor(TF_UINT8, SHAPE(64), aligned_alloc(64, 64), 64, recover_in_deallocator, &handled));
  EXPECT_INT(handled, 1);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "NULL", TFE_NewOp(NULL, "Neg", STATUS));
  multiply_squares(ctx, 128);
}

TEST(the_host_recovers_from_its_own_faults) { in_each_order(survive_faults, SIGSEGV, recover); }

static void write_to_broken_pipe(void) {
  int ends[2];
  EXPECT(!pipe(ends) && !close(ends[0]) && write(ends[1], "x", 1) < 0);
}

static void provoke(void* given) {
  const Trial* trial = given;
  EXPECT(!setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
  set_up(trial);
  if (trial->number == SIGSEGV) fault();
  if (trial->number == SIGPIPE) write_to_broken_pipe();
  if (trial->number == SIGINT) raise(SIGINT);
}

TEST(a_signal_that_would_end_the_host_still_does) {
  const Trial trials[] = {
      {SIGSEGV, BEFORE_FIRST_USE, SIG_DFL, 0}, {SIGSEGV, BEFORE_FIRST_USE, count_signal, SA_RESETHAND},
      {SIGPIPE, BEFORE_FIRST_USE, SIG_DFL, 0}, {SIGPIPE, BEFORE_THE_CONTEXT, SIG_DFL, 0},
      {SIGINT, BEFORE_FIRST_USE, SIG_DFL, 0},
  };
  for (int i = 0; i < COUNT_OF(trials); i++) {
    int outcome = outcome_of_child(provoke, (void*)&trials[i]);
    EXPECT_INT(WIFSIGNALED(outcome) ? WTERMSIG(outcome) : -1, trials[i].number);
    EXPECT_TEXT(take_stderr(), "");
  }
}

// ---- Broken pipes.

static void warn_into_broken_pipe(void* given) {
  Trial* trial = given;
  set_up(trial);
  int ends[2];
  EXPECT(!pipe(ends) && !close(ends[0]) && dup2(ends[1], STDERR_FILENO) >= 0);
  TF_NumDims(NULL);
  if (trial->order == BEFORE_FIRST_USE) EXPECT_INT(handled, 0);
  if (trial->handler == SIG_DFL) return;
  handled = 0;
  write_to_broken_pipe();
  EXPECT_INT(handled, trial->handler != SIG_IGN);
  if (trial->handler == SIG_IGN) EXPECT_INT(system("kill -PIPE $$"), 0);  // It is inherited.
}

TEST(a_broken_pipe_of_the_librarys_does_not_end_the_host) {
  in_each_order(warn_into_broken_pipe, SIGPIPE, SIG_IGN);
  in_each_order(warn_into_broken_pipe, SIGPIPE, count_signal);
  for (Order order = 0; order < AFTER_THE_CONTEXT; order++)
    in_forked_child(warn_into_broken_pipe, &(Trial){SIGPIPE, order, SIG_DFL, 0});
}

// ---- Signals that arrive while the library works.

static void work_until_interrupted_often(TFE_Context* ctx, int signals) {
  while (handled < signals) {
    multiply_squares(ctx, 192);
    for (int i = 0; i < 20; i++) multiply_squares(ctx, 2);
  }
}

static void work_under_a_profiler(void* trial) {
  TFE_Context* ctx = set_up(trial);
  EXPECT(!setitimer(ITIMER_PROF, &(struct itimerval){{0, 500}, {0, 500}}, NULL));
  work_until_interrupted_often(ctx, 40);
}

// This signal reaches the library's own threads too, so a handler that comes last must ask for a signal stack.
TEST(a_profiler_may_sample_every_thread) {
  for (Order order = 0; order <= AFTER_THE_CONTEXT; order++) {
    in_forked_child(work_under_a_profiler,
                    &(Trial){SIGPROF, order, count_signal, order == AFTER_THE_CONTEXT ? SA_ONSTACK : 0});
  }
}

static void work_under_interrupts(void* trial) {
  TFE_Context* ctx = set_up(trial);
  if (((Trial*)trial)->order == AFTER_THE_CONTEXT) handler_stack = 64 << 10;  // It runs on the goroutine's stack.
  timer_t timer;
  EXPECT(
      !timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT}, &timer));
  EXPECT(!timer_settime(timer, 0, &(struct itimerspec){{0, 2000000}, {0, 2000000}}, NULL));
  work_until_interrupted_often(ctx, 100);
}

TEST(a_plain_handler_may_interrupt_any_call) { in_each_order(work_under_interrupts, SIGINT, count_signal); }

TEST(a_signal_that_the_host_blocks_waits_for_the_host) {
  multiply_squares(new_context(true, 1), 256);
  sigset_t wanted;
  int number;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGINT);
  EXPECT(!pthread_sigmask(SIG_BLOCK, &wanted, NULL) && !kill(getpid(), SIGINT));
  compute(NULL);
  EXPECT(!sigwait(&wanted, &number) && number == SIGINT);
}

static void compute_with_signals_blocked(int index, void* unused) {
  const int numbers[] = {SIGCHLD, SIGPROF, SIGINT, SIGPIPE, SIGTERM};
  sigset_t mask;
  sigemptyset(&mask);
  for (int i = index; i < COUNT_OF(numbers); i += 2) sigaddset(&mask, numbers[i]);
  EXPECT(!pthread_sigmask(SIG_SETMASK, &mask, NULL));
  compute(unused);
  EXPECT(!pthread_sigmask(SIG_SETMASK, NULL, &mask));
  for (int i = 0; i < COUNT_OF(numbers); i++) EXPECT_INT(sigismember(&mask, numbers[i]), i % 2 == index);
}

TEST(a_thread_keeps_its_mask) { on_threads(2, compute_with_signals_blocked, NULL); }
