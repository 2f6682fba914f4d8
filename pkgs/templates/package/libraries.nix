# conda-forge's packages for the names, in small letters, that CMake, pkg-config and the linker know.
let
  all = package: map (name: { inherit name; value = package; });
in
builtins.listToAttrs (
  builtins.concatMap (name: all name [ name ]) [ "benchmark" "catch2" "fmt" "gmp" "gsl" "hdf5" "nlohmann_json" "spdlog" "yaml-cpp" ]
  ++ all "blas-devel=*=*openblas" [ "blas" "cblas" "lapack" "lapacke" "openblas" ]
  ++ all "bzip2" [ "bz2" "bzip2" ]
  ++ all "eigen" [ "eigen3" ]
  ++ all "expat" [ "expat" ]
  ++ all "fftw" [ "fftw" "fftw3" "fftw3f" ]
  ++ all "gtest" [ "gtest" ]
  ++ all "libboost-devel" [ "boost" ]
  ++ all "libcurl" [ "curl" "libcurl" ]
  ++ all "libjpeg-turbo" [ "jpeg" "libjpeg" ]
  ++ all "liblzma-devel" [ "liblzma" "lzma" ]
  ++ all [ "libpng" "zlib" ] [ "libpng" "png" ]
  ++ all "libsqlite" [ "sqlite3" ]
  ++ all "libxml2-devel" [ "libxml-2.0" "libxml2" ]
  ++ all "ncurses" [ "curses" "ncurses" "ncursesw" ]
  ++ all "openmpi" [ "mpi" "ompi" ]
  ++ all "openssl" [ "crypto" "libcrypto" "libssl" "openssl" "ssl" ]
  ++ all "readline" [ "readline" ]
  ++ all "tbb-devel" [ "tbb" ]
  ++ all "zlib" [ "z" "zlib" ]
  ++ all "zstd" [ "libzstd" "zstd" ]
)
