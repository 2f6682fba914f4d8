# What the suite runs. The kit's cache holds `prebuilt`, so that nothing is compiled where the GPU is.
with import ../../pkgs { gpuTargets = [ "sm_75" "sm_80" "sm_86" "sm_89" "sm_90" ]; };
let
  # A bare derivation, since stdenv would bring GCC.
  sandboxed =
    name: requiredSystemFeatures:
    derivation {
      inherit name requiredSystemFeatures;
      system = "x86_64-linux";
      builder = "${bash}/bin/bash";
      args = [ "-c" ''${lib.getExe examples.cuda-saxpy} >"$out" 2>&1; echo "status $?" >>"$out"'' ];
    };
in
{
  inherit (examples) cuda-saxpy nvrtc-saxpy;
  withGpu = sandboxed "with-gpu" [ "cuda" ];
  withoutGpu = sandboxed "without-gpu" [ ];
  prebuilt = [ bash examples.cuda-saxpy examples.nvrtc-saxpy ];
}
