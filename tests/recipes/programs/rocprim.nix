{ lib, stdenv, fetchurl, cmake, rocmPackages, gpuTargets ? rocmPackages.clr.gpuTargets }:
stdenv.mkDerivation (finalAttrs: {
  pname = "rocprim";
  version = "5.7.1";
  src = fetchurl {
    url = "mirror://debian/pool/main/r/rocprim/rocprim_${finalAttrs.version}.orig.tar.gz";
    sha256 = "15d820a0f61aed60efbba88b6efe6942878b02d912f523f9cf8f33a4583d6cd7";
  };
  outputs = [ "out" "example" ];
  nativeBuildInputs = [ cmake rocmPackages.rocm-cmake rocmPackages.clr ];
  cmakeFlags = [
    "-DCMAKE_CXX_COMPILER=hipcc"
    "-DCMAKE_INSTALL_INCLUDEDIR=include"
    "-DBUILD_EXAMPLE=ON"
    "-DBUILD_FILE_REORG_BACKWARD_COMPATIBILITY=OFF"
    "-DAMDGPU_TARGETS=${lib.concatStringsSep ";" (lib.filter (lib.hasPrefix "gfx") gpuTargets)}"
  ];
  postInstall = ''
    mkdir -p $example/bin
    mv example/example_temporary_storage $example/bin
  '';
  meta = { description = "Parallel primitives for AMD's GPUs"; license = lib.licenses.mit; platforms = lib.platforms.linux; };
})
