load ../support/common

setup() {
    isolate
}

teardown() {
    [[ ! -e $BATS_TEST_TMPDIR/tmux ]] || terminal kill-server || true
    make_removable
}

# session LINE... feeds the lines to a repl that has no terminal.
session() {
    printf '%s\n' "$@" | kiln repl --quiet
}

terminal() {
    tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

screen_shows() {
    terminal capture-pane -p | grep -E -- "$1" >/dev/null
}

at_prompt() {
    [[ $(terminal capture-pane -p | grep . | tail -n 1) == "kiln>" ]]
}

# enter KEY... types at the prompt, once there is one.
enter() {
    wait_until at_prompt
    terminal send-keys "$@"
}

@test "variables are lazy, and later ones see earlier ones" {
    run -0 session 'a = 2' 'unused = throw "no"' 'a = a * 3;' 'a == 6' ':t a' ':p "x\ny"'
    assert_equal "$output" $'true\nan integer\nx\ny'
}

@test "an unfinished expression continues on the next line" {
    run -0 session 'let a = [' '  1' ']; in' 'builtins.head a'
    assert_equal "$output" 1
}

@test "a mistake is reported, the session goes on, and a script fails" {
    run -1 session 'nothing' ':nonsense' '6 * 7'
    assert_contains "$output" "undefined variable 'nothing'"
    assert_contains "$output" "there is no command ':nonsense'"
    assert_equal "${lines[-1]}" 42
}

@test ":doc shows a builtin's text and the comment above a function" {
    printf '{\n  # Twice as much.\n  double = x: 2 * x;\n}\n' >"my lib.nix"
    run -0 session ':doc builtins.substring' ':l my lib.nix' ':doc double'
    assert_contains "$output" 'builtins.substring start length string'
    assert_contains "$output" 'my lib.nix:3:'
    assert_equal "${lines[-1]}" 'Twice as much.'
}

@test ":b builds a derivation" {
    printf content >source
    run -0 session "d = derivation { name = \"f\"; system = \"builtin\"; builder = \"builtin:fetchurl\";" \
        "url = \"file://$PWD/source\"; outputHashAlgo = \"sha256\"; outputHash = \"$(sha256sum source | cut -c-64)\"; }" \
        ':b d'
    assert_equal "$(<"$KILN_STORE${lines[-1]}")" content
}

@test "a terminal has completion, reloading, Ctrl-C and a history that lasts" {
    echo '{ toolkit.version = 1; }' >set.nix
    terminal new-session -d -x 100 -y 60 'kiln repl -f set.nix; kiln repl'
    enter 'toolk' Tab '.v' Tab ' + 100' Enter
    wait_until screen_shows '^101$'

    echo '{ toolkit.version = 2; }' >set.nix
    enter ':r' Enter
    wait_until screen_shows '^kiln> :r$'
    enter Up Up Enter
    wait_until screen_shows '^102$'

    enter 'dropped'
    wait_until screen_shows '^kiln> dropped$'
    terminal send-keys C-c
    enter 'let f = n: if n == 0 then 0 else f (n - 1) + f (n - 1); in builtins.trace "busy" f 99' Enter
    wait_until screen_shows '^trace: busy$'
    terminal send-keys C-c
    wait_until screen_shows 'interrupted'

    enter 'builtins.stringLength "né" + 200' Enter
    wait_until screen_shows '^203$'
    enter C-l C-d
    wait_until eval '! screen_shows 203 && screen_shows "for help"'
    enter Up Enter
    wait_until screen_shows '^203$'
}
