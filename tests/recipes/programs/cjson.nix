{ lib, stdenv, fetchurl, cmake, validatePkgConfig, testers }:
stdenv.mkDerivation (finalAttrs: {
  pname = "cjson";
  version = "1.7.18";
  src = fetchurl {
    url = "mirror://debian/pool/main/c/cjson/cjson_${finalAttrs.version}.orig.tar.gz";
    sha256 = "3aa806844a03442c00769b83e99970be70fbef03735ff898f4811dd03b9f5ee5";
  };
  outputs = [ "out" "dev" ];
  strictDeps = true;
  nativeBuildInputs = [ cmake validatePkgConfig ];
  cmakeFlags = [
    (lib.cmakeBool "ENABLE_CJSON_UTILS" true)
    (lib.cmakeBool "ENABLE_CJSON_TEST" finalAttrs.finalPackage.doCheck)
    (lib.cmakeBool "BUILD_SHARED_LIBS" (!stdenv.hostPlatform.isStatic))
  ] ++ lib.optional stdenv.cc.isClang "-DENABLE_CUSTOM_COMPILER_FLAGS=OFF";
  doCheck = stdenv.buildPlatform.canExecute stdenv.hostPlatform;
  passthru.tests.pkg-config = testers.hasPkgConfigModules { package = finalAttrs.finalPackage; };
  meta = {
    description = "A small JSON parser in C";
    license = lib.licenses.mit;
    pkgConfigModules = [ "libcjson" ];
    platforms = lib.platforms.unix;
  };
})
