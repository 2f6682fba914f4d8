#!/usr/bin/env bats
# Flakes as the subjects of commands.

load ../support/common
load ../support/builds
load flakes/flakes

setup_file() { prepare_tools; }
setup() { start_flakes; }
teardown() { make_removable; }

# A flake in ./project whose programs each say which output they are.
make_project() {
    mkdir -p project/deep
    cp -r "$TOOLS" "$BATS_TEST_DIRNAME/shells/support.nix" project
    echo first >project/word
    cat >project/flake.nix <<'NIX'
{
  description = "A project";
  outputs = { self }:
    let
      inherit (import ./support.nix) make mkShell;
      say = name: text: make name { } ''
        mkdir -p $out/bin
        printf '#!${./tools}/bin/sh\necho ${text} "$@"\n' >$out/bin/${name}
        chmod +x $out/bin/${name}
      '';
      word = builtins.replaceStrings [ "\n" ] [ "" ] (builtins.readFile ./word);
    in {
      packages.x86_64-linux = { default = say "tool" word; both = say "both" "package"; };
      packages.aarch64-linux.default = throw "not for this machine";
      legacyPackages.x86_64-linux = { both = say "both" "hidden"; set.old = say "old" "legacy"; };
      apps.x86_64-linux.both = { type = "app"; program = "${say "inner" "app"}/bin/inner"; };
      devShells.x86_64-linux.default = mkShell { variables = { WORD = word; REV = self.rev or "dirty"; }; };
      checks.x86_64-linux.word = make "word" { } "test ${word} = first; touch $out";
      checks.i686-linux = { };
      overlays.default = final: previous: { };
      templates.default = { path = ./tools; description = "Tools"; };
      own = removeAttrs self.sourceInfo [ "outPath" ] // { path = self.outPath; };
    };
}
NIX
    commit project
}

@test "each command looks in the outputs that suit it, as Nix does" {
    make_project
    assert_equal "$(kiln run ./project -- x)" "first x"
    assert_equal "$(kiln run "git+file://$PWD/project#both")" app
    assert_equal "$(kiln shell path:project#both -c both)" package
    cd project/deep
    assert_equal "$(kiln run .#set.old)" legacy
    assert_equal "$(kiln develop -c printenv WORD)" first
    assert_equal "$(kiln build --no-link --print-out-paths)" "$(nix eval --raw .#default.outPath)"
    same eval --raw .#both.drvPath
    same eval --raw '.#.packages.x86_64-linux.both.outPath'
    assert_contains "$(echo packages.x86_64-linux.both.name | kiln repl .)" '"both"'
    assert_contains "$(printf ':lf ..\nrevCount + 41\n' | kiln repl)" 42
    run -1 kiln build .#bot
    assert_contains "$output" "legacyPackages.x86_64-linux.bot"
    assert_contains "$output" "did you mean 'both'"
    run -1 kiln build both
    assert_contains "$output" "'.#NAME'"
}

@test "kiln.nix wins where it is found, and a path still names the flake" {
    flake inner '' 'which = "flake";'
    echo '{ which = "project"; }' >kiln.nix
    cd inner
    assert_equal "$(kiln eval --raw .#which)" project
    cp ../kiln.nix .
    assert_equal "$(kiln eval --raw .#which)" project
    assert_equal "$(kiln eval --raw ./#which)" flake
}

@test "self has its revision or its dirty revision, and its dates" {
    make_project
    same eval --json ./project#own
    echo second >project/word
    same eval --json ./project#own
    assert_contains "$(kiln eval --json ./project#own)" -dirty
    commit project
    git clone --quiet --depth=1 "file://$PWD/project" shallow
    git -C shallow checkout --quiet --detach
    same eval --json ./shallow#own
    git -C project worktree add --quiet ../linked
    same eval --json ./linked#own
    same eval --json "path:$PWD/linked#own"
}

@test "only tracked files are seen, and the error for another says git add" {
    flake 'a b' '' 'listing = builtins.readDir ./.; new = import ./new.nix; copy = "" + ./new.nix;'
    git init --quiet 'a b'
    cd 'a b'
    run -1 kiln eval .#listing
    assert_contains "$output" "git add 'flake.nix'"
    git add flake.nix
    echo 'broken + 1' >new.nix
    same eval --json .#listing
    local name
    for name in new copy; do
        run -1 kiln eval ".#$name"
        assert_contains "$output" "git add 'new.nix'"
    done
    git add new.nix
    run -1 kiln eval .#new
    assert_contains "$output" "$PWD/new.nix:1"
}

