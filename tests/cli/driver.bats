# Exposing the host's GPU driver, with mocks of it laid out as each kind of host does.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # Scripts expand their own variables; each test is a subshell.

load ../support/common
load ../support/builds
load ../support/driver
load ../support/hosts

EXPOSED=/nix/var/kiln/driver/lib

setup_file() {
    prepare_tools
    cc -D_GNU_SOURCE -Wl,--disable-new-dtags,-rpath,$EXPOSED -o "$TOOLS/bin/open-driver" \
        "$BATS_TEST_DIRNAME/fixtures/open_driver.c"
}

setup() {
    isolate
    choose_sandbox
    packages <<'NIX'
program = name: make name { } "mkdir -p $out/bin; ln -s ${tools}/bin/${name} $out/bin";
open = program "open-driver";
sh = program "sh";
look = features: make "look" { requiredSystemFeatures = features; }
  "{ ls /dev /dev/dri /sys; cd /nix/var/kiln/driver/lib && ls && wc -c libcuda.so.1; } >$out || true";
plain = look [ ];
cuda = look [ "cuda" ];
rocm = look [ "rocm" ];
allotted = make "allotted" { requiredSystemFeatures = [ "gpu" ]; }
  "echo $(ls /dev /dev/dri | grep -E '^(nvidia|renderD)[0-9]') $(env | grep _VISIBLE_ | sort) >$out";
NIX
}

teardown() {
    make_removable
}

