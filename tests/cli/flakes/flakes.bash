# For the tests of flakes. Load it after common.bash, and call start_flakes from `setup`.

start_flakes() {
    isolate
    export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@localhost HGUSER=test
    export KILN_SKIP_SYNC=true
    NIX=$("$PROJECT/tests/support/peer" nix)/nix
}

# Stock Nix, which has no registry and no substituter, with a store of its own.
nix() {
    "$NIX" --store "$BATS_TEST_TMPDIR/nix" --option fsync-metadata false --no-eval-cache "$@"
}

# commit FOLDER makes it a repository if need be, and commits all that is in it.
commit() {
    git -C "$1" -c init.defaultBranch=main init --quiet
    git -C "$1" add --all
    git -C "$1" commit --quiet --allow-empty --message=change
}

# flake FOLDER INPUTS OUTPUTS writes a flake.nix, given the insides of both sets. In the second,
# `inputs` is bound.
flake() {
    mkdir -p "$1"
    echo "{ inputs = { $2 }; outputs = inputs: { $3 }; }" >"$1/flake.nix"
}

# same ARGUMENT... checks that both succeed, and print the same.
same() {
    assert_equal "$(kiln "$@")" "$(nix "$@")"
}

# same_lock FOLDER locks a flake with each, from nothing.
same_lock() {
    nix flake lock "./$1"
    mv "$1/flake.lock" expected.lock
    kiln flake lock "./$1"
    diff expected.lock "$1/flake.lock"
}

# For `--apply`: all that a set of inputs says of their files.
# shellcheck disable=SC2034,SC2016
DESCRIBE='builtins.mapAttrs (_: input: removeAttrs input.sourceInfo [ "outPath" ] // { path = "${input}"; })'
