# For tests and benchmarks that stand in for other hosts.

# prepare_refuse FOLDER puts the program of refuse.c there, and the folder on PATH.
prepare_refuse() {
    mkdir -p "$1"
    cc -o "$1/refuse" "$(dirname "${BASH_SOURCE[0]}")/refuse.c" -lseccomp
    export PATH=$1:$PATH
}

# Succeeds if kiln finds that this kernel has Landlock.
has_landlock() {
    [[ $(kiln doctor --sandbox-kind traced) == *"which Landlock enforces"* ]]
}

# Call after `isolate`. A file that is run through a link named *_traced.bats gets the traced sandbox.
choose_sandbox() {
    export KILN_SANDBOX_KIND=namespaces
    [[ $BATS_TEST_FILENAME != *_traced.bats ]] || KILN_SANDBOX_KIND=traced
}

# same_when_traced ARGUMENT... builds again, as in Docker, what has been built in namespaces.
same_when_traced() {
    local said
    said=$(refuse docker kiln build --no-link --rebuild "$@" 2>&1) || { echo "$said" >&2 && return 1; }
    assert_contains "$said" "builds use the traced one"
    assert_contains "$said" bit-identical
}
