#!/usr/bin/env bats
# develop, shell and print-dev-env, on environments made with BusyBox alone.
# shellcheck disable=SC2016 # Nix and inner shells expand these.
# bats file_tags=ordinary-user

load ../support/common
load ../support/builds

setup_file() {
    prepare_tools
}

setup() {
    isolate
    export HOME="$HOME/Zoë's home" SHELL=/bin/bash
    mkdir -p "$HOME" 'my projé/sub'
    cd 'my projé' || return
    cp -r "$TOOLS" tools
    cp "$BATS_TEST_DIRNAME/shells/support.nix" .
    project 'shell = mkShell { variables.GREETING = "hello"; };'
    TERMINAL=(tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null)
}

teardown() {
    "${TERMINAL[@]}" kill-server 2>/dev/null || true
    make_removable
}

# project BINDINGS
project() {
    echo "with import ./support.nix; builtins.trace \"evaluating\" rec { $1 }" >kiln.nix
}

# enter ARGUMENT... runs `kiln develop`, and sets $output, and $evaluated to yes or no.
enter() {
    output=$(kiln develop "$@" 2>"$BATS_TEST_TMPDIR/messages") || { cat "$BATS_TEST_TMPDIR/messages" >&2 && return 1; }
    evaluated=$(grep -q evaluating "$BATS_TEST_TMPDIR/messages" && echo yes || echo no)
}

# greets TEXT EVALUATED [FLAG...]
greets() {
    enter "${@:3}" -c printenv GREETING
    assert_equal "$output $evaluated" "$1 $2"
}

screen_has() {
    "${TERMINAL[@]}" capture-pane -p -J | grep -- "$1" >/dev/null
}

@test "a command gets the tools, the variables, the host and its arguments" {
    project 'shell = mkShell { variables.ODD = "a \"b\" $c\n`d`"; };'
    cd sub
    enter -c sh -c 'greet; printf "%s|" "$ODD" "$HOME" "$PWD" "$@"; git --version >/dev/null' - -c --help 'x y'
    assert_equal "$output" $'pinned\na "b" $c\n`d`|'"$HOME|$PWD|-c|--help|x y|"
    assert_equal "$(echo greet | kiln develop)" pinned
}

@test "exit statuses and signals are the command's, with or without a hook" {
    project 'shell = mkShell { }; hooked = mkShell { hook = "set -- lost; false"; };'
    for attribute in shell hooked; do
        run -7 kiln develop "$attribute" -c sh -c 'exit 7'
        run -127 kiln develop "$attribute" -c absent-program
        rm -f ready
        kiln develop "$attribute" -c sh -c 'trap "exit 9" TERM; echo $$ >ready; while sleep 0.05; do :; done' 3>&- &
        wait_until test -s ready
        assert_equal "$(<ready)" $!
        kill $!
        local status=0
        wait $! || status=$?
        assert_equal "$status" 9
    done
}

@test "the hook runs at each entry, after the variables are set" {
    project 'shell = mkShell { variables.A = "a"; hook = "export B=$A$(greet); echo ran >>log"; };'
    enter -c printenv B
    enter -c printenv B
    assert_equal "$output $(wc -l <log)" "apinned 2"
}

@test "--ignore-environment keeps who the user is, and what is asked for" {
    export SECRET=1 WANTED=2 PATH=/custom:$PATH
    enter --ignore-environment --keep WANTED -c env
    assert_lacks "$output" SECRET
    assert_lacks "$output" /custom
    assert_contains "$output" WANTED=2
    assert_contains "$output" "HOME=$HOME"
    assert_contains "$output" GREETING=hello
    enter --unset SECRET -c env
    assert_lacks "$output" SECRET
    enter --ignore-env --keep-env-var WANTED --set-env-var NEW 'a b' -c printenv WANTED NEW
    assert_equal "$output" $'2\na b'
}

