# kiln's package set. doc/packaging.md describes it.
{
  # Functions `final: previous: { ... }` that add or replace packages.
  overlays ? [ ],
  # The release that `cuda.nvcc` and its siblings stand for, in every package.
  cudaVersion ? "12.4",
  # Likewise for `rocm.hipcc`.
  rocmVersion ? "5.7",
  # Likewise for `gcc`, which is every package's compiler, and nvcc's.
  gccVersion ? "12",
  # Likewise for `python`.
  pythonVersion ? "3.12",
  # The GPUs that every package is built for; null leaves each with its own default.
  gpuTargets ? null,
}@settings:
let
  lib = import ./lib;

  packages =
    self:
    let
      inherit (self) callPackage;
    in
    lib.optionalAttrs (gpuTargets != null) { inherit gpuTargets; }
    // import ./compat lib self
    // import ./libraries.nix { inherit lib; inherit (self) composePrefix loadLock; }
    // import ./tools.nix { inherit lib; inherit (self) linking lockedTools standalone; }
    // {
      inherit lib;
      callPackage = lib.callPackageWith self;
      override = changes: import ./. (settings // changes);
      extend = overlay: self.override { overlays = overlays ++ [ overlay ]; };

      inherit (import ./binaries/archives.nix { inherit lib; })
        fetchurl
        unpackArchives
        unpackedArchive
        composePrefix
        standalone
        driverFolder
        ;
      linking = lib.callWith self ./binaries/linking.nix;
      inherit (self.linking) linkPrefix;
      loadLock = lib.callWith self ./binaries/lock.nix;
      inherit (lib.callWith self ./binaries/requests.nix) loadLockFor;
      pythonSources = lib.callWith self ./python/source.nix;
      solvers = lib.callWith self ./solvers;
      lockedTools = (self.loadLock ./locks/tools.lock).conda;

      stdenv = callPackage ./stdenv { };
      stdenvNoCC = self.stdenv.override { cc = null; };
      inherit (self.stdenv) mkEnvironment mkShell runCommand runTest;

      glibc = callPackage ./toolchains/gcc/glibc.nix { };
      gcc = callPackage ./toolchains/gcc { inherit gccVersion; };
      gfortran = self.gcc.override { fortran = true; } // {
        # nixpkgs' name for its run-time library.
        cc = lib.withOutputNames self.lockedTools.libgfortran5;
      };
      cuda = lib.selectRelease "CUDA" cudaVersion (lib.callWith self ./toolchains/cuda);
      cudaFromManifest = lib.callWith self ./toolchains/cuda/redist.nix;
      lockedCuda = lib.callWith self ./toolchains/cuda/locked.nix;
      inherit (self.lockedCuda) cudaFromLock;
      rocm = lib.selectRelease "ROCm" rocmVersion (lib.callWith self ./toolchains/rocm);
      inherit (lib.callWith self ./toolchains/llvm.nix) lld llvm mlir;
      vulkan = lib.callWith self ./toolchains/vulkan.nix;

      autoreconf = callPackage ./autoreconf { };
      cargo = callPackage ./rust { };
      rustc = self.cargo;
      vendorCrates = lib.callWith self ./rust/vendor.nix;
      maturin = self.python.packages.maturin;
      meson = callPackage ./meson { };
      ccache = callPackage ./ccache { };
      cmake = callPackage ./cmake { };

      hipsparse = callPackage ./hipsparse { };
      python = lib.callWith (self // { inherit pythonVersion; }) ./python;

      torchTools = lib.callWith self ./torch/tools.nix;
      buildTorchExtension = lib.callWith self ./torch/extension.nix;
      buildKernels = lib.callWith self ./torch/kernels;

      iree = callPackage ./iree { };
      kiln = callPackage ./kiln { };
      tvm = callPackage ./tvm { };
      tvm-cuda = self.tvm.override { withCuda = true; };
      ucx = callPackage ./ucx { };

      examples = {
        recurseForDerivations = true;
        hello = callPackage ./examples/hello { };
        cuda-saxpy = callPackage ./examples/cuda-saxpy { };
        cuda-wheel = callPackage ./examples/cuda-wheel { };
        cuda-wheels = callPackage ./examples/cuda-wheel/release.nix { };
        hip-saxpy = callPackage ./examples/hip-saxpy { };
        hipsparse-spmv = callPackage ./examples/hipsparse-spmv { };
        iree-model = callPackage ./examples/iree-model { };
        mlir-wheel = callPackage ./examples/mlir-wheel { };
        nvrtc-saxpy = callPackage ./examples/nvrtc-saxpy { cuda = self.cuda."12.3".wheels; };
        release = callPackage ./examples/release { };
      };
    };
in
lib.fix (builtins.foldl' lib.extends packages overlays)