# assert_exposed SCRIPT lays out a host with SCRIPT, where programs must get the driver and nothing else.
assert_exposed() {
    run -0 --separate-stderr in_private_mounts "$1
        kiln run -f . open --quiet
        unshare --map-user=4242 --map-group=4242 kiln run -f . sh --quiet -- -c 'echo \$(ls $EXPOSED)'"
    assert_equal "$output" "$EXPOSED/libcuda.so.1 550.54.15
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

# describe_nvidia ADDRESS MINOR MODEL adds a GPU to what on_described_host shows as /proc/driver.
describe_nvidia() {
    mkdir -p "proc/nvidia/gpus/$1"
    printf 'Model: \t\t %s\nGPU UUID: \t GPU-%s%s-abcd\nDevice Minor: \t %s\n' "$3" "$2" "$2" "$2" \
        >"proc/nvidia/gpus/$1/information"
}

# on_described_host BWRAP-ARGUMENT... runs a command there, as an ordinary user, with an empty /dev.
on_described_host() {
    mkdir -p proc whole
    # The kernel gives a sandbox a new /proc only while a whole one is in sight.
    unshare --map-root-user --pid --fork --mount-proc sh -ec '
        mount -t proc proc whole; mount --bind proc /proc/driver
        exec bwrap --unshare-user --uid 4242 --dev-bind / / --dev /dev "$@"' sh "$@"
}

# allotted 'DEVICE...' [NAME=VALUE...] prints the GPUs and the variables that a build gets there.
allotted() {
    local device host=()
    for device in $1; do host+=(--dev-bind /dev/zero "/dev/$device"); done
    [[ ! -d nodes ]] || host+=(--tmpfs /sys --bind nodes /sys/class/kfd/kfd/topology/nodes)
    mkdir -p lib && touch lib/libcuda.so.1
    on_described_host "${host[@]}" env "${@:2}" \
        kiln build -f . allotted --quiet --driver-path lib --store "$(mktemp -dp "$PWD")" && cat result
}

@test "Debian: the loader's cache leads through alternatives to a folder of the driver's own" {
    install_driver lib/nvidia/current
    ln -s "$PWD/lib/nvidia/current/libcuda.so.1" alternative
    ln -s "$PWD/alternative" lib/libcuda.so.1
    assert_exposed "$(cache_with lib)"
}

@test "Fedora: the driver lies among all other libraries; the cache may have the older format" {
    install_driver lib64
    assert_exposed "$(cache_with lib64)"
    assert_exposed "$(cache_with lib64 -c compat)"
}

@test "NixOS: links lead from /run/opengl-driver" {
    install_driver package/lib
    assert_exposed "mount -t tmpfs none /run; mkdir -p /run/opengl-driver/lib
        ln -s $PWD/package/lib/* /run/opengl-driver/lib"
}

@test "WSL: there is no device and no entry in the cache" {
    install_driver windows/wsl/lib
    assert_exposed "mount -t overlay -o lowerdir=$PWD/windows:/usr/lib none /usr/lib"
}

@test "a toolkit's stub is not taken for the driver" {
    install_driver toolkit/stubs 100.0
    install_driver real
    assert_exposed "export KILN_DRIVER_PATH='toolkit/stubs real'"
}

@test "cuda-compat gives libcuda, and the installed driver the rest" {
    install_driver compat 580.65.06
    install_driver system
    ln -s libcuda.so.1 system/libcuda.so
    cc -shared -nostdlib -x c /dev/null -Wl,-soname,libnvidia-ml.so.1 -o system/libnvidia-ml.so.1
    local path
    for path in "" compat "compat system"; do
        run -0 in_private_mounts "$(cache_with system "$PWD/compat")
            kiln run -f . sh --quiet --driver-path '$path' -- -c 'cd $EXPOSED; readlink libcuda.so.1
                readlink libnvidia-ml.so.1; readlink libcuda.so || true'"
        assert_equal "$output" "$PWD/compat/libcuda.so.1"$'\n'"$PWD/system/libnvidia-ml.so.1"
    done
}

@test "a driver with a RUNPATH of its own still finds the program's libraries, and its siblings" {
    export KILN_DRIVER_PATH=$PWD/lib
    mkdir private
    cc -shared -nostdlib -x c /dev/null -o private/libprivate.so
    install_driver lib 550.54.15 -Wl,--enable-new-dtags,-rpath,'$ORIGIN/../private' \
        -Wl,--no-as-needed -Lprivate -lprivate
    run -0 kiln run -f . open --quiet
    assert_equal "$output" "$EXPOSED/libcuda.so.1 550.54.15"
    kiln run -f . sh -- -c "[ $EXPOSED/libcuda.so.1 -ef $EXPOSED/libcuda.so.550.54.15 ]"
    install_driver lib 560.28.03 -Wl,--enable-new-dtags,-rpath,/nonexistent
    run -0 kiln run -f . open --quiet
    assert_equal "$output" "$EXPOSED/libcuda.so.1 560.28.03"
}

@test "nvidia-modprobe runs outside kiln's namespaces, for the devices that are missing" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    describe_nvidia 0000:07:00.0 2 H100
    mkdir bin host
    local program
    for program in bash readlink touch; do ln -s "$PWD/host/$program" bin; done
    cat >bin/nvidia-modprobe <<SCRIPT
#!/bin/bash
echo "\$*" \$(readlink /proc/self/ns/{user,mnt}) >>$PWD/calls
case \$* in *-u) touch /dev/nvidia-uvm ;; *255) touch /dev/nvidiactl ;; *) touch /dev/nvidia\$2 ;; esac
SCRIPT
    chmod +x bin/nvidia-modprobe
    local command here
    for command in "run -f . open" doctor "build -f . cuda"; do
        rm -f calls
        here=$(on_described_host --bind /usr/bin "$PWD/host" --bind bin /usr/bin bash -ec "
            echo \$(readlink /proc/self/ns/{user,mnt}); kiln $command >&2; kiln $command >&2")
        assert_equal "$(<calls)" "-c 255 $here"$'\n'"-c 2 $here"$'\n'"-c 0 -u $here"
    done
    grep -q nvidia-uvm result
}

@test "an upgrade shows at the next run, even inside an older one, and builds nothing" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    install_driver new 560.28.03
    kiln build -f . open sh
    run -0 kiln run -f . sh -- -c "$KILN run -f . open; rm -r lib; mv new lib; $KILN run -f . open"
    assert_equal "$output" "$EXPOSED/libcuda.so.1 550.54.15"$'\n'"$EXPOSED/libcuda.so.1 560.28.03"
    run -0 kiln run -f . open
    assert_equal "$output" "$EXPOSED/libcuda.so.1 560.28.03"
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
    assert_equal "${lines[1]}" "$EXPOSED/libcuda.so.1 560.28.03"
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

@test "a build gets only the job's NVIDIA GPUs, renumbered" {
    local all="nvidia0 nvidia1 nvidia2 nvidia10" visible=CUDA_VISIBLE_DEVICES
    assert_equal "$(allotted "$all")" "nvidia0 nvidia1 nvidia10 nvidia2"
    assert_equal "$(allotted "$all" $visible=2)" "nvidia2 $visible=0"
    assert_equal "$(allotted "$all" $visible='3, 1,-1,0')" "nvidia1 nvidia10 $visible=1,0"
    assert_equal "$(allotted "$all" $visible=)" "$visible="
    # A container's only GPU is its first.
    assert_equal "$(allotted nvidia5 $visible=0)" "nvidia5 $visible=0"
}

@test "GPUs are counted in the order of the bus, and where kiln cannot tell, CUDA chooses" {
    local all="nvidia0 nvidia1" visible=CUDA_VISIBLE_DEVICES
    describe_nvidia 0000:0b:00.0 1 H100
    describe_nvidia 0000:48:00.0 0 H100
    assert_equal "$(allotted "$all" $visible=0)" "nvidia1 $visible=0"
    assert_equal "$(allotted "$all" $visible=GPU-00)" "nvidia0 $visible=0"
    assert_equal "$(allotted "$all" $visible=MIG-1234)" "$all $visible=MIG-1234"
    describe_nvidia 0000:48:00.0 0 T4
    assert_equal "$(allotted "$all" $visible=1)" "$all $visible=1"
    assert_equal "$(allotted "$all" $visible=1 CUDA_DEVICE_ORDER=PCI_BUS_ID)" "nvidia0 $visible=0"
}

@test "a build gets only the job's AMD GPUs" {
    local all="kfd dri/renderD128 dri/renderD129 dri/renderD130"
    mkdir -p nodes/{0,2,10}
    echo 'drm_render_minor 0' >nodes/0/properties
    printf 'drm_render_minor 130\nunique_id 255\n' >nodes/2/properties
    echo 'drm_render_minor 129' >nodes/10/properties
    assert_equal "$(allotted "$all")" "renderD129 renderD130"
    assert_equal "$(allotted "$all" HIP_VISIBLE_DEVICES=1)" "renderD129 HIP_VISIBLE_DEVICES=0"
    assert_equal "$(allotted "$all" ROCR_VISIBLE_DEVICES=1,GPU-00000000000000ff HIP_VISIBLE_DEVICES=1)" \
        "renderD129 renderD130 HIP_VISIBLE_DEVICES=1 ROCR_VISIBLE_DEVICES=1,0"
}

@test "where mounts cover /proc, as NVIDIA's runtime does, only a GPU build reads /proc/driver" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    describe_nvidia 0000:07:00.0 0 H100
    packages <<<'look = features: make "look" { requiredSystemFeatures = features; }
        "cat /proc/driver/nvidia/gpus/*/information >$out || true"; plain = look [ ]; cuda = look [ "cuda" ];'
    [[ $KILN_SANDBOX_KIND == traced ]] || KILN_SANDBOX_KIND=auto
    in_private_mounts "mount --bind proc /proc/driver; kiln build -f . plain cuda"
    assert_equal "$(<result)" ""
    assert_contains "$(<result-1)" H100
}

@test "a build can name its threads, without which the driver does not start" {
    packages <<<'named = make "named" { } "echo cuda >/proc/self/task/$$/comm; touch $out";'
    kiln build -f . named
}

@test "a GPU build has /sys where a part of it is covered, and cannot write there" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    packages <<<'sys = make "sys" { requiredSystemFeatures = [ "gpu" ]; }
        "cat /sys/devices/system/cpu/online >$out; touch /sys/module/new 2>>$out || true";'
    in_private_mounts "mount -t tmpfs -o ro none /sys/firmware; mount -t tmpfs none /sys/module; kiln build -f . sys"
    assert_contains "$(<result)" "$(</sys/devices/system/cpu/online)"$'\ntouch: /sys/module/new: '
}

