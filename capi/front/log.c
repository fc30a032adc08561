// The log of the host's kernels. It is in C because Go cannot take a variable number of arguments from C.
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/logging.h"

static int level_in(const char* setting) { return setting ? atoi(setting) : 0; }

static void write_line(TF_LogLevel level, const char* format, va_list arguments) {
  static const char* const names[] = {"info", "warning", "error", "fatal"};
  if (!format || (unsigned)level > TF_FATAL || (int)level < level_in(getenv("TF_CPP_MIN_LOG_LEVEL"))) return;
  char* text;
  if (vasprintf(&text, format, arguments) < 0) return;
  fprintf(stderr, "libtfgo: %s: %s\n", names[level], text);
  free(text);
}

static void write_detail(int level, const char* format, va_list arguments) {
  if (level <= level_in(getenv("TF_CPP_MAX_VLOG_LEVEL"))) write_line(TF_INFO, format, arguments);
}

#define PASS_ARGUMENTS_TO(function) \
  va_list arguments;                \
  va_start(arguments, fmt);         \
  function(level, fmt, arguments);  \
  va_end(arguments)

void TF_Log(TF_LogLevel level, const char* fmt, ...) { PASS_ARGUMENTS_TO(write_line); }
void TF_VLog(int level, const char* fmt, ...) { PASS_ARGUMENTS_TO(write_detail); }
void TF_DVLog(int level, const char* fmt, ...) { PASS_ARGUMENTS_TO(write_detail); }
