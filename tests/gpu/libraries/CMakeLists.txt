cmake_minimum_required(VERSION 3.20)
project(libraries LANGUAGES CXX CUDA)

find_package(CUDAToolkit 11 REQUIRED)
add_executable(libraries libraries.cu)
target_compile_options(libraries PRIVATE -lineinfo)
target_link_libraries(libraries CUDA::cublas CUDA::cufft CUDA::curand CUDA::cusolver CUDA::cusparse
                      CUDA::nvtx3 cudnn nccl)
install(TARGETS libraries)
