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
