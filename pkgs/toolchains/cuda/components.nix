# The parts of a CUDA toolkit, and what each source of archives calls them. A release has a part if
# its source has the first name listed for it; the other names are taken where they exist.
#
#   conda     conda-forge's packages for building, and `condaRuntime` those that a result needs
#   redist    the entries of NVIDIA's manifests
#   wheels    PyPI's projects, without "nvidia-" and "-cu12"
#   shared    for a library: its files are libNAME.so.*, and it loads the libraries in `needs`
let
  library = name: shared: description: {
    inherit description shared;
    conda = [ "lib${name}-dev" ];
    condaRuntime = [ "lib${name}" ];
    redist = [ "lib${name}" ];
    wheels = [ name ];
  };
in
{
  nvcc = {
    description = "NVIDIA's CUDA compiler, made reproducible";
    conda = [
      "cuda-nvcc-tools"
      "cuda-nvcc-dev_linux-64"
      "cuda-crt-tools"
      "cuda-nvvm-tools"
      "cuda-nvvm-impl"
      "cuda-nvvm-dev_linux-64"
      "libnvptxcompiler-dev_linux-64"
    ];
    redist = [ "cuda_nvcc" "cuda_crt" "libnvvm" "libnvptxcompiler" ];
    wheels = [ "cuda-nvcc" "nvvm" ];
  };
  # These three hold only headers and stubs, and are offered as part of nvcc and of cudart.
  driver.conda = [ "cuda-driver-dev_linux-64" ];
  crt = {
    conda = [ "cuda-crt-dev_linux-64" ];
    redist = [ "cuda_nvcc" "cuda_crt" ];
    wheels = [ "cuda-nvcc" "cuda-crt" ];
  };
  cccl = {
    conda = [ "cuda-cccl_linux-64" ];
    redist = [ "cuda_cccl" ];
    wheels = [ "cuda-cccl" ];
  };
  cudart = {
    description = "The CUDA runtime library, and the driver's headers and stub";
    shared = [ "cudart" ];
    conda = [ "cuda-cudart-dev_linux-64" "cuda-cudart-static_linux-64" ];
    condaRuntime = [ "cuda-cudart_linux-64" ];
    redist = [ "cuda_cudart" ];
    wheels = [ "cuda-runtime" ];
  };

  cuobjdump = {
    description = "Lists and extracts the GPU code in a program";
    conda = [ "cuda-cuobjdump" "cuda-nvdisasm" ];
    redist = [ "cuda_cuobjdump" "cuda_nvdisasm" ];
    wheels = [ "cuda-cuobjdump" "cuda-nvdisasm" ];
  };
  nvdisasm = {
    description = "Disassembles code for NVIDIA GPUs";
    conda = [ "cuda-nvdisasm" ];
    redist = [ "cuda_nvdisasm" ];
    wheels = [ "cuda-nvdisasm" ];
  };
  nvml = {
    description = "The header and stub of NVIDIA's management library, which the driver provides";
    conda = [ "cuda-nvml-dev" ];
    redist = [ "cuda_nvml_dev" ];
  };

  nvrtc = {
    description = "Compiles CUDA C++ at run time";
    shared = [ "nvrtc" ];
    conda = [ "cuda-nvrtc-dev" ];
    condaRuntime = [ "cuda-nvrtc" ];
    redist = [ "cuda_nvrtc" ];
    wheels = [ "cuda-nvrtc" ];
  };
  nvtx = {
    description = "Marks events and ranges for NVIDIA's profilers";
    shared = [ ];
    conda = [ "cuda-nvtx-dev" ];
    condaRuntime = [ "cuda-nvtx" ];
    redist = [ "cuda_nvtx" ];
    wheels = [ "nvtx" ];
  };
  nvjitlink = library "nvjitlink" [ "nvJitLink" ] "Links GPU code at run time";
  cublas = library "cublas" [ "cublas" "cublasLt" ] "Dense linear algebra on NVIDIA GPUs";
  curand = library "curand" [ "curand" ] "Random numbers on NVIDIA GPUs";
  cufft = library "cufft" [ "cufft" "cufftw" ] "Fourier transforms on NVIDIA GPUs" // {
    needs = [ "nvjitlink" "nvrtc" ];
  };
  cusparse = library "cusparse" [ "cusparse" ] "Sparse linear algebra on NVIDIA GPUs" // {
    needs = [ "nvjitlink" ];
  };
  cusolver = library "cusolver" [ "cusolver" ] "Factorisations and eigenvalues on NVIDIA GPUs" // {
    needs = [ "cublas" "cusparse" "nvjitlink" ];
  };
  cudnn = library "cudnn" [ "cudnn" ] "Neural network primitives on NVIDIA GPUs" // {
    needs = [ "cublas" "nvrtc" ];
    redist = [ "cudnn" ];
  };
  nccl = library "nccl" [ "nccl" ] "Collective communication between NVIDIA GPUs" // {
    conda = [ "nccl" ];
    condaRuntime = [ "nccl" ];
    license = "BSD-3-Clause";
  };
}
