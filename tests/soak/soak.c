// Works the library from eight threads for a long time, and fails unless what it holds stays flat.
//
//   soak SECONDS
//
// The time is split into stretches, each with new threads. The figures are taken between them, while nothing runs.
#include <inttypes.h>
#include <time.h>

#include "harness.h"
#include "work.h"

enum { THREADS = 8, STRETCHES = 20, QUARTER = STRETCHES / 4 };

// Caches fill during the first half. Then a figure has grown if all through the last quarter it is above the most that
// it was in the second, by more than its allowance.
static struct {
  const char* name;
  int64_t allowance, values[STRETCHES];
} figures[] = {
    {.name = "resident KB", .allowance = 8 << 10},  // Go's heap swells and shrinks between collections.
    {.name = "tensor bytes"},
    {.name = "handles"},
    {.name = "threads", .allowance = 2},  // Go adds one whenever all of its own happen to be blocked.
    {.name = "open files"},
};

static atomic_llong done[WORK_KINDS];
static double stretch_end;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void work(int thread, void* stretch) {
  unsigned seed = *(int*)stretch * THREADS + thread;
  do {
    for (int i = 0; i < WORK_KINDS; i++) {
      int kind = (thread + i) % WORK_KINDS;
      works[kind].run(&seed);
      done[kind]++;
    }
  } while (now() < stretch_end);
}

static void take_figures(int stretch, double seconds) {
  int64_t values[COUNT_OF(figures)] = {
      process_figure("VmRSS"),
      metric("tfgo_memory_in_use_bytes"),
      metric("tfgo_handles"),
      process_figure("Threads"),
      open_files(),
  };
  printf("%7.0f", seconds);
  for (int i = 0; i < COUNT_OF(figures); i++) printf("%14" PRId64, figures[i].values[stretch] = values[i]);
  puts("");
}

static bool is_flat(int figure) {
  int64_t *values = figures[figure].values, most_early = 0, least_late = INT64_MAX;
  for (int i = 0; i < QUARTER; i++) {
    if (values[QUARTER + i] > most_early) most_early = values[QUARTER + i];
    if (values[3 * QUARTER + i] < least_late) least_late = values[3 * QUARTER + i];
  }
  if (least_late <= most_early + figures[figure].allowance) return true;
  printf("FAIL: %s grew from %" PRId64 " to %" PRId64 "\n", figures[figure].name, most_early, least_late);
  return false;
}

int main(int argc, char** argv) {
  char* rest = "";
  double seconds = argc == 2 ? strtod(argv[1], &rest) : 0;
  if (*rest || !(seconds > 0)) {
    fprintf(stderr, "usage: %s SECONDS\n", argv[0]);
    return 2;
  }
  setbuf(stdout, NULL);
  set_up_work();
  printf("seconds");
  for (int i = 0; i < COUNT_OF(figures); i++) printf("%14s", figures[i].name);
  puts("");
  double start = now();
  for (int stretch = 0; stretch < STRETCHES; stretch++) {
    stretch_end = start + seconds * (stretch + 1) / STRETCHES;
    on_threads(THREADS, work, &stretch);
    check_totals();
    take_figures(stretch, now() - start);
  }
  for (int kind = 0; kind < WORK_KINDS; kind++) printf("%10lld %s\n", done[kind], works[kind].name);
  printf("%10" PRId64 " eager ops and %" PRId64 " session runs in all\n", metric("tfgo_eager_ops_total"),
         metric("tfgo_session_run_seconds_count"));
  bool flat = true;
  for (int i = 0; i < COUNT_OF(figures); i++) flat &= is_flat(i);
  if (flat) puts("Every answer was right, and every figure is flat.");
  return !flat;
}
