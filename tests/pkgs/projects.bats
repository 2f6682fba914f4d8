# init, add and lock, with the pinned solvers, on registries that each test makes up.
load ../support/common

setup_file() {
    export GNUPGHOME=$BATS_FILE_TMPDIR/keys
    mkdir -m 700 "$GNUPGHOME"
    gpg --quiet --batch --passphrase '' --quick-generate-key mirror ed25519 sign never
    gpg --export >"$BATS_FILE_TMPDIR/the keyring.gpg"
}

teardown_file() {
    gpgconf --kill gpg-agent
    make_removable "$BATS_FILE_TMPDIR"
}

setup() {
    isolate
    HOME="$HOME/é home"
    mkdir "$HOME" "my project"
    cd "my project" || return
    REGISTRIES=$BATS_TEST_TMPDIR/registries
    export KILN_STORE=$BATS_FILE_TMPDIR/store
    export KILN_MIRRORS="file://$REGISTRIES file://$KILN_DEV_CACHE/mirror"
    publish <<'LIST'
conda libz 1.0
conda tool 1.0 libz >=1; __glibc >=2.17
conda other 1.0 libz
conda python 3.12.1
conda pip 1.0 python
pypi base-lib 1.0
pypi app 1.0 Base_Lib>=1; app2
pypi app2 1.0
LIST
}

teardown() {
    make_removable
}

publish() {
    python3 "$BATS_TEST_DIRNAME/publish.py" "$REGISTRIES"
}

publish_debian() {
    publish <<'LIST'
debian jay 1:1.6-2 Depends: libjay1 (>= 1), absent | awk; Recommends: extra
debian libjay1 1.0~rc1
debian mawk 1.3 Provides: awk
debian extra 1
LIST
    local suite=$REGISTRIES/debian/dists/trixie
    gpg --quiet --clearsign --output "$suite/InRelease" "$suite/Release"
    KEYRING=(--debian-keyring "$BATS_FILE_TMPDIR/the keyring.gpg")
}

# assert_locked SECTION "NAME=VERSION..."
assert_locked() {
    assert_equal "$(jq -r --arg section "$1" \
        '.[$section].packages // {} | to_entries | map("\(.key)=\(.value.version)") | join(" ")' kiln.lock)" "$2"
}

shell_derivation() {
    "${1:-kiln}" eval --raw shell.hermeticEnvironment.drvPath
}

@test "packages of all three registries are locked by hash, without hosts, and then run" {
    publish_debian
    kiln init
    kiln add 'Tool>=1'
    kiln add --pypi app
    kiln add --debian 'jay>=1:1.6,<1:2' "${KEYRING[@]}"
    assert_locked conda "libz=1.0 python=3.12.1 tool=1.0"
    assert_locked pypi "app=1.0 app2=1.0 base-lib=1.0"
    assert_locked debian "jay=1:1.6-2 libjay1=1.0~rc1 mawk=1.3"
    assert_equal "$(jq -c '[.conda.packages.tool, .pypi.packages.app, .debian.packages.jay | .depends]' kiln.lock)" \
        '[["libz"],["app2","base-lib"],["libjay1","mawk"]]'
    assert_lacks "$(<kiln.lock)" "$REGISTRIES"
    jq --sort-keys . kiln.lock | cmp - kiln.lock

    run -0 --separate-stderr kiln run locked.conda.tool
    assert_equal "$output" 1.0
    run -0 --separate-stderr kiln run locked.debian.jay
    assert_equal "$output" 1:1.6-2
    kiln build locked.pypi.app
    assert_contains "$(<result/lib/python3.12/site-packages/app.py)" 1.0
}

