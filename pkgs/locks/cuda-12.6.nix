import ../toolchains/cuda/requests.nix "12.6" { cuda-nvtx-dev = "cuda-nvtx"; }
