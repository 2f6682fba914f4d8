#include <ATen/core/Tensor.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include "registration.h"
#include "softsign.h"

static at::Tensor apply(const at::Tensor &input)
{
    TORCH_CHECK(input.scalar_type() == at::kFloat, "softsign takes float32, not ", input.dtype());
    c10::DeviceGuard guard(input.device());
    at::Tensor in = input.contiguous(), out = in.new_empty(in.sizes());
    if (in.numel() > 0)
        softsign(out.data_ptr<float>(), in.data_ptr<float>(), in.numel());
    return out;
}

TORCH_LIBRARY_EXPAND(TORCH_EXTENSION_NAME, library)
{
    library.def("softsign(Tensor input) -> Tensor");
#ifdef CUDA_KERNEL
    library.impl("softsign", c10::kCUDA, &apply);
#else
    library.impl("softsign", c10::kCPU, &apply);
#endif
}

REGISTER_EXTENSION(TORCH_EXTENSION_NAME)
