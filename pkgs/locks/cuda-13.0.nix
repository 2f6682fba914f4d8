import ../toolchains/cuda/requests.nix "13.0" { cuda-nvml-dev = null; }
