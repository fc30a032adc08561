// Sound arguments for any function of the API (sound.c).
#ifndef TFGO_TESTS_SOUND_H_
#define TFGO_TESTS_SOUND_H_

#include "misuse.h"

// An object, and the one whose deletion ends its life if it has no function of its own for that.
typedef struct Object {
  const char* type;
  void* pointer;
  struct Object* owner;
} Object;

// Arguments, and the object that is in each, if there is one.
typedef struct Call {
  Argument arguments[MAX_PARAMETERS];
  Object* objects[MAX_PARAMETERS];
} Call;

// The objects of one call share a graph, as operations and sessions must. Set it to NULL for a new one.
extern Object* shared_graph;

static inline bool is(const char* text, const char* other) { return !strcmp(text, other); }
static inline const char* object_type(const Parameter* p) { return p->kind >= PORT ? "TF_Operation" : p->type; }

Call sound_call(const Export* function);
// Calls the function, and frees a result that leaks.c cannot.
void invoke(const Export* function, const Argument* arguments);
bool is_never_made(const char* type);
Object* make(const char* type);
void delete(Object* object);
// Returns false if the type has no function that deletes it.
bool try_delete(const char* type, void* pointer);
void* deleted(const char* type);
void* of_another_kind(const char* type);

// Each gives memory that is large enough for any small array or struct.
void* zeros(void);
void* boxed(const void* value, size_t size);
// An argument of a kind from OBJECT on. Only an array has the second object.
Argument holding(Kind kind, void* first, void* second);

#endif
