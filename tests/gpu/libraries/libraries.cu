#include <cstdio>
#include <cublas_v2.h>
#include <cudnn.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <nccl.h>
#include <nvtx3/nvToolsExt.h>
#include <thrust/device_vector.h>

void fill()
{
    thrust::device_vector<int> ones(8, 1);
}

int main()
{
    int blas = 0, sparse = 0, fft = 0, random = 0, solver = 0, collective = 0;
    nvtxMarkA("start");
    cublasGetProperty(MAJOR_VERSION, &blas);
    cusparseGetProperty(MAJOR_VERSION, &sparse);
    cufftGetProperty(MAJOR_VERSION, &fft);
    curandGetProperty(MAJOR_VERSION, &random);
    cusolverGetProperty(MAJOR_VERSION, &solver);
    ncclGetVersion(&collective);
    // cuDNN opens the library that has this function by itself.
    cudnnTensorDescriptor_t tensor;
    if (cudnnCreateTensorDescriptor(&tensor) != CUDNN_STATUS_SUCCESS)
        return 1;
    std::printf("cuBLAS %d, cuSPARSE %d, cuDNN %zu\n", blas, sparse, cudnnGetVersion() / 10000);
    std::printf("cuFFT %d, cuRAND %d, cuSOLVER %d, NCCL %d\n", fft, random, solver,
                collective / 10000);
}
