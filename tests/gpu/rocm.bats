# The ROCm releases, and what is built with them. Nothing here needs a GPU.
load ../support/common
load ../support/packages

setup_file() {
    use_packages
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# fixture RELEASE ATTRIBUTE [FLAG...]
fixture() {
    PACKAGES=$BATS_TEST_DIRNAME/rocm.nix package --argstr rocmVersion "$@"
}

# amd_targets FILE KERNEL prints the GPUs for which the file holds that kernel. Each name is read
# from the code object itself, not from its label in the bundle.
amd_targets() {
    local bundler bundle=$BATS_TEST_TMPDIR/bundle code=$BATS_TEST_TMPDIR/code entry hip
    hip=$(PACKAGES='' package "${HIP:-rocm.hip}")
    bundler=(in_store "$hip/bin/clang-offload-bundler" --type=o "--input=$bundle")
    objcopy -O binary --only-section=.hip_fatbin "$1" "$bundle"
    for entry in $("${bundler[@]}" --list | grep amdgcn); do
        "${bundler[@]}" --unbundle "--targets=$entry" "--output=$code"
        readelf --dyn-syms --wide "$code" | grep " $2\.kd$" >/dev/null || continue
        in_store "$hip/bin/llvm-readelf" --notes "$code" | sed -n 's/.*amdhsa.target: .*--\(gfx[^'\'']*\).*/\1/p'
    done | LC_ALL=C sort | xargs
}

# runs_or_finds_no_gpu ATTRIBUTE [FLAG...]
runs_or_finds_no_gpu() {
    run kiln run -f "$PROJECT/pkgs" "$@"
    [[ $status == 0 ]] || { assert_equal "$status" 77 && assert_contains "$output" "no AMD GPU"; }
}

@test "hip-saxpy holds code for gfx90a, gfx942 and gfx1100, and rebuilds identically" {
    local saxpy
    saxpy=$(package examples.hip-saxpy)
    package examples.hip-saxpy --rebuild
    assert_equal "$(amd_targets "$KILN_STORE$saxpy/bin/hip-saxpy" saxpy)" "gfx1100 gfx90a gfx942"
    assert_equal "$(amd_targets "$KILN_STORE$saxpy/bin/hip-saxpy" absent)" ""
    runs_or_finds_no_gpu examples.hip-saxpy
}

@test "hip-saxpy on 5.2 holds code for gfx90a, and rebuilds identically" {
    local saxpy release=(--argstr rocmVersion 5.2)
    saxpy=$(package examples.hip-saxpy "${release[@]}")
    package examples.hip-saxpy "${release[@]}" --rebuild
    assert_equal "$(amd_targets "$KILN_STORE$saxpy/bin/hip-saxpy" saxpy)" gfx90a
    assert_contains "$(closure "$saxpy")" libamdhip64-5-5.2.3
    runs_or_finds_no_gpu examples.hip-saxpy "${release[@]}"
}

@test "hip-saxpy on 6.4 holds code for gfx1201, and rebuilds identically" {
    local saxpy release=(--argstr rocmVersion 6.4 --arg gpuTargets '[ "gfx1201" ]')
    saxpy=$(package examples.hip-saxpy "${release[@]}")
    package examples.hip-saxpy "${release[@]}" --rebuild
    assert_equal "$(HIP='rocm."6.4".hip' amd_targets "$KILN_STORE$saxpy/bin/hip-saxpy" saxpy)" gfx1201
    runs_or_finds_no_gpu examples.hip-saxpy "${release[@]}"
}

@test "its closure holds no compiler, header or build tool" {
    local release path
    for release in 5.2 5.7 6.4; do
        for path in $(kiln path-info --recursive "$(package examples.hip-saxpy --argstr rocmVersion $release)"); do
            run find "$KILN_STORE$path" -name 'clang*' -o -name 'hipcc*' -o -name 'ld.lld*' -o -name '*.h' -o -name perl
            assert_equal "$output" ""
        done
    done
}

