# Real programs, from recipes in the style of nixpkgs. Each must build, and come out the same again.
load ../support/common
load ../support/packages

setup_file() { use_packages; }
teardown_file() { make_removable "$BATS_FILE_TMPDIR"; }

# program NAME prints its path.
program() {
    local recipe="(import $PROJECT/pkgs { gpuTargets = [ \"sm_80\" \"gfx90a\" ]; }).callPackage $BATS_TEST_DIRNAME/programs/$1.nix { }"
    kiln build --no-link --print-out-paths --rebuild --impure --expr "$recipe"
}

@test "cJSON: CMake, with its tests" { program cjson; }
@test "FriBidi: Meson, and a bin output" { program fribidi; }
@test "h5utils: autoreconf and HDF5, checked after installation" { program h5utils; }
@test "Harminv: autoreconf, BLAS and LAPACK" { program harminv; }
@test "NetPIPE: Make, and mpirun in its check" { program netpipe; }
@test "qrupdate: Fortran" { program qrupdate; }
@test "UltraJSON: setuptools-scm and pytest" { program ujson; }
@test "CuVec: scikit-build-core, SWIG and CUDA" { program cuvec; }
@test "pycudwt: Cython and cuBLAS" { program pycudwt; }
@test "rocPRIM: HIP" { program rocprim; }
