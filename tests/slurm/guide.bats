# The guide's batch job runs on a real Slurm.
load ../support/common
load ../support/pages
load ../support/registries

setup() {
    use_registries
    use_real_python
    export CLUSTER=$BATS_TEST_TMPDIR/cluster PROJECT
    "$PROJECT/tests/support/cluster" start "$CLUSTER"
}

teardown() {
    "$PROJECT/tests/support/cluster" stop "$CLUSTER"
    make_removable
}

teardown_file() { make_removable "$BATS_FILE_TMPDIR"; }

@test "a job starts a program of the environment by its path" {
    # shellcheck disable=SC2317 # The page calls it.
    sbatch() { "$PROJECT/tests/support/cluster" run "$CLUSTER" sbatch "$@"; }
    export -f sbatch
    sections doc/docker-ci-clusters.md "The project" Clusters >../page
    follow ../page
}
