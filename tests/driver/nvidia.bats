# NVIDIA's real libraries under the pinned glibc, on a machine with no GPU. Under root they would
# create devices, so all that loads them runs as an ordinary user.
# shellcheck disable=SC2016,SC2030,SC2031 # Scripts expand their own variables; each test is a subshell.

load ../support/common
load ../support/hosts

# What they answer once loaded: 100 is "no device", and 9 that the kernel has no driver.
DEBIAN="CUDA 12020, cuInit 100, nvmlInit 9"
COMPAT="CUDA 13020, cuInit 100, nvmlInit 9"

setup_file() {
    [[ ! -e /dev/nvidiactl ]] || skip "this machine has a driver of its own, which these would not match"
    # That user may be unable to reach bats's folder, the project or the cache.
    SHARED=$(mktemp -d)
    export SHARED
    isolate "$SHARED"
    cp -a "$KILN_DEV_CACHE"/nvidia/* "$PROJECT/pkgs" "$KILN" "$BATS_TEST_DIRNAME/load.c" .
    cat >default.nix <<'NIX'
with import ./pkgs { };
rec {
  load = runCommand "load" { nativeBuildInputs = [ gcc ]; } "mkdir -p $out/bin; gcc ${./load.c} -ldl -o $out/bin/load";
  shell = mkShell { packages = [ load ]; };
  saxpy = examples.cuda-saxpy;
  onGpu = script: runCommand "check" { requiredSystemFeatures = [ "cuda" ]; drivers = builtins.getEnv "KILN_DRIVER_PATH"; } script;
  check = onGpu "${load}/bin/load >$out";
  smi = onGpu "nvidia-smi >$out || true";
}
NIX
    # These load no driver.
    export KILN_MIRRORS=file://$KILN_DEV_CACHE/mirror
    kiln build -f . load saxpy shell.devEnvironment --quiet
    ((EUID != 0)) || chown -R 4242:4242 "$SHARED"
}

teardown_file() {
    [[ ${SHARED-} ]] || return 0
    make_removable "$SHARED"
    rm -rf "$SHARED"
}

setup() {
    choose_sandbox
    cd "$SHARED/work" || return
}

teardown() {
    [[ ! -e /dev/nvidiactl ]]
}

as_user() {
    if ((EUID == 0)); then setpriv --reuid 4242 --regid 4242 --clear-groups "$@"; else "$@"; fi
}

# assert_loads ANSWER: in a program, a shell, a build, and through CUDA's runtime.
assert_loads() {
    assert_equal "$(as_user ./kiln run -f . load)" "$1"
    assert_equal "$(as_user ./kiln develop -f . shell -c load)" "$1"
    as_user ./kiln build -f . check -o checked
    assert_equal "$(<checked)" "$1"
    run -77 as_user ./kiln run -f . saxpy
}

@test "Debian's driver loads" {
    export KILN_DRIVER_PATH=$PWD/debian/lib
    assert_loads "$DEBIAN"
    assert_contains "$output" "no CUDA-capable device"
}

@test "cuda-compat's libcuda loads, beside the installed driver's NVML" {
    export KILN_DRIVER_PATH="$PWD/compat/lib $PWD/debian/lib"
    assert_loads "$COMPAT"
    assert_contains "$output" "no CUDA-capable device"
}

@test "a driver with a RUNPATH loads, whether or not that holds the host's C library" {
    local folder=0 runpath library
    for runpath in '$ORIGIN' /usr/lib/x86_64-linux-gnu; do
        export KILN_DRIVER_PATH=$PWD/runpath$((++folder))
        cp -a debian/lib "$KILN_DRIVER_PATH"
        for library in "$KILN_DRIVER_PATH"/*.so.*.*; do patchelf --set-rpath "$runpath" "$library"; done
        assert_loads "$DEBIAN"
        assert_contains "$output" "no CUDA-capable device"
    done
}

@test "nvidia-smi runs in a build, and gets as far as asking the kernel" {
    KILN_DRIVER_PATH=$PWD/debian/lib as_user ./kiln build -f . smi -o checked
    assert_contains "$(<checked)" "couldn't communicate with the NVIDIA driver"
}

@test "doctor names the release, and the missing GPU" {
    run -1 as_user ./kiln doctor --driver-path "compat/lib debian/lib"
    assert_contains "$output" "driver 595.45.04 at $PWD/compat/lib/libcuda.so.1, for CUDA up to 13.2"
    assert_contains "$output" "cuInit fails with error 100"
}
