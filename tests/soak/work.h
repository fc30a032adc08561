// The kinds of work that the soak program repeats (work.c). Each checks its answers and deletes all that it makes.
#ifndef TFGO_TESTS_SOAK_WORK_H_
#define TFGO_TESTS_SOAK_WORK_H_

typedef struct Work {
  const char* name;
  void (*run)(unsigned* seed);
} Work;

enum { WORK_KINDS = 5 };
extern const Work works[WORK_KINDS];

// Makes what the threads share.
void set_up_work(void);

// Checks the shared counts against what the threads have added. Call it while no work runs.
void check_totals(void);

#endif
