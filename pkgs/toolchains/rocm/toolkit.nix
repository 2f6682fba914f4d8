# One ROCm release, from Debian's packages. Results refer to a library's `runtime` path alone.
{
  lib,
  callPackage,
  unpackArchives,
  locked,
}:
let
  debian = import ./debian.nix lib locked;
  version = debian.upstreamVersion locked.libamdhip64-dev;
  release = {
    toolchain = "ROCm";
    inherit version;
  };
  describe = description: {
    inherit description;
    license = "MIT";
  };

  compiler = callPackage ./compiler.nix {
    inherit debian version;
    sysroot = callPackage ./sysroot.nix { inherit debian; };
  };

  # ROCm runs on Debian's C library, so it keeps out of an environment's prefix, which only links to
  # its programs.
  keptApart =
    package:
    package
    // {
      inEnvironment = {
        members = [ { kind = "programs"; name = package.pname; path = package; } ];
        prepend = lib.mapAttrs (_: folder: [ "${package}${folder}" ]) {
          CMAKE_PREFIX_PATH = "";
          CPLUS_INCLUDE_PATH = "/include";
          C_INCLUDE_PATH = "/include";
          LIBRARY_PATH = "/lib/x86_64-linux-gnu";
        };
        variables = package.environment or { };
      };
    };

  # Headers and CMake files. Those expect a shared library beside them, under each of its `names`.
  library =
    pname:
    {
      description,
      development,
      runtime ? null,
      names ? [ ],
      needs ? [ hip ],
    }:
    keptApart (unpackArchives {
      pname = pname + lib.optionalString (runtime != null) "-dev";
      version = debian.upstreamVersion development;
      archives = [ development.archive ];
      links = lib.genAttrs (map (name: "lib/x86_64-linux-gnu/${name}") names) (file: "${runtime}/${file}");
      passthru = lib.optionalAttrs (runtime != null) { inherit runtime; } // {
        inherit release;
        buildOnly = true;
        propagatedBuildInputs = needs;
      };
      meta = describe description;
    });

  # Whatever uses HIP is built by its clang, on Debian's C library, even if it has no GPU code.
  hip = keptApart (removeAttrs compiler [ "override" ]) // {
    inherit release;
    propagatedNativeBuildInputs = [ hip ] ++ map (part: part // { inEnvironment = { }; }) compiler.parts;
    meta = describe "HIP's headers and runtime, and the C and C++ compilers that suit them";
  };

  hipcc = unpackArchives {
    pname = "hipcc";
    inherit version;
    links."bin/hipcc" = "${hip}/bin/hipcc";
    passthru = {
      inherit release;
      buildOnly = true;
      inEnvironment = { };
      propagatedNativeBuildInputs = [ hip ];
      propagatedBuildInputs = [ hip ];
      gpuCompiler = {
        vendor = "amd";
        targets = import ./targets.nix lib version;
        environment = targets: { HCC_AMDGPU_TARGET = lib.concatStringsSep "," targets; };
      };
    };
    meta = describe "The HIP compiler, for the AMD GPUs in gpuTargets";
  };
in
{
  inherit hip hipcc version;
  recurseForDerivations = true;

  rocm-cmake = library "rocm-cmake" {
    description = "The CMake modules that ROCm's libraries are built with";
    development = locked.rocm-cmake;
    needs = [ ];
  };
  rocprim = library "rocprim" {
    description = "Parallel primitives for AMD GPUs, in headers";
    development = locked.librocprim-dev;
  };
  rocsparse = library "rocsparse" {
    description = "Sparse linear algebra on AMD GPUs";
    development = locked.librocsparse-dev;
    runtime = debian.named "librocsparse[0-9]+";
    names = map (number: "librocsparse.so.${number}") (if lib.satisfies version ">=6" then [ "1" "1.0" ] else [ "0" "0.1" ]);
  };
}
