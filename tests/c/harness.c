// Runs the tests. This process never calls the library, so each child that it forks starts a library of its own.
#define _GNU_SOURCE
#include "harness.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#include "leaks.h"

enum { MAX_TESTS = 4096, SECONDS_PER_TEST = 120 };

static struct {
  char* name;
  void (*body)(void);
} tests[MAX_TESTS];
static int test_count;

void add_test(const char* file, const char* name, void (*body)(void)) {
  const char* area = basename(file);
  if (test_count == MAX_TESTS || asprintf(&tests[test_count].name, "%.*s/%s", (int)strcspn(area, "."), area, name) < 0)
    abort();
  tests[test_count++].body = body;
}

int outcome_of_child(void (*body)(void* argument), void* argument) {
  pid_t child = fork();
  if (child == 0) {
    alarm(SECONDS_PER_TEST);
    body(argument);
    _exit(0);
  }
  int outcome;
  EXPECT(child > 0 && waitpid(child, &outcome, 0) == child);
  return outcome;
}

static bool child_passes(void (*body)(void*), void* argument) {
  int outcome = outcome_of_child(body, argument);
  if (WIFSIGNALED(outcome)) printf("ended by a signal: %s\n", strsignal(WTERMSIG(outcome)));
  return outcome == 0;
}

void in_forked_child(void (*body)(void* argument), void* argument) { EXPECT(child_passes(body, argument)); }

// A test's stderr goes to this file, and is shown only if the test fails.
static FILE* log_file;

static char* read_log_from(off_t start) {
  off_t size = lseek(fileno(log_file), 0, SEEK_END) - start;
  char* text = calloc(size + 1, 1);
  EXPECT(pread(fileno(log_file), text, size, start) == size);
  return text;
}

const char* take_stderr(void) {
  static off_t taken;
  char *read = read_log_from(taken), *text = strcpy(lasting(strlen(read) + 1), read);
  free(read);
  taken += strlen(text);
  return text;
}

static void start_test(void* index) {
  EXPECT(dup2(fileno(log_file), STDERR_FILENO) >= 0 && unsetenv("TF_CPP_MIN_LOG_LEVEL") == 0);
  tests[*(int*)index].body();
  expect_no_leaks();
}

static int remove_entry(const char* path, const struct stat* info, int kind, struct FTW* place) {
  (void)info, (void)kind, (void)place;
  return remove(path);
}

static bool test_passes(int index) {
  char folder[] = P_tmpdir "/libtfgo-test-XXXXXX";
  EXPECT(mkdtemp(folder) && chdir(folder) == 0 && (log_file = tmpfile()));
  bool passed = child_passes(start_test, &index);
  char* log = read_log_from(0);
  if (!passed) printf("%sFAIL %s\n", log, tests[index].name);
  free(log);
  EXPECT(fclose(log_file) == 0 && nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
  return passed;
}

int main(int argc, char** argv) {
  setbuf(stdout, NULL);
  int ran = 0, passed = 0;
  for (int i = 0; i < test_count; i++) {
    if (argc > 1 && !strstr(tests[i].name, argv[1])) continue;
    ran++;
    passed += test_passes(i);
  }
  printf("%d of %d C tests passed\n", passed, ran);
  return ran == 0 || passed < ran;
}
