// Short ways to define ops and kernels (custom.c), and the objects that the library lends to them (lent.c).
#ifndef TFGO_TESTS_CUSTOM_H_
#define TFGO_TESTS_CUSTOM_H_

#include "graphs.h"
#include "tensorflow/c/kernels_experimental.h"
#include "tensorflow/c/ops.h"

// Each line begins with "attr ", "in " or "out ".
#define DESCRIBE_OP(name, ...) describe_op(name, ARRAY(const char*, __VA_ARGS__))
#define DEFINE_OP(name, ...) OK(TF_RegisterOpDefinition(DESCRIBE_OP(name, __VA_ARGS__), STATUS))

typedef void Compute(void* state, TF_OpKernelContext* context);

TF_OpDefinitionBuilder* describe_op(const char* name, const char** lines, int count);
void add_kernel(const char* name, Compute* compute);
// Defines an op from the floats x to the floats y, with its kernel.
void add_unary(const char* name, Compute* compute);

// These are for kernels. A tensor is deleted when the test ends.
TF_Tensor* input_of(TF_OpKernelContext* context, int index);
void set_output(TF_OpKernelContext* context, int index, TF_Tensor* value);
// A kernel whose output is its input.
void pass_on(void* state, TF_OpKernelContext* context);

// Loads the library of examples/custom_op.
TF_Library* load_example(void);

// Saves the floats "weights" and the strings "words" under the prefix.
void save_checkpoint(const char* prefix, float first_weight);

// Returns a live object of a type that only callbacks are given, or NULL for any other type. The callback waits on a
// thread of its own until give_back, which returns false for any other type.
void* borrow(const char* type);
bool give_back(const char* type, void* object);

#endif
