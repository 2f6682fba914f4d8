#!/usr/bin/env bats
# The tutorial and the guides do what they show. The suites torch and slurm run the rest.

load ../support/common
load ../support/hosts
load ../support/pages
load ../support/registries

setup() {
    UV=$("$PROJECT/tests/support/peer" uv)
    ACTIONLINT=$("$PROJECT/tests/support/peer" actionlint)/actionlint
    use_registries
    use_real_python
    publish <<<$'conda jq 1.0\nconda ripgrep 1.0\npypi markdown 1.0\npypi rich 1.0\npypi tqdm 1.0'
}

teardown() { make_removable; }
teardown_file() { make_removable "$BATS_FILE_TMPDIR"; }

@test "the tutorial" {
    # It names a cache by its folder, where a space would have to be %20.
    mkdir ../tutorial && cd ../tutorial
    follow "$PROJECT/doc/tutorial.md"
}

@test "coming from uv" {
    uv() { UV_PYTHON=/usr/bin/python3 "$UV/uv" --no-python-downloads "$@" --default-index "file://$REGISTRIES/pypi"; }
    export UV REGISTRIES
    export -f uv
    follow "$PROJECT/doc/from-uv.md"
}

@test "coming from conda or pixi" {
    follow "$PROJECT/doc/from-conda.md"
}

@test "coming from Nix" {
    follow "$PROJECT/doc/from-nix.md"
}

@test "the Dockerfile's and the workflow's commands work where namespaces are refused" {
    prepare_refuse "$BATS_TEST_TMPDIR/bin"
    sections doc/docker-ci-clusters.md "The project" Docker CI >../page
    follow ../page

    refuse docker sh -exc "$(sed -n 's/^RUN kiln/kiln/p' Dockerfile)"
    # The image's last stage has the environment and nothing else.
    run -0 bwrap --dev-bind / / --tmpfs "$KILN_STORE" --tmpfs "$PWD/src" --clearenv \
        --setenv PATH "$PWD/.kiln/envs/default/bin:/usr/bin" "$(sed -n 's/^CMD //p' Dockerfile | jq -r '.[]')"
    assert_equal "$output" trained

    "$ACTIONLINT" .github/workflows/check.yml
    run -0 refuse mounts sh -ec "$(sed -n 's/^ *- run: //p' .github/workflows/check.yml)"
    assert_contains "$output" bit-identical
    assert_equal "${lines[-1]}" trained
}
