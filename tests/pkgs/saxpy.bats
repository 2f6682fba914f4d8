# The main job: examples.cuda-saxpy, bit for bit the same whoever builds it and wherever.
load ../support/common
load ../support/hosts
load ../support/packages

setup_file() {
    use_packages
    SAXPY=$(umask 022 && TZ=UTC package examples.cuda-saxpy -j 1 --cores 1)
    # Other users cannot enter the tests' own folders.
    ELSEWHERE=$(mktemp -d "/tmp/kiln é.XXXXXX")
    export SAXPY ELSEWHERE
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
    make_removable "$ELSEWHERE"
    rm -rf "$ELSEWHERE"
}

# Root becomes an ordinary user, and an ordinary user becomes root of a namespace.
as_another_user() {
    if ((EUID == 0)); then
        chown -R 54321:54321 "$ELSEWHERE"
        setpriv --reuid 54321 --regid 54321 --clear-groups "$@"
    else
        unshare --map-root-user "$@"
    fi
}

@test "another user, store, time zone, umask and number of jobs give the same bits" {
    cp -r "$KILN" "$PROJECT/pkgs" "$ELSEWHERE"
    mkdir "$ELSEWHERE/mirror"
    kiln derivation show --recursive -f "$PROJECT/pkgs" examples.cuda-saxpy |
        grep -o 'conda-forge/[^"]*' | sort -u |
        (cd "$KILN_DEV_CACHE/mirror" && xargs cp --parents -t "$ELSEWHERE/mirror")
    cd "$ELSEWHERE"
    umask 077
    run -0 --separate-stderr as_another_user env -i HOME="$PWD" TZ=Asia/Kathmandu LC_ALL=C.UTF-8 \
        KILN_CONFIG=/dev/null ./kiln build -f pkgs examples.cuda-saxpy --print-out-paths \
        --store "$PWD/other store" --mirrors "file://$(jq -rn '$ENV.PWD | split("/") | map(@uri) | join("/")')/mirror" \
        -j 4 --cores 4
    assert_equal "$output" "$SAXPY"

    # The compilers and tools too, and not only the program.
    local path count=0
    for path in "other store"/nix/store/*/; do
        path=${path%/}
        assert_equal "$path $(kiln hash path "$path")" \
            "$path $(kiln hash path "$KILN_STORE/${path#*/}")"
        count=$((count + 1))
    done
    ((count > 20))
}

@test "a rebuild under varied conditions is identical" {
    package examples.cuda-saxpy --rebuild
}

@test "the traced sandbox gives the same bits" {
    prepare_refuse "$BATS_TEST_TMPDIR/bin"
    same_when_traced -f "$PROJECT/pkgs" examples.cuda-saxpy
}

@test "it holds code for sm_80 and sm_90" {
    assert_equal "$(cuda_targets "$SAXPY/bin/cuda-saxpy")" "sm_80 sm_90"
}

@test "its closure is at most 60 MiB and holds no compiler" {
    assert_equal "$(closure "$SAXPY" | sed 's/-[0-9.]*$//' | xargs)" \
        "_openmp_mutex cuda-cudart cuda-saxpy glibc libgcc libgomp libstdcxx"
    local size
    read -r _ size < <(kiln path-info --closure-size "$SAXPY")
    ((size > 0 && size <= 60 << 20))
}

@test "it is right on a GPU, and says so when there is none" {
    run kiln run -f "$PROJECT/pkgs" examples.cuda-saxpy
    if [[ -e /dev/nvidiactl || -e /dev/dxg ]]; then
        assert_equal "$status" 0
        assert_contains "$output" "elements are correct"
    else
        assert_equal "$status" 77
        [[ $output == *"no NVIDIA driver was found"* || $output == *"offers no usable GPU"* ]]
    fi
}

@test "NVIDIA's runtime finds the driver that is exposed to it" {
    # The stub is a real enough driver for the runtime to load it and name it.
    cp "$KILN_STORE$(package cuda.cudart)/lib/stubs/libcuda.so" "$BATS_TEST_TMPDIR/libcuda.so.1"
    run ! kiln run -f "$PROJECT/pkgs" examples.cuda-saxpy --driver-path "$BATS_TEST_TMPDIR"
    assert_contains "$output" "stub library"
}

@test "a second build has nothing to do, and needs no mirror" {
    KILN_MIRRORS=file:///nonexistent run -0 package examples.cuda-saxpy
    assert_equal "$output" "$SAXPY"
}
