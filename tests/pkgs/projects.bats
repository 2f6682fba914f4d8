# init, add and lock, with the pinned solvers, on registries that each test makes up.
load ../support/common
load ../support/registries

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
    use_registries
}

teardown() {
    make_removable
}

publish_debian() {
    publish <<'LIST'
debian jay 1:1.6-2 Depends: libjay1 (>= 1), absent | awk; Recommends: extra
debian libjay1 1.0~rc1
debian mawk 1.3 Provides: awk
debian extra 1
LIST
    local suite=$REGISTRIES/debian/dists/trixie
    sed -i 's/^Date: .*/Date: Sat, 06 Sep 2025 09:00:00 UTC/' "$suite/Release"
    gpg --quiet --clearsign --output "$suite/InRelease" "$suite/Release"
    KEYRING=(--debian-keyring "$BATS_FILE_TMPDIR/the keyring.gpg")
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
    assert_equal "$(jq -r .debian.snapshot kiln.lock)" 20250906T090000Z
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

@test "conda's package counts under its Python name, and brings none of the wheel's needs" {
    publish <<'LIST'
conda pytorch/torch 2.0 python
pypi torch 2.0 cuda-libraries
pypi cuda-libraries 1.0
pypi trainer 1.0 torch>=2
pypi trainer 0.0.1
LIST
    kiln init --template python
    kiln add pytorch
    kiln add --pypi trainer
    assert_locked pypi "trainer=1.0"
    assert_equal "$(jq -c .pypi.packages.trainer.condaDepends kiln.lock)" '["pytorch"]'
    kiln remove pytorch
    assert_locked pypi "cuda-libraries=1.0 torch=2.0 trainer=1.0"
}

@test "wheels are chosen as pip would, and one for a newer glibc raises the baseline" {
    publish <<'LIST'
pypi fast 1.0
pypi fast 1.0/cp312-abi3-manylinux_2_28_x86_64
pypi fast 1.0/2-cp312-cp312-manylinux2014_x86_64
pypi fast 1.0/10-cp312-cp312-manylinux2014_x86_64
pypi fast 1.0/cp312-cp312-manylinux_2_34_x86_64
pypi recent 1.0/cp312-cp312-manylinux_2_31_x86_64
LIST
    kiln init --template python
    kiln add --pypi fast
    assert_contains "$(jq -r .pypi.packages.fast.url kiln.lock)" -10-cp312-cp312-manylinux2014
    run -0 kiln add --pypi recent
    assert_contains "$output" 'glibc = "2.31"'
    assert_contains "$(<kiln.nix)" 'glibc = "2.31";'
}

@test "a request that ends far behind its newest release is told why" {
    publish <<<$'pypi lagging 0.1\npypi lagging 3.0 app2>=2\nconda behind 1.0\nconda behind 4.0 libz >=9'
    kiln init --template python
    run -0 kiln add --pypi lagging
    assert_contains "$output" "lagging 0.1 is far behind the newest release, 3.0"
    assert_contains "$output" "app2>=2"
    run -0 kiln add behind
    assert_contains "$output" "behind 1.0 is far behind the newest release, 4.0"
    assert_contains "$output" "libz >=9"
    publish <<<$'conda held 1.0\nconda held 2.0\nconda holder 1.0 held <2'
    run -0 kiln add held holder
    assert_contains "$output" "holder 1.0 needs held <2"
    publish <<<$'conda narrowed 1.0\nconda narrowed 2.0'
    run -0 kiln add 'narrowed>=1' 'narrowed=1.0'
    assert_lacks "$output" "far behind"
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

@test "an expired Debian index is taken only if the machine's apt would take it" {
    publish_debian
    local suite=$REGISTRIES/debian/dists/trixie
    sed '1i Valid-Until: Sat, 01 Jan 2000 00:00:00 UTC' "$suite/Release" | sed '/^Date:/d; 1i Date: Fri, 31 Dec 1999 00:00:00 UTC' |
        gpg --quiet --yes --clearsign --output "$suite/InRelease"
    kiln init
    export APT_CONFIG=$BATS_TEST_TMPDIR/apt.conf
    echo 'Dir::Etc { Main /dev/null; Parts /dev/null; };' >"$APT_CONFIG"
    run -1 kiln add --debian jay "${KEYRING[@]}"
    assert_contains "$output" "is expired"
    echo 'Acquire::Check-Valid-Until no;' >>"$APT_CONFIG"
    kiln add --debian jay "${KEYRING[@]}"
    assert_locked debian "jay=1:1.6-2 libjay1=1.0~rc1 mawk=1.3"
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

@test "no command passes a lock that was merged or edited, in either format" {
    publish <<<'conda libz 1.10'
    kiln init
    kiln add 'libz<1.5' other
    cp kiln.lock solved
    local case
    for case in '.conda.packages.libz.version = "1.10"|has libz 1.10, against the request' \
        '.conda.packages.other.depends = []|were edited or merged' \
        '.version = 1 | del(.conda.digest) | .conda.packages.libz.version = "1.10"|against the request'; do
        jq "${case%|*}" solved >kiln.lock
        run -1 kiln lock --check
        assert_contains "$output" "${case##*|}"
        run -1 shell_derivation
        assert_contains "$output" "${case##*|}"
        run -0 kiln list
        assert_contains "$output" "${case##*|}"
        kiln lock
        assert_locked conda "libz=1.0 other=1.0"
        kiln lock --check
    done
}

@test "two branches that each solved a section conflict in Git" {
    kiln init
    kiln add tool
    cp kiln.lock base
    publish <<<$'conda libz 2.0\nconda tool 2.0 libz >=1; __glibc >=2.17'
    kiln lock --update libz
    mv kiln.lock theirs
    cp base kiln.lock
    kiln add python
    run ! git merge-file kiln.lock base theirs
    assert_contains "$(grep -A1 '^<<<<' kiln.lock)" '"digest"'
}

@test "concurrent adds all land, and an edit made during solving is kept" {
    kiln init
    kiln add tool &
    local first=$!
    kiln add other
    wait $first
    assert_locked conda "libz=1.0 other=1.0 tool=1.0"

    mkdir ../bin
    printf '%s\n' '#!/bin/sh' "grep -q mine '$PWD/kiln.nix' || echo '# mine' >>'$PWD/kiln.nix'" \
        "exec '$(PATH=$PATH:$KILN_DEV_CACHE/micromamba/bin command -v micromamba)' \"\$@\"" >../bin/micromamba
    chmod +x ../bin/micromamba
    PATH=$PWD/../bin:$PATH run -0 kiln add python --host-solvers
    assert_contains "$output" "kiln.nix changed meanwhile"
    assert_equal "$(tail -n 1 kiln.nix)" "# mine"
    assert_locked conda "libz=1.0 other=1.0 python=3.12.1 tool=1.0"
}

@test "a solver obeys the timeout, and dies with kiln" {
    mkdir ../bin
    printf '%s\n' '#!/bin/sh' "echo \$\$ >'$PWD/solver'" 'exec sleep 100' >../bin/micromamba
    chmod +x ../bin/micromamba
    local path=$PWD/../bin:$PATH
    echo '{ requests.conda = [ "tool" ]; }' >kiln.nix
    PATH=$path run -1 kiln lock --host-solvers --timeout 1
    assert_contains "$output" "micromamba timed out"
    rm solver
    PATH=$path kiln lock --host-solvers 3>&- &
    wait_until test -s solver
    kill -KILL $!
    is_gone() { ! grep -qs '^State:.[^Z]' "/proc/$(<solver)/status"; }
    wait_until is_gone
    [[ ! -e kiln.lock ]]
}

@test "a stale lock says what changed, and locking follows a removal" {
    kiln init
    kiln add tool other
    kiln lock --check
    sed -i 's/"other"/"python"/' kiln.nix
    run -1 shell_derivation
    assert_contains "$output" "conda 'python' is not locked, conda 'other' is no longer requested"$'\n'"hint: run 'kiln lock'"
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

@test "every template gives a shell" {
    local template
    publish <<<$'pypi torch 2.16.0\npypi numpy 2.0\npypi kernels 0.19.3'
    for template in "$PROJECT"/pkgs/templates/*.nix; do
        rm -f kiln*
        kiln init --template "$(basename "$template" .nix)"
        assert_contains "$(shell_derivation)" shell-environment.drv
    done
    rm kiln*
    run -1 kiln init --template fortran
    assert_contains "$output" "the templates are c, cuda, kernels, python, rocm, torch"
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

@test "a project of format 1 keeps that format through a change, until its package set moves" {
    cp "$PROJECT"/tests/cli/fixtures/project-1/* .
    publish <<<$'conda python 3.12.2\npypi six 1.0'
    kiln remove jq
    kiln add tool
    assert_equal "$(jq -c '[.version, .conda.digest, .conda.packages.tool.version]' kiln.lock)" '[1,null,"1.0"]'
    kiln eval shell.drvPath
    run -1 kiln add -e test other
    assert_contains "$output" "kiln lock --update kiln"
    kiln lock --update kiln
    assert_equal "$(jq -c '[.version, .platform]' kiln.lock)" '[2,"linux-64"]'
    kiln add -e test other
    kiln eval shell.drvPath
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
