# kiln itself. Its `release` has the forms in which people install it.
{
  lib,
  stdenv,
  callPackage,
  cmake,
  loadLock,
  ninja,
  pkg-config,
  # A checkout of kiln. An installed package set has none around it.
  source ? ../..,
}:
let
  locked = (loadLock ../locks/kiln-libraries.lock).conda;
  # kiln opens these under Debian's names.
  libbz2 = locked.bzip2.repack { links."lib/libbz2.so.1" = "libbz2.so.1.0"; };
  libedit = locked.libedit.repack { links."lib/libedit.so.2" = "libedit.so.0"; };
  loadedOnDemand = {
    "libarchive.so.13" = locked.libarchive;
    "libbz2.so.1" = libbz2;
    "libcurl.so.4" = locked.libcurl;
    "libedit.so.2" = libedit;
    "libisal.so.2" = locked.isa-l;
    "liblzma.so.5" = locked.liblzma;
    "libyaml-0.so.2" = locked.yaml;
    "libz.so.1" = locked.libzlib;
  };
  linked = map (name: locked.${name}) [ "bdw-gc" "jansson" "liblzma-devel" "libseccomp" "libsodium" "libsqlite" "openssl" "zlib" "zstd" ];

  parts = [ "CMakeLists.txt" "LICENSE" "README.md" "cmake" "doc" "lang" "pkgs" "src" "store" ];
  isPart = file: _: dirOf file != toString source || lib.elem (baseNameOf file) parts;
in
stdenv.mkDerivation (finalAttrs: {
  pname = "kiln";
  version = "0.2.0";
  src =
    if builtins.pathExists (source + "/store/local") then
      builtins.path { path = source; name = "kiln-source"; filter = isPart; }
    else
      throw "kiln's sources are not beside this package set; use '-f CHECKOUT/pkgs', or override 'source'";

  nativeBuildInputs = [ cmake ninja pkg-config ];
  buildInputs = lib.attrValues loadedOnDemand ++ linked;
  runtimeInputs = lib.attrValues loadedOnDemand;
  # The sandbox uses system calls that are newer than the compiler's own headers.
  CFLAGS = "-isystem ${locked.kernel-headers_linux-64}/x86_64-conda-linux-gnu/sysroot/usr/include";
  # libarchive brings GNU libiconv, whose header hides that of glibc.
  cmakeFlags = [ "-DKILN_TESTS=OFF" "-DCMAKE_C_STANDARD_LIBRARIES=-liconv" ];

  passthru.release = callPackage ./release.nix { } {
    kiln = finalAttrs.finalPackage;
    libraries = lib.attrValues (removeAttrs locked [ "ca-certificates" "kernel-headers_linux-64" ]);
    loadedNames = lib.attrNames loadedOnDemand;
  };

  meta = {
    description = "Hermetic, reproducible builds of GPU software, without root";
    license = "MIT";
  };
})
