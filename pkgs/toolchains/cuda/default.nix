# The CUDA releases. Each source of archives is brought to one layout, NVIDIA's own, so that one
# recipe, toolkit.nix, serves them all. A new release is a lock, and perhaps a row in facts.nix.
{
  lib,
  callPackage,
  cudaFromManifest,
  loadLock,
}:
let
  fromConda = version: callPackage ./toolkit.nix (import ./conda.nix lib (loadLock ../../locks/cuda-${version}.lock).conda);
  fromWheels = lock: callPackage ./toolkit.nix (import ./wheels.nix lib (loadLock lock).pypi);
in
lib.genAttrs [ "12.2" "12.4" "12.6" "12.8" "12.9" "13.0" "13.1" "13.2" ] fromConda
// {
  "12.3" = cudaFromManifest ../../locks/redistrib_12.3.2.json // {
    wheels = fromWheels ../../locks/cuda-12.3-wheels.lock;
  };
}
