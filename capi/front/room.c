// Go ends the process when it cannot map memory or start a thread, so the limits are looked at before it starts.
#define _GNU_SOURCE
#include "room.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
  MEBIBYTE = 1 << 20,
  // What Go maps as it starts, in MiB, with some room for its heap. Most of the addresses are tables that stay empty.
  GO_ADDRESSES = 1280,
  GO_DATA = 80,
  // The MiB of addresses that glibc reserves for a thread's malloc.
  MALLOC_ARENA = 64,
  // The threads that Go runs beyond one for each CPU.
  EXTRA_THREADS = 5,
};

// Returns the value of a variable if that is a positive number, and else `usual`.
static long setting(const char* name, long usual) {
  const char* text = getenv(name);
  int value = text ? atoi(text) : 0;
  return value > 0 ? value : usual;
}

static long thread_count(void) {
  cpu_set_t allowed;
  long cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
  return setting("GOMAXPROCS", cpus) + EXTRA_THREADS;
}

static long stack_mebibytes(void) {
  size_t size = 0;
  pthread_attr_t usual;
  if (!pthread_attr_init(&usual)) {
    pthread_attr_getstacksize(&usual, &size);
    pthread_attr_destroy(&usual);
  }
  return (size + MEBIBYTE - 1) / MEBIBYTE;
}

// What the process has mapped, in MiB. Without /proc it counts as nothing.
struct usage {
  long addresses, data;
};

static struct usage process_usage(void) {
  struct usage pages = {0, 0};
  FILE* file = fopen("/proc/self/statm", "re");
  if (!file) return pages;
  if (fscanf(file, "%ld %*s %*s %*s %*s %ld", &pages.addresses, &pages.data) != 2) pages = (struct usage){0, 0};
  fclose(file);
  long pages_per_mebibyte = MEBIBYTE / getpagesize();
  return (struct usage){pages.addresses / pages_per_mebibyte, pages.data / pages_per_mebibyte};
}

static rlim_t limit_on(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

bool tfgo_has_room_to_start(char* reason, size_t size) {
  rlim_t addresses = limit_on(RLIMIT_AS), data = limit_on(RLIMIT_DATA);
  if (addresses == RLIM_INFINITY && data == RLIM_INFINITY) return true;
  struct usage used = process_usage();
  long threads = thread_count(), stacks = threads * stack_mebibytes(), arenas = setting("MALLOC_ARENA_MAX", threads);
  if (arenas > threads) arenas = threads;
  const struct {
    const char* name;
    long allowed, used, needed;
  } limits[] = {
      {"ulimit -v", addresses / MEBIBYTE, used.addresses, GO_ADDRESSES + stacks + arenas * MALLOC_ARENA},
      {"ulimit -d", data / MEBIBYTE, used.data, GO_DATA + stacks},
  };
  for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
    if (limits[i].used + limits[i].needed <= limits[i].allowed) continue;
    snprintf(reason, size,
             "out of memory: libtfgo needs %ld MiB to start with %ld threads, and the process holds %ld of the %ld MiB "
             "that %s allows",
             limits[i].needed, threads, limits[i].used, limits[i].allowed, limits[i].name);
    return false;
  }
  return true;
}
