# All that pkgs/ builds is the same in both kinds of sandbox. The second build is traced as in Docker,
# so its addresses are random, and it has a rebuild's other variations. CI's samples are in
# pkgs/saxpy.bats and python/wheels.bats.

load ../support/common
load ../support/hosts
load ../support/packages

# One needs a GPU, and the others archives that no registry has.
LEFT_OUT='[.]onGpu|^cuda[.]12[.]3[.]'

setup_file() {
    use_packages
    prepare_refuse "$BATS_FILE_TMPDIR/bin"
    kiln eval --raw -f "$PROJECT/tests/pkgs/everything.nix" |
        grep -vE "$LEFT_OUT|devEnvironment" >"$BATS_FILE_TMPDIR/everything"
    touch "$BATS_FILE_TMPDIR/compared"
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# Prints the derivations at and below those on standard input that run in a sandbox.
sandboxed() {
    xargs kiln derivation show --recursive | jq -r '.derivations | to_entries[]
        | select(.value.builder | startswith("builtin:") | not) | "/nix/store/\(.key)^*"' | sort -u
}

# compare PATTERN takes the attributes that match, but nothing that an earlier test has taken.
compare() {
    local derivations derivation
    derivations=$(grep -E "^($1)" "$BATS_FILE_TMPDIR/everything" | cut -d' ' -f2 | sandboxed |
        grep -vxFf "$BATS_FILE_TMPDIR/compared")
    echo "$derivations" >>"$BATS_FILE_TMPDIR/compared"
    for derivation in $derivations; do
        kiln build "$derivation" --no-link --sandbox-kind namespaces
        same_when_traced "$derivation"
        echo "# ${derivation:44:-6}" >&3
    done
}

@test "C and CUDA programs" {
    compare 'examples.(hello|cuda-saxpy|nvrtc-saxpy)|cuda[.]'
}

@test "wheels" {
    compare 'examples.(cuda-wheel|release)'
}

@test "HIP programs and hipSPARSE" {
    compare 'examples.hip|hipsparse'
}

@test "UCX" {
    compare ucx
}

@test "MLIR, IREE and TVM" {
    compare 'examples.(mlir|iree)|tvm'
}

@test "all else, which is kiln itself at least" {
    compare ''
}
