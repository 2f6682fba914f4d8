# The libraries that scientific software commonly needs, and further tools, as locks/libraries.lock
# has them.
{ lib, composePrefix, loadLock }:
let
  locked = (loadLock ./locks/libraries.lock).conda;

  # conda-forge splits some libraries, where a recipe expects headers, libraries and programs in one path.
  joined = name: locked.${name} // { inherit (composePrefix locked.${name}.name [ locked.${name} ]) outPath drvPath; };
  openblas = joined "blas-devel" // { isILP64 = false; implementation = "openblas"; provider = openblas; };
  mpi = locked.openmpi // {
    environment = {
      # Its wrappers would call the compilers by conda's names.
      OMPI_CC = "cc";
      OMPI_CXX = "c++";
      OMPI_FC = "gfortran";
    };
    setupHook = ./mpi-hook.bash;
  };

  packages = {
    bison = [ "Generates parsers" ];
    blas = [ "Dense linear algebra: OpenBLAS, with CBLAS" openblas ];
    boost = [ "Boost's C++ libraries" (joined "libboost-devel") ];
    curl = [ "Transfers data by URL" (joined "curl") ];
    eigen = [ "Linear algebra for C++, in headers" ];
    expat = [ "A streaming XML parser" (joined "expat") ];
    fftw = [ "Fast Fourier transforms, in single, double and long double precision" ];
    file = [ "Tells the type of a file" ];
    flex = [ "Generates scanners" ];
    fmt = [ "Formats text in C++" ];
    gettext = [ "Translates the messages of programs" (joined "gettext") ];
    gmp = [ "Arithmetic of any precision" ];
    gsl = [ "The GNU Scientific Library" ];
    hdf5 = [ "The HDF5 data format, without MPI" (locked.hdf5 // { mpiSupport = false; }) ];
    lapack = [ "Linear solvers: OpenBLAS, with LAPACKE" openblas ];
    libffi = [ "Calls functions whose types are known only at run time" ];
    libjpeg_turbo = [ "Reads and writes JPEG images" locked.libjpeg-turbo ];
    liblzma = [ "The library for xz compression" (joined "liblzma-devel") ];
    libpng = [ "Reads and writes PNG images" ];
    libxml2 = [ "Reads and writes XML" (joined "libxml2-devel") ];
    mpi = [ "Message passing between processes: Open MPI" mpi ];
    ncurses = [ "Draws in terminals" ];
    openssl = [ "TLS and cryptography" ];
    pcre2 = [ "Perl's regular expressions for C" ];
    readline = [ "Edits command lines" ];
    sqlite = [ "An SQL database in a file" (joined "sqlite") ];
    texinfo = [ "Makes GNU's manuals" ];
    unzip = [ "Unpacks zip archives" ];
    which = [ "Finds a program on PATH" ];
    zstd = [ "Compresses as .zst" ];
  };
in
lib.mapAttrs (
  name: entry:
  lib.withOutputNames (lib.describe (builtins.head entry) (if builtins.length entry > 1 then lib.last entry else locked.${name}))
) packages
