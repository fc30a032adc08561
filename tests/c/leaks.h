// Finds what the library leaks (leaks.c). The test program defines each function that hands out objects, in front of
// the library's, to note them. tools/genapi writes those that return one.
#ifndef TFGO_TESTS_LEAKS_H_
#define TFGO_TESTS_LEAKS_H_

// The library's own function.
#define REAL(name)                                  \
  __extension__({                                   \
    static __typeof__(name)* _Atomic real;          \
    real ? real : (real = library_function(#name)); \
  })

void* library_function(const char* name);

// Returns the object, which may be NULL or borrowed.
void* note_made(const char* type, const void* object);

// Deletes what has been noted. Then the library must hold no handle, no tensor and, where the leak detector can tell,
// nothing from malloc.
void expect_no_leaks(void);

#endif
