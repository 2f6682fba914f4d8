#!/usr/bin/env bats

load ../support/common

setup() { isolate; }
teardown() { make_removable; }

commands() {
    kiln --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][-a-z]*\( [-a-z]\+\)\?\)\(  .*\)\?$/\1/p'
}

@test "every command has help with an example of itself, and a place in the manual page" {
    local command words count=0 manual
    manual=$(kiln help manual)
    while read -r command; do
        read -ra words <<<"$command"
        run -0 kiln "${words[@]}" --help
        assert_contains "${output#*Examples:}" "kiln $command"
        assert_contains "$manual" ".SS kiln $command"
        count=$((count + 1))
    done < <(commands)
    ((count > 20))
}

@test "the manual page is sound roff" {
    kiln help manual >kiln.1
    run -0 groff -man -ww -z kiln.1
    assert_equal "$output" ""
}

@test "a mistyped command, flag or setting draws a suggestion" {
    run -1 kiln biuld
    assert_contains "$output" "did you mean 'kiln build'?"
    run -1 kiln gc
    assert_contains "$output" "did you mean 'kiln store gc'?"
    run -1 kiln build --no-lnik
    assert_contains "$output" "link'?"
    run -0 kiln eval --expr 1 --option max-job 1
    assert_contains "$output" "did you mean 'max-jobs'?"
}

@test "the habits of uv, conda and pixi lead to kiln's command" {
    echo '{ shell = 1; environments.docs = 1; tasks.lint = 1; }' >kiln.nix
    local typed advice
    while IFS='|' read -r typed advice; do
        # shellcheck disable=SC2086 # It is several words.
        run -1 kiln $typed
        assert_contains "${lines[-1]}" "$advice"
    done <<'LIST'
sync|'kiln install'
activate mine|'kiln develop'
pip install numpy|'kiln add --pypi NAME'
install numpy|kiln add numpy
install -c conda-forge numpy|kiln add --channel
install --frozen|leave it out
run lint|kiln task lint
develop doc|did you mean 'docs'?
run pytest|kiln develop -c pytest
run train.py|kiln develop -c python train.py
run pytest -x|'kiln develop -c'
LIST
    run -1 kiln install shel
    assert_contains "$output" "did you mean 'shell'?"
    assert_lacks "$output" "kiln add"
}

@test "results go to standard output and errors to standard error, with no colour in a pipe" {
    run -1 --separate-stderr kiln eval --expr 'throw "no"'
    assert_equal "$output" ""
    # shellcheck disable=SC2154 # `run` sets it
    assert_contains "$stderr" "error"
    assert_lacks "$stderr" $'\e'
}

@test "a terminal gets colour unless NO_COLOR is set" {
    TERM=xterm run script -qec 'kiln eval --expr a' /dev/null
    assert_contains "$output" $'\e[1;31m'
    TERM=xterm NO_COLOR=1 run script -qec 'kiln eval --expr a' /dev/null
    assert_contains "$output" "undefined variable"
    assert_lacks "$output" $'\e['
}

@test "a reader that leaves early draws no complaint, and a full disk does" {
    local long='builtins.genList (i: i) 100000'
    run -0 env --default-signal=PIPE bash -c "kiln eval --expr '$long' | head -c 1"
    assert_equal "$output" "["
    run -1 bash -c "kiln eval --expr '$long' >/dev/full"
    assert_contains "$output" "cannot write to standard output"
}

@test "completion offers commands, flags and attributes, and writes nothing" {
    echo '{ alpha = { inner = 1; other = 2; }; also = throw "not evaluated"; beta = 3; }' >default.nix
    offered() { kiln complete -- "$@" | cut -f1 | xargs; }
    assert_equal "$(offered bui)" build
    assert_equal "$(offered sto)" store
    assert_equal "$(offered store ver)" verify
    assert_equal "$(offered build --keep-g)" --keep-going
    assert_equal "$(offered build -f . al)" "alpha also"
    assert_equal "$(offered eval -f . alpha.i)" alpha.inner
    assert_equal "$(offered build -f '')" ""
    [[ ! -e $KILN_STORE ]]
}

@test "bash, zsh and fish each complete an attribute" {
    local scripts=$PROJECT/src/completions
    run -0 bash -c "source '$scripts/kiln.bash'
        COMP_WORDS=(kiln build -f \"'<kiln>'\" examples.hel) COMP_CWORD=4
        _kiln kiln && echo \"\${COMPREPLY[@]}\""
    assert_equal "$output" examples.hello

    run -0 fish --no-config -c "source '$scripts/kiln.fish'
        complete --do-complete \"kiln build -f '<kiln>' examples.hel\""
    assert_contains "$output" examples.hello

    mkdir functions
    cp "$scripts/kiln.zsh" functions/_kiln
    # shellcheck disable=SC2016 # zsh expands these
    run -0 timeout 60 zsh -fc 'zmodload zsh/zpty
        zpty shell zsh -fi
        zpty -w shell "fpath=($PWD/functions \$fpath); autoload compinit; compinit -uD"
        zpty -w -n shell "kiln build -f \"<kiln>\" examples.hel"$'\''\t'\''
        zpty -r -m shell line "*examples.hel*lo*"'
}
