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
  runCommand,
  stdenv,
  unpackArchives,
  version,
  components,
  # Whether the archives are those of a project's own lock: see locked.nix.
  isLocked ? false,
}:
let
  system = [
    glibc
    lockedTools.libgcc
    lockedTools.libstdcxx
  ];
  table = import ./components.nix;
  facts = import ./facts.nix lib version;
  hostCompiler =
    if lib.satisfies gcc.version "<=${facts.newestGcc}" then
      gcc
    else
      throw ''
        CUDA ${version} takes GCC up to ${facts.newestGcc}, and the package set has ${gcc.version}.
        Choose gccVersion = "${facts.newestGcc}", or a later CUDA.'';
  cudartName = "libcudart.so.${lib.major version}";
  release = {
    toolchain = "CUDA";
    inherit version;
  };
  metaOf = name: {
    inherit (table.${name}) description;
    license = table.${name}.license or "LicenseRef-NVIDIA-End-User-License-Agreement";
  };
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
      }
      // (
        if isLocked then
          { hides = own.hides or { }; }
        else
          { yieldsTo = (builtins.head (arguments.archives ++ [ { } ])).pname or null; }
      )
      // builtins.intersectAttrs { python = null; } own;
    };
  # Wheels have no stub of the driver.
  driverLinks = lib.optionalAttrs (components ? driver || !components.cudart ? links) (stubSoname "libcuda");
  toolkitLinks = driverLinks // components.cudart.links or { } // { lib64 = "lib"; };
  # CUDA 13 moved Thrust, CUB and libcu++ into a folder of their own.
  ccclFolder = lib.optionalString (lib.satisfies version ">=13") "/cccl";
  profile = values: lib.readTemplate ./nvcc.profile values + lib.optionalString (ccclFolder != "") ''
    SYSTEM_INCLUDES += "-isystem" "$(TOP)/include${ccclFolder}" $(_SPACE_)
  '';

  library =
    name:
    {
      archives ? developmentOf [ name ],
      moves ? [ { "lib/stubs" = null; } ],
      links ? { },
    }:
    let
      inherit (components.${name}) version;
      meta = metaOf name;
      needs = lib.filter (other: components ? ${other}) table.${name}.needs or [ ];
      runtime = part {
        pname = "cuda-${name}";
        inherit version meta;
        archives = components.${name}.runtime;
        dependencies = system ++ map (other: packages.${other}.runtime) needs ++ lib.optional (name == "cudnn") lockedTools.libzlib;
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
        component = name;
        # cuSOLVER's headers include those of the libraries that it builds on.
        propagatedBuildInputs = [ runtime ] ++ lib.optionals (name == "cusolver") (map (other: packages.${other}) needs);
        buildOnly = true;
      };
    };

  shim = stdenv.mkDerivation {
    name = "nvcc-shim";
    phases = [ "build" ];
    buildPhase = ''gcc -O2 -Wall -Werror -shared -fPIC -s -x c ${./shim.c} -o "$out"'';
  };

  program =
    name:
    part {
      pname = "cuda-${name}";
      inherit (components.${name}) version;
      archives = developmentOf [ name ];
      dependencies = system;
      passthru.component = name;
      meta = metaOf name // { mainProgram = name; };
    };

  libraries = lib.mapAttrs (name: _: library name { }) (lib.filterAttrs (_: row: row ? shared) table);

  packages = libraries // rec {
    nvcc = part {
      pname = "cuda-nvcc";
      inherit (components.nvcc) version;
      # CMake looks for the runtime's headers and libraries beside the compiler.
      archives = developmentOf [
        "nvcc"
        "crt"
        "cudart"
        "driver"
        "cccl"
      ];
      dependencies = system ++ [ cudart.runtime ];
      moves = [
        { "bin/nvcc" = "bin/nvcc-unwrapped"; }
        withoutPkgConfig
        withoutRuntime
      ];
      scripts."bin/nvcc" = lib.readTemplate ./nvcc.bash { inherit bash coreutils shim; };
      files."bin/nvcc.profile" = profile { gcc = hostCompiler; };
      links = toolkitLinks // { "lib/${cudartName}" = "${cudart.runtime}/lib/${cudartName}"; };
      # On the host's bash, and with whichever GCC the environment has. Only builds use the shim.
      inEnvironment = {
        texts = {
          links = toolkitLinks;
          scripts."bin/nvcc" = lib.readTemplate ./nvcc.bash { out = "@prefix@"; bash = ""; coreutils = ""; shim = ""; };
          files."bin/nvcc.profile" = profile { out = "@prefix@"; gcc = "@prefix@"; };
        };
        variables = lib.genAttrs lib.cudaHomeVariables (_: "@prefix@") // { CUDACXX = "@prefix@/bin/nvcc"; };
        hides.cuda-nvcc-tools = [ "bin/nvcc" ];
        python."kiln_cuda.py" = builtins.readFile ./kiln_cuda.py;
        python."kiln_cuda.pth" = "import kiln_cuda\n";
      };
      passthru = {
        buildOnly = true;
        propagatedBuildInputs = [ cudart ];
        environment.CUDACXX = "${nvcc}/bin/nvcc";
        # A lock may hold nvcc for a package that never calls it.
        gpuCompiler = facts.gpuCompiler // { needsTargets = !isLocked; };
        component = "nvcc";
        inherit isLocked release;
      };
      meta = metaOf "nvcc" // { mainProgram = "nvcc"; };
    };

    cudart = library "cudart" {
      archives = developmentOf [
        "cudart"
        "driver"
        "crt"
        "cccl"
      ];
      moves = [ ];
      links = driverLinks;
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
      meta = metaOf "nvml";
    };

    cuobjdump = program "cuobjdump";
    nvdisasm = program "nvdisasm";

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
      meta = metaOf "nvcc" // {
        description = "Assembles PTX into code for one kind of NVIDIA GPU";
        mainProgram = "ptxas";
      };
    };
  };
  offered = builtins.intersectAttrs components packages;
in
offered
// lib.optionalAttrs (components ? nvcc) {
  check = import ./check {
    inherit lib facts runCommand version;
    packages = offered;
  };
}
// {
  inherit components hostCompiler version;
  recurseForDerivations = true;
}
