// The conformance tests call the built library as a user's program does. There is one file for each area.
//
// Each test has a process of its own and an empty working folder. It need not delete the objects that it gets: that
// is done when it ends, and then the library must hold nothing. So what a callback uses must outlast the test.
// `build/conformance TEXT` runs the tests whose AREA/NAME contains TEXT.
#ifndef TFGO_TESTS_HARNESS_H_
#define TFGO_TESTS_HARNESS_H_

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"

// ---- Tests and checks (harness.c, checks.c). A failed check ends the test.

#define TEST(name)                                                                         \
  static void test_##name(void);                                                           \
  __attribute__((constructor)) static void add_##name(void) { add_test(__FILE__, #name, test_##name); } \
  static void test_##name(void)

#define CPU(number) "/job:localhost/replica:0/task:0/device:CPU:" #number

// The calling thread's status.
#define STATUS thread_status()

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : FAIL("%s is false", #__VA_ARGS__))
#define EXPECT_INT(got, want) expect_int(__FILE__, __LINE__, #got, got, want)
#define EXPECT_TEXT(got, want) expect_text(__FILE__, __LINE__, #got, got, want)

// The call must set STATUS to TF_OK. MUST also gives the call's result.
#define OK(...) EXPECT_ERROR(TF_OK, "", __VA_ARGS__)
#define MUST(...) __extension__({ __typeof__(__VA_ARGS__) result_; OK(result_ = (__VA_ARGS__)); result_; })

// The call must set STATUS to `code`, with `words` in the message.
#define EXPECT_ERROR(code, words, ...)                                              \
  (TF_SetStatus(STATUS, TF_UNKNOWN, "the status was not set"), (void)(__VA_ARGS__), \
   expect_status(__FILE__, __LINE__, code, words))

// A pointer to the values and their count, as two arguments.
#define ARRAY(type, ...) (type[]){__VA_ARGS__}, COUNT_OF(((type[]){__VA_ARGS__}))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define SHAPE(...) ARRAY(int64_t, __VA_ARGS__)
#define SCALAR NULL, 0

void add_test(const char* file, const char* name, void (*body)(void));
TF_Status* thread_status(void);
__attribute__((noreturn, format(printf, 3, 4))) void fail_at(const char* file, int line, const char* format, ...);
void expect_int(const char* file, int line, const char* what, int64_t got, int64_t want);
void expect_text(const char* file, int line, const char* what, const char* got, const char* want);
void expect_status(const char* file, int line, TF_Code code, const char* words);

// Returns zeros that are never freed, and are no leak.
void* lasting(size_t size);

// Returns the absolute form of a path that starts at the top of the project.
const char* project_path(const char* path);

// Runs `body` on `count` new threads at once, and waits for them.
void on_threads(int count, void (*body)(int index, void* shared), void* shared);

// Runs `body` in a forked child, whose checks must hold.
void in_forked_child(void (*body)(void* argument), void* argument);
// Is that for a child that may end in any way, and returns its status from waitpid.
int outcome_of_child(void (*body)(void* argument), void* argument);

// Returns what the process has written to stderr since the last call, or since the test began.
const char* take_stderr(void);

// ---- Tensors and eager ops (support.c). What is not named try_ must succeed.

#define FLOAT_VECTOR(...) new_vector(TF_FLOAT, ARRAY(float, __VA_ARGS__))
#define INT_VECTOR(...) new_vector(TF_INT32, ARRAY(int32_t, __VA_ARGS__))
#define FLOAT_HANDLE(...) new_handle(FLOAT_VECTOR(__VA_ARGS__))
#define EXPECT_FLOATS(tensor, ...) expect_floats(__FILE__, __LINE__, tensor, ARRAY(float, __VA_ARGS__))
#define EXPECT_HOLDS(handle, ...) EXPECT_FLOATS(resolve(handle), __VA_ARGS__)

// An op with the given input handles, and the one result of running it.
#define NEW_OP(ctx, name, ...) new_op(ctx, name, ARRAY(TFE_TensorHandle*, __VA_ARGS__))
#define CALL(ctx, name, ...) run_op(NEW_OP(ctx, name, __VA_ARGS__))

TF_Tensor* new_tensor(TF_DataType dtype, const int64_t* dims, int rank, const void* elements);
TF_Tensor* new_vector(TF_DataType dtype, const void* elements, int count);
TF_Tensor* new_strings(const char** texts, int count);
// Compares the elements, within 1e-5 of their size, and not the shape.
void expect_floats(const char* file, int line, const TF_Tensor* tensor, const float* want, int count);

// A deallocator that frees the data, and counts in the atomic_int at `calls`.
void free_and_count(void* data, size_t length, void* calls);

TFE_Context* new_context(bool async, int cpus);
// Deletes the tensor, so that the handle alone holds its memory.
TFE_TensorHandle* new_handle(TF_Tensor* tensor);
TF_Tensor* resolve(TFE_TensorHandle* handle);
TFE_Op* new_op(TFE_Context* ctx, const char* name, TFE_TensorHandle** inputs, int count);
// Each deletes the op, and returns its result, or NULL if it has none.
TFE_TensorHandle* run_op(TFE_Op* op);
TFE_TensorHandle* try_op(TFE_Op* op);

// A queue of float tensors. An op that takes from it blocks until put_in_queue is called.
TFE_TensorHandle* new_queue(TFE_Context* ctx);
TFE_Op* new_dequeue(TFE_Context* ctx, TFE_TensorHandle* queue);
void put_in_queue(TFE_Context* ctx, TFE_TensorHandle* queue, TFE_TensorHandle* value);

// Makes a context, runs an op in it and deletes both. It is the body of a thread or a child, whose argument it ignores.
void compute(void* unused);

// Square float matrices whose elements are all equal. The check deletes the tensor.
TF_Tensor* new_square(int side, float value);
void expect_square(TF_Tensor* square, int side, float value);
// Checks a product, which from a side of 128 or so is shared among the library's threads.
void multiply_squares(TFE_Context* ctx, int side);

// A variable that holds the value, which stays the caller's.
TFE_TensorHandle* new_variable(TFE_Context* ctx, TFE_TensorHandle* value);
TFE_Op* new_read(TFE_Context* ctx, TFE_TensorHandle* variable);

// The one task of a cluster, on a free port of this machine. It has not been started.
TF_Server* new_lone_server(void);

// ---- What the process holds (usage.c).

// The sum over the lines of a scrape that start with `name`.
int64_t metric(const char* name);
// A field of /proc/self/status, such as "Threads" or "VmRSS".
int64_t process_figure(const char* name);
int open_files(void);
bool has_sanitizer(void);

// ---- Protocol buffers (wire.c). A Wire is a serialized message or a string, and is never freed.

typedef struct Wire {
  const char* data;
  size_t size;
} Wire;

// Joins fields into a message. NESTED makes that message a field.
#define MESSAGE(...) wire_join(ARRAY(Wire, __VA_ARGS__))
#define NESTED(field, ...) bytes_field(field, MESSAGE(__VA_ARGS__))

Wire int_field(int field, int64_t value);
Wire bytes_field(int field, Wire value);
Wire text_field(int field, const char* value);
Wire wire_join(const Wire* parts, int count);
Wire wire_of(const TF_Buffer* buffer);
// Returns a copy with a NUL at its end.
const char* text_of(Wire wire);

// The contents of the nth occurrence of a field, with NULL data if there is none. A missing integer is 0.
Wire get_bytes(Wire message, int field, int nth);
int64_t get_int(Wire message, int field);
int count_fields(Wire message, int field);

#endif