@test "-g -fgpu-rdc over two files and an archive is reproducible, and links what GCC built" {
    local release program
    for release in 5.2 5.7 6.4; do
        program=$(fixture $release separate)/bin/separate
        fixture $release separate --rebuild
        assert_equal "$(amd_targets "$KILN_STORE$program" doubling)" gfx90a
        assert_equal "$(in_store "$program")" 42
    done
}

@test "rocm-cmake, rocPRIM and rocSPARSE serve a CMake project" {
    local release library
    for release in 5.2 5.7 6.4; do
        library=$(fixture $release libraries)
        fixture $release libraries --rebuild
        assert_equal "$(amd_targets "$KILN_STORE$library/lib/libscan.so" scan)" "gfx908 gfx90a:xnack-"
        assert_contains "$(closure "$library")" librocsparse
        assert_lacks "$(closure "$library")" -dev
    done
}

@test "every target that a release lists compiles" {
    fixture 5.2 everyTarget
    fixture 5.7 everyTarget
    fixture 6.4 everyTarget
}

@test "one gpuTargets serves both vendors in one build" {
    local both
    both=$(fixture 5.7 bothVendors)
    assert_equal "$(amd_targets "$KILN_STORE$both/amd" saxpy)" gfx908
    assert_equal "$(cuda_targets "$both/nvidia.cubin")" sm_80
}

@test "probing the machine, or guessing, is refused" {
    run ! package examples.hip-saxpy --arg gpuTargets '[ "native" ]'
    assert_contains "$output" '"native" is not a GPU target'
    run ! package examples.hip-saxpy --arg gpuTargets '[ "sm_80" ]'
    assert_contains "$output" "names no target"
    run ! package examples.hip-saxpy --arg gpuTargets '[ "gfx942" ]' --argstr rocmVersion 5.2
    assert_contains "$output" "cannot build for gfx942"
    local release
    for release in 5.2 5.7 6.4; do
        run ! fixture $release native
        assert_contains "$output" "use gpuTargets"
        run ! fixture $release withoutHipcc
        assert_contains "$output" "no AMD GPU to build for"
    done
}

@test "hipsparse and a program that links it rebuild identically" {
    local library
    library=$(package hipsparse)
    package examples.hipsparse-spmv
    package hipsparse examples.hipsparse-spmv --rebuild
    assert_contains "$(readelf --dynamic "$KILN_STORE$library/lib/libhipsparse.so")" librocsparse.so.0
    [[ ! -e $KILN_STORE$library/bin ]]
    runs_or_finds_no_gpu examples.hipsparse-spmv
    assert_contains "$output" "indices start at 1"
}

@test "hipsparse has a buildType, and needs its own release of ROCm" {
    local library
    library=$(fixture 5.7 debugSparse)
    fixture 5.7 debugSparse --rebuild
    assert_contains "$(readelf --sections "$KILN_STORE$library/lib/libhipsparse-d.so")" .debug_info
    run ! fixture 5.7 fastSparse
    assert_contains "$output" 'buildType cannot be "Fast"'
    run ! package hipsparse --argstr rocmVersion 5.2
    assert_contains "$output" "rocsparse-dev is version 5.3.0, but 5.7.* is required"
    run ! fixture 5.7 mixed
    assert_contains "$output" "mixes ROCm"
}

@test "the rocm template builds a CMake HIP project by hand, and then has nothing to do" {
    cd "$BATS_TEST_TMPDIR"
    kiln init --template rocm
    cp "$PROJECT"/pkgs/examples/hip-saxpy/src/* .
    ROCM_PATH=/opt/rocm kiln develop -c sh -c 'cmake -B build -G Ninja && cmake --build build'
    assert_equal "$(amd_targets build/hip-saxpy saxpy)" "gfx1100 gfx90a gfx942"
    assert_contains "$(kiln develop -c cmake --build build)" "no work to do"
    run kiln develop -c build/hip-saxpy
    [[ $status == 0 || $status == 77 ]]
    assert_contains "$(kiln develop -c hipconfig --version)" 5.7.
}
