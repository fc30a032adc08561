// A user's program, valid as C and as C++. It prints 42 for each line of its input.
#include <stdio.h>
#include <tensorflow/c/c_api.h>
#include <tensorflow/c/eager/c_api.h>
#include <tfgo/metrics.h>

int main(void) {
  char line[16];
  while (fgets(line, sizeof line, stdin)) {
    TF_Status* status = TF_NewStatus();
    TFE_ContextOptions* options = TFE_NewContextOptions();
    TFE_Context* context = TFE_NewContext(options, status);
    TF_Tensor* half = TF_AllocateTensor(TF_INT32, NULL, 0, sizeof(int32_t));
    *(int32_t*)TF_TensorData(half) = 21;
    TFE_TensorHandle *in = TFE_NewTensorHandle(half, status), *out = NULL;
    TFE_Op* add = TFE_NewOp(context, "AddV2", status);
    TFE_OpAddInput(add, in, status);
    TFE_OpAddInput(add, in, status);
    int outputs = 1;
    TFE_Execute(add, &out, &outputs, status);
    TF_Tensor* sum = TFE_TensorHandleResolve(out, status);
    if (!sum) return fprintf(stderr, "%s\n", TF_Message(status)), 1;
    printf("%d\n", *(int32_t*)TF_TensorData(sum));
    fflush(stdout);
  }
  return 0;
}
