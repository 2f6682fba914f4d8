# The libraries that scientific software commonly needs, and further tools, as locks/libraries.lock
# has them.
{ lib, composePrefix, loadLock }:
let
  locked = (loadLock ./locks/libraries.lock).conda;

  # conda-forge splits some libraries, where a recipe expects headers, libraries and programs in one path.
  joined = name: locked.${name} // { inherit (composePrefix locked.${name}.name [ locked.${name} ]) outPath drvPath out; };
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
    bc = [ "A calculator of any precision" ];
    bison = [ "Generates parsers" ];
    blas = [ "Dense linear algebra: OpenBLAS, with CBLAS" openblas ];
    boost = [ "Boost's C++ libraries" (joined "libboost-devel") ];
    catch2_3 = [ "Tests C++" locked.catch2 ];
    curl = [ "Transfers data by URL" (joined "curl") ];
    eigen = [ "Linear algebra for C++, in headers" ];
    expat = [ "A streaming XML parser" (joined "expat") ];
    fftw = [ "Fast Fourier transforms, in single, double and long double precision" ];
    file = [ "Tells the type of a file" ];
    flex = [ "Generates scanners" ];
    fmt = [ "Formats text in C++" ];
    gettext = [ "Translates the messages of programs" (joined "gettext") ];
    git = [ "Version control" ];
    gmp = [ "Arithmetic of any precision" ];
    gperf = [ "Generates perfect hash functions" ];
    gsl = [ "The GNU Scientific Library" ];
    gtest = [ "GoogleTest and GoogleMock" ];
    hdf5 = [ "The HDF5 data format, without MPI" (locked.hdf5 // { mpiSupport = false; }) ];
    help2man = [ "Makes a manual page from --help" ];
    hwloc = [ "Tells the machine's processors, memory and devices" locked.libhwloc ];
    jq = [ "Edits JSON" ];
    lapack = [ "Linear solvers: OpenBLAS, with LAPACKE" openblas ];
    libarchive = [ "Reads and writes archives" ];
    libffi = [ "Calls functions whose types are known only at run time" ];
    libjpeg_turbo = [ "Reads and writes JPEG images" locked.libjpeg-turbo ];
    liblzma = [ "The library for xz compression" (joined "liblzma-devel") ];
    libpng = [ "Reads and writes PNG images" ];
    libtiff = [ "Reads and writes TIFF images" ];
    libuuid = [ "Makes unique identifiers" ];
    libxml2 = [ "Reads and writes XML" (joined "libxml2-devel") ];
    libxslt = [ "Transforms XML" ];
    libyaml = [ "Reads and writes YAML" locked.yaml ];
    lz4 = [ "Compresses as .lz4" locked.lz4-c ];
    metis = [ "Partitions graphs" ];
    mpfr = [ "Floating point of any precision" ];
    mpi = [ "Message passing between processes: Open MPI" mpi ];
    nasm = [ "An assembler for x86" ];
    ncurses = [ "Draws in terminals" ];
    nlohmann_json = [ "JSON for C++, in headers" ];
    numactl = [ "Places memory and threads on NUMA machines" ];
    openssh = [ "The SSH client and server" ];
    openssl = [ "TLS and cryptography" ];
    pcre2 = [ "Perl's regular expressions for C" ];
    readline = [ "Edits command lines" ];
    sqlite = [ "An SQL database in a file" (joined "sqlite") ];
    swig = [ "Generates bindings to C and C++" ];
    tbb = [ "Threading Building Blocks" (joined "tbb-devel") ];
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
