# The names that recipes for nixpkgs ask for, on top of this package set. doc/nixpkgs.md lists them.
lib: pkgs:
let
  hook = name: setupHook: pkgs.setupHookPackage name { inherit setupHook; };
  pythonFor = import ./python.nix lib pkgs;
  gpu = import ./gpu.nix lib pkgs;
in
import ./fetchers.nix lib pkgs
// import ./writers.nix lib pkgs
// lib.concatMapAttrs (name: python: { ${name} = python; "${name}Packages" = python.pkgs; }) (
  { python3 = pythonFor pkgs.python; }
  // lib.listToAttrs (map (minor: lib.nameValuePair "python3${minor}" (pythonFor pkgs.python."3.${minor}")) [ "10" "11" "12" "13" ])
)
// lib.listToAttrs (
  map (version: lib.nameValuePair "cudaPackages_${lib.replaceString "." "_" version}" (gpu.cudaPackagesFor version))
    (lib.splitString " " "12 12.2 12.4 12.6 12.8 12.9 13 13.0 13.1 13.2")
)
# Recipes ask for these, and use them only on macOS.
// lib.genAttrs [ "apple-sdk" "cctools" "darwin" "fixDarwinDylibNames" ] (_: null)
// {
  autoreconfHook = pkgs.autoreconf;
  bashInteractive = pkgs.bash;
  bashNonInteractive = pkgs.bash;
  binutils = pkgs.gcc;
  inherit (gpu) config;
  gitMinimal = pkgs.git;
  onetbb = pkgs.tbb;
  # The C library has these.
  libiconv = null;
  libintl = null;
  cudaPackages = gpu.cudaPackagesOf pkgs.cuda;
  fftwFloat = pkgs.fftw;
  fftwSinglePrec = pkgs.fftw;
  gnugrep = pkgs.grep;
  gnum4 = pkgs.m4;
  gnumake = pkgs.make;
  gnupatch = pkgs.patch;
  gnused = pkgs.sed;
  gnutar = pkgs.tar;
  hdf5-cpp = pkgs.hdf5;
  hdf5-fortran = pkgs.hdf5;
  # GCC has an OpenMP of its own.
  llvmPackages = { inherit (pkgs) lld llvm mlir; openmp = null; };
  libjpeg = pkgs.libjpeg_turbo;
  openblas = pkgs.blas;
  openmpi = pkgs.mpi;
  pkgconf = pkgs.pkg-config;
  inherit (gpu) rocmPackages;
  runtimeShell = pkgs.stdenv.shell;
  rustPlatform = import ./rust.nix lib pkgs;

  # An input that is nothing but its attributes, such as a setupHook.
  setupHookPackage = pname: passthru: pkgs.unpackArchives { inherit pname passthru; version = "hook"; files.name = pname; };
  makeSetupHook =
    { name ? "hook", propagatedBuildInputs ? [ ], meta ? { } }:
    setupHook:
    pkgs.setupHookPackage name { inherit meta setupHook; propagatedNativeBuildInputs = propagatedBuildInputs; };

  autoPatchelfHook = hook "auto-patchelf" ''
    replacesLoader=1
    allowedMissingLibraries+=("''${autoPatchelfIgnoreMissingDeps[@]/#1/*}")
    appendRunpaths+=("''${runtimeDependencies[@]/%//lib}")
  '';
  versionCheckHook = hook "version-check" ./version-check.bash;
  writableTmpDirAsHomeHook = hook "writable-home" ''[[ ! $isBuild ]] || { export HOME=$NIX_BUILD_TOP/.home && mkdir -p "$HOME"; }'';
  addDriverRunpath = hook "add-driver-runpath" "" // { driverLink = dirOf pkgs.driverFolder; };

  validatePkgConfig = hook "validate-pkg-config" ''
    addHook postFixup 'find "''${outputs[@]}" -name "*.pc" -type f -print0 | xargs -0rn1 pkg-config --validate'
  '' // { propagatedNativeBuildInputs = [ pkgs.pkg-config ]; };

  testers = import ./testers.nix lib pkgs;
  nixosTests = { };
  gitUpdater = _: null;
  nix-update-script = _: null;
  unstableGitUpdater = _: null;
}
# Nothing is cross-compiled.
// lib.genAttrs [ "buildPackages" "pkgs" "pkgsBuildBuild" "pkgsBuildHost" "pkgsHostTarget" ] (_: pkgs)
# Every build has what these would bring.
// lib.genAttrs [
  "autoAddDriverRunpath"
  "installShellFiles"
  "makeBinaryWrapper"
  "makeShellWrapper"
  "makeWrapper"
  "mpiCheckPhaseHook"
  "updateAutotoolsGnuConfigScriptsHook"
] (name: hook name "")
