# For bats files that lock with the pinned solvers, on registries that each test makes up. Load it
# after common.

# Call from `setup`: it enters an empty project folder. The file's tests share one store.
use_registries() {
    isolate
    HOME="$HOME/é home"
    mkdir "$HOME" "my project"
    cd "my project" || return
    REGISTRIES=$BATS_TEST_TMPDIR/registries
    export KILN_STORE=$BATS_FILE_TMPDIR/store KILN_SKIP_SYNC=true
    export KILN_MIRRORS="file://$REGISTRIES file://$KILN_DEV_CACHE/mirror"
    publish "$REGISTRIES" <<'LIST'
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

# publish [FOLDER] adds the packages on standard input, as publish.py describes them.
publish() {
    python3 "$PROJECT/tests/support/publish.py" "${1:-$REGISTRIES}"
}

# assert_locked SECTION "NAME=VERSION..." [ENVIRONMENT]
assert_locked() {
    assert_equal "$(jq -r --arg section "$1" --arg name "${3-}" '.[$section].packages as $shared
        | (.environments[$name] // .)[$section].packages // {} | to_entries
        | map("\(.key)=\(.value.version? // $shared[.key].version)") | join(" ")' kiln.lock)" "$2"
}

# publish_lock LOCK puts the real packages of a lock in the indexes, as far as the suite has mirrored them.
publish_lock() {
    local wheel
    ! jq -e .conda.packages "$1" >/dev/null || publish <<<"lock $1 -"
    for wheel in $(jq -r '.pypi.packages[]?.url | ltrimstr("mirror://")' "$1"); do
        [[ -e $KILN_DEV_CACHE/mirror/$wheel && ! -e $REGISTRIES/$wheel ]] || continue
        mkdir -p "$REGISTRIES/${wheel%/*}"
        ln -s "$KILN_DEV_CACHE/mirror/$wheel" "$REGISTRIES/$wheel"
        echo "<a href=\"${wheel##*/}\">it</a>" >>"$REGISTRIES/${wheel%/*}/index.html"
    done
}

# use_real_python [LOCK] gives the registries a Python that runs, and the tools to build packages.
use_real_python() {
    rm -r "$REGISTRIES/conda-forge"
    publish_lock "${1:-$PROJECT/pkgs/locks/python-3.12.lock}"
    publish_lock "$PROJECT/pkgs/locks/python-tools.lock"
    publish <<<'conda pip 1.0 python'
}
