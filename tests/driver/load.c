/* Loads the driver's libraries by name, as CUDA's runtime and NCCL do, and prints what they say. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *find(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    void *function = handle ? dlsym(handle, name) : NULL;
    if (!function) {
        puts(dlerror());
        exit(EXIT_FAILURE);
    }
    return function;
}

int main(void)
{
    int (*initialise)(unsigned) = find("libcuda.so.1", "cuInit");
    int (*get_version)(int *) = find("libcuda.so.1", "cuDriverGetVersion");
    int (*manage)(void) = find("libnvidia-ml.so.1", "nvmlInit_v2");
    find("libnvidia-ptxjitcompiler.so.1", "__cuda_CallJitEntryPoint");
    int version = 0;
    get_version(&version);
    printf("CUDA %d, cuInit %d, nvmlInit %d\n", version, initialise(0), manage());
    return 0;
}
