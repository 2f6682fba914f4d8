#!/usr/bin/env bats
# What someone who knows Nix types either works, or draws advice.

load ../support/common

setup() {
    isolate
    echo '{ text ? "" }: { inherit text; default = builtins.toFile "note" "hello"; }' >kiln.nix
}

teardown() { make_removable; }

@test "flags that ask for what kiln always does are accepted" {
    run -0 kiln --extra-experimental-features 'nix-command flakes' eval --fallback --expr 1
    assert_equal "$output" 1
    run -0 kiln eval --experimental-features=nix-command --expr 1
    assert_equal "$output" 1
}

@test "Nix's other name for a flag works only where the flag does" {
    run -0 kiln eval --system riscv64-linux --raw --expr builtins.currentSystem
    assert_equal "$output" riscv64-linux
    run -1 kiln eval --ignore-env --expr 1
    assert_contains "$output" "unknown flag '--ignore-env'"
}

@test "a command or flag that kiln lacks draws advice, and never one that deletes" {
    run -1 kiln flake init
    assert_contains "$output" "kiln init"
    run -1 kiln build -A default
    assert_contains "$output" "without a flag"
    run -1 kiln store ls
    assert_contains "$output" "'kiln store --help' lists"
    run -1 kiln store verfy
    assert_contains "$output" "did you mean 'kiln store verify'?"
    run -1 kiln build ./kiln.nix
    assert_contains "$output" "-f ./kiln.nix"
}

@test "the project may be written as a flake, and no flake is known by name" {
    run -0 kiln eval --raw --argstr text given '.#text'
    assert_equal "$output" given
    run -0 kiln eval . --apply builtins.isFunction
    assert_equal "$output" true
    run -1 kiln eval 'nixpkgs#hello'
    assert_contains "$output" "no registry"
    run -0 kiln eval --expr '{ "c#" = 1; }' 'c#'
    assert_equal "$output" 1
}

@test "a name with a dot, whose quotes the shell has dropped, draws advice" {
    local set='{ cuda."12.4".nvcc = 1; }'
    run -1 kiln eval --expr "$set" cuda."12.4".nvcc
    assert_contains "$output" 'write "12.4" in double quotes'
    run -1 kiln eval --expr "$set" cuda.12.5
    assert_lacks "$output" quotes
}

@test "one of Nix's kinds of store is not taken for a folder's name" {
    local kind
    for kind in daemon "local?root=$PWD/root"; do
        run -1 kiln build --store "$kind"
        assert_contains "$output" "must be a directory"
    done
    assert_equal "$(ls)" kiln.nix
}

@test "--arg-from-file passes a file's very bytes" {
    # shellcheck disable=SC2016 # It is to stay text.
    printf '"${x}\\\r\n' >input
    kiln eval --raw --arg-from-file text input text | cmp - input
    printf 'a\0b' >input
    run -1 kiln eval --arg-from-file text input text
    assert_contains "$output" "NUL byte"
}

@test "--pretty indents JSON in a pipe, and --no-pretty does not on a terminal" {
    run -0 kiln eval --json --pretty --expr '[ 1 ]'
    assert_equal "$output" $'[\n  1\n]'
    run -0 script -qec "kiln eval --json --no-pretty --expr '[ 1 ]'" /dev/null
    assert_contains "$output" "[1]"
}

@test "--stdin reads installables, and takes none for none" {
    local path
    run -0 kiln build --stdin --json </dev/null
    assert_equal "$output" "[]"
    path=$(kiln build --stdin --no-link --print-out-paths <<<default)
    run -0 kiln path-info --stdin --json --json-format 1 <<<"$path"
    assert_contains "$output" "{\"$path\":{"
    kiln store delete --stdin </dev/null
    [[ -e $KILN_STORE$path ]]
    kiln store delete --stdin <<<"$path"
    [[ ! -e $KILN_STORE$path ]]
}
