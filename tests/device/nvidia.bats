# Real hardware. All comes from the kit that make-kit made, so this needs no network and no compiler.
load ../support/common

setup_file() {
    KIT=${KIT:-$PROJECT/build/device-kit}
    local driver=${KILN_DRIVER_PATH-}
    isolate "$BATS_FILE_TMPDIR"
    KILN_TRUSTED_PUBLIC_KEYS=$(<"$KIT/key.public")
    export KILN_SUBSTITUTERS=file://$KIT/cache KILN_TRUSTED_PUBLIC_KEYS KILN_MIRRORS=file:///nonexistent
    [[ ! $driver ]] || export KILN_DRIVER_PATH=$driver
    export PACKAGES=$KIT/tests/device/packages.nix
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# A GPU that the kernel shows and the driver cannot use is a failure, not a reason to skip.
need_gpu() {
    [[ -e /dev/nvidiactl || -e /dev/dxg || -e /proc/driver/nvidia/version ]] ||
        skip "this machine has no NVIDIA GPU: there is no /dev/nvidiactl"
}

# result_of ATTRIBUTE [FLAG...]
result_of() {
    kiln build -f "$PACKAGES" "$@" && cat result
}

# computes_in_build [FLAG...]
computes_in_build() {
    run -0 result_of withGpu "$@"
    assert_contains "$output" "elements are correct"
    assert_contains "$output" "status 0"
}

@test "a sandboxed build that does not ask for the GPU has none" {
    assert_contains "$(result_of withoutGpu)" "status 77"
}

@test "the driver runs a kernel on every GPU" {
    need_gpu
    run -0 kiln doctor --gpu
    assert_contains "$output" "GPU 0: a kernel ran, and its result is right"
}

@test "cuda-saxpy computes on the GPU" {
    need_gpu
    run -0 kiln run -f "$PACKAGES" cuda-saxpy
    assert_contains "$output" "elements are correct"
}

@test "nvrtc-saxpy computes on the GPU" {
    need_gpu
    run kiln run -f "$PACKAGES" nvrtc-saxpy
    [[ $output != *"to gpuTargets"* ]] || skip "it has no PTX, and the kit has no code for this GPU"
    assert_equal "$status" 0
    assert_contains "$output" "elements are correct"
}

@test "a sandboxed build that asks for the GPU computes on it" {
    need_gpu
    computes_in_build
}

@test "so does one in the traced sandbox" {
    need_gpu
    computes_in_build --sandbox-kind traced --store "$BATS_FILE_TMPDIR/traced"
}
