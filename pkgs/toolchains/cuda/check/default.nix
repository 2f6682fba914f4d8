# Builds only if a CUDA release works: its row of facts is true, its parts compile and link, the code
# is for the GPUs that were named, and every way of calling nvcc gives the same bytes with one job and
# with eight. The result lists their digests, so `--rebuild` compares them across sandboxes too.
{
  lib,
  facts,
  runCommand,
  version,
  packages,
}:
let
  ifHas = name: lib.optional (packages ? ${name});
in
runCommand "cuda-${version}-check"
  {
    nativeBuildInputs = [ packages.nvcc packages.cuobjdump or null ];
    buildInputs = [ packages.nvrtc or null packages.nvml or null ];
    gpuTargets = [ "sm_80" (if lib.elem "sm_120" facts.gpuCompiler.targets then "sm_120" else "sm_90") ];
    knownTargets = facts.gpuCompiler.targets;
    PARTS = ifHas "nvrtc" "-DWITH_NVRTC -lnvrtc";
    DRIVER = [ "-lcuda" ] ++ ifHas "nvml" "-DWITH_NVML -lnvidia-ml";
    meta.description = "Builds only if this release of CUDA works, and is reproducible";
  }
  ''
    nvcc --version | grep '^nvcc: '
    nvcc --help >help
    for target in "''${knownTargets[@]}"; do
      grep -q "'$target'" help || fail "nvcc does not know $target"
    done
    newestGcc=$(sed -n 's/^#if __GNUC__ > \([0-9]*\).*/\1/p' ${packages.nvcc}/include/crt/host_config.h)
    ((newestGcc == ${facts.newestGcc})) || fail "nvcc takes GCC up to $newestGcc"

    cp -r --no-preserve=mode ${./src} source
    cd source

    make libraries
    ${lib.optionalString (packages ? nvrtc) "./libraries | grep -Fx 'NVRTC ${version}'"}

    make -j1 cases
    mv made first
    touch ./*.cu
    make -j8 cases
    diff --recursive first made

    ${lib.optionalString (packages ? cuobjdump) ''
      for program in plain separate optimised; do
        for target in "''${gpuTargets[@]}"; do
          cuobjdump --list-text made/$program | grep "hidden_kernel.*$target"
        done
      done
    ''}
    sha256sum made/* >"$out"
  ''
