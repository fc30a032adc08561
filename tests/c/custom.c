#include "custom.h"

TF_OpDefinitionBuilder* describe_op(const char* name, const char** lines, int count) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  for (int i = 0; i < count; i++) {
    const char* spec = strchr(lines[i], ' ') + 1;
    if (*lines[i] == 'a') TF_OpDefinitionBuilderAddAttr(op, spec);
    if (*lines[i] == 'i') TF_OpDefinitionBuilderAddInput(op, spec);
    if (*lines[i] == 'o') TF_OpDefinitionBuilderAddOutput(op, spec);
  }
  return op;
}

void add_kernel(const char* name, Compute* compute) {
  OK(TF_RegisterKernelBuilder(name, TF_NewKernelBuilder(name, "CPU", NULL, compute, NULL), STATUS));
}

void add_unary(const char* name, Compute* compute) {
  DEFINE_OP(name, "in x: float", "out y: float");
  add_kernel(name, compute);
}

TF_Tensor* input_of(TF_OpKernelContext* context, int index) {
  TF_Tensor* input;
  OK(TF_GetInput(context, index, &input, STATUS));
  return input;
}

void set_output(TF_OpKernelContext* context, int index, TF_Tensor* value) {
  OK(TF_SetOutput(context, index, value, STATUS));
}

void pass_on(void* state, TF_OpKernelContext* context) {
  (void)state;
  set_output(context, 0, input_of(context, 0));
}

TF_Library* load_example(void) { return MUST(TF_LoadLibrary(project_path("build/moving_average.so"), STATUS)); }

void save_checkpoint(const char* prefix, float first_weight) {
  TFE_Op* save = NEW_OP(new_context(false, 1), "SaveV2", new_handle(new_strings(&prefix, 1)),
                        new_handle(new_strings(ARRAY(const char*, "words", "weights"))),
                        new_handle(new_strings(ARRAY(const char*, "", ""))));
  TFE_TensorHandle* values[] = {new_handle(new_strings(ARRAY(const char*, "tea", "a text too long to lie in its string"))),
                                new_handle(new_tensor(TF_FLOAT, SHAPE(1, 3), (float[]){first_weight, 2, 3}))};
  OK(TFE_OpAddInputList(save, values, COUNT_OF(values), STATUS));
  run_op(save);
}
