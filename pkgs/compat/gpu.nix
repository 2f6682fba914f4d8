# cudaPackages and rocmPackages.
lib: pkgs:
let
  targetsOf = vendor: lib.gpuTargetsOf vendor pkgs.gpuTargets or [ ];
  numbers = map (lib.removePrefix "sm_") (targetsOf "nvidia");
  capabilities = map (number: lib.concatStringsSep "." (builtins.match "([0-9]+)([0-9][a-z]?)" number)) numbers;
  gencode = map (number: "-gencode=arch=compute_${number},code=sm_${number}") numbers;
  withoutReleases = lib.filterAttrs (name: _: builtins.match "[0-9].*|check|components|override|recurse.*|version" name == null);
in
rec {
  # A recipe that can do either way builds for the GPUs that the package set names.
  config = {
    allowAliases = true;
    allowUnfree = true;
    cudaCapabilities = capabilities;
    cudaSupport = numbers != [ ];
    rocmSupport = targetsOf "amd" != [ ];
  };

  # The set's own release if that fits, else the newest that does.
  cudaPackagesFor =
    version:
    let
      releases = lib.filterAttrs (name: _: builtins.match "[0-9].*" name != null) pkgs.cuda;
    in
    cudaPackagesOf (if lib.satisfies pkgs.cuda.version version then pkgs.cuda else lib.selectVersion "CUDA" version releases);

  cudaPackagesOf =
    cuda:
    let
      parts = lib.mapAttrs (_: lib.withOutputNames) (withoutReleases cuda);
      libraries = lib.concatMap (name: builtins.catAttrs name [ cuda ]) [
        "cudart" "cublas" "cufft" "curand" "cusolver" "cusparse" "nvrtc"
      ];
    in
    # NVIDIA calls some parts cuda_NAME, and others libNAME.
    lib.concatMapAttrs (name: part: lib.genAttrs [ name "cuda_${name}" "lib${name}" ] (_: part)) parts
    // {
      backendStdenv = pkgs.stdenv.override { cc = cuda.hostCompiler; };
      cuda_cccl = parts.cudart;
      cuda_nvml_dev = parts.nvml;
      cudatoolkit =
        lib.withOutputNames (pkgs.composePrefix "cudatoolkit-${cuda.version}" ([ cuda.nvcc ] ++ libraries))
        // {
          inherit (cuda) version;
          buildOnly = true;
          propagatedNativeBuildInputs = [ cuda.nvcc ];
          propagatedBuildInputs = libraries;
        };
      cudaMajorMinorVersion = lib.majorMinor cuda.version;
      cudaMajorVersion = lib.major cuda.version;
      cudaAtLeast = lib.versionAtLeast cuda.version;
      cudaOlder = lib.versionOlder cuda.version;
      flags = {
        inherit gencode;
        gencodeString = toString gencode;
        cmakeCudaArchitecturesString = lib.concatStringsSep ";" numbers;
        cudaCapabilities = capabilities;
        dropDots = lib.replaceString "." "";
        realArches = targetsOf "nvidia";
      };
    };

  rocmPackages = withoutReleases pkgs.rocm // {
    clr = pkgs.rocm.hip // {
      gpuTargets = targetsOf "amd";
      propagatedNativeBuildInputs = [ pkgs.rocm.hipcc ] ++ pkgs.rocm.hip.propagatedNativeBuildInputs;
    };
  };
}
