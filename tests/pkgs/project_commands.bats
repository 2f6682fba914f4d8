# The commands of daily work in a project.
# shellcheck disable=SC2016 # Nix and inner shells expand these.
load ../support/common
load ../support/registries

setup() {
    use_registries
}

teardown() {
    make_removable
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# write_project REQUESTS [ATTRIBUTES]. Its environments lack the compilers, which take long to unpack.
write_project() {
    cat >kiln.nix <<NIX
with import <kiln> { };
rec {
  requests = { $1 };
  locked = loadLockFor requests ./kiln.lock;
  environmentOf = locked: rec {
    type = "derivation";
    inherit (devEnvironment) drvPath;
    devEnvironment = linking.describeFolder "small" (linking.contentsOf locked.all // { shell.prepend.PATH = [ "@prefix@/bin" ]; });
  };
  shell = environmentOf locked;
  environments = builtins.mapAttrs (_: environmentOf) locked.environments;
  ${2-}
}
NIX
    kiln lock
}

@test "list, tree, why and outdated describe the lock" {
    write_project 'conda = [ "python" "tool<2" ]; pypi = [ "app" ];'
    assert_equal "$(kiln list --requested | tr -s ' ')" "Package Version Registry Request Source
python 3.12.1 conda python
tool 1.0 conda tool<2
app 1.0 pypi app"
    assert_equal "$(kiln list LIB --json | jq -c 'map([.name, .registry, .requested])')" \
        '[["libz","conda",false],["base-lib","pypi",false]]'
    assert_equal "$(kiln tree app)" $'app 1.0 (pypi)\n├── app2 1.0\n└── base-lib 1.0'
    assert_equal "$(kiln why libz)" $'libz 1.0 (conda)\n└── tool 1.0, requested as \'tool<2\''
    assert_equal "$(kiln why Base_Lib --json | jq -r '.[0].neededBy[0].name')" app
    run -1 kiln why libs
    assert_contains "$output" "did you mean 'libz'?"

    publish <<<$'conda tool 2.0\npypi app 1.1\npypi app 2.0rc1\npypi app2 3.0'
    assert_equal "$(kiln outdated --json | jq -c 'map([.name, .newest, .heldBy])')" \
        '[["tool","2.0","tool<2"],["app","1.1",null]]'
    assert_contains "$(kiln outdated --all)" app2

    cp kiln.lock ../before
    assert_equal "$(kiln lock --update app --dry-run --json | jq -c '.changes | map([.name, .from, .to])')" \
        '[["app","1.0","1.1"],["app2","1.0",null],["base-lib","1.0",null]]'
    cmp kiln.lock ../before
}

@test "add, remove and lock update the environments that are linked, and no other" {
    write_project 'conda = [ "other" ]; environments.a.conda = [ "python" ]; environments.b = { };'
    [[ ! -e .kiln ]]
    kiln install default a
    run -0 kiln add tool
    assert_contains "$output" "updated $PWD/.kiln/envs/a"
    assert_equal "$(.kiln/envs/default/bin/tool) $(.kiln/envs/a/bin/tool)" "1.0 1.0"
    [[ ! -e .kiln/envs/b ]]
    publish <<<'conda tool 2.0'
    kiln lock --update tool --no-sync
    assert_equal "$(.kiln/envs/default/bin/tool)" 1.0
    kiln lock
    assert_equal "$(.kiln/envs/default/bin/tool)" 2.0
    kiln remove tool
    [[ ! -e .kiln/envs/default/bin/tool && ! -e .kiln/envs/a/bin/tool ]]

    run -1 kiln remove libz
    assert_contains "$output" "'kiln why libz'"
    publish <<<'conda gone 1.0'
    rm "$REGISTRIES"/conda-forge/linux-64/gone-*
    run -100 kiln add gone
    assert_contains "$output" "kiln.lock is written, but not installed"
}

@test "an environment replaces the requests that it names, and the driver can choose it" {
    publish <<<$'conda tool 2.0 __cuda >=12'
    write_project 'conda = [ "tool<2" "other" ]; byDriver = [ "gpu" "default" ];
        environments.gpu = { cudaDriver = "12.4"; conda = [ "tool>=2" ]; };'
    assert_locked conda "libz=1.0 other=1.0 tool=2.0" gpu
    assert_equal "$(jq -c .environments.gpu.conda.packages.other kiln.lock)" '"default"'
    assert_equal "$(CONDA_OVERRIDE_CUDA=13.0 kiln develop -c tool)" 2.0
    assert_equal "$(CONDA_OVERRIDE_CUDA=12.2 kiln develop -c tool)" 1.0
    assert_equal "$(CONDA_OVERRIDE_CUDA='' kiln develop gpu -c tool)" 2.0

    kiln add -e test python
    assert_locked conda "libz=1.0 other=1.0 tool=1.0"
    assert_locked conda "libz=1.0 other=1.0 python=3.12.1 tool=1.0" test
}

@test "a task runs after its dependencies, in its folder and environment, and gives its status" {
    write_project 'environments.tools.conda = [ "tool" ];' 'tasks = {
        first = "echo first";
        second = { command = "basename \"$PWD\"; echo $MODE; tool"; depends = [ "first" ];
                   folder = "below"; env.MODE = "a b"; environment = "tools"; };
        all = { command = "printf %s,"; depends = [ "second" "first" ]; };
        failing = "exit 3";
        after = { command = "touch ran"; depends = [ "failing" ]; };
        loop.depends = [ "loop" ];
    };'
    mkdir below
    assert_equal "$(env -C below kiln task all -- 'x y' '$z')" $'first\nbelow\na b\n1.0\nx y,$z,'
    run -3 kiln task after
    [[ ! -e ran ]]
    run -1 kiln task loop
    assert_contains "$output" "loop -> loop"
    run -1 kiln task frist
    assert_contains "$output" "did you mean 'first'?"
}

@test "completion offers packages, requests, environments and tasks" {
    write_project 'conda = [ "tool" ]; environments.test.conda = [ "other" ];' 'tasks.check = "true";'
    offered() { kiln complete -- "$@" | cut -f1 | xargs; }
    assert_equal "$(offered remove '')" "other tool"
    assert_equal "$(offered why l)" libz
    assert_equal "$(offered lock --update t)" tool
    assert_equal "$(offered list -e '')" "default test"
    assert_equal "$(offered install te)" test
    assert_equal "$(offered task '')" check
}

@test "search looks in the registries, and add points to PyPI for a name that conda lacks" {
    publish <<<$'conda tool 1.10\nconda a-tool 3.0\npypi tool 5.0'
    assert_equal "$(kiln search --conda --pypi Tool | tr -s ' ')" \
        $'Package Newest Registry\ntool 1.10 conda\na-tool 3.0 conda\ntool 5.0 pypi'
    assert_equal "$(kiln search --conda 't*l' --json | jq -c 'map(.versions)')" '[["1.10","1.0"]]'
    run -1 kiln search --pypi absent
    assert_contains "$output" "no package matches"
    run -1 kiln search --conda -- --help
    assert_contains "$output" "is not part of a package's name"
    kiln init
    run -1 kiln add app
    assert_contains "$output" "kiln add --pypi"
}

@test "shell takes packages from a registry once, unless they are the project's attributes" {
    assert_equal "$(kiln shell tool other -c sh -c 'tool; other')" $'1.0\n1.0'
    publish <<<'conda tool 2.0'
    assert_equal "$(kiln shell other tool -c tool)" 1.0
    assert_equal "$(kiln shell other tool --refresh -c tool)" 2.0
    assert_equal "$(ls -A)" ""

    write_project 'conda = [ "tool<2" ];' 'tool = locked.conda.tool; other = throw "mine";'
    assert_equal "$(kiln shell tool -c tool)" 1.0
    assert_equal "$(kiln shell --conda tool -c tool)" 2.0
    assert_equal "$(kiln shell 'libz=1.0' -c libz)" 1.0
    run -1 kiln shell other -c true
    assert_contains "$output" mine
}

@test "a stale or missing lock gets the same error and hint from every command, with no trace" {
    write_project 'conda = [ "libz" ];'
    local command expected damage
    for damage in "sed -i s/libz/tool/ kiln.nix" "rm kiln.lock"; do
        $damage
        run -1 kiln lock --check
        expected=$output
        assert_contains "$expected" "hint: run 'kiln lock'"
        for command in "develop -c true" install print-dev-env "build shell" "eval locked.all"; do
            # shellcheck disable=SC2086 # several words
            run -1 kiln $command
            assert_equal "$output" "$expected"
        done
    done
    run -1 kiln install --show-trace
    assert_contains "$output" "kiln.nix:"
}

@test "a new environment reports only what is its own, and a lock that moves no package says so" {
    write_project 'conda = [ "python" "tool<2" ]; pypi = [ "base-lib" ];'
    run -0 kiln add -e test --pypi app2
    assert_equal "$(grep '^\[test' <<<"$output")" "[test] pypi: added app2 1.0
[test] shares 4 packages with the default environment"
    sed -i 's/tool<2/tool<3/' kiln.nix
    run -0 kiln lock
    assert_equal "${lines[-1]}" "kiln.lock records the new requests; no package changed"
    run -0 kiln lock
    assert_equal "$output" "kiln.lock is up to date"
}

@test "a wheel without a RECORD is locked from an index that gives no hashes" {
    publish <<<"pypi unrecorded 1.0 app"
    publish "$BATS_TEST_TMPDIR/own" <<<"pypi app 1.0 app2"
    write_project 'conda = [ "python" ];'
    kiln add --index "own=file://$BATS_TEST_TMPDIR/own/pypi" app
    kiln add --pypi unrecorded
    assert_locked pypi "app=1.0 app2=1.0 unrecorded=1.0"
    assert_contains "$(jq -r .pypi.packages.app.url kiln.lock)" own
    assert_equal "$(jq -r '.pypi.packages.unrecorded | "\(.sha256)  - \(.depends[])"' kiln.lock)" \
        "$(cat "$REGISTRIES"/pypi/unrecorded/*.whl | sha256sum) app"
    # Of a wheel that is named by its path, uv must have one.
    cp "$REGISTRIES"/pypi/unrecorded/*.whl .
    run -1 kiln add --pypi ./unrecorded-1.0-py3-none-any.whl
    assert_contains "$output" "a wheel lacks the RECORD file"
}
