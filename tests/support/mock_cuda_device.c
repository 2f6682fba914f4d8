/* The stand-in for libcuda.so.1, with a device. MOCK_CUDA_GPU (90 for sm_90) chooses that. It does
 * on the processor what the kernel of `kiln doctor --gpu` does, and writes that to MOCK_CUDA_PTX.
 */
#include <stdint.h>
#include <string.h>

#define cuDeviceGetAttribute attribute_of_sm_90
#include "../cli/fixtures/mock_cuda.c" /* NOLINT(bugprone-suspicious-include) */
#undef cuDeviceGetAttribute

int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuDevicePrimaryCtxRelease(int device);
int cuCtxSetCurrent(const void *context);
int cuCtxSynchronize(void);
int cuModuleLoadData(const void **module, const char *image);
int cuModuleGetFunction(const void **function, const char *module, const char *name);
int cuMemAlloc_v2(uint64_t *address, size_t size);
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size);
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size);
int cuLaunchKernel(const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   const void *stream, uint64_t **parameters, const void *extra);

enum { ADDRESS = 4096 };
static uint32_t memory[1 << 16];

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value =
        attribute == 75 ? setting("MOCK_CUDA_GPU", 90) / 10 : setting("MOCK_CUDA_GPU", 90) % 10;
    return device;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = memory;
    return device;
}

int cuDevicePrimaryCtxRelease(int device)
{
    return device;
}

int cuCtxSetCurrent(const void *context)
{
    return context != memory;
}

int cuCtxSynchronize(void)
{
    return setting("MOCK_CUDA_KERNEL_STATUS", 0);
}

int cuModuleLoadData(const void **module, const char *image)
{
    FILE *copy = fopen(getenv("MOCK_CUDA_PTX") ?: "/dev/null", "w");
    *module = image;
    return !copy || (fputs(image, copy) < 0) | fclose(copy);
}

int cuModuleGetFunction(const void **function, const char *module, const char *name)
{
    *function = strstr(module, name);
    return !*function;
}

int cuMemAlloc_v2(uint64_t *address, size_t size)
{
    *address = ADDRESS;
    return size > sizeof memory;
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size)
{
    memcpy(memory, from, size);
    return to != ADDRESS;
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size)
{
    memcpy(to, memory, size);
    return from != ADDRESS;
}

int cuLaunchKernel(const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   const void *stream, uint64_t **parameters, const void *extra)
{
    uint32_t count = grid_x * grid_y * grid_z * block_x * block_y * block_z;
    for (uint32_t i = 0; i < count - (uint32_t)setting("MOCK_CUDA_IDLE_THREADS", 0); i++)
        memory[i] = 3 * memory[i] + i;
    return !function || shared_bytes || stream || extra || *parameters[0] != ADDRESS;
}
