// Living in someone else's process: fork, exit, threads and rest.
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "graphs.h"
#include "tfgo/metrics.h"

TEST(a_child_forked_before_first_use_works) {
  TF_DeleteBuffer(TF_NewBufferFromString(TF_Message(STATUS), 0));  // Plain data is not a use.
  EXPECT_INT(process_figure("Threads"), 1);
  in_forked_child(compute, NULL);
  compute(NULL);
}

static void be_refused(void* ctx) {
  EXPECT_ERROR(TF_FAILED_PRECONDITION, "fork", EXPECT(!TFE_NewOp(ctx, "Neg", STATUS)));
  EXPECT(!TFE_NewContextOptions());
  TFE_DeleteContext(ctx);
  exit(0);
}

TEST(a_child_forked_later_is_told_why_it_cannot_work) {
  in_forked_child(be_refused, new_context(false, 1));
  compute(NULL);
}

static void allocate_in_vain(void* unused) {
  (void)unused;
  for (int i = 0; i < 3; i++) EXPECT(!TF_AllocateTensor(TF_FLOAT, SHAPE(1), sizeof(float)));
}

TEST(a_forked_child_without_a_status_is_told_once_on_stderr) {
  compute(NULL);
  in_forked_child(allocate_in_vain, NULL);
  const char* said = take_stderr();
  EXPECT(strstr(said, "fork") && strchr(said, '\n') == said + strlen(said) - 1);
  setenv("TF_CPP_MIN_LOG_LEVEL", "2", 1);
  in_forked_child(allocate_in_vain, NULL);
  EXPECT_TEXT(take_stderr(), "");
}

static void fork_or_work(int index, void* ctx) {
  static atomic_bool forked;
  if (index > 0) {
    while (!forked) EXPECT_ERROR(TF_NOT_FOUND, "Nag", TFE_NewOp(ctx, "Nag", STATUS));
    return;
  }
  for (int i = 0; i < 10; i++) EXPECT_INT(system("exit 0"), 0);
  for (int i = 0; i < 20; i++) in_forked_child(be_refused, ctx);
  forked = true;
}

TEST(a_busy_process_may_fork_and_spawn) {
  if (has_sanitizer()) return;  // Its allocator may be locked in the child.
  on_threads(3, fork_or_work, new_context(false, 1));
}

TEST(the_limit_on_open_files_stays) {
  struct rlimit files;
  EXPECT(!getrlimit(RLIMIT_NOFILE, &files));
  files.rlim_cur = 200;
  EXPECT(!setrlimit(RLIMIT_NOFILE, &files));
  compute(NULL);
  EXPECT(!getrlimit(RLIMIT_NOFILE, &files));
  EXPECT_INT(files.rlim_cur, 200);
}

// ---- Exit.

enum { EXIT_CODE = 7 };

static TFE_Context* busy_context;

static void delete_busy_context(void) { TFE_DeleteContext(busy_context); }

static void* multiply_for_ever(void* ctx) {
  for (;;) multiply_squares(ctx, 128);
  return NULL;
}

static void exit_with_work_queued(void* deleting_at_exit) {
  if (deleting_at_exit) atexit(delete_busy_context);
  busy_context = new_context(true, 1);
  TFE_TensorHandle* x = new_handle(new_square(128, 0));
  for (int i = 0; i < 100; i++) x = CALL(busy_context, "MatMul", x, x);
  run_op(new_dequeue(busy_context, new_queue(busy_context)));  // It would never end.
  OK(TF_ServerStart(new_lone_server(), STATUS));
  pthread_t thread;
  EXPECT(!pthread_create(&thread, NULL, multiply_for_ever, new_context(false, 1)));
  compute(NULL);
  exit(EXIT_CODE);
}

TEST(a_process_may_exit_with_work_queued) {
  for (int deleting = 0; deleting < 2; deleting++) {
    EXPECT_INT(outcome_of_child(exit_with_work_queued, deleting ? "yes" : NULL), W_EXITCODE(EXIT_CODE, 0));
  }
  EXPECT_TEXT(take_stderr(), "");
}

// ---- Threads.

static void* work_on_small_stack(void* unused) {
  compute(unused);
  multiply_squares(new_context(false, 1), 128);
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = add_placeholder(graph, "x"), y = x;
  for (int i = 0; i < 500; i++) {
    char name[16];
    sprintf(name, "y%d", i);
    y = NODE(graph, "Neg", name, y);
  }
  EXPECT_FLOATS(fetch(new_session(graph), x, FLOAT_VECTOR(3), y), 3);
  return NULL;
}

TEST(a_small_thread_stack_is_enough_even_for_the_first_call) {
  size_t size = 32 << 10, least = sysconf(_SC_THREAD_STACK_MIN);
  pthread_attr_t small;
  pthread_t thread;
  EXPECT(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, size > least ? size : least));
  EXPECT(!pthread_create(&thread, &small, work_on_small_stack, NULL) && !pthread_join(thread, NULL));
}

static pthread_key_t hosts_key;

static void delete_handle(void* h) { TFE_DeleteTensorHandle(h); }

static void work_briefly(int index, void* ctx) {
  TFE_Executor* executor = TFE_NewExecutor(index % 2, false, 0);
  TFE_ContextSetExecutorForThread(ctx, executor);
  TFE_DeleteExecutor(executor);
  multiply_squares(ctx, 2);
  EXPECT(!pthread_setspecific(hosts_key, FLOAT_HANDLE(1)));  // Its destructor runs after the library's.
}

TEST(thousands_of_short_threads_leave_nothing_behind) {
  enum { AT_ONCE = 8, THREADS = 3000 };
  TFE_Context* ctx = new_context(false, 1);
  EXPECT(!pthread_key_create(&hosts_key, delete_handle));
  int64_t threads = process_figure("Threads"), handles = metric("tfgo_handles"), files = open_files();
  for (int i = 0; i < THREADS / AT_ONCE; i++) on_threads(AT_ONCE, work_briefly, ctx);
  EXPECT(process_figure("Threads") <= threads + 2 * AT_ONCE + sysconf(_SC_NPROCESSORS_ONLN));
  EXPECT_INT(metric("tfgo_handles{type=\"TFE_Executor\"}") + metric("tfgo_handles{type=\"TFE_Op\"}"), 0);
  EXPECT_INT(metric("tfgo_handles"), handles);
  EXPECT_INT(open_files(), files);
}

// ---- Rest.

static struct rusage usage(void) {
  struct rusage now;
  EXPECT(!getrusage(RUSAGE_SELF, &now));
  return now;
}

static double cpu_seconds(struct rusage u) {
  return u.ru_utime.tv_sec + u.ru_stime.tv_sec + (u.ru_utime.tv_usec + u.ru_stime.tv_usec) / 1e6;
}

TEST(an_idle_library_uses_no_cpu) {
  TFE_Context* ctx = new_context(true, 1);
  multiply_squares(ctx, 256);
  run_op(new_dequeue(ctx, new_queue(ctx)));
  OK(TF_ServerStart(new_lone_server(), STATUS));
  MUST(TF_NewMetricsServer("0", STATUS));
  // It takes a moment to settle. Then no thread wakes up but this one.
  for (int tries = 0; tries < 60; tries++) {
    struct rusage before = usage();
    sleep(1);
    struct rusage after = usage();
    if (after.ru_nvcsw - before.ru_nvcsw <= 1 && cpu_seconds(after) - cpu_seconds(before) < 0.002) return;
  }
  FAIL("the library has not rested for a whole second");
}
