{ lib, stdenv, fetchurl, autoreconfHook, hdf5, libpng, zlib, versionCheckHook }:
stdenv.mkDerivation (finalAttrs: {
  pname = "h5utils";
  version = "1.13.2";
  src = fetchurl {
    url = "mirror://debian/pool/main/h/h5utils/h5utils_${finalAttrs.version}.orig.tar.gz";
    sha256 = "fc0bb757eba170735425a625f4c1a7329a3d698edd7273279a3aa3ac622d7e1b";
  };
  outputs = [ "out" "man" ];
  nativeBuildInputs = [ autoreconfHook ];
  buildInputs = [ hdf5 libpng zlib ];
  preConfigure = ''
    export NIX_CFLAGS_COMPILE="$NIX_CFLAGS_COMPILE -I${lib.getDev hdf5}/include"
  '';
  configureFlags = [ (lib.withFeature false "octave") (lib.withFeature false "hdf4") ];
  doInstallCheck = true;
  nativeInstallCheckInputs = [ versionCheckHook ];
  versionCheckProgram = "${placeholder "out"}/bin/h5totxt";
  versionCheckProgramArg = "-V";
  postInstallCheck = ''
    printf '1 2\n3 4\n' | $out/bin/h5fromtxt data.h5
    $out/bin/h5topng data.h5 && test -s data.png
  '';
  meta = { description = "Converts and draws HDF5 files"; license = with lib.licenses; [ mit gpl2Plus ]; };
})
