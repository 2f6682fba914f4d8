import ../toolchains/cuda/requests.nix "12.2" { cuda-nvtx-dev = "cuda-nvtx"; }