@test "versions stay until they are updated or must move" {
    kiln init --template python
    kiln add tool other
    kiln add --pypi app
    publish <<'LIST'
conda libz 2.0
conda tool 2.0 libz
conda other 2.0 libz
conda fresh 1.0 libz
conda demanding 1.0 libz >=2
pypi app 2.0 base-lib
pypi base-lib 2.0
LIST
    kiln add fresh
    assert_locked conda "fresh=1.0 libz=1.0 other=1.0 python=3.12.1 tool=1.0"
    assert_locked pypi "app=1.0 app2=1.0 base-lib=1.0"
    run -0 kiln add demanding
    assert_contains "$output" "conda: changed libz 1.0 -> 2.0"
    assert_locked conda "demanding=1.0 fresh=1.0 libz=2.0 other=1.0 python=3.12.1 tool=1.0"
    kiln lock --update tool app
    assert_locked conda "demanding=1.0 fresh=1.0 libz=2.0 other=1.0 python=3.12.1 tool=2.0"
    assert_locked pypi "app=2.0 base-lib=1.0"
    kiln lock --update
    assert_locked conda "demanding=1.0 fresh=1.0 libz=2.0 other=2.0 python=3.12.1 tool=2.0"
    assert_locked pypi "app=2.0 base-lib=2.0"
    run -1 kiln lock --update tol
    assert_contains "$output" "did you mean 'tool'?"
}

@test "a Python package from conda-forge gets no second copy" {
    publish <<<$'conda base_lib 1.0 python\npypi base-lib 2.0'
    kiln init --template python
    kiln add --pypi app
    kiln add base_lib
    assert_locked pypi "app=1.0 app2=1.0"
    run -1 kiln add --pypi 'base-lib>=2'
    assert_contains "$output" "conda-forge supplies base-lib 1.0"
}

@test "a conflict, a typo or a bad request says why, and changes no file" {
    publish_debian
    publish <<<'conda accelerated 1.0 __cuda >=12'
    kiln init --template python
    cp -r . ../before
    run -1 kiln add tool 'libz<1'
    assert_contains "$output" "no choice of conda-forge packages meets the requests"
    assert_contains "$output" "libz <1"
    run -1 kiln add accelerated
    assert_contains "$output" cudaDriver
    run -1 kiln add --pypi ap
    assert_contains "$output" "no choice of PyPI packages"
    run -1 kiln add --debian 'mawk>2' "${KEYRING[@]}"
    assert_contains "$output" "mawk (> 2)"
    local request
    for request in 'elsewhere::tool' './tool.conda' '--help' $'tool\nother' "\${tool}"; do
        run -1 kiln add -- "$request"
        assert_contains "$output" "does not name a conda-forge package"
    done
    run -1 kiln add tool --mirrors "conda-forge=$PWD/../nowhere"
    assert_contains "$output" "--mirrors conda-forge=URL"
    diff -r . ../before
}

@test "a Debian mirror that Debian did not sign is refused" {
    publish_debian
    kiln init
    run -1 kiln add --debian jay
    assert_contains "$output" "is not signed"
}

@test "locking restores a dependency that a merge lost" {
    kiln init
    kiln add tool
    cp kiln.lock whole
    jq 'del(.conda.packages.libz)' whole >kiln.lock
    run -1 kiln lock --check
    assert_contains "$output" "needs the package libz but does not list it"
    kiln lock
    cmp whole kiln.lock
}

@test "a stale lock says what changed, and locking follows a removal" {
    kiln init
    kiln add tool other
    kiln lock --check
    sed -i 's/"other"/"python"/' kiln.nix
    run -1 shell_derivation
    assert_contains "$output" "conda 'python' is not locked, conda 'other' is no longer requested; run 'kiln lock'"
    run -1 kiln lock --check
    assert_contains "$output" "is stale"
    mkdir below
    (cd below && kiln lock)
    assert_locked conda "libz=1.0 python=3.12.1 tool=1.0"
    shell_derivation

    sed -i 's/pypi = /pipy = /' kiln.nix
    run -1 kiln lock
    assert_contains "$output" "unknown attribute 'pipy'"
}

