#!/usr/bin/env bats
# Evaluating many attributes in several processes gives what one process does.
# shellcheck disable=SC2016 # Nix's interpolation, not the shell's.

load ../support/common

# Each package takes long enough for workers to be forked, and has a source folder of its own.
setup() {
    isolate
    for n in {10..29}; do mkdir -p "sources/$n" && echo "$n" >"sources/$n/file"; done
    cat >default.nix <<'NIX'
{ broken ? [ ], reading ? false }:
let
  inherit (builtins) elem foldl' genList listToAttrs readFile seq toFile trace;
  row = genList (n: n) 600;
  slowly = seed: foldl' (sum: a: foldl' (sum: b: sum + a * b) sum row) seed row;
  common = trace "shared" (toFile "common" "");
  package = n: assert !elem n broken; derivation {
    name = seq (slowly n) "p${toString n}-1.0";
    system = "x86_64-linux";
    builder = "none";
    src = trace "own ${toString n}" ./sources/${toString n};
    note = if reading then readFile (toFile "note" (toString n)) else "";
    inherit common;
  };
  lazily = n: { type = "derivation"; outputName = "out"; inherit (package n) name drvPath; };
  set = listToAttrs (genList (n: { name = "p${toString (n + 10)}"; value = lazily (n + 10); }) 20);
  inner = { recurseForDerivations = true; only = lazily 10; };
in
set // { q1 = inner; q2 = inner; same = set.p29; }
NIX
}

teardown() {
    make_removable
}

# agree COMMAND... runs it alone and with workers, each in a store of its own.
agree() {
    kiln "$@" --eval-cores 1 --store one >one.out 2>one.err
    kiln "$@" --eval-cores 3 --store many --verbose >many.out 2>many.err
    diff one.out many.out
}

@test "workers make the same derivations, valid with their sources, and lose no trace" {
    agree instantiate
    grep -q "workers evaluated" many.err
    assert_equal "$(wc -l <many.out)" 21
    diff <(kiln path-info --all --store one) <(kiln path-info --all --store many)
    kiln store verify --all --quiet --store many
    diff <(grep trace: one.err | sort) <(grep trace: many.err | sort)
}

@test "JSON and a search are the same, and a set under two names is searched once" {
    agree eval -f . --json --pretty --apply 'f: f { }'
    grep -q "workers evaluated" many.err
    agree search -f . --arg broken '[ 28 ]'
    grep -q "workers evaluated" many.err
    assert_contains "$(<many.out)" q1.only
    assert_lacks "$(<many.out)" q2
}

@test "the error is that of the first attribute to fail" {
    run -1 kiln instantiate --arg broken '[ 25 28 ]' --eval-cores 1 --quiet
    local alone=$output
    assert_contains "$alone" "in attribute p25"
    run -1 kiln instantiate --arg broken '[ 25 28 ]' --eval-cores 3 --quiet
    assert_equal "$output" "$alone"
}

@test "the evaluation cache has what workers gave, until a file changes that only a worker read" {
    mkdir flake
    echo "{ outputs = _: { all = import $PWD/default.nix { }; }; }" >flake/flake.nix
    # planned CORES [FLAG...]
    planned() { kiln build path:flake#all --impure --dry-run --verbose --eval-cores "$@" 2>log && grep -F .drv log; }
    local first second
    first=$(planned 3)
    grep -q "workers evaluated" log # they start from the end
    assert_equal "$(planned 3)" "$first"
    assert_lacks "$(<log)" evaluating
    echo edited >sources/29/file
    second=$(planned 3)
    [[ $second != "$first" ]]
    assert_equal "$second" "$(planned 1 --no-eval-cache)"
}

@test "what needs the store is left to the evaluator" {
    agree instantiate --arg reading true
    diff <(kiln path-info --all --store one) <(kiln path-info --all --store many)
}

@test "small source folders share one commit, and one that has lost its files is written again" {
    strace -f -c -e trace=syncfs,fsync,fdatasync -o calls kiln instantiate --quiet >/dev/null
    (($(awk '$NF == "total" { print $4 }' calls) < 60)) # a commit of one takes four
    local source=("$KILN_STORE"/nix/store/*-29)
    chmod -R u+w "${source[0]}" && rm -r "${source[0]}"
    kiln instantiate --quiet >/dev/null
    assert_equal "$(<"${source[0]}/file")" 29
}
