{ lib, stdenv, fetchurl, meson, ninja, pkg-config, python3, buildPackages }:
stdenv.mkDerivation (finalAttrs: {
  pname = "fribidi";
  version = "1.0.16";
  src = fetchurl {
    url = "mirror://debian/pool/main/f/fribidi/fribidi_${finalAttrs.version}.orig.tar.xz";
    sha256 = "1b1cde5b235d40479e91be2f0e88a309e3214c8ab470ec8a2744d82a5a9ea05c";
  };
  outputs = [ "bin" "out" "dev" ];
  postPatch = "patchShebangs test";
  depsBuildBuild = [ buildPackages.stdenv.cc ];
  nativeBuildInputs = [ meson ninja pkg-config ];
  nativeCheckInputs = [ python3 ];
  mesonFlags = lib.mapAttrsToList lib.mesonBool { docs = false; tests = finalAttrs.doCheck; };
  doCheck = true;
  meta = { description = "Unicode's bidirectional algorithm"; license = lib.licenses.lgpl21Plus; mainProgram = "fribidi"; };
})
