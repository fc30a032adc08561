// Calls a function with each mistake in each position, and sound arguments in the others.
#include <unistd.h>

#include "sound.h"

// The library writes ten lines a second at most, so a test that has caused many must pause to see the next.
static const char* take_log(void) {
  static int lines;
  const char* log = take_stderr();
  for (const char* each = log; (each = strchr(each, '\n')); each++) lines++;
  if (lines >= 9) {
    usleep(1100 * 1000);
    lines = 0;
  }
  return log;
}

typedef struct Mistake {
  const char* description;
  Argument wrong;
  const char* complaint;  // Words that the library must say, or NULL if it need only survive.
  enum { SOUND, WITHOUT_ARRAYS, COUNTS_OF_TWO, SAME_OPERATION } others;
} Mistake;

static bool is_array(Kind kind) { return kind == NUMBERS || kind == MEMORY || kind == OBJECTS || kind == PORTS; }

static void try_mistake(const Export* function, int position, Mistake mistake) {
  shared_graph = NULL;
  Argument* arguments = (Call[]){sound_call(function)}->arguments;
  const Parameter* p = function->parameters;
  for (int i = 0; p[i].name; i++) {
    if (mistake.others == WITHOUT_ARRAYS && is_array(p[i].kind)) arguments[i].pointer = NULL;
    if (mistake.others == COUNTS_OF_TWO && p[i].kind == NUMBER && is(p[i].type, "int")) arguments[i].number *= 2;
  }
  if (mistake.others == COUNTS_OF_TWO) {
    size_t size = p[position].kind == PORTS ? sizeof(TF_Output) : sizeof(void*);
    memcpy((char*)arguments[position].pointer + size, mistake.wrong.pointer, size);
  } else if (mistake.others == SAME_OPERATION) {
    ((TF_Output*)arguments[position].pointer)->index = mistake.wrong.number;
  } else {
    arguments[position] = mistake.wrong;
  }
  take_log();
  fprintf(stderr, "%s is %s\n", p[position].name, mistake.description);
  take_stderr();
  TF_SetStatus(STATUS, TF_OK, "");
  invoke(function, arguments);
  const char* log = take_log();
  // A description keeps its mistakes for TF_FinishOperation to report.
  bool deferred = position > 0 && !*log && !*TF_Message(STATUS) && is(p->type, "TF_OperationDescription");
  if (deferred) TF_FinishOperation(arguments[0].pointer, STATUS);
  const char* said = *log ? log : TF_Message(STATUS);
  if (strstr(said, "a bug in libtfgo")) FAIL("%s", said);
  if (mistake.complaint && !strstr(said, mistake.complaint)) {
    FAIL("%s is %s, and the call says \"%s\"", p[position].name, mistake.description, said);
  }
}

static void try_numbers(const Export* function, int position) {
  const Parameter* p = &function->parameters[position];
  bool wide = is(p->type, "size_t") || strstr(p->type, "64");
  const char* descriptions[] = {"-1", "the least", "huge"};
  int64_t numbers[] = {-1, wide ? INT64_MIN : INT32_MIN, wide ? INT64_MAX : INT32_MAX};
  for (int i = 0; i < COUNT_OF(numbers); i++) {
    Mistake mistake = {.description = descriptions[i], .wrong.number = numbers[i]};
    if (p->kind == NUMBERS) {
      mistake.wrong.pointer = wide ? boxed(&numbers[i], sizeof(int64_t)) : boxed(&(int){numbers[i]}, sizeof(int));
    } else if (numbers[i] == INT32_MAX) {
      // An array could have 2^31 elements, and then nobody can tell that it is shorter.
      mistake.others = WITHOUT_ARRAYS;
    }
    try_mistake(function, position, mistake);
  }
}

// Each pair is a part of a function's name, and the name of one of its parameters.
static bool is_listed(const char* const list[][2], int count, const Export* function, const Parameter* p) {
  for (int i = 0; i < count; i++) {
    if (strstr(function->name, list[i][0]) && (!list[i][1] || is(p->name, list[i][1]))) return true;
  }
  return false;
}

static bool is_for_results(const Export* function, const Parameter* p) {
  static const char* const list[][2] = {
      {"Get"},           {"Return"},          {"AllInputs"},   {"Consumers"}, {"FinishWhile"},  {"", "retvals"},
      {"", "output_values"}, {"", "executables"}, {"", "results"}, {"", "dy"},    {"", "result"},
  };
  return is_array(p->kind) && is_listed(list, COUNT_OF(list), function, p);
}

static bool may_be_null(const Export* function, const Parameter* p) {
  static const char* const list[][2] = {
      {"Delete"},
      {"CopyFunction", "grad"},
      {"LocalService", "options"},
      {"SetResultLayout", "shape"},
      {"FromTensor", "shape"},
      {"CacheInsert", "sharding"},
      {"CacheInsert", "unsharding"},
      {"Peer", "cancellation"},
      {"ModelRun", "manager"},
      {"ServerFactory", "rendezvous_builder"},
  };
  return is_listed(list, COUNT_OF(list), function, p);
}

static void try_objects(const Export* function, int position) {
  const Parameter* p = &function->parameters[position];
  const char* type = object_type(p);
  void *dead = deleted(type), *other = of_another_kind(type);
  Mistake mistakes[] = {
      {.description = "NULL", holding(p->kind, NULL, NULL), may_be_null(function, p) ? NULL : "is NULL"},
      {.description = "deleted", holding(p->kind, dead, NULL), "has been deleted"},
      {.description = "of another kind", holding(p->kind, other, NULL), "and must be a"},
  };
  for (int i = 0; i < COUNT_OF(mistakes); i++) {
    // A bad status is as good as none.
    if (is(type, "TF_Status") || is_never_made(type) || is_for_results(function, p)) mistakes[i].complaint = NULL;
    try_mistake(function, position, mistakes[i]);
  }
  // A call that fails halfway through an array must let go of what it has taken.
  if (is_array(p->kind))
    try_mistake(function, position, (Mistake){"deleted in second place", mistakes[1].wrong, NULL, COUNTS_OF_TWO});
}

static void try_indexes(const Export* function, int position) {
  try_mistake(function, position, (Mistake){"at index -1", {.number = -1}, NULL, SAME_OPERATION});
  try_mistake(function, position, (Mistake){"at a huge index", {.number = INT32_MAX}, NULL, SAME_OPERATION});
}

void misuse(const Export* function) {
  for (int i = 0; function->parameters[i].name; i++) {
    Kind kind = function->parameters[i].kind;
    if (kind == NUMBER || kind == NUMBERS) try_numbers(function, i);
    if (kind >= OBJECT) try_objects(function, i);
    if (kind >= PORT) try_indexes(function, i);
    if (kind == MEMORY && is(function->parameters[i].type, "char"))
      try_mistake(function, i, (Mistake){.description = "full of NULL", {zeros()}});
    if (kind == TEXT || kind == CALLBACK || is_array(kind)) try_mistake(function, i, (Mistake){.description = "NULL"});
  }
  EXPECT_HOLDS(CALL(new_context(false, 1), "Neg", FLOAT_HANDLE(1)), -1);
}
