# One list of GPU targets serves both vendors: each compiler takes the names that are its own.
lib: rec {
  gpuVendorOf =
    target:
    if builtins.match "sm_[0-9]+[a-z]?" target != null then
      "nvidia"
    else if builtins.match "gfx[0-9a-f]+(:[a-z]+[+-])*" target != null then
      "amd"
    else
      throw ''
        "${target}" is not a GPU target. A result must not depend on the machine that builds it,
        so name the GPUs, as in gpuTargets = [ "sm_80" "gfx90a" ];'';

  # Build tools ask these where the CUDA toolkit is.
  cudaHomeVariables = [ "CUDA_HOME" "CUDA_PATH" "CUDA_ROOT" "CUDAToolkit_ROOT" ];

  # NVIDIA's wheel of a part, such as "cublas", in a set by name; or null.
  cudaWheel =
    wheels: part:
    wheels."nvidia-${part}" or wheels."nvidia-${part}-cu13" or wheels."nvidia-${part}-cu12" or wheels."nvidia-${part}-cu11" or null;

  gpuTargetsOf =
    vendor: targets:
    if builtins.isList targets then
      lib.unique (lib.filter (target: gpuVendorOf target == vendor) targets)
    else
      throw ''gpuTargets must be a list, as in [ "sm_80" "gfx90a" ]'';

  # The variables that make `compiler` build `package` for its share of `targets`.
  # A compiler describes itself with gpuCompiler = { vendor; targets; environment = targets: { }; },
  # and perhaps an `example` of a target and `needsTargets = false`.
  gpuEnvironment =
    package: targets: compiler:
    let
      inherit (compiler.gpuCompiler) vendor environment;
      supported = compiler.gpuCompiler.targets;
      chosen = gpuTargetsOf vendor targets;
      withoutFeatures = target: builtins.head (lib.splitString ":" target);
      unknown = lib.filter (target: !lib.elem (withoutFeatures target) supported) chosen;
    in
    if chosen == [ ] && !compiler.gpuCompiler.needsTargets or true then
      { }
    else if chosen == [ ] then
      throw ''
        ${package} uses ${compiler.name} but names no target for it.
        Add, for example, gpuTargets = [ "${compiler.gpuCompiler.example or (lib.last supported)}" ];''
    else if unknown != [ ] then
      throw ''
        ${package}: ${compiler.name} cannot build for ${toString unknown}.
        It knows ${toString supported}''
    else
      environment chosen;
}