@test "evaluation is pure" {
    echo secret >outside
    flake . '' "file = builtins.readFile $PWD/outside; home = builtins.getEnv \"HOME\";
        tree = (fetchTree \"path:$PWD/outside\").narHash; other = builtins.getFlake \"$PWD\";"
    mkdir own && mv flake.nix own && cd own
    assert_equal "$(kiln eval .#home)" '""'
    local name
    for name in file tree other; do
        run -1 kiln eval ".#$name"
        assert_contains "$output" "pure evaluation"
    done
    assert_equal "$(kiln eval --impure --raw .#file)" secret
}

# evaluates ARGUMENT... prints what the command printed, after "cached" or "evaluated".
evaluates() {
    local printed
    printed=$(kiln --verbose "$@" 2>"$BATS_TEST_TMPDIR/log")
    if grep -q 'no cached result' "$BATS_TEST_TMPDIR/log"; then echo -n evaluated; else echo -n cached; fi
    echo " $printed"
}

@test "a result is cached until a tracked file or the commit changes" {
    make_project
    cd project
    kiln build --no-link
    assert_equal "$(evaluates run)" "evaluated first"
    echo noise >untracked
    assert_equal "$(evaluates run)" "cached first"
    assert_equal "$(evaluates run .#both)" "evaluated app"
    assert_equal "$(evaluates run .#both)" "cached app"
    assert_equal "$(evaluates develop -c printenv REV)" "evaluated $(git rev-parse HEAD)"
    assert_equal "$(evaluates develop -c printenv REV)" "cached $(git rev-parse HEAD)"
    git commit --quiet --allow-empty --message=empty
    assert_equal "$(evaluates develop -c printenv REV)" "evaluated $(git rev-parse HEAD)"
    git add untracked
    assert_equal "$(evaluates develop -c printenv REV)" "evaluated dirty"
    echo other >word
    assert_equal "$(evaluates run)" "evaluated other"
    kiln store gc
    assert_equal "$(kiln run)" other

    rm -rf .git
    assert_equal "$(evaluates run)" "evaluated other"
    assert_equal "$(evaluates run)" "cached other"
    echo third >word
    assert_equal "$(evaluates run)" "evaluated third"
}

@test "show and metadata give Nix's JSON" {
    make_project
    assert_equal "$(kiln flake show --json ./project | jq -S)" "$(nix flake show --json ./project | jq -S)"
    assert_equal "$(kiln flake show --json --legacy ./project | jq -S)" \
        "$(nix flake show --json --legacy ./project | jq -S)"
    assert_contains "$(kiln flake show ./project)" "default: package 'tool'"
    assert_equal "$(kiln flake metadata --json ./project | jq -S)" \
        "$(nix flake metadata --json ./project | jq -S 'del(.fingerprint, .locked.__final)')"
    assert_contains "$(kiln flake metadata ./project)" "$(git -C project rev-parse HEAD)"
}

@test "check builds the checks, and tells of every faulty output" {
    make_project
    cd project
    run -0 kiln flake check
    assert_contains "$output" "checks passed: 1"
    run -1 kiln flake check --all-systems
    assert_contains "$output" "not for this machine"
    echo second >word
    kiln flake check --no-build
    run -100 kiln flake check
    flake . '' 'packages.x86_64-linux.a = 1; apps.x86_64-linux.b.type = "app"; devShells.default = { };'
    run -1 kiln flake check
    assert_contains "$output" "3 of the flake's outputs"
}

@test "nixConfig counts only with consent, and never for the sandbox" {
    make_project
    kiln key generate-secret --key-name test >secret
    kiln build ./project
    kiln copy --to "file://$PWD/cache" --secret-key-files secret ./result
    sed -i "2i nixConfig = { extra-substituters = [ \"file://$PWD/cache\" ]; sandbox = false;\
        extra-trusted-public-keys = \"$(kiln key convert-secret-to-public <secret)\"; };" project/flake.nix
    run ! kiln build ./project --store "$PWD/other" --max-jobs 0
    assert_contains "$output" "--accept-flake-config would set"
    run -0 kiln build ./project --store "$PWD/other" --max-jobs 0 --accept-flake-config
    assert_contains "$output" "ignoring 'sandbox'"
}

@test "a name resolves only through the registry file that the user names" {
    flake tool '' 'version = 1;'
    commit tool
    git -C tool branch old
    flake tool '' 'version = 2;'
    commit tool
    run -1 kiln eval tool#version
    assert_contains "$output" flake-registry
    jq -n --arg url "file://$PWD/tool" '{version: 2, flakes: [
        {from: {type: "indirect", id: "alias"}, to: {type: "indirect", id: "tool"}},
        {from: {type: "indirect", id: "loop"}, to: {type: "indirect", id: "loop"}},
        {from: {type: "indirect", id: "tool"}, to: {type: "git", url: $url}}]}' >registry.json
    export KILN_FLAKE_REGISTRY=$PWD/registry.json NIX_CONFIG="flake-registry = $PWD/registry.json"
    assert_equal "$(kiln eval alias#version) $(kiln eval tool/old#version)" "2 1"
    run -1 kiln eval loop#version
    assert_contains "$output" circle
    mkdir user
    echo '{ inputs.old.url = "tool/old"; outputs = { self, tool, old }: { }; }' >user/flake.nix
    same_lock user
}

@test "one repository serves kiln.nix and flake.nix, with the same derivations" {
    mkdir project && cd project
    echo 'with import <kiln> { }; { default = import ./hello.nix; shell = mkShell { packages = [ cmake ]; }; }' >kiln.nix
    echo '(import <kiln> { }).examples.hello' >hello.nix
    flake . "kiln.url = \"path:$PROJECT/pkgs\";" '
        packages.x86_64-linux = inputs.kiln.lib.importProject ./kiln.nix;
        legacyPackages.x86_64-linux = { inherit (inputs.kiln.legacyPackages.x86_64-linux) cmake; };'
    local name
    for name in default shell; do
        assert_equal "$(kiln eval --raw "./#$name.drvPath")" "$(kiln eval --raw "$name.drvPath")"
        same eval --raw "./#$name.drvPath"
    done
    assert_equal "$(kiln eval --raw ./#cmake.drvPath)" "$(kiln eval --raw -f '<kiln>' cmake.drvPath)"
}
