# One CUDA release, from components `{ version; runtime; development; }` whose two lists of archives
# unpack to bin/, include/, lib/ and nvvm/. Results refer to a library's `runtime` path alone.
{
  lib,
  bash,
  coreutils,
  gcc,
  glibc,
  linking,
  lockedTools,
  runTest,
  stdenv,
  unpackArchives,
  version,
  components,
}:
let
  system = [
    glibc
    lockedTools.libgcc
    lockedTools.libstdcxx
  ];
  facts = import ./facts.nix lib version;
  hostCompiler = lib.require gcc facts.gcc;
  cudartName = "libcudart.so.${lib.major version}";
  release = {
    toolchain = "CUDA";
    inherit version;
  };
  license = "LicenseRef-NVIDIA-End-User-License-Agreement";
  developmentOf = lib.concatMap (name: components.${name}.development or [ ]);

  # These name folders of the original layout.
  withoutPkgConfig = {
    "lib/pkgconfig" = null;
  };
  withoutRuntime = {
    "lib/*.so.*" = null;
  };
  # For the linker's eyes only: under these names in lib/stubs itself, a program could load them.
  stubSoname = name: { "lib/stubs/sonames/${name}.so.1" = "../${name}.so"; };

  # In an environment all parts share the prefix, which makes it one toolkit. NVIDIA's files need no
  # patching there. A project that locks the same part from conda-forge gets its own.
  part =
    arguments:
    let
      own = arguments.inEnvironment or { };
      texts = { inherit (arguments) links; } // own.texts or { };
    in
    unpackArchives (removeAttrs arguments [ "inEnvironment" ])
    // {
      inEnvironment = {
        members =
          linking.archiveMembers arguments.moves or [ ] arguments.archives
          ++ lib.optional (arguments ? links) (texts // { kind = "text"; name = arguments.pname; });
        requires = [ lockedTools.libgcc lockedTools.libstdcxx lockedTools.libzlib ];
        variables = own.variables or { };
        yieldsTo = (builtins.head (arguments.archives ++ [ { } ])).pname or null;
      };
    };
  toolkitLinks = stubSoname "libcuda" // { lib64 = "lib"; };

  library =
    name:
    {
      description,
      needs ? [ ],
      archives ? developmentOf [ name ],
      moves ? [ { "lib/stubs" = null; } ],
      links ? { },
    }:
    let
      inherit (components.${name}) version;
      meta = { inherit description license; };
      runtime = part {
        pname = "cuda-${name}";
        inherit version meta;
        archives = components.${name}.runtime;
        dependencies = system ++ needs;
        moves = [
          { "lib/*.so.*" = true; }
          { "" = null; }
        ];
        passthru = { inherit release; };
      };
    in
    part {
      pname = "cuda-${name}-dev";
      inherit version meta archives;
      dependencies = [ runtime ];
      moves = [
        withoutPkgConfig
        withoutRuntime
      ]
      ++ moves;
      links = links // components.${name}.links or { } // { lib64 = "lib"; };
      passthru = {
        inherit release runtime;
        propagatedBuildInputs = [ runtime ];
        buildOnly = true;
      };
    };

  shim = stdenv.mkDerivation {
    name = "nvcc-shim";
    phases = [ "build" ];
    buildPhase = ''gcc -O2 -Wall -Werror -shared -fPIC -s -x c ${./shim.c} -o "$out"'';
  };

  packages = rec {
    nvcc = part {
      pname = "cuda-nvcc";
      inherit (components.nvcc) version;
      # CMake looks for the runtime's headers and libraries beside the compiler.
      archives = developmentOf [
        "nvcc"
        "crt"
        "cudart"
        "cccl"
      ];
      dependencies = system ++ [ cudart.runtime ];
      moves = [
        { "bin/nvcc" = "bin/nvcc-unwrapped"; }
        withoutPkgConfig
        withoutRuntime
      ];
      scripts."bin/nvcc" = lib.readTemplate ./nvcc.bash { inherit bash coreutils shim; };
      files."bin/nvcc.profile" = lib.readTemplate ./nvcc.profile { gcc = hostCompiler; };
      links = toolkitLinks // { "lib/${cudartName}" = "${cudart.runtime}/lib/${cudartName}"; };
      # On the host's bash, and with whichever GCC the environment has. Only builds use the shim.
      inEnvironment = {
        texts = {
          links = toolkitLinks;
          scripts."bin/nvcc" = lib.readTemplate ./nvcc.bash { out = "@prefix@"; bash = ""; coreutils = ""; shim = ""; };
          files."bin/nvcc.profile" = lib.readTemplate ./nvcc.profile { out = "@prefix@"; gcc = "@prefix@"; };
        };
        variables = lib.genAttrs lib.cudaHomeVariables (_: "@prefix@") // { CUDACXX = "@prefix@/bin/nvcc"; };
      };
      passthru = {
        buildOnly = true;
        propagatedBuildInputs = [ cudart ];
        environment.CUDACXX = "${nvcc}/bin/nvcc";
        inherit (facts) gpuCompiler;
        inherit release;
      };
      meta = {
        inherit license;
        description = "NVIDIA's CUDA compiler, made reproducible";
        mainProgram = "nvcc";
      };
    };

    cudart = library "cudart" {
      description = "The CUDA runtime library, and the driver's headers and stub";
      archives = developmentOf [
        "cudart"
        "crt"
        "cccl"
      ];
      moves = [ ];
      links = lib.optionalAttrs (components ? nvcc) (stubSoname "libcuda");
    };

    nvml = part {
      pname = "cuda-nvml";
      inherit (components.nvml) version;
      archives = developmentOf [ "nvml" ];
      moves = [ withoutPkgConfig ];
      links = stubSoname "libnvidia-ml";
      passthru = {
        inherit release;
        buildOnly = true;
      };
      meta = {
        inherit license;
        description = "The header and stub of NVIDIA's management library, which the driver provides";
      };
    };

    cuobjdump = part {
      pname = "cuda-cuobjdump";
      inherit (components.cuobjdump) version;
      archives = developmentOf [ "cuobjdump" ];
      dependencies = system;
      meta = {
        inherit license;
        description = "Lists and extracts the GPU code in a program";
        mainProgram = "cuobjdump";
      };
    };

    ptxas = part {
      pname = "cuda-ptxas";
      inherit (components.ptxas) version;
      archives = developmentOf [ "ptxas" ];
      dependencies = system;
      passthru = {
        inherit (facts) gpuCompiler;
        inherit release;
        buildOnly = true;
      };
      meta = {
        inherit license;
        description = "Assembles PTX into code for one kind of NVIDIA GPU";
        mainProgram = "ptxas";
      };
    };

    nvrtc = library "nvrtc" { description = "Compiles CUDA C++ at run time"; };
    nvjitlink = library "nvjitlink" { description = "Links GPU code at run time"; };
    cublas = library "cublas" { description = "Dense linear algebra on NVIDIA GPUs"; };
    cusparse = library "cusparse" {
      description = "Sparse linear algebra on NVIDIA GPUs";
      needs = [ nvjitlink.runtime ];
    };
    cudnn = library "cudnn" {
      description = "Neural network primitives on NVIDIA GPUs";
      needs = [
        cublas.runtime
        nvrtc.runtime
        lockedTools.libzlib
      ];
    };
  };
in
builtins.intersectAttrs components packages
// lib.optionalAttrs (components ? nvcc) {
  check = import ./check { inherit packages runTest version; };
}
// {
  inherit hostCompiler version;
  recurseForDerivations = true;
}
