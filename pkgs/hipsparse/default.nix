{
  lib,
  stdenv,
  cmake,
  fetchurl,
  gfortran,
  rocm,
  version ? "5.7.1",
  buildType ? "Release",
}:
let
  release = lib.selectVersion "hipsparse" version {
    "5.7.1" = {
      snapshot = "20261121T091544Z";
      sha256 = "16c3818260611226c3576d8d55ad8f51e0890d2473503edf2c9313250ae65ca7";
    };
  };
in
stdenv.mkDerivation {
  pname = "hipsparse";
  inherit (release) version;
  src = fetchurl {
    url = "mirror://debian/pool/main/h/hipsparse/hipsparse_${release.version}.orig.tar.gz?snapshot=${release.snapshot}";
    inherit (release) sha256;
  };

  nativeBuildInputs = [ cmake gfortran ];
  buildInputs = [ rocm.rocm-cmake (lib.requireSameMinor rocm.rocsparse release.version) ];
  propagatedBuildInputs = [ rocm.hip ];

  cmakeBuildType = lib.oneOf "buildType" [ "Release" "Debug" "RelWithDebInfo" "MinSizeRel" ] buildType;
  dontStrip = lib.elem buildType [ "Debug" "RelWithDebInfo" ];
  cmakeFlags = [
    "-DCMAKE_CXX_STANDARD=14"
    "-DBUILD_CLIENTS_SAMPLES=OFF"
    "-DBUILD_CLIENTS_TESTS=OFF"
    "-DBUILD_FILE_REORG_BACKWARD_COMPATIBILITY=OFF"
  ];

  meta = {
    description = "One sparse linear algebra interface for AMD and NVIDIA GPUs, here on rocSPARSE";
    license = "MIT";
  };
}
