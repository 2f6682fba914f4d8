# What real sites do to Slurm's jobs: limits, a short memory, and files that show late.
# shellcheck disable=SC2016,SC2030,SC2031 # Scripts expand their own variables; each test is a subshell.

load ../support/common
load ../support/builds

setup_file() {
    prepare_tools
}

setup() {
    isolate
    export MOCK_SLURM=$PWD/slurm
    mkdir -p slurm/bin
    local command
    for command in sbatch squeue sacct scancel; do
        ln -s "$BATS_TEST_DIRNAME/fixtures/mock_slurm" "slurm/bin/$command"
    done
    PATH=$MOCK_SLURM/bin:$PATH
    BUILDERS="slurm://?cache=file://$PWD/cache?trusted=true&spool=spool&node-store=nodes&poll=1"
    packages <<'NIX'
one = make "one" { } "echo 1 >$out";
two = make "two" { } "cat ${one} ${one} >$out";
large = make "large" { requiredMemory = "64G"; requiredCores = 2; requiredSystemFeatures = [ "gpu" ]; } "";
NIX
}

teardown() {
    local script
    for script in slurm/*.script; do flock "$script" true; done
    make_removable
}

remote() {
    kiln build -f . --builders "$BUILDERS" "$@"
}

# on_nodes SCRIPT runs in place of each job, with the job's script as $1 and its output as $2.
on_nodes() {
    printf '#!/bin/bash\ncd %q\n%s\n' "$PWD" "$1" >slurm/node
    chmod +x slurm/node
}

submissions() {
    grep -c ^sbatch slurm/calls
}

@test "kiln waits at a limit that an account or a QOS shares, and not at one that the job breaks" {
    printf '%s\n' AssocGrpSubmitJobsLimit QOSGrpSubmitJobsLimit >slurm/refusals
    run -0 remote one
    assert_contains "$output" "waiting for Slurm"
    assert_equal "$(submissions)" 3
    echo QOSMaxWallDurationPerJobLimit >slurm/refusals
    run -1 remote two
    assert_contains "$output" "Slurm does not take"
}

@test "a derivation's resources replace the options that sbatch would refuse beside them" {
    BUILDERS+="&mem-per-cpu=4G&cpus-per-gpu=8&gpus-per-node=4"
    printf 'no\nno\n' >slurm/refusals
    run -1 remote large
    assert_equal "$(grep -oE -e '--(mem|cpus|gpus|gres)\S*' slurm/calls | xargs)" \
        "--cpus-per-task=2 --mem=64G --gres=gpu:1"
    run -1 remote one
    assert_contains "$(<slurm/calls)" "--mem-per-cpu=4G --cpus-per-gpu=8 --gpus-per-node=4"
}

@test "sacct says what became of a job that squeue has dropped" {
    touch slurm/forgets
    on_nodes 'exit 1'
    echo TIMEOUT >slurm/accounts
    run -101 remote one
    assert_contains "$output" "reached its time limit"
    echo 'CANCELLED by 1000' >slurm/accounts
    run -100 remote one
    assert_contains "$output" "was cancelled"
    assert_equal "$(submissions)" 2
}

@test "without accounts, a job that squeue has dropped is tried again" {
    touch slurm/forgets
    on_nodes '[[ $SLURMD_NODENAME == n2 ]] && sh "$1" &>"$2"'
    run -0 remote one
    assert_contains "$output" "Slurm lost job 1"
}

@test "a job's output may show long after its end" {
    touch slurm/{forgets,accounts}
    on_nodes 'sh "$1" &>late; (sleep 3; mv late "$2") &'
    remote one
    assert_equal "$(submissions) $(<result)" "1 1"
    on_nodes true
    BUILDERS+="&file-lag=1" run -100 remote two
    assert_contains "$output" "its output cannot be read here"
}

@test "a job's results may show late in the cache, to the next job and to the client" {
    # Each job's narinfo, and its own order, are out of sight for a while.
    on_nodes 'hide() { mv "$1" "$1.hidden"; (sleep "$2"; mv "$1.hidden" "$1") 9<&- & }
        [[ $SLURMD_NODENAME == n2 ]] || hide "${2%.*.log}.order" 1
        sh "$1" &>"$1.log"
        hide cache/$(grep -oP "@output 1;/nix/store/\K[^-]*" "$1.log").narinfo 2
        cat "$1.log" >"$2"'
    remote two
    assert_equal "$(xargs <result)" "1 1"
    assert_equal "$(cat slurm/*.log | grep -c ^@building)" 2
}

@test "the nodes build in build-dir" {
    remote one --build-dir "$PWD/scratch"
    [[ -d scratch/kiln-build-$EUID ]]
}
