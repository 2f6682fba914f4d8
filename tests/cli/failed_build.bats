# kiln build --shell-on-failure. As failed_build_traced.bats, this file tests the traced sandbox.
# shellcheck disable=SC2016 # Scripts expand their own variables.

load ../support/common
load ../support/builds
load ../support/hosts

setup_file() {
    prepare_tools
}

setup() {
    isolate
    choose_sandbox
    packages <<'NIX'
note = builtins.toFile "note" "an input";
broken = make "broken" { inherit note; } "echo work >left; echo half >$out; echo the reason; exit 3";
dependent = make "dependent" { inherit broken; } "touch $out";
sound = make "sound" { } "touch $out";
slow = make "slow" { } "touch begun; sleep 60";
NIX
}

teardown() {
    make_removable
}

# debug ATTRIBUTE [FLAG...]
debug() {
    kiln build -f . --no-link --shell-on-failure "$@"
}

@test "the shell has the builder's files, variables and confinement, and stores nothing" {
    run -100 debug dependent <<<"echo \$name \$PWD \$(cat left \$out \$note); ls $PWD || echo hidden; exit 0"
    assert_contains "${output%%opening a shell*}" "the reason"
    assert_contains "$output" "broken /build work half an input"
    assert_contains "$output" hidden
    assert_not_stored broken
    assert_equal "$(find "$KILN_STORE" -name left)" ""
}

@test "--keep-failed keeps what was done in the shell" {
    run -100 debug broken --keep-failed <<<'echo mended >left'
    assert_equal "$(<"$KILN_STORE/nix/var/kiln/kept/broken-1/build/left")" mended
}

@test "a builder that timed out gets a shell with no time limit" {
    run -101 debug slow --timeout 1 <<<'sleep 1.2; echo found $(ls)'
    assert_contains "$output" "found begun"
}

@test "there is no shell after a success, or without a sandbox" {
    run -0 debug sound <<<'echo opened'
    assert_lacks "$output" opened
    run -1 debug broken --no-sandbox </dev/null
    assert_contains "$output" "cannot be combined"
}

@test "on a terminal, it has one of its own, where Ctrl-C stops a command and not kiln" {
    : >screen
    keys() {
        wait_until grep -q 'opening a shell' screen
        echo 'echo size $(stty size) >/dev/stderr; sh -c "echo sleep\"\"ing; exec sleep 60"'
        wait_until grep -q sleeping screen
        printf '\3'
        wait_until grep -q '\^C' screen
        echo 'echo status $? >/dev/tty; exit'
        wait_until grep -q restored screen
    }
    keys | script -qfec 'stty rows 31 cols 91; before=$(stty -g); kiln build -f . broken --shell-on-failure
        echo ended $?; [ "$before" = "$(stty -g)" ] && echo restored' screen >/dev/null
    assert_contains "$(<screen)" "size 31 91"
    assert_contains "$(<screen)" "status 130"
    assert_contains "$(<screen)" "ended 100"
}
