# The CUDA releases, and what is built with them. Nothing here needs a GPU.
load ../support/common
load ../support/driver
load ../support/packages

setup_file() {
    use_packages
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

fixture() {
    PACKAGES=$BATS_TEST_DIRNAME/cuda.nix package "$@"
}

@test "every release from conda-forge passes its check, which rebuilds identically" {
    local lock release
    for lock in "$PROJECT"/pkgs/locks/cuda-1?.?.lock; do
        release=${lock##*/cuda-}
        package "cuda.\"${release%.lock}\".check"
        package "cuda.\"${release%.lock}\".check" --rebuild
    done
}

@test "GCC 13 to 15 serve as nvcc's host compiler" {
    local major
    for major in 13 14 15; do
        assert_equal "$(<"$KILN_STORE$(fixture "compilers.\"$major\"")")" $major
    done
}

@test "a locked nvcc builds for gpuTargets, reproducibly, and wins in an environment" {
    cd "$BATS_TEST_TMPDIR"
    local registry tools
    tools=$(package 'cuda."13.2".cuobjdump')
    for registry in conda pypi; do
        assert_contains "$(in_store "$tools/bin/cuobjdump" --list-elf "$(fixture locked.$registry.saxpy)")" sm_120
        fixture locked.$registry.saxpy --rebuild
        echo "{ shell = (import $BATS_TEST_DIRNAME/cuda.nix { }).locked.$registry.shell; }" >kiln.nix
        kiln develop --impure -c nvcc "$PROJECT/pkgs/examples/cuda-saxpy/src/saxpy.cu" -o saxpy
        assert_contains "$(in_store "$tools/bin/cuobjdump" --list-elf saxpy)" sm_120
        kiln develop --impure -c nvcc -dlto "$PROJECT/pkgs/examples/cuda-saxpy/src/saxpy.cu" -o optimised
        assert_contains "$(kiln develop --impure --hermetic -c nvcc --dryrun -c any.cu 2>&1)" sm_120
    done
    fixture locked.pypi.check
}

@test "ptxas assembles the kernel of doctor --gpu, for the oldest GPU and the newest" {
    cd "$BATS_TEST_TMPDIR"
    install_driver lib
    MOCK_CUDA_PTX=$PWD/kernel.ptx kiln doctor --gpu --driver-path "$PWD/lib"
    in_store "$(package cuda.nvcc)/bin/ptxas" -arch=sm_50 kernel.ptx -o old.cubin
    in_store "$(package 'cuda."13.2".nvcc')/bin/ptxas" -arch=sm_120 kernel.ptx -o new.cubin
}

@test "that check fails on nvcc as NVIDIA ships it" {
    run ! fixture unwrapped
    assert_contains "$output" "made/lines.o differ"
}

@test "nvcc refuses to probe the machine" {
    run ! fixture native
    assert_contains "$output" "use gpuTargets"
}

@test "cuda-saxpy rebuilds identically on 12.2 and 12.4" {
    local builder saxpy
    for builder in "fixture saxpy" "package examples.cuda-saxpy"; do
        saxpy=$($builder)
        $builder --rebuild
        assert_equal "$(cuda_targets "$saxpy/bin/cuda-saxpy")" "sm_80 sm_90"
    done
}

@test "12.3's wheels build nvrtc-saxpy for sm_90" {
    local saxpy
    saxpy=$(package examples.nvrtc-saxpy)
    package examples.nvrtc-saxpy --rebuild
    assert_equal "$(cuda_targets "$saxpy/share/nvrtc-saxpy/sm_90.cubin")" sm_90
    assert_equal "$(closure "$saxpy" | grep ^cuda)" cuda-cudart-12.3.101
    run kiln run -f "$PROJECT/pkgs" examples.nvrtc-saxpy
    [[ $status == 77 || $output == *"elements are correct"* ]]
}

@test "the recipe for NVIDIA's archives works on 12.4's files, supplied in a folder" {
    cd "$BATS_TEST_TMPDIR"
    "$BATS_TEST_DIRNAME/repack" "$PROJECT/pkgs/locks/cuda-12.4.lock" "$KILN_DEV_CACHE/mirror"
    local saxpy flags=(--arg manifest "$PWD/manifest.json" --mirrors "nvidia=file://$PWD $KILN_MIRRORS")
    fixture repacked.release.check "${flags[@]}"
    saxpy=$(fixture repacked.saxpy "${flags[@]}")
    assert_equal "$(cuda_targets "$saxpy/bin/cuda-saxpy")" "sm_80 sm_90"
    assert_equal "$(closure "$saxpy" | grep ^cuda | xargs)" "cuda-cudart-12.4.127 cuda-saxpy-1.0"
}

@test "the libraries link and load" {
    local program
    program=$(fixture libraries)
    assert_equal "$(in_store "$program/bin/libraries")" $'cuBLAS 12, cuSPARSE 12, cuDNN 9\ncuFFT 11, cuRAND 10, cuSOLVER 11, NCCL 2'
    assert_lacks "$(closure "$program")" -dev
}
