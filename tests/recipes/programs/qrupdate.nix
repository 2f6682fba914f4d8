{ lib, stdenv, fetchurl, cmake, gfortran, blas, lapack }:
stdenv.mkDerivation (finalAttrs: {
  pname = "qrupdate";
  version = "1.1.5";
  src = fetchurl {
    url = "mirror://debian/pool/main/q/qrupdate/qrupdate_${finalAttrs.version}.orig.tar.bz2";
    sha256 = "d81523077586fec9dc26585c82a6c9c109f912f29d5ec9097822faf56297c4d2";
  };
  nativeBuildInputs = [ cmake gfortran ];
  buildInputs = [ blas lapack ];
  cmakeFlags = [
    "-DCMAKE_Fortran_FLAGS=${toString ([ "-std=legacy" ] ++ lib.optional blas.isILP64 "-fdefault-integer-8")}"
    "-DBLAS_LIBRARIES=${lib.getLib blas}/lib/libblas${stdenv.hostPlatform.extensions.sharedLibrary}"
  ];
  doCheck = true;
  meta = { description = "Updates QR and Cholesky decompositions"; license = lib.licenses.gpl3Plus; };
})
