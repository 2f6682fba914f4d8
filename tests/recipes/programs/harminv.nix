{ lib, stdenv, fetchurl, autoreconfHook, gfortran, blas, lapack }:
assert !blas.isILP64 && !lapack.isILP64;
stdenv.mkDerivation rec {
  pname = "harminv";
  version = "1.4.2";
  src = fetchurl {
    url = "mirror://debian/pool/main/h/harminv/harminv_${version}.orig.tar.gz";
    sha256 = "e92bfb6b7e40542e18658298bfec4441af24c4a77451f047a98026525eab45b1";
  };
  postPatch = ''
    patchShebangs sines-test.sh
  '';
  nativeBuildInputs = [ autoreconfHook gfortran ];
  buildInputs = [ blas lapack ];
  configureFlags = [ "--enable-shared" "--enable-maintainer-mode" ];
  enableParallelBuilding = true;
  doCheck = true;
  meta = with lib; {
    description = "Finds the modes of a signal by harmonic inversion";
    license = with licenses; [ gpl2Plus ];
    mainProgram = "harminv";
  };
}
