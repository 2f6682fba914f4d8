# kiln itself. Its bundle is how people without root install it.
{
  lib,
  stdenv,
  cmake,
  loadLock,
  ninja,
  pkg-config,
  # A checkout of kiln. An installed package set has none around it.
  source ? ../..,
}:
let
  locked = (loadLock ../locks/kiln-libraries.lock).conda;
  # kiln opens it under Debian's name.
  libedit = locked.libedit.repack { links."lib/libedit.so.2" = "libedit.so.0"; };
  loadedOnDemand = [ libedit locked.bzip2 locked.isa-l locked.libarchive locked.libcurl locked.liblzma locked.yaml ];

  parts = [ "CMakeLists.txt" "LICENSE" "README.md" "cmake" "doc" "lang" "pkgs" "src" "store" ];
  isPart = file: _: dirOf file != toString source || lib.elem (baseNameOf file) parts;
in
stdenv.mkDerivation {
  pname = "kiln";
  version = "0.1.0";
  src =
    if builtins.pathExists (source + "/store/local") then
      builtins.path { path = source; name = "kiln-source"; filter = isPart; }
    else
      throw "kiln's sources are not beside this package set; use '-f CHECKOUT/pkgs', or override 'source'";

  nativeBuildInputs = [ cmake ninja pkg-config ];
  buildInputs =
    loadedOnDemand
    ++ map (name: locked.${name}) [ "bdw-gc" "jansson" "liblzma-devel" "libseccomp" "libsodium" "libsqlite" "openssl" "zlib" "zstd" ];
  runtimeInputs = loadedOnDemand;
  # The sandbox uses system calls that are newer than the compiler's own headers.
  CFLAGS = "-isystem ${locked.kernel-headers_linux-64}/x86_64-conda-linux-gnu/sysroot/usr/include";
  # libarchive brings GNU libiconv, whose header hides that of glibc.
  cmakeFlags = [ "-DKILN_TESTS=OFF" "-DCMAKE_C_STANDARD_LIBRARIES=-liconv" ];

  meta = {
    description = "Hermetic, reproducible builds of GPU software, without root";
    license = "MIT";
  };
}