@test "a GPU build can run the host's nvidia-smi, which finds the driver" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    mkdir bin && cc -D_GNU_SOURCE -o bin/nvidia-smi "$BATS_TEST_DIRNAME/fixtures/open_driver.c"
    packages <<<'smi = make "smi" { requiredSystemFeatures = [ "cuda" ]; } "nvidia-smi >$out";
        plain = make "plain" { } "nvidia-smi >$out";'
    kiln build -f . smi
    assert_equal "$(<result)" "$EXPOSED/libcuda.so.1 550.54.15"
    run -100 kiln build -f . plain
}

@test "a GPU build reaches the pipes of MPS, and is said to" {
    export KILN_DRIVER_PATH=$PWD/lib CUDA_MPS_PIPE_DIRECTORY=$PWD/pipes CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=25
    install_driver lib
    mkdir pipes && touch pipes/control
    packages <<<'client = features: make "client" { requiredSystemFeatures = features; }
        "echo $CUDA_MPS_ACTIVE_THREAD_PERCENTAGE | tee $out >>$CUDA_MPS_PIPE_DIRECTORY/control";
        cuda = client [ "cuda" ]; plain = client [ ];'
    run -100 kiln build -f . plain
    run -0 kiln build -f . cuda
    assert_contains "$output" "MPS is running"
    assert_equal "$(<pipes/control)" 25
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
    assert_contains "$output" "absent   cuda 13.2"
    MOCK_CUDA_VERSION=11080 run -1 kiln doctor
    assert_contains "$output" "problem  cuda 12.2"
    MOCK_CUDA_STATUS=803 run -1 kiln doctor
    assert_contains "$output" "the next reboot"
    MOCK_CUDA_STATUS=-1 run -1 kiln doctor
    assert_contains "$output" "the driver crashed"
}

