import ../toolchains/cuda/requests.nix "12.4" { }
