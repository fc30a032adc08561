// How the examples meet a failure: they say what it was, and exit.
#ifndef EXAMPLES_CHECK_H_
#define EXAMPLES_CHECK_H_

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/tf_status.h"

static TF_Status* status;

static inline void check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

// For calls that set errno.
static inline void require(bool holds, const char* what) {
  if (holds) return;
  perror(what);
  exit(1);
}

#endif
