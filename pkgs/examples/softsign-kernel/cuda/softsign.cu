#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

#include "softsign.h"

constexpr int threads = 256;

__global__ void softsign_kernel(float *out, const float *in, int64_t count)
{
    int64_t i = int64_t{blockIdx.x} * threads + threadIdx.x;
    if (i < count)
        out[i] = in[i] / (1 + fabsf(in[i]));
}

void softsign(float *out, const float *in, int64_t count)
{
    cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
    softsign_kernel<<<(count + threads - 1) / threads, threads, 0, stream>>>(out, in, count);
    C10_CUDA_KERNEL_LAUNCH_CHECK();
}
