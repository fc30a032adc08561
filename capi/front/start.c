// Starts Go on first use and not at load, so that a child forked before then works in full.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "front.h"
#include "room.h"
#include "signals.h"

extern char** environ;

extern void tfgo_started(tfgo_shared_tables* tables);
extern void tfgo_thread_began(void);
extern void tfgo_thread_ended(tfgo_thread* thread);
extern void tfgo_log(char* message);

_Thread_local tfgo_thread tfgo_this_thread;
tfgo_shared_tables tfgo_tables;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_key;
static const char* refusal;  // Why Go cannot run in this process.
static TF_Code refusal_code;
static atomic_bool refusal_logged;

static void after_fork_in_child(void) {
  refusal_code = TF_FAILED_PRECONDITION;
  refusal_logged = false;
  refusal = "libtfgo was in use before this process was made by fork, and its threads do not survive a fork; "
            "fork before the first call, or spawn the process";
  tfgo_this_thread.may_enter = false;
}

static void end_thread(void* storage) {
  tfgo_thread* thread = storage;
  if (!refusal) {
    TFGO_IN_GO;
    tfgo_thread_ended(thread);
  }
  free(thread->recent_cells);
  *thread = (tfgo_thread){0};
}

static bool make_thread_key(void) {
  return !pthread_key_create(&thread_key, end_thread) && !pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void refuse_for_good(void) {
  refusal_code = TF_RESOURCE_EXHAUSTED;
  refusal = "libtfgo cannot start: the process is out of memory or of thread-local keys";
}

#ifdef TFGO_IN_COMMAND

// The command is a Go program, so Go is running and the signals are its own.
static atomic_bool start_allowed = true;

static void start_go(void) {
  if (make_thread_key()) {
    tfgo_started(&tfgo_tables);
  } else {
    refuse_for_good();
  }
}

#else

static atomic_bool start_allowed;

// The build moves Go's constructor out of .init_array into the section tfgo_start.
extern void (*const __start_tfgo_start[])(int argc, char** argv, char** envp);

// Go expects argv, the environment and the auxiliary vector one after the other, as the kernel left them. By now
// the host may have changed or overwritten those, so Go gets new ones.
static char** new_process_vectors(void) {
  static const unsigned long wanted[] = {AT_PAGESZ, AT_RANDOM, AT_HWCAP, AT_HWCAP2, AT_SECURE, AT_SYSINFO_EHDR};
  const size_t wanted_count = sizeof wanted / sizeof *wanted;
  size_t variables = 0;
  while (environ && environ[variables]) variables++;
  char** vectors = calloc(3 + variables + 1 + 2 * (wanted_count + 1), sizeof *vectors);
  // Go must leave a thread the stack that tfgo_thread_began has reserved. Of two equal names it reads the first.
  const char* settings = getenv("GODEBUG");
  if (!vectors || asprintf(&vectors[2], "GODEBUG=gcshrinkstackoff=1,%s", settings ? settings : "") < 0) {
    free(vectors);
    return NULL;
  }
  vectors[0] = "libtfgo";
  for (size_t i = 0; i < variables; i++) vectors[3 + i] = environ[i];
  char** pair = vectors + 3 + variables + 1;
  for (size_t i = 0; i < wanted_count; i++) {
    unsigned long value = getauxval(wanted[i]);
    if (!value) continue;
    *pair++ = (char*)wanted[i];
    *pair++ = (char*)value;
  }
  return vectors;
}

static void start_go(void) {
  // The key comes before Go's own, so that its destructor runs while the thread can still call Go cheaply.
  char** vectors = new_process_vectors();
  if (!vectors || !make_thread_key()) {
    refuse_for_good();
    free(vectors);
    return;
  }
  struct rlimit files;
  bool has_limit = getrlimit(RLIMIT_NOFILE, &files) == 0;
  tfgo_note_host_signals();
  __start_tfgo_start[0](1, vectors, vectors + 2);
  tfgo_started(&tfgo_tables);
  tfgo_share_signals();
  if (has_limit) setrlimit(RLIMIT_NOFILE, &files);  // Go raises it, which would break a host that uses select.
}

#endif

// Go's threads inherit the mask of the one that starts Go, so they leave the host's signals to the host's threads.
// Go also changes the mask of each thread that enters it for the first time.
static void introduce_thread(void) {
  TFGO_IN_GO;
  sigset_t mask;
  tfgo_block_signals(&mask);
  pthread_once(&once, start_go);
  if (!refusal) tfgo_thread_began();
  tfgo_restore_mask(&mask);
}

// It takes no lock of stdio, as a forked child may have inherited one that is held.
static void log_refusal_once(const char* reason) {
  const char* level = getenv("TF_CPP_MIN_LOG_LEVEL");
  if (level && (!strcmp(level, "2") || !strcmp(level, "3"))) return;
  if (atomic_exchange(&refusal_logged, true)) return;
  struct iovec line[] = {{"libtfgo: ", strlen("libtfgo: ")}, {(char*)reason, strlen(reason)}, {"\n", 1}};
  if (writev(fileno(stderr), line, 3) < 0) refusal_logged = false;
}

static bool refuse(TF_Status* status, TF_Code code, const char* reason) {
  TF_SetStatus(status, code, reason);
  if (!status) log_refusal_once(reason);
  return false;
}

bool tfgo_admit_thread(TF_Status* status) {
  if (!start_allowed) {  // This refusal does not last, as the host may raise its limit.
    char reason[256];
    bool has_room = tfgo_has_room_to_start(reason, sizeof reason);
    // If another thread has started Go meanwhile, that is what took the room.
    if (!has_room && !start_allowed) return refuse(status, TF_RESOURCE_EXHAUSTED, reason);
    start_allowed = true;
  }
  if (!refusal) introduce_thread();
  if (refusal) return refuse(status, refusal_code, refusal);
  pthread_setspecific(thread_key, &tfgo_this_thread);
  return tfgo_this_thread.may_enter = true;
}

void tfgo_log_failure(tfgo_call* call) {
  TFGO_IN_GO;
  tfgo_log(call->message);
  free(call->message);
}
