# Lending the host's GPU driver, with mocks of it laid out as each kind of host does.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # Scripts expand their own variables; each test is a subshell.

load ../support/common
load ../support/builds
load ../support/driver

LENT=/nix/var/kiln/driver/lib

setup_file() {
    prepare_tools
    cc -D_GNU_SOURCE -Wl,--disable-new-dtags,-rpath,$LENT -o "$TOOLS/bin/open-driver" \
        "$BATS_TEST_DIRNAME/fixtures/open_driver.c"
}

setup() {
    isolate
    packages <<'NIX'
program = name: make name { } "mkdir -p $out/bin; ln -s ${tools}/bin/${name} $out/bin";
open = program "open-driver";
sh = program "sh";
look = features: make "look" { requiredSystemFeatures = features; }
  "{ ls /dev /dev/dri /sys; cd /nix/var/kiln/driver/lib && ls && wc -c libcuda.so.1; } >$out || true";
plain = look [ ];
cuda = look [ "cuda" ];
rocm = look [ "rocm" ];
NIX
}

teardown() {
    make_removable
}

# assert_lent SCRIPT lays out a host with SCRIPT, where programs must get the driver and nothing else.
assert_lent() {
    run -0 --separate-stderr in_private_mounts "$1
        kiln run -f . open --quiet
        unshare --map-user=4242 --map-group=4242 kiln run -f . sh --quiet -- -c 'echo \$(ls $LENT)'"
    assert_equal "$output" "$LENT/libcuda.so.1 550.54.15
libcuda.so.1 libcuda.so.550.54.15 libnvidia-gpucomp.so.550.54.15"
    assert_equal "$stderr" ""
}

# cache_with FOLDER [FLAG...] prints a script that makes the loader's cache list that folder first.
cache_with() {
    echo "mount -t tmpfs none /var/cache
        /sbin/ldconfig -X -C $PWD/cache ${*:2} $PWD/$1; mount --bind cache /etc/ld.so.cache"
}

# with_devices COMMAND... runs it where NVIDIA's and AMD's devices seem to exist.
with_devices() {
    local device mocks=()
    for device in nvidiactl nvidia0 kfd dri/renderD128 dri/card0; do
        mocks+=(--dev-bind /dev/zero "/dev/$device")
    done
    bwrap --unshare-user --dev-bind / / --dev /dev "${mocks[@]}" "$@"
}

@test "Debian: the loader's cache leads through alternatives to a folder of the driver's own" {
    install_driver lib/nvidia/current
    ln -s "$PWD/lib/nvidia/current/libcuda.so.1" alternative
    ln -s "$PWD/alternative" lib/libcuda.so.1
    assert_lent "$(cache_with lib)"
}

@test "Fedora: the driver lies among all other libraries; the cache may have the older format" {
    install_driver lib64
    assert_lent "$(cache_with lib64)"
    assert_lent "$(cache_with lib64 -c compat)"
}