@test "nothing changed: no evaluation and no connection, whatever lies in the project" {
    greets hello yes
    local before
    before=$(ls "$KILN_STORE/nix/store")
    mkdir build
    truncate --size 1G build/output
    touch kiln.nix
    greets hello no
    cd sub
    greets hello no
    strace -f -o trace -e trace=%network,%file kiln develop --substituters http://127.0.0.1:1 -c true
    assert_lacks "$(<trace)" AF_INET
    assert_lacks "$(<trace)" build/output
    assert_equal "$(ls "$KILN_STORE/nix/store")" "$before"
    greets hello yes --no-eval-cache
}

@test "each kind of read takes effect at the next entry" {
    mkdir listed copied
    echo -n a >one
    echo -n b >two
    ln -s one link
    touch copied/file
    project 'shell = mkShell { variables.COPY = "${./copied}"; variables.GREETING = toString [
        (builtins.readFile ./link) (builtins.pathExists ./optional) (builtins.attrNames (builtins.readDir ./listed)) ]; };'
    greets "a  " yes
    # The same size, and the same time as far as a user can arrange it.
    cp -p one before
    echo -n c >one
    touch --reference=before one
    greets "c  " yes
    ln -sf two link
    greets "b  " yes
    touch optional
    greets "b 1 " yes
    touch listed/new
    greets "b 1 new" yes
    for change in 'echo text >copied/file' 'chmod +x copied/file' 'mkdir copied/more' 'touch copied/more/deep'; do
        greets "b 1 new" no
        eval "$change"
        greets "b 1 new" yes
    done
}

@test "arguments, variables and the clock are part of the answer" {
    echo '{ word ? builtins.getEnv "WORD" }: with import ./support.nix;
        builtins.trace "evaluating" (mkShell { variables.GREETING = word; })' >shell.nix
    WORD=a greets a yes -f shell.nix
    WORD=a OTHER=1 greets a no -f shell.nix
    WORD=b greets b yes -f shell.nix
    greets c yes -f shell.nix --argstr word c
    greets c no -f shell.nix --argstr word c
    for _ in 1 2; do greets d yes -f shell.nix --arg word 'builtins.seq builtins.currentTime "d"'; done
}

