# Loaded by every bats file. Call `isolate` from `setup`.

bats_require_minimum_version 1.5.0

PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
KILN=${KILN:-$PROJECT/build/kiln}
# Resolved before `isolate` moves the home directory.
export KILN_DEV_CACHE=${KILN_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln-dev}

# Bash drops the status of `$(...)` in an argument, of `<(...)`, and of all but the end of a pipeline,
# so a check of their text could pass because the command had failed. Here any of them fails the
# test, at any depth. Where failure is expected, say so as anywhere else: `$(command || true)`.
set -o pipefail
trap 'exit 1' USR1
fail_if_output_is_read() {
    if ((BASH_SUBSHELL)) && [[ -p /dev/stdout && ! ${failure_is_expected-} ]]; then
        echo "line ${BASH_LINENO[0]}: the test reads the output of a command that failed: $BASH_COMMAND" >&2
        kill -USR1 $$
    fi
}
# Subshells inherit bats's ERR trap. It is set after this file is loaded, so only an alias adds to it.
shopt -s expand_aliases
alias bats_error_trap='bats_error_trap; fail_if_output_is_read'

# Gives the test an empty home, store and working directory, and none of the user's settings.
# From `setup_file`, pass "$BATS_FILE_TMPDIR".
isolate() {
    local root=${1:-$BATS_TEST_TMPDIR} variable
    for variable in "${!KILN_@}" "${!XDG_@}"; do
        [[ $variable == KILN_DEV_CACHE ]] || unset "$variable"
    done
    unset NIX_PATH NO_COLOR {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
    export HOME=$root/home KILN_STORE=$root/store KILN_CONFIG=/dev/null
    PATH=$(dirname "$KILN"):$PATH
    mkdir -p "$HOME" "$root/work"
    cd "$root/work" || return
}

# Call from `teardown`: an ordinary user cannot delete a store's read-only folders.
make_removable() {
    chmod -R u+rwX "${1:-$BATS_TEST_TMPDIR}"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2 && return 1; }
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

# assert_lacks TEXT PART
assert_lacks() {
    [[ $1 != *"$2"* ]] || { printf 'did not expect: %s\nin: %s\n' "$2" "$1" >&2 && return 1; }
}

# count_lines [GREP FLAG...] PATTERN [FILE] prints how many match. Unlike for grep, none is no failure.
count_lines() {
    grep --count "$@" || (($? == 1))
}

# without_namespaces COMMAND... runs it as an ordinary user whom the kernel refuses a user namespace.
without_namespaces() {
    bwrap --dev-bind / / --unshare-user --disable-userns --uid 1000 --gid 1000 --cap-drop ALL -- "$@"
}

# skip_if_sanitized REASON
skip_if_sanitized() {
    [[ $(ldd "$KILN") != *lib[at]san* ]] || skip "$1"
}

# wait_until COMMAND... retries for up to 30 seconds.
wait_until() {
    local deadline=$((SECONDS + 30)) failure_is_expected=1
    until "$@"; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.05
    done
}
