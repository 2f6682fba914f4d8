// Calls those parts of the toolkit that the release has.
#include <cstdio>
#include <cuda.h>
#ifdef WITH_NVML
#include <nvml.h>
#endif
#ifdef WITH_NVRTC
#include <nvrtc.h>
#endif

int main()
{
#ifdef CALL_DRIVER
    if (cuInit(0) != CUDA_SUCCESS)
        return 1;
#endif
#if defined CALL_DRIVER && defined WITH_NVML
    if (nvmlInit() != NVML_SUCCESS)
        return 1;
#endif
#ifdef WITH_NVRTC
    int major, minor;
    nvrtcProgram program;
    if (nvrtcVersion(&major, &minor) ||
        nvrtcCreateProgram(&program, "__global__ void f() {}", "f.cu", 0, nullptr, nullptr) ||
        nvrtcCompileProgram(program, 0, nullptr))
        return 1;
    std::printf("NVRTC %d.%d\n", major, minor);
#endif
}
