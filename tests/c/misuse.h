// What misuse.c knows of the API. tools/genapi writes the descriptions from the headers.
#ifndef TFGO_TESTS_MISUSE_H_
#define TFGO_TESTS_MISUSE_H_

#include "harness.h"

// A PORT is a TF_Output or TF_Input. The plurals are pointers to the singulars, and MEMORY is a pointer to anything
// else.
typedef enum Kind { NUMBER, NUMBERS, TEXT, MEMORY, STRUCT, CALLBACK, OBJECT, OBJECTS, PORT, PORTS } Kind;

enum { MAX_PARAMETERS = 20 };

typedef struct Parameter {
  const char *name, *type;  // The type has neither qualifiers nor stars.
  Kind kind;
} Parameter;

// A struct is passed by its address.
typedef union Argument {
  void* pointer;
  int64_t number;
} Argument;

typedef struct Export {
  const char* name;
  void* (*call)(const Argument* arguments);  // Returns the result, if that is a pointer.
  const char* result_type;
  Parameter parameters[MAX_PARAMETERS];  // The one after the last has no name.
} Export;

// NULL follows the last.
extern const Export* const exports[];

void misuse(const Export* function);
// Deletes each object among the arguments while another thread keeps calling the function.
void delete_under(const Export* function);

#endif
