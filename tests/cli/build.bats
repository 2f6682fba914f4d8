# kiln build, log and run: results, failures, and what a builder is told.
# shellcheck disable=SC2016,SC2154 # Scripts expand their own variables, and bats sets stderr.

load ../support/common
load ../support/builds

setup_file() {
    prepare_tools
}

setup() {
    isolate
}

teardown() {
    stop_serving
    make_removable
}

@test "a build links to its result, and a second one does nothing" {
    packages <<<'hello = make "hello" { } "echo hi >$out";'
    run -0 --separate-stderr kiln build -f . hello --print-out-paths
    assert_equal "$output" "$(out_path hello)"
    assert_equal "$(readlink result)" "$KILN_STORE$output"
    assert_equal "$(<result)" hi
    assert_contains "$stderr" "building '"
    run -0 kiln build -f . hello
    assert_equal "$output" ""
}

@test "links are named by position and output, and --json lists the same paths" {
    packages <<'NIX'
one = make "one" { outputs = [ "out" "dev" ]; } "echo $out >$dev; touch $out";
two = make "two" { } "touch $out";
NIX
    run -0 --separate-stderr kiln build -f . 'one^*' two -o link --json
    assert_equal "$(echo link*)" "link link-1 link-dev"
    assert_equal "$(jq -r '.[0].outputs.dev' <<<"$output")" "$(out_path one.dev)"
    assert_equal "$(jq -r '.[1].drvPath' <<<"$output")" "$(kiln eval -f . --raw two.drvPath)"
    assert_contains "$(kiln path-info -r ./link-dev)" "$(out_path one)"
    run -1 kiln build -f . 'one^doc'
    assert_contains "$output" "dev, out"
}

@test "an output that was deleted is built again beside its valid sibling" {
    packages <<<'split = make "split" { outputs = [ "out" "doc" ]; } "echo $out >$doc; touch $out";'
    built 'split^*'
    kiln store delete "$(out_path split.doc)"
    assert_equal "$(<"$(built split.doc)")" "$(out_path split)"
}

@test "--dry-run lists builds in order and runs none" {
    packages <<'NIX'
base = make "base" { } "touch $out";
top = make "top" { } "cat ${base} >$out";
NIX
    run -0 kiln build -f . top --dry-run
    [[ $output == "would build 2 derivations:"*-base.drv*-top.drv ]]
    assert_not_stored base
    [[ ! -L result ]]
}

@test "a failure shows the end of the log and how to see the rest, and stores nothing" {
    packages <<<'bad = make "bad" { } "touch $out; seq 1000; exit 3";'
    run -100 kiln build -f . bad --log-lines 2
    assert_contains "$output" $'failed with exit code 3\nits log ends with:\n> 999\n> 1000\n'
    assert_not_stored bad
    local derivation
    derivation=$(sed -n "s/.*'kiln log \(.*\)'/\1/p" <<<"$output")
    assert_equal "$(kiln log "$derivation")" "$(seq 1000)"
    assert_equal "$(zstd -dc "$KILN_STORE"/nix/var/kiln/log/*-bad.drv.zst)" "$(seq 1000)"
}

@test "each way for a builder to fail is named" {
    packages <<'NIX'
lazy = make "lazy" { } "true";
killed = make "killed" { } "kill -SEGV $$";
absent = make "absent" { builder = "/usr/bin/true"; } "";
huge = make "huge" { text = toString (builtins.genList (x: x) 50000); } "";
foreign = make "foreign" { system = "riscv64-plan9"; } "";
unknown = make "unknown" { builder = "builtin:magic"; } "";
NIX
    run -100 kiln build -f . lazy
    assert_contains "$output" "did not create its output 'out'"
    run -100 kiln build -f . killed
    assert_contains "$output" "killed by signal 11"
    run -100 kiln build -f . absent
    assert_contains "$output" "a build sees only its inputs"
    run -100 kiln build -f . huge
    assert_contains "$output" passAsFile
    run -1 kiln build -f . foreign
    assert_contains "$output" "it is for 'riscv64-plan9'"
    run -1 kiln build -f . unknown
    assert_contains "$output" "no builder 'builtin:magic'"
    run -1 kiln build /nix/store/00000000000000000000000000000000-absent
    assert_contains "$output" "no cache provides it"
}

@test "-L shows lines as a terminal would, and log finds them by link" {
    packages <<<'talk = make "talk" { } "printf \"10%%\\r99%%\\r\\nlast\"; touch $out";'
    run -0 kiln build -f . talk -L
    assert_contains "$output" $'talk> 99%\ntalk> last'
    assert_equal "$(kiln log ./result)" $'10%\r99%\r\nlast'
    run -1 kiln log --expr 'derivation { name = "new"; system = "x"; builder = "x"; }'
    assert_contains "$output" "there is no log"
}

@test "--keep-failed keeps the build's files under a private folder" {
    packages <<<'bad = make "bad" { } "echo clue >notes; echo half >$out; false";'
    run -100 kiln build -f . bad --keep-failed
    local kept=$KILN_STORE/nix/var/kiln/kept
    assert_contains "$output" "$kept/bad-1"
    assert_equal "$(cat "$kept"/bad-1/build/notes "$kept"/bad-1/store/*-bad)" $'clue\nhalf'
    assert_equal "$(stat -c %a "$kept")" 700
}

