// Checks, and what else the tests share with the soak program.
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include "harness.h"

TF_Status* thread_status(void) {
  static _Thread_local TF_Status* status;
  return status ? status : (status = TF_NewStatus());
}

void fail_at(const char* file, int line, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printf("%s:%d: ", file, line);
  vprintf(format, arguments);
  puts("");
  va_end(arguments);
  _exit(1);
}

void expect_int(const char* file, int line, const char* what, int64_t got, int64_t want) {
  if (got != want) fail_at(file, line, "%s is %" PRId64 ", want %" PRId64, what, got, want);
}

void expect_text(const char* file, int line, const char* what, const char* got, const char* want) {
  if (!got || strcmp(got, want)) fail_at(file, line, "%s is \"%s\", want \"%s\"", what, got ? got : "(NULL)", want);
}

void expect_status(const char* file, int line, TF_Code code, const char* words) {
  if (TF_GetCode(STATUS) != code || !strstr(TF_Message(STATUS), words)) {
    fail_at(file, line, "the status is %d \"%s\", want %d with \"%s\"", TF_GetCode(STATUS), TF_Message(STATUS), code,
            words);
  }
}

void* lasting(size_t size) {
  // The blocks are chained, so that the leak detector can reach them.
  static void* _Atomic last;
  void** block = calloc(1, sizeof(max_align_t) + size);
  EXPECT(block);
  *block = atomic_exchange(&last, block);
  return (max_align_t*)block + 1;
}

const char* project_path(const char* path) {
  char folder[PATH_MAX], *joined = lasting(2 * PATH_MAX);
  EXPECT(realpath("/proc/self/exe", folder));
  *strrchr(folder, '/') = 0;
  snprintf(joined, 2 * PATH_MAX, "%s/../%s", folder, path);
  return joined;
}

typedef struct Job {
  pthread_t thread;
  void (*body)(int, void*);
  int index;
  void* shared;
} Job;

static void* run_job(void* argument) {
  Job* job = argument;
  job->body(job->index, job->shared);
  TF_DeleteStatus(STATUS);
  return NULL;
}

void on_threads(int count, void (*body)(int index, void* shared), void* shared) {
  Job jobs[count];
  for (int i = 0; i < count; i++) {
    jobs[i] = (Job){.body = body, .index = i, .shared = shared};
    EXPECT_INT(pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]), 0);
  }
  for (int i = 0; i < count; i++) EXPECT_INT(pthread_join(jobs[i].thread, NULL), 0);
}