@test "a damaged or unwritable cache only costs an evaluation" {
    greets hello yes
    local entry
    entry=$(echo "$HOME"/.cache/kiln/evaluations/*)
    truncate --size 90 "$entry"
    greets hello yes
    assert_equal "$(<"$BATS_TEST_TMPDIR/messages")" "trace: evaluating"
    greets hello no
    XDG_CACHE_HOME=/dev/null greets hello yes
}

@test "the project's last shell is a root until the project is gone" {
    enter -c printenv KILN_ENVIRONMENT
    local first=$output
    project 'shell = mkShell { variables.GREETING = "second"; };'
    enter -c printenv KILN_ENVIRONMENT
    local second=$output
    kiln store gc
    [[ ! -e $KILN_STORE$first ]]
    greets second no
    run -1 kiln store delete "$second"
    assert_contains "$output" "my projé/kiln.nix"
    mv kiln.nix ..
    kiln store gc
    assert_equal "$(ls "$KILN_STORE/nix/store")" ""
    mv ../kiln.nix .
    greets second yes
}

@test "an open shell keeps its tools from the collector, and kiln works inside it" {
    enter -c sh -ec 'cp kiln.nix saved; rm kiln.nix; kiln store gc >&2; greet
        sed s/hello/inner/ saved >kiln.nix; kiln develop -c printenv GREETING'
    assert_equal "$output" $'pinned\ninner'
}

@test "shell puts packages on PATH, for an ordinary user too" {
    project 'inherit greeter;'
    assert_equal "$(as_ordinary_user kiln shell greeter -c greet)" pinned
    assert_equal "$(kiln shell "$(kiln eval --raw greeter.outPath)" -c greet)" pinned
    run -1 kiln develop "$(kiln eval --raw greeter.outPath)" -c true
    assert_contains "$output" "does not describe a shell"
}

@test "any derivation's build environment opens, without building it" {
    project 'plain = make "plain" { tool = greeter; PATH = "${greeter}/bin"; } "exit 1";
        stdenv = make "stdenv" { } "mkdir $out; echo \"set -e; PATH=${greeter}/bin; runPhase() { echo \\$1 \\$word; }\" >$out/setup";
        package = make "package" { inherit stdenv; word = "here"; shellHook = "export HOOKED=yes"; } "exit 1";'
    enter plain -c sh -c 'greet; $tool/bin/greet; echo "$out"'
    assert_equal "$output" $'pinned\npinned\n'"$PWD/outputs/out"
    enter package -c sh -c 'greet; printenv HOOKED'
    assert_equal "$output" $'pinned\nyes'
    enter package --phase build
    assert_equal "$output" "buildPhase here"
    enter package --configure
    assert_equal "$output" "configurePhase here"
    run -1 kiln develop
    assert_contains "$output" "kiln develop package"
}

@test "today's description opens, and a newer one is refused" {
    cp "$BATS_TEST_DIRNAME/shells/version-1.json" .
    sed 's/"version": 1/"version": 2/' version-1.json >version-2.json
    project 'old = ./version-1.json; new = ./version-2.json;'
    enter old -c sh -c 'echo "$FIRST $SECOND $SEARCH"'
    assert_equal "$output" "1 2 /a:/b"
    run -1 kiln develop new -c true
    assert_contains "$output" "upgrade kiln"
}

@test "bash, zsh and fish read the user's files, and the pinned tools still come first" {
    project 'shell = mkShell { variables.GREETING = "hello"; hook = "export HOOKED=$(greet)"; };'
    mkdir -p "$HOME/bin" "$HOME/.config/fish"
    printf '#!/bin/sh\necho own\n' | tee "$HOME/bin/greet" >"$HOME/bin/mine"
    chmod +x "$HOME"/bin/*
    echo 'export PATH="$HOME/bin:$PATH" GREETING=overridden; alias word="echo alias"' |
        tee "$HOME/.bashrc" "$HOME/.zshrc" >"$HOME/.config/fish/config.fish"
    # With no locale, fish garbles the accent in the home's name.
    export LC_ALL=C.UTF-8
    # Without this, fish starts a long job to read the manual pages.
    mkdir -p "$HOME/.local/share/fish/generated_completions"
    enter -c true
    for shell in bash zsh fish; do
        "${TERMINAL[@]}" new-session -d -x 200 "SHELL=$(command -v $shell) kiln develop; echo \$? >$shell.status"
        wait_until screen_has '(kiln)'
        "${TERMINAL[@]}" send-keys "greet >$shell; mine >>$shell; word >>$shell; printenv GREETING HOOKED >>$shell; env | grep __kiln >>$shell; exit 3" Enter
        wait_until test -s "$shell.status"
        assert_equal "$shell: $(cat $shell $shell.status | xargs)" "$shell: pinned own alias hello pinned 3"
        TERMINAL[2]+=-next
    done
}

@test "print-dev-env makes the tools work in a shell that does not see the store" {
    project 'shell = mkShell { variables.GREETING = "it'\''s"; hook = "export HOOKED=$(greet)"; };'
    for shell in bash zsh; do
        assert_equal "$($shell -c 'eval "$(kiln print-dev-env)"; echo "$GREETING $HOOKED"; cd /; greet')" \
            $'it\'s pinned\npinned'
    done
    assert_equal "$(kiln print-dev-env --json | jq -r .variables.GREETING.value)" "it's"
}

@test "the manual's recipe for direnv works" {
    sed -n '/^# .envrc/,/^```/p' "$PROJECT/doc/shells.md" | sed '$d' >.envrc
    direnv allow
    assert_equal "$(direnv exec . sh -c 'greet; echo $GREETING')" $'pinned\nhello'
}