@test "a damaged, conflicted or newer lock is left alone" {
    kiln init
    local case
    for case in '{"version": 3}|upgrade kiln' '{"version": 1|version control' $'{\n<<<<<<< HEAD\n|merge conflict'; do
        printf %s "${case%|*}" >kiln.lock
        run -1 kiln lock
        assert_contains "$output" "${case#*|}"
        assert_equal "$(<kiln.lock)" "$(printf %s "${case%|*}")"
    done
}

@test "add keeps comments and line ends, replaces a request, and makes a missing list" {
    printf '%s\r\n' '{' '  requests = {' '    conda = [ # [' '      "tool<1" # why' '      /* "x" */ "libz"  # last' \
        '    ];' '  };' '}' >set.nix
    kiln add -f set.nix python tool
    kiln add -f set.nix --pypi 'app; os_name == "posix"'
    printf '%s\r\n' '{' '  requests = {' '    pypi = [ "app; os_name == \"posix\"" ];' '    conda = [ # [' \
        '      "tool" # why' '      /* "x" */ "libz"  # last' '      "python"' '    ];' '  };' '}' | diff - set.nix
    assert_equal "$(jq -c keys set.lock)" '["conda","platform","pypi","version"]'

    echo '{ requests.conda = [ "libz" ] ++ [ ]; }' >set.nix
    run -1 kiln add -f set.nix tool
    assert_contains "$output" 'add "tool" there yourself'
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

@test "every template gives a shell" {
    local template
    for template in "$PROJECT"/pkgs/templates/*.nix; do
        rm -f kiln*
        kiln init --template "$(basename "$template" .nix)"
        assert_contains "$(shell_derivation)" shell-environment.drv
    done
    rm kiln*
    run -1 kiln init --template fortran
    assert_contains "$output" "the templates are c, cuda, python, rocm"
}

@test "a newer kiln with another package set gives the same shell, until it is told to update" {
    kiln init
    local before newer=$BATS_TEST_TMPDIR/newer
    before=$(shell_derivation)
    mkdir -p "$newer"/{bin,share/kiln}
    cp "$KILN" "$newer/bin"
    cp -r "$PROJECT/pkgs" "$newer/share/kiln"
    echo '# changed' >>"$newer/share/kiln/pkgs/stdenv/builder/main.bash"

    KILN_STORE=$BATS_TEST_TMPDIR/first
    assert_equal "$(shell_derivation "$newer/bin/kiln")" "$before"
    "$newer/bin/kiln" lock
    assert_equal "$(shell_derivation "$newer/bin/kiln")" "$before"

    KILN_STORE=$BATS_TEST_TMPDIR/second
    mv kiln-pkgs.nar.zst ..
    run -1 shell_derivation "$newer/bin/kiln"
    assert_contains "$output" "restore kiln-pkgs.nar.zst from version control"
    kiln lock
    cmp kiln-pkgs.nar.zst ../kiln-pkgs.nar.zst

    "$newer/bin/kiln" lock --update kiln
    run -0 shell_derivation
    [[ $output != "$before" ]]
}

@test "a kiln.nix without requests is locked for its package set" {
    echo '(import <kiln> { }).examples.hello' >kiln.nix
    run -1 kiln lock --check
    kiln lock
    assert_equal "$(jq -c keys kiln.lock)" '["packageSet","platform","version"]'
    assert_contains "$(kiln eval --raw --apply '_: toString <kiln>')" -kiln-pkgs
    run -1 kiln add tool
    assert_contains "$output" "no attribute 'requests'"
}

@test "--host-solvers needs nothing in the store" {
    KILN_STORE=$BATS_TEST_TMPDIR/empty
    echo '{ requests.conda = [ "tool" ]; }' >kiln.nix
    PATH=$PATH:$KILN_DEV_CACHE/micromamba/bin kiln lock --host-solvers
    assert_locked conda "libz=1.0 tool=1.0"
    [[ ! -e $KILN_STORE/nix/store ]]
}

@test "the locks of the package set match their requests" {
    local lock
    for lock in "$PROJECT"/pkgs/locks/*.lock; do
        kiln lock --check -f "${lock%.lock}.nix"
    done
}
