#include "store/gpu/driver_kernel.h"

#include <dlfcn.h>
#include <stdint.h>

enum { BLOCKS = 64, THREADS = 256, COUNT = BLOCKS * THREADS };

/* values[i] = 3 * values[i] + i. The driver compiles PTX for any GPU from the target on, so this
 * also proves its compiler, which is a library of its own that containers tend to lack. */
static const char kernel[] = ".version 4.0\n"
                             ".target sm_50\n"
                             ".address_size 64\n"
                             ".visible .entry triple(.param .u64 values)\n"
                             "{\n"
                             "    .reg .u32 block, width, thread, index, value;\n"
                             "    .reg .u64 address;\n"
                             "    mov.u32 block, %ctaid.x;\n"
                             "    mov.u32 width, %ntid.x;\n"
                             "    mov.u32 thread, %tid.x;\n"
                             "    mad.lo.u32 index, block, width, thread;\n"
                             "    ld.param.u64 address, [values];\n"
                             "    cvta.to.global.u64 address, address;\n"
                             "    mad.wide.u32 address, index, 4, address;\n"
                             "    ld.global.u32 value, [address];\n"
                             "    mad.lo.u32 value, value, 3, index;\n"
                             "    st.global.u32 [address], value;\n"
                             "    ret;\n"
                             "}\n";

/* The driver's functions, with the types that cuda.h gives them. */
typedef int cuDevicePrimaryCtxRetain(void **context, int device);
typedef int cuDevicePrimaryCtxRelease(int device);
typedef int cuCtxSetCurrent(void *context);
typedef int cuCtxSynchronize(void);
typedef int cuModuleLoadData(void **module, const void *image);
typedef int cuModuleGetFunction(void **function, void *module, const char *name);
typedef int cuMemAlloc_v2(uint64_t *address, size_t size);
typedef int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size);
typedef int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size);
typedef int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                           unsigned block_x, unsigned block_y, unsigned block_z,
                           unsigned shared_bytes, void *stream, void **parameters, void **extra);
typedef int cuGetErrorString(int status, const char **text);

static bool succeeded(void *library, const char *call, int status, struct error *error)
{
    cuGetErrorString *describe = dlsym(library, "cuGetErrorString");
    const char *text = NULL;
    if (status != 0 && describe)
        describe(status, &text);
    return status == 0 || error_set(error, "%s fails with error %d%s%s", call, status,
                                    text ? ": " : "", text ?: "");
}

/* Needs `library` and `error` in scope. */
#define CALL(name, ...)                                                                   \
    (dlsym(library, #name)                                                                \
         ? succeeded(library, #name, ((name *)dlsym(library, #name))(__VA_ARGS__), error) \
         : error_set(error, "the driver has no " #name))

static uint32_t input_at(uint32_t index)
{
    return index * UINT32_C(2654435761) + 1;
}

static bool compute(void *library, void *context, uint32_t *values, struct error *error)
{
    void *module = NULL, *function = NULL;
    uint64_t address = 0;
    void *parameters[] = {&address};
    size_t size = COUNT * sizeof *values;
    return CALL(cuCtxSetCurrent, context) && CALL(cuModuleLoadData, &module, kernel) &&
           CALL(cuModuleGetFunction, &function, module, "triple") &&
           CALL(cuMemAlloc_v2, &address, size) && CALL(cuMemcpyHtoD_v2, address, values, size) &&
           CALL(cuLaunchKernel, function, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, parameters, NULL) &&
           CALL(cuCtxSynchronize) && CALL(cuMemcpyDtoH_v2, values, address, size);
}

bool driver_kernel_run(void *library, int device, struct error *error)
{
    uint32_t values[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        values[i] = input_at(i);
    void *context = NULL;
    if (!CALL(cuDevicePrimaryCtxRetain, &context, device) ||
        !compute(library, context, values, error) || !CALL(cuDevicePrimaryCtxRelease, device))
        return false;
    for (uint32_t i = 0; i < COUNT; i++)
        if (values[i] != 3 * input_at(i) + i)
            return error_set(error, "element %u of the result is %u, not %u", i, values[i],
                             3 * input_at(i) + i);
    return true;
}
