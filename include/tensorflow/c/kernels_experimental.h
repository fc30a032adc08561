// Additions to kernels.h. Those that let a kernel change a variable are absent.
#ifndef TENSORFLOW_C_KERNELS_EXPERIMENTAL_H_
#define TENSORFLOW_C_KERNELS_EXPERIMENTAL_H_

#include "tensorflow/c/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

// Is TF_GetInput for an input that is no list.
TF_CAPI_EXPORT extern void TF_GetInputByName(TF_OpKernelContext* ctx, const char* inputName, TF_Tensor** tensor,
                                             TF_Status* status);

// Copies the sizes of an attribute of type shape, whose rank must be `num_dims`.
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrTensorShape(TF_OpKernelConstruction* ctx,
    const char* attr_name, int64_t* dims, size_t num_dims, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