@test "NixOS: links lead from /run/opengl-driver" {
    install_driver package/lib
    assert_lent "mount -t tmpfs none /run; mkdir -p /run/opengl-driver/lib
        ln -s $PWD/package/lib/* /run/opengl-driver/lib"
}

@test "WSL: there is no device and no entry in the cache" {
    install_driver windows/wsl/lib
    assert_lent "mount -t overlay -o lowerdir=$PWD/windows:/usr/lib none /usr/lib"
}

@test "a toolkit's stub is not taken for the driver" {
    install_driver toolkit/stubs 100.0
    install_driver real
    assert_lent "export KILN_DRIVER_PATH='toolkit/stubs real'"
}

@test "an upgrade shows at the next run, even inside an older one, and builds nothing" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    install_driver new 560.28.03
    kiln build -f . open sh
    run -0 kiln run -f . sh -- -c "$KILN run -f . open; rm -r lib; mv new lib; $KILN run -f . open"
    assert_equal "$output" "$LENT/libcuda.so.1 550.54.15"$'\n'"$LENT/libcuda.so.1 560.28.03"
    run -0 kiln run -f . open
    assert_equal "$output" "$LENT/libcuda.so.1 560.28.03"
}

@test "with --store / the driver is exposed without a namespace" {
    install_driver old
    install_driver new 560.28.03
    local entry host=()
    for entry in /*; do [[ $entry == /nix ]] || host+=(--dev-bind-try "$entry" "$entry"); done
    run -0 --separate-stderr bwrap --unshare-user --disable-userns "${host[@]}" --chdir "$PWD" bash -ec '
        export KILN_STORE=/ KILN_SANDBOX=false
        kiln run -f . open --driver-path old
        kiln run -f . open --driver-path new
        ls /nix/var/kiln/driver/lib'
    assert_equal "${lines[1]}" "$LENT/libcuda.so.1 560.28.03"
    assert_lacks "${lines[*]:1}" 550.54.15
}

@test "a driver that needs a newer glibc is named, with both versions" {
    echo 'GLIBC_2.99 { global: future; };' >versions
    cc -shared -x c - -Wl,--version-script=versions -o libfuture.so <<<'void future(void) {}'
    echo 'void future(void); void call(void) { future(); }' >call.c
    install_driver lib 550.54.15 call.c -L. -lfuture
    local message="'$PWD/lib/libcuda.so.1' needs glibc 2.99, but the pinned glibc is"
    message+=" $(kiln eval --raw -f "$PROJECT/pkgs" glibc.version)"
    run -1 kiln run -f . open --driver-path lib
    assert_contains "$output" "$message"
    run -1 kiln doctor --driver-path lib
    assert_contains "$output" "$message"
}

@test "with no driver, a GPU program, a GPU build and doctor say so" {
    export KILN_DRIVER_PATH=$PWD
    run kiln run -f . open
    assert_contains "$output" "'open-driver' uses CUDA, but this machine has no NVIDIA driver"
    run -0 kiln run -f . sh --quiet -- -c true
    assert_equal "$output" ""
    run -1 kiln build -f . cuda
    assert_contains "$output" "has no driver for it"
    run -1 kiln doctor
    assert_contains "$output" "no NVIDIA driver"
}

@test "a build gets the driver and the devices only if it asks" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    with_devices kiln build -f . plain cuda rocm
    assert_equal "$(count_lines -E 'nvidia|kfd|dri|cuda|^/sys' result)" 0
    assert_equal "$(grep -E 'nvidia|kfd|render|card|hostonly|^devices' result-1 | xargs)" \
        "kfd nvidia0 nvidiactl renderD128 devices libnvidia-gpucomp.so.550.54.15"
    assert_contains "$(<result-1)" "$(cd lib; wc -c libcuda.so.1)"
    grep -q kfd result-2
}

@test "doctor reports the driver, its GPUs, and whether it suits each pinned CUDA" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    run -0 kiln doctor
    assert_contains "$output" "driver 550.54.15 at $PWD/lib/libcuda.so.1, for CUDA up to 12.4"
    assert_contains "$output" "Mock 0 (sm_90)"
    assert_contains "$output" "ok       cuda 12.4"
    MOCK_CUDA_VERSION=12020 run -0 kiln doctor
    assert_contains "$output" "ok       cuda 12.2"
    assert_contains "$output" "warning  cuda 12.4"
    MOCK_CUDA_VERSION=11080 run -1 kiln doctor
    assert_contains "$output" "problem  cuda 12.2"
    MOCK_CUDA_STATUS=803 run -1 kiln doctor
    assert_contains "$output" "the next reboot"
    MOCK_CUDA_STATUS=-1 run -1 kiln doctor
    assert_contains "$output" "the driver crashed"
}

@test "doctor reports AMD's GPUs" {
    mkdir -p nodes/{0,1,2}
    echo 'gfx_target_version 0' >nodes/0/properties
    printf 'simd_count 416\ngfx_target_version 90010\n' >nodes/1/properties
    echo 'gfx_target_version 110000' >nodes/2/properties
    run with_devices --tmpfs /sys --bind nodes /sys/class/kfd/kfd/topology/nodes kiln doctor --json
    assert_equal "$(jq -r '.[-3:][].detail' <<<"$output")" $'driver from the kernel\ngfx90a\ngfx1100'
}
