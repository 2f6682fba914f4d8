#!/usr/bin/env bats
# What kiln remembers is never given in place of what it would find now.
# shellcheck disable=SC2016 # Nix expands these.

load ../support/common
load ../support/web

setup() {
    isolate
    export no_proxy=127.0.0.1
}

teardown() {
    stop_web
    make_removable
}

# shell_with EXPRESSION makes a project whose shell has that as $X.
shell_with() {
    echo "{ shell = derivation { name = \"s\"; system = \"x86_64-linux\"; builder = \"/none\"; X = $1; }; }" >kiln.nix
}

value() {
    kiln print-dev-env "$@" >script && bash -c 'source ./script && echo "$X"'
}

@test "every setting of the evaluator is part of the cache's key" {
    shell_with 'builtins.warn "careful" (builtins.traceVerbose "traced" "a")'
    run -0 value
    assert_contains "$output" careful
    run -0 value
    assert_equal "$output" a
    run -1 value --abort-on-warn
    run -0 value --trace-verbose
    assert_contains "$output" traced
    run -0 value --refresh
    assert_contains "$output" careful
}

@test "an edit that is reverted during or after the evaluation is not remembered" {
    # Each download waits for a second request, which makes it a point to meet at.
    serve_web
    touch web/{first,second}
    misbehave . always meet 2
    shell_with 'let meet = name: builtins.seq (builtins.fetchurl { url = "'"$WEB"'/${name}"; sha256 = builtins.hashString "sha256" ""; });
        read = _: builtins.readFile ./file;
        in builtins.seq (read 1) (meet "first" (let text = read 2; in builtins.seq text (meet "second" text)))'
    echo old >file
    value >during 3>&- &
    await_request first
    echo new >file
    kiln eval --store other --expr "builtins.fetchurl \"$WEB/first\""
    await_request second
    echo old >file
    kiln eval --store other --expr "builtins.fetchurl \"$WEB/second\""
    wait $!
    assert_equal "$(<during)" new
    assert_equal "$(value)" old
}

@test "a file whose time and size mean nothing is read again" {
    # On a real disk, its time would now be old enough to trust.
    (($(stat -c %Z /proc/uptime) < EPOCHSECONDS - 4)) || sleep 4
    shell_with 'builtins.readFile /proc/uptime'
    local first
    first=$(value --impure)
    sleep 0.05
    [[ $(value --impure) != "$first" ]]
}

@test "--refresh downloads again, and fetches a branch again" {
    serve_web
    git init --quiet --initial-branch=main web/project
    publish() {
        echo "$1" | tee web/file >web/project/file
        git -C web/project add file
        git -C web/project -c user.name=a -c user.email=a@example.org commit --quiet --message "$1"
        git -C web/project update-server-info
    }
    both() {
        kiln eval --raw "$@" --expr "with builtins; readFile (fetchurl \"$WEB/file\") +
            readFile (fetchGit \"$WEB/project/.git\" + \"/file\")" | xargs
    }
    publish old
    assert_equal "$(both)" "old old"
    publish new
    assert_equal "$(both)" "old old"
    assert_equal "$(both --refresh --offline)" "old old"
    # As a git that was killed leaves it.
    local ref
    for ref in "$HOME"/.cache/kiln/git/*/refs/kiln/*; do touch "$ref.lock"; done
    assert_equal "$(both --refresh)" "new new"
    assert_requests '^GET /file.*Cache-Control=no-cache' 1
    publish newest
    find "$HOME/.cache/kiln" -exec touch --no-dereference --date='1 year' {} +
    assert_equal "$(both)" "newest newest"
}
