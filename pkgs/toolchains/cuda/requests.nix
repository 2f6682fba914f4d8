# What the lock of a release is solved for. `changes` replaces or, with null, drops a request.
version: changes: {
  requests.conda = builtins.filter (request: request != null) (
    map (request: changes.${request} or request) [
      "cuda-cudart-dev"
      "cuda-cuobjdump"
      "cuda-driver-dev"
      "cuda-nvcc-impl"
      "cuda-nvml-dev"
      "cuda-nvrtc-dev"
      "cuda-nvtx-dev"
      "cuda-version=${version}"
      "cudnn"
      "libcublas-dev"
      "libcufft-dev"
      "libcurand-dev"
      "libcusolver-dev"
      "libcusparse-dev"
      "libnvjitlink-dev=${version}"
      "nccl"
    ]
  );
}
