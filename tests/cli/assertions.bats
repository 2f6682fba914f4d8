# The tests' own guard: a check must not pass because the command whose output it reads has failed.
# shellcheck disable=SC2016 # The inner tests expand these.
load ../support/common

# outcomes BODY... runs each as a test, and prints "ok" or "not" for each.
outcomes() {
    local body number=0
    {
        printf 'load %q\n' "$PROJECT/tests/support/common"
        for body; do printf '@%s %s {\n%s\n}\n' test $((++number)) "$body"; done
    } >"$BATS_TEST_TMPDIR/inner.bats"
    { "$BATS_ROOT/bin/bats" --tap "$BATS_TEST_TMPDIR/inner.bats" || true; } | grep -oE '^(ok|not)' | xargs
}

@test "a failure fails the test wherever its output goes" {
    run -0 outcomes 'assert_lacks "$(false)" a' 'assert_lacks "$(echo "$(env false)")" a' \
        'assert_equal "$(false | sort)" ""' '[[ ! $(false) ]]' 'diff <(false) /dev/null' \
        'for _ in $(false; echo); do :; done'
    assert_equal "$output" "not not not not not not"
}

@test "a failure that the test expects does not" {
    run -0 outcomes 'assert_lacks "$(false || true)" a' 'a=$(false) || true' 'run -1 false' \
        'assert_equal "$(count_lines a /dev/null)" 0' 'f() { (($(echo 0; false) == 0)); }; wait_until f'
    assert_equal "$output" "ok ok ok ok ok"
}
