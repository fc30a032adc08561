// Makes sound arguments for any function. Objects come from the API's own functions, so a new function or type is
// covered as soon as a header declares it.
#include "sound.h"

#include <unistd.h>

#include "custom.h"
#include "modules.h"
#include "tensorflow/c/eager/dlpack.h"
#include "tfgo/model.h"

// Sound texts, by the name of the parameter. Any other gets a new word, which names no file and no server.
static const char* const sound_texts[][2] = {
    {"op_or_function_name", "Neg"}, {"op_type", "Timestamp"}, {"attr_name", "T"},
    {"device_name", CPU(0)},        {"address", "0"},   {"signature", "serving_default"},
};

// The API names these types, and never makes one.
bool is_never_made(const char* type) {
  static const char* const types[] = {"TF_FunctionOptions", "TF_GrpcServer", "TF_RendezvousDoneCallback"};
  for (int i = 0; i < COUNT_OF(types); i++) {
    if (!strcmp(type, types[i])) return true;
  }
  return false;
}

// Stands for the callbacks without which an object cannot be made.
static bool refuse(void) { return false; }

// Stands for a callback that gets the outcome of a call, and puts that where complaints are looked for.
static void log_outcome(void* unused, const TF_Status* status) {
  if (!unused && TF_GetCode(status) != TF_OK) fprintf(stderr, "%s\n", TF_Message(status));
}

static void log_received(void* unused, TF_Tensor* tensor, bool dead, const TF_Status* status) {
  if (!tensor && !dead) log_outcome(unused, status);
}

void* zeros(void) { return lasting(1024); }
void* boxed(const void* value, size_t size) { return memcpy(zeros(), value, size); }

Argument holding(Kind kind, void* first, void* second) {
  if (kind == OBJECT) return (Argument){first};
  if (kind == OBJECTS) return (Argument){boxed((void*[]){first, second}, 2 * sizeof(void*))};
  return (Argument){boxed((TF_Output[]){{first, 0}, {second, 0}}, 2 * sizeof(TF_Output))};
}

static char* sound_text(const char* name) {
  static int words;
  char* text = zeros();
  sprintf(text, "word%d", words++);
  for (int i = 0; i < COUNT_OF(sound_texts); i++) {
    if (is(name, sound_texts[i][0])) strcpy(text, sound_texts[i][1]);
  }
  return text;
}

Object* shared_graph;

static Argument sound(const Parameter* p, Object** made) {
  switch (p->kind) {
    case NUMBER:
      if (is(p->type, "double")) return (Argument){.number = 2};
      return (Argument){.number = !strstr(p->name, "index") && !is(p->name, "port") && !is(p->name, "device_ordinal")};
    case TEXT:
      return (Argument){sound_text(p->name)};
    case CALLBACK:
      if (is(p->type, "TF_CollectiveDoneCallback")) return (Argument){log_outcome};
      if (is(p->type, "TF_RecvLocalDoneCallback")) return (Argument){log_received};
      return (Argument){is(p->name, "accept_function") || strstr(p->name, "receive") ? (void*)refuse : NULL};
    case OBJECT:
    case OBJECTS:
    case PORT:
    case PORTS:
      if (is(p->type, "TF_Status")) return (Argument){STATUS};
      *made = make(object_type(p));
      return holding(p->kind, (*made)->pointer, (*made)->pointer);
    default:
      if (is(p->type, "char")) return (Argument){boxed((char*[]){sound_text(""), sound_text("")}, 2 * sizeof(char*))};
      return (Argument){is(p->name, "user_data") ? NULL : zeros()};
  }
}

Call sound_call(const Export* function) {
  Call call = {0};
  for (int i = 0; function->parameters[i].name; i++)
    call.arguments[i] = sound(&function->parameters[i], &call.objects[i]);
  if (strstr(function->name, "Reshard") && is(function->parameters->type, "TFE_Context")) {
    OK(TFE_ContextSetLocalService(call.arguments[0].pointer, new_service(1), STATUS));
  }
  return call;
}

void invoke(const Export* function, const Argument* arguments) {
  void* result = function->call(arguments);
  if (is(function->name, "TFE_HandleToDLPack")) TFE_CallDLManagedTensorDeleter(result);
  if (is(function->name, "TF_GraphDebugString") || is(function->name, "TF_FunctionDebugString")) free(result);
}

static TF_CheckpointReader* new_reader(void) {
  if (access("sound.index", F_OK)) save_checkpoint("sound", 1);
  return MUST(TF_NewCheckpointReader("sound", STATUS));
}

// Tries the functions that return the type: those named New, then the others, then those with empty arrays. The pointer
// is NULL if none works.
Object* make(const char* type) {
  static const char* making[MAX_PARAMETERS];
  static int depth;
  if (is(type, "TF_Graph") && shared_graph) return shared_graph;
  Object* object = boxed(&(Object){.type = type}, sizeof(Object));
  if (is(type, "TF_XlaExecutable"))
    object->pointer = compile(new_service(1), identity_module(), NULL);  // No plain argument is a module.
  if (is(type, "TF_Model")) object->pointer = TF_LoadModel(project_path("examples/classify/model"), NULL, STATUS);
  if (is(type, "TF_Server")) object->pointer = new_lone_server();
  if (is(type, "TF_Library")) object->pointer = load_example();
  if (is(type, "TF_CheckpointReader")) object->pointer = new_reader();
  if (!object->pointer) object->pointer = borrow(type);
  for (int i = 0; i < depth; i++) {
    if (is(making[i], type)) return object;
  }
  making[depth++] = type;
  for (int pass = 0; pass < 3; pass++) {
    for (const Export* const* maker = exports; *maker && !object->pointer; maker++) {
      if (!is((*maker)->result_type, type) || (strstr((*maker)->name, "New") != NULL) != (pass == 0)) continue;
      Call call = sound_call(*maker);
      object->owner = call.objects[0];
      for (int i = 0; pass == 2 && (*maker)->parameters[i].name; i++) {
        if ((*maker)->parameters[i].kind == NUMBER) call.arguments[i].number = 0;
      }
      object->pointer = (*maker)->call(call.arguments);
    }
  }
  depth--;
  if (is(type, "TF_Graph")) shared_graph = object;
  return object;
}

bool try_delete(const char* type, void* pointer) {
  if (give_back(type, pointer)) return true;
  static _Thread_local const Export* deleter;  // The last one, as objects come in runs.
  for (const Export* const* each = exports; !deleter || !is(deleter->parameters->type, type); each++) {
    if (!*each) return false;
    bool deletes = strstr((*each)->name, "Delete") || strstr((*each)->name, "Finish");
    if (deletes && (*each)->parameters->kind == OBJECT) deleter = *each;
  }
  deleter->call((Argument[]){{pointer}, {STATUS}});
  return true;
}

void delete(Object* object) {
  if (try_delete(object->type, object->pointer)) return;
  if (!object->owner) FAIL("nothing deletes a %s", object->type);
  delete(is(object->type, "TF_Operation") ? shared_graph : object->owner);
}

void* deleted(const char* type) {
  if (is_never_made(type)) return NULL;
  shared_graph = NULL;
  Object* object = make(type);
  if (!object->pointer) FAIL("no function made a %s: add what one needs to sound_texts", type);
  delete(object);
  return object->pointer;
}

void* of_another_kind(const char* type) {
  return make(is(type, "TF_Tensor") ? "TFE_ContextOptions" : "TF_Tensor")->pointer;
}
