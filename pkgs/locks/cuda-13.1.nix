import ../toolchains/cuda/requests.nix "13.1" { }
