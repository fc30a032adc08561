// Libraries of ops that cannot be loaded, or that register in another way. The Makefile builds one for each macro.
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

__attribute__((unused)) static void define(const char* name, const char* input) {
  TF_Status* status = TF_NewStatus();
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddInput(op, input);
  TF_RegisterOpDefinition(op, status);
  TF_DeleteStatus(status);
}

#if defined(LIBRARY_constructor)
__attribute__((constructor)) static void add_op(void) { define("FromConstructor", "x: float"); }
#elif defined(LIBRARY_mistaken)
void TF_InitKernel(void) { define("Mistaken", "x: flaot"); }
#elif defined(LIBRARY_cpp)
void _ZN10tensorflow12OpDefBuilderC1Ev(void);  // The constructor of a class in the namespace tensorflow.
void TF_InitKernel(void) { _ZN10tensorflow12OpDefBuilderC1Ev(); }
#elif defined(LIBRARY_absent)
void TF_GetStream(void);
void TF_InitKernel(void) { TF_GetStream(); }
#elif defined(LIBRARY_device)
void SE_InitPlugin(void) {}
#elif defined(LIBRARY_empty)
void TF_InitKernel(void) {}
#endif
