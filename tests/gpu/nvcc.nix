{ requests.conda = [ "cuda-nvcc-impl" "cuda-version=13.2" ]; }