@test "a fixed output must match its hash, or nothing is stored" {
    local right
    right=$(echo data | sha256sum | cut -c-64)
    packages <<NIX
fixed = name: mode: script: make name { outputHashMode = mode; outputHashAlgo = "sha256"; outputHash = "$right"; } script;
good = fixed "good" "flat" "echo data >\$out";
wrong = fixed "wrong" "flat" "echo other >\$out";
tree = fixed "tree" "recursive" "mkdir \$out";
folder = fixed "folder" "flat" "mkdir \$out";
naming = make "naming" { outputHashAlgo = "sha256"; outputHash = builtins.hashString "sha256" "\${good}"; }
  "printf \${good} >\$out";
NIX
    assert_equal "$(<"$(built good)")" data
    run -102 kiln build -f . wrong
    assert_contains "$output" "expected: $(kiln hash convert --hash-algo sha256 "$right")"
    assert_contains "$output" "actual: $(echo other >other; kiln hash file other)"
    assert_not_stored wrong
    run -102 kiln build -f . tree
    run -100 kiln build -f . folder
    assert_contains "$output" 'outputHashMode = "recursive"'
    run -100 kiln build -f . naming
    assert_contains "$output" "may refer to no store path, but names '$(out_path good)'"
}

@test "a builder is told exactly what stock Nix tells it" {
    packages <<'NIX'
leaf = make "leaf" { } "echo ${tools} $out >$out";
report = "{ env | sort; for file in .attr* graph*; do echo \"== $file\"; cat $file || true; done; }";
plain = make "plain" {
  passAsFile = [ "big" ];
  big = "it's ${placeholder "out"}";
  here = "${placeholder "out"}/a:${placeholder "out"}/b";
  exportReferencesGraph = [ "graph" leaf ];
  HOME = "/elsewhere";
  TMPDIR = "/ignored";
} "${report} >${placeholder "out"}";
structured = make "structured" {
  __structuredAttrs = true;
  outputs = [ "out" "dev" ];
  exportReferencesGraph.closure = [ leaf ];
  scalars = [ "it's" "ü\n" 1 (-2) true false null ];
  set = { b = 1; "a'" = placeholder "dev"; };
  nested = [ [ 1 ] ];
  half = 0.5;
  "not a name" = 1;
} "${report} >${placeholder "out"}; : >${placeholder "dev"}";
NIX
    local nix package path
    nix=$("$PROJECT/tests/support/peer" nix)
    for package in plain structured; do
        path=$("$nix/nix-build" --store "$PWD/theirs" --sandbox --cores 3 --no-out-link -A "$package")
        diff "$PWD/theirs$path" "$(built "$package" --cores 3)"
    done
}

@test "a .drv file cannot claim an output path that does not follow from it" {
    packages <<'NIX'
honest = make "thing" { } "echo honest >$out";
impostor = make "thing" { } "echo forged >$out";
pinned = make "thing" {
  outputHashAlgo = "sha256"; outputHash = builtins.hashString "sha256" "forged\n";
} "echo forged >$out";
NIX
    local attribute forged
    for attribute in impostor pinned; do
        sed "s,$(out_path "$attribute"),$(out_path honest),g" \
            "$KILN_STORE$(kiln instantiate -A "$attribute")" >thing.drv
        forged=$(kiln store add thing.drv)
        run -1 kiln build "$forged^out"
        assert_contains "$output" "should be '$(out_path "$attribute")'"
        assert_not_stored honest
    done

    # The variable that names an output is in no hash, so it must not be free to choose.
    sed 's,("out"\,"[^"]*"),("out"\,"/tmp/elsewhere"),' \
        "$KILN_STORE$(kiln instantiate -A honest)" >thing.drv
    forged=$(kiln store add thing.drv)
    built honest
    run -1 kiln build "$forged^out" --rebuild
    assert_contains "$output" "its variable 'out'"
}

@test "required features are checked before anything is built" {
    packages <<'NIX'
base = make "base" { } "touch $out";
odd = make "odd" { requiredSystemFeatures = [ "big-parallel" "quantum" ]; } "cat ${base} >$out";
NIX
    run -1 kiln build -f . odd
    assert_contains "$output" "requires the feature 'quantum'"
    assert_not_stored base
    built odd --extra-system-features quantum
}

@test "run passes on arguments, streams and the exit status" {
    packages <<'NIX'
script = builtins.toFile "script" ''echo "$# $1" $WORD; read -r line; echo "$line"; exit 7'';
greet = make "greet-1.0" { } "mkdir -p $out/bin; { echo '#!${tools}/bin/sh'; cat ${script}; } >$out/bin/greet; chmod +x $out/bin/greet";
misnamed = greet // { meta.mainProgram = "other"; };
NIX
    run -7 --separate-stderr kiln run -f . greet -- 'a b' --flag <<<typed
    assert_equal "$output" $'2 a b\ntyped'
    run -1 kiln run -f . misnamed
    assert_contains "$output" "one of: greet"
    WORD=kept run -7 kiln run -f . misnamed -c greet -x <<<''
    assert_equal "$output" "1 -x kept"
    WORD=dropped run -7 kiln run -f . greet --ignore-environment <<<''
    assert_lacks "$output" dropped
}
