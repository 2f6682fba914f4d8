# `kiln init` beside other tools' files, and projects with indexes and channels of their own.
# shellcheck disable=SC2016 # Nix and pip expand these.
load ../support/common
load ../support/registries
load ../support/web

setup() {
    use_registries
}

teardown() {
    stop_web
    make_removable
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# serve_private serves an index and a channel that want ada:hunter2, each with its own app2 or tool.
serve_private() {
    cd .. && serve_web && cd "my project" || return
    publish ../web <<<$'pypi app2 0.5+cpu\npypi secret 1.0 app2\nconda tool 0.5\nconda secret 1.0'
    mv ../web/conda-forge ../web/team
    misbehave . always password ada:hunter2
}

@test "init takes over an environment.yml, and never overwrites a kiln.nix" {
    printf '\xef\xbb\xbf' >environment.yml
    printf '%s\r\n' 'name: old' 'channels: [defaults, conda-forge]' 'dependencies:' '  - python=3.12  # note' \
        '  - conda-forge::tool >=1' '  - pip:' '    - -r more.txt' >>environment.yml
    echo app2 >more.txt
    run -0 kiln init
    assert_contains "$output" "ignoring the channel 'defaults'"
    assert_locked conda "libz=1.0 python=3.12.1 tool=1.0"
    assert_locked pypi "app2=1.0"
    run -1 kiln init
    assert_contains "$output" "has a kiln.nix already"
}

@test "init takes over a requirements.txt as pip reads it" {
    printf '%s\n' '# tools' '' "APP2==1.0 \\" '  --hash=sha256:00' 'base.lib ; python_version > "3"  # why' \
        'app ; sys_platform == "win32"' '-r requirements.txt' | iconv -t UTF-16 >requirements.txt
    kiln init
    assert_locked pypi "app2=1.0 base-lib=1.0"
    rm kiln.*
    printf 'app\n--global-option=fast\n' >requirements.txt
    run -1 kiln init
    assert_contains "$output" "requirements.txt:2: kiln cannot honour the option '--global-option'"
    [[ ! -e kiln.nix && ! -e kiln.lock ]]
}

@test "constraints bound what is needed, and --python chooses the Python" {
    publish <<<$'conda python 3.11.2\npypi app2 2.0\npypi unused 1.0'
    printf 'app\n-c limits.txt\n' >requirements.txt
    printf 'app2<2\nunused==1.0\n' >limits.txt
    kiln init --python 3.11
    assert_locked conda "python=3.11.2"
    assert_locked pypi "app=1.0 app2=1.0 base-lib=1.0"
}

@test "a pyproject.toml gives requests and environments, and add and remove edit it" {
    publish <<<$'conda python 3.11.2\npypi checker 1.0\npypi plots 1.0 app2\npypi writer 1.0'
    printf '%s\r\n' '[project]' 'name = "mine"' 'version = "1"' 'requires-python = "<3.12"' \
        'dependencies = [' '  "base-lib",  # why' ']' \
        '[project.optional-dependencies]' 'Plots = ["plots"]' 'all = ["mine[plots]"]' \
        '[dependency-groups]' 'dev = ["checker"]' 'docs = ["writer", {include-group = "dev"}]' >pyproject.toml
    cp pyproject.toml ../before
    kiln init
    cp kiln.nix ..
    assert_locked conda "python=3.11.2"
    assert_locked pypi "base-lib=1.0 checker=1.0"
    assert_locked pypi "app2=1.0 base-lib=1.0 checker=1.0 plots=1.0" all
    assert_locked pypi "base-lib=1.0 checker=1.0 writer=1.0" docs

    kiln add --pypi 'app2>=1'
    assert_contains "$(<pyproject.toml)" $'  "base-lib",  # why\r\n  "app2>=1",\r\n]'
    kiln add --group docs app
    assert_locked pypi "app=1.0 app2=1.0 base-lib=1.0 checker=1.0 writer=1.0" docs
    kiln remove app2 app
    cmp pyproject.toml ../before
    cmp kiln.nix ../kiln.nix

    sed -i 's/"checker"/"app2"/' pyproject.toml
    run -1 kiln lock --check
    assert_contains "$output" "pypi 'app2' is not locked"
}

@test "the pins of a uv.lock or a pylock.toml are kept, or init says which cannot be" {
    publish <<<$'pypi app2 2.0\npypi base-lib 2.0'
    printf '%s\n' '[project]' 'name = "mine"' 'version = "1"' 'dependencies = ["app"]' >pyproject.toml
    printf '%s\n' 'version = 1' '[[package]]' 'name = "app2"' 'version = "1.0"' 'source = { registry = "anywhere" }' >uv.lock
    kiln init
    assert_locked pypi "app=1.0 app2=1.0 base-lib=2.0"

    rm kiln*
    echo 'wheels = [{ url = "app2.whl", hash = "sha256:00", upload-time = 2024-01-02T03:04:05Z }]' >>uv.lock
    run -1 kiln init
    assert_contains "$output" "cannot keep the pin app2 1.0: its source has other files"
    kiln init --no-pins
    assert_locked pypi "app=1.0 app2=2.0 base-lib=2.0"

    rm kiln*
    sed -i 's/"app2"/"app 2"/' uv.lock
    run -1 kiln init
    assert_contains "$output" "uv.lock: 'app 2' cannot be the name of a package"

    rm uv.lock pyproject.toml
    printf '%s\n' 'lock-version = "1.0"' '[[packages]]' 'name = "base-lib"' 'version = "1.0"' \
        '[[packages]]' 'name = "app2"' 'version = "1.0"' "marker = \"sys_platform == 'win32'\"" >pylock.toml
    kiln init
    assert_locked pypi "base-lib=1.0"
}

@test "a folder that a file names is locked with its build, and stale when its needs change" {
    publish <<<'pypi backend 1.0'
    printf '%s\n' '[project]' 'name = "mine"' 'version = "2"' 'optional-dependencies.more = ["app2"]' \
        '[build-system]' 'requires = ["backend"]' 'build-backend = "backend"' >pyproject.toml
    echo '-e .[more]' >requirements.txt
    kiln init --from requirements.txt
    assert_locked pypi "app2=1.0 mine=2"
    assert_equal "$(jq -c '.pypi.packages.mine | [.path, .editable, (.build.packages | keys)]' kiln.lock)" \
        '[".",true,["backend"]]'
    echo '[tool.unrelated]' >>pyproject.toml
    kiln lock --check
    sed -i s/app2/app/ pyproject.toml
    run -1 kiln lock --check
    assert_contains "$output" "the needs of a local package have changed"
}

@test "a workspace without a project of its own has its members, and their groups" {
    publish <<<$'pypi backend 1.0\npypi checker 1.0'
    printf '%s\n' 'tool.uv.workspace.members = ["parts/*"]' 'dependency-groups.dev = ["base-lib"]' >pyproject.toml
    local name
    for name in one two; do
        mkdir -p parts/$name
        printf '%s\n' 'build-system = { requires = ["backend"], build-backend = "backend" }' \
            "project.name = '$name'" 'project.version = "1"' >parts/$name/pyproject.toml
    done
    printf '%s\n' 'project.dependencies = ["two", "app2"]' 'dependency-groups.dev = ["checker"]' \
        'tool.uv.sources.two.workspace = true' >>parts/one/pyproject.toml
    kiln init
    assert_locked pypi "app2=1.0 base-lib=1.0 checker=1.0 one=1 two=1"
    assert_equal "$(jq -c '.pypi.packages.two | [.path, .editable]' kiln.lock)" '["parts/two",true]'
}

@test "a pixi.toml gives environments, tasks and variables, and what kiln cannot honour is named" {
    publish <<<'conda accelerated 1.0 __cuda >=12'
    cat >pixi.toml <<'TOML'
[workspace]
channels = ["conda-forge"]
platforms = ["linux-64", "osx-arm64", { platform = "linux-64", cuda = "12.4" }]
[dependencies]
python = "3.12.*"
[target.osx-arm64.dependencies]
absent = "*"
[pypi-dependencies]
app2 = ">=1"
[activation.env]
MODE = "fast"
[tasks]
build = "make"
test = { cmd = ["make", "check"], depends-on = ["build"] }
[feature.gpu]
platforms = ["linux-64-cuda-12-4"]
dependencies.accelerated = "*"
[feature.lint.dependencies]
tool = { version = ">=1" }
[environments]
gpu = ["gpu"]
lint = {
  features = ["lint"],
  no-default-feature = true,
}
TOML
    kiln init
    assert_locked conda "python=3.12.1"
    assert_locked pypi "app2=1.0" gpu
    assert_locked conda "accelerated=1.0 python=3.12.1" gpu
    assert_locked conda "libz=1.0 tool=1.0" lint
    assert_locked pypi "" lint
    assert_contains "$(<kiln.nix)" 'MODE = "fast";'
    assert_equal "$(kiln task test --dry-run --json | jq -c 'map(.command)')" '["make","make check"]'

    rm kiln*
    sed -i 's/version = ">=1"/git = "elsewhere"/' pixi.toml
    run -1 kiln init
    assert_contains "$output" "kiln cannot honour 'git' of tool"
}

@test "a file's own index is used in place of PyPI, and its password stays out of the project" {
    serve_private
    printf '%s\n' "--index-url ${WEB/\/\///\/ada:\$\{TOKEN\}@}/pypi" secret >requirements.txt
    TOKEN=hunter2 kiln init
    assert_locked pypi "app2=0.5+cpu secret=1.0"
    assert_lacks "$(cat kiln.nix kiln.lock)" hunter2

    run ! kiln build locked.pypi.secret.unpacked --no-link
    echo 'machine 127.0.0.1 login ada password hunter2' >"$HOME/.netrc"
    kiln build locked.pypi.secret.unpacked --no-link
}

@test "an index or a channel can serve one package, with a password from the environment" {
    serve_private
    kiln init --template python
    run -1 kiln add --index "team=$WEB/pypi" app2
    assert_contains "$output" KILN_PYPI_
    export KILN_{PYPI,CONDA}_TEAM_USERNAME=ada KILN_{PYPI,CONDA}_TEAM_PASSWORD=hunter2
    kiln add --index "team=$WEB/pypi" 'app2==0.5+cpu'
    kiln add --pypi app
    assert_locked pypi "app=1.0 app2=0.5+cpu base-lib=1.0"
    assert_requests 'GET /pypi/(app|base-lib)/' 0
    assert_contains "$(requests 'GET /pypi/app2/ ')" application/vnd.pypi.simple.v1+json

    kiln add --channel "$WEB/team" tool
    kiln add other
    assert_locked conda "libz=1.0 other=1.0 python=3.12.1 tool=0.5"
    assert_lacks "$(cat kiln.nix kiln.lock)" hunter2
    run -0 --separate-stderr kiln run locked.conda.tool
    assert_equal "$output" 0.5
    assert_equal "$(kiln search --conda secret --json | jq -r '.[].name')" secret
}
