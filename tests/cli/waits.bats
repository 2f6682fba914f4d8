#!/usr/bin/env bats
# Every wait says what it is for, has a limit, and ends with Ctrl-C or with another job's failure.

load ../support/common
load ../support/builds
load ../support/web

setup_file() { prepare_tools; }

setup() {
    isolate
    export no_proxy=127.0.0.1
    serve_web
    misbehave mute always silent
    packages <<NIX
  download = import <nix/fetchurl.nix> { url = "$WEB/mute"; sha256 = "$(printf %064d 0)"; };
  archive = derivation { name = "archive"; system = "builtin"; builder = "builtin:archive-1"; inherit download; };
  bad = make "bad" { } "sleep 0.3; exit 1";
  slow = make "slow" { } "echo started; sleep 600";
NIX
    echo text >file
}

teardown() {
    [[ ! ${HOLDER-} ]] || kill "$HOLDER"
    stop_web
    make_removable
}

# hold_byte FILE OFFSET locks it from another process, as a stopped kiln would.
hold_byte() {
    python3 -c 'import fcntl, sys, time
file = open(sys.argv[1], "r+")
fcntl.lockf(file, fcntl.LOCK_EX, 1, int(sys.argv[2]))
open("held", "w")
time.sleep(600)' "$@" 3>&- &
    HOLDER=$!
    wait_until test -e held
}

@test "built-in builders obey --timeout and --max-silent-time" {
    run -101 kiln build -f . download --timeout 1 --stalled-download-timeout 0
    assert_contains "$output" "timed out after 1 s"
    run -101 kiln build -f . archive --max-silent-time 1 --stalled-download-timeout 0
    assert_contains "$output" "timed out after 1 s of silence"
}

@test "another job's failure ends built-in builders" {
    run -100 timeout 60 kiln build -f . download archive bad --stalled-download-timeout 0
    assert_contains "$output" "-bad.drv' failed"
    assert_lacks "$output" "cannot download"
}

@test "a wait for the store's lock is announced, is limited, and ends with a signal" {
    kiln store gc
    hold_byte "$KILN_STORE/nix/var/kiln/locks" 1
    run -1 kiln store add file --lock-timeout 1
    assert_contains "$output" "gave up waiting for another kiln to finish writing to the store"
    kiln build -f . bad 2>said 3>&- &
    wait_until grep -q "^waiting for another kiln" said
    kill -TERM $!
    wait $! || assert_equal $? 143
}

@test "the wait for another process's build obeys --timeout" {
    kiln build -f . slow 3>&- &
    HOLDER=$!
    wait_until log_has slow started
    run -101 kiln build -f . slow --timeout 1
    assert_contains "$output" "of waiting for another process"
}

@test "git obeys the limit on silence over any transport, and leaves no process behind" {
    run -1 kiln eval --stalled-download-timeout 1 --expr "builtins.fetchGit { url = \"$WEB/mute.git\"; rev = \"$(printf %040d 1)\"; }"
    assert_contains "$output" "git has made no progress for 1 s"
    assert_requests mute 1
    # shellcheck disable=SC2016 # the script expands it
    printf '#!/bin/sh\necho $$ >%s/ssh.pid\nexec sleep 600\n' "$PWD" >ssh && chmod +x ssh
    GIT_SSH=$PWD/ssh run -1 kiln eval --stalled-download-timeout 1 --expr 'builtins.fetchGit "ssh://git.invalid/a"'
    assert_contains "$output" "git has made no progress"
    wait_until test ! -s "/proc/$(<ssh.pid)/exe"
}
