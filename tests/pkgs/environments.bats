# Shells made of real packages from conda-forge, PyPI and Debian.
# bats file_tags=ordinary-user
load ../support/common
load ../support/packages

setup_file() {
    use_packages
    unset "${!PYTHON@}"
    export PACKAGES=$BATS_TEST_DIRNAME/environment
    package withoutNumpy
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

develop() {
    kiln develop -f "$PACKAGES" default -c "$@"
}

@test "adding a wheel unpacks it and the C++ library that it expects, and nothing else" {
    run -0 package default
    assert_equal "$(sed -n "s/^building '[^-]*-\([a-z-]*[a-z]\).*/\1/p" <<<"$output" | sort -u | xargs)" \
        "libstdcxx numpy shell-environment shell-prefix"
}

@test "Python imports wheels and conda packages, and loads nothing from the host" {
    run -0 --separate-stderr develop python -c '
import numpy, pygments, sqlite3, ssl, zoneinfo
zoneinfo.ZoneInfo("Asia/Kathmandu")
print(round(numpy.linalg.det(numpy.eye(3) * 2)))
print([line for line in open("/proc/self/maps") if ".so" in line and " /nix/store/" not in line])'
    assert_equal "$output" $'8\n[]'
    [[ $(find "$HOME/.cache/kiln/bytecode" -path '*/numpy/*' -name '*.pyc') ]]
}

@test "entry points and Debian's programs run" {
    assert_contains "$(develop numpy-config --cflags)" /nix/store/
    assert_contains "$(develop sh -c 'command -v jq')" /nix/store/
    assert_equal "$(develop jq -n '"a1" | test("[0-9]")')" true
    assert_contains "$(kiln shell -f "$PACKAGES" pygments -c pygmentize -V)" "Pygments version"
}

@test "an extension compiled by hand finds a locked library" {
    cd "$BATS_TEST_TMPDIR"
    cat >answer.c <<'C'
#include <Python.h>
#include <bzlib.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "answer"};
PyMODINIT_FUNC PyInit_answer(void)
{
    module.m_doc = BZ2_bzlibVersion();
    return PyModule_Create(&module);
}
C
    # shellcheck disable=SC2016 # The shell inside expands it.
    develop sh -c 'cc -shared -fPIC $(python3-config --includes) answer.c -lbz2 -o answer.so'
    assert_contains "$(develop python -c 'import answer; print(answer.__doc__)')" 1.0.8
}

@test "conda-forge's own compiler links a program" {
    cd "$BATS_TEST_TMPDIR"
    printf '#include <iostream>\nint main() { std::cout << 42; }\n' >main.cpp
    run -0 --separate-stderr kiln develop -f "$PACKAGES" condaCompiler \
        -c sh -c 'x86_64-conda-linux-gnu-g++ main.cpp && ./a.out'
    assert_equal "$output" 42
}

@test "a second store gets the same bits from the lock" {
    hashes() {
        kiln path-info --recursive --json "$(package default^out)" | grep -o '"narHash": *"[^"]*"'
    }
    local first
    first=$(hashes)
    [[ $first ]]
    assert_equal "$(umask 077; KILN_STORE=$BATS_FILE_TMPDIR/second hashes)" "$first"
}