@test "doctor --gpu runs a kernel, and checks every element of its result" {
    export KILN_DRIVER_PATH=$PWD/lib
    install_driver lib
    run -0 kiln doctor --gpu
    assert_contains "$output" "ok       kernel     GPU 0: a kernel ran"
    MOCK_CUDA_IDLE_THREADS=1 run -1 kiln doctor --gpu
    assert_contains "$output" "problem  kernel     GPU 0: element 16383 of the result"
    MOCK_CUDA_KERNEL_STATUS=700 run -1 kiln doctor --gpu
    assert_contains "$output" "cuCtxSynchronize fails with error 700"
    MOCK_CUDA_KERNEL_STATUS=700 run -0 kiln doctor
    MOCK_CUDA_STATUS=100 run -1 kiln doctor --gpu
    assert_contains "$output" "there is no NVIDIA GPU to run one on"
}

@test "doctor reports AMD's GPUs" {
    mkdir -p nodes/{0,1,2}
    echo 'gfx_target_version 0' >nodes/0/properties
    printf 'simd_count 416\ngfx_target_version 90010\n' >nodes/1/properties
    echo 'gfx_target_version 110000' >nodes/2/properties
    run with_devices --tmpfs /sys --bind nodes /sys/class/kfd/kfd/topology/nodes kiln doctor --json
    assert_equal "$(jq -r '.[-3:][].detail' <<<"$output")" $'driver from the kernel\ngfx90a\ngfx1100'
}
