{
  lib,
  stdenv,
  autoreconf,
  cuda,
  fetchurl,
  rdma-core,
  runTest,
  version ? "1.13.1",
  withCuda ? true,
}:
let
  release = lib.selectVersion "ucx" version {
    "1.13.1" = {
      url = "mirror://debian/pool/main/u/ucx/ucx_1.13.1.orig.tar.xz?snapshot=20260711T101637Z";
      sha256 = "1a88e09ca1b406c046a469c2ae271d2c330050b5664c0bcd9890e26c6ef09f3c";
    };
    "1.17.0" = {
      url = "https://github.com/openucx/ucx/releases/download/v1.17.0/ucx-1.17.0.tar.gz";
      sha256 = "34658e282f99f89ce7a991c542e9727552734ac6ad408c52f22b4c2653b04276";
      built = false;
    };
  };
  during = lib.optionalsFor release.version;
in
stdenv.mkDerivation (final: {
  pname = "ucx";
  inherit (release) version;
  src = fetchurl { inherit (release) url sha256; };
  outputs = [ "out" "dev" ];

  # Debian's archive is a checkout: it has no configure script, and sets one folder aside.
  nativeBuildInputs = during "1.13" [ autoreconf ];
  postPatch = during "1.13" [ "cp -r debian.upstream debian" ]
    # INFINITY is used there without being declared.
    ++ during "1.17" [ "sed -i '1i #include <math.h>' src/ucs/time/time.h" ];
  buildInputs = [ rdma-core ]
    ++ lib.optionals withCuda [ (lib.require cuda.cudart ">=12,<13") cuda.nvml ];

  CFLAGS = [ "-O2" ];
  configureFlags = [
    (if withCuda then "--with-cuda" else "--without-cuda")
    "--with-verbs=${rdma-core}" "--with-rdmacm=${rdma-core}" "--without-java" "--without-go"
    "--disable-static" "--disable-numa" "--disable-assertions" "--disable-params-check"
    "--enable-mt"
  ];
  # The CUDA modules carry their runtime, and load only where there is a driver.
  makeFlags = lib.optional withCuda "CUDA_LIBS=-lcuda -lnvidia-ml -lcudart_static -ldl -lrt -lpthread";
  disallowedRequisites = lib.optional withCuda cuda.cudart.runtime;

  tests.info = runTest "ucx-info" { nativeBuildInputs = [ final.finalPackage ]; } ''
    ucx_info -v | grep -F ${release.version}
    ucx_info -d | grep 'Transport: self'
  '';
  meta = {
    description = "Communication over shared memory, RDMA and CUDA, for MPI and its like";
    license = "BSD-3-Clause";
    mainProgram = "ucx_info";
    built = release.built or true;
  };
})
