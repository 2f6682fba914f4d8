// torch's own headers include these, which come from its wheels and from the toolkit.
#include <cublas_v2.h>
#include <curand.h>
#include <cusparse.h>

__global__ void add_one_kernel(float *values, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] += 1;
}

void add_one_on_gpu(float *values, int count)
{
    int major;
    cublasGetProperty(MAJOR_VERSION, &major);
    add_one_kernel<<<(count + 255) / 256, 256>>>(values, count);
}
