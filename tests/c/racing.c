// Deletes each object that a function takes, while another thread keeps calling that function. deleting.c does the
// same to calls that have real work to do.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "sound.h"

enum { ROUNDS = 2, MAX_CALLS = 1000 };

typedef struct Race {
  const Export* function;
  Call call;
  sem_t began;
  atomic_bool over;
} Race;

static void* keep_calling(void* argument) {
  Race* race = argument;
  const Parameter* p = race->function->parameters;
  for (int calls = 0; calls < MAX_CALLS && !race->over; calls++) {
    for (int i = 0; p[i].name; i++) {
      if (is(p[i].type, "TF_Buffer")) race->call.arguments[i].pointer = lasting(sizeof(TF_Buffer));
      if (is(p[i].type, "TF_Status") && !race->call.objects[i]) race->call.arguments[i].pointer = STATUS;
    }
    invoke(race->function, race->call.arguments);
    if (strstr(TF_Message(STATUS), "a bug in libtfgo")) FAIL("%s", TF_Message(STATUS));
    if (calls == 0) sem_post(&race->began);
  }
  TF_DeleteStatus(STATUS);
  return NULL;
}

static void race_once(const Export* function, int position) {
  shared_graph = NULL;
  Race race = {.function = function, .call = sound_call(function)};
  if (!race.call.objects[position]) {
    race.call.objects[position] = make("TF_Status");
    race.call.arguments[position].pointer = race.call.objects[position]->pointer;
  }
  pthread_t caller;
  EXPECT(!sem_init(&race.began, 0, 0) && !pthread_create(&caller, NULL, keep_calling, &race));
  while (sem_wait(&race.began)) continue;
  usleep(1);  // Where the two share a CPU, waking up stops the caller at any point of its call.
  delete(race.call.objects[position]);
  race.over = true;
  EXPECT(!pthread_join(caller, NULL));
}

void delete_under(const Export* function) {
  for (int i = 0; function->parameters[i].name; i++) {
    const Parameter* p = &function->parameters[i];
    if (p->kind < OBJECT || is_never_made(p->type) || (is(p->type, "TF_Status") && i > 0)) continue;
    for (int round = 0; round < ROUNDS; round++) race_once(function, i);
  }
  const char* log = take_stderr();
  if (strstr(log, "a bug in libtfgo")) FAIL("%s", log);
}
