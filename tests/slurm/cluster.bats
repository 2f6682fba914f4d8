# Building on a real Slurm controller with two nodes.
# shellcheck disable=SC2016,SC2030,SC2031 # Scripts expand their own variables; each test is a subshell.

load ../support/common
load ../support/builds
load ../support/hosts
load ../support/web

setup_file() {
    prepare_tools
    prepare_refuse "$BATS_FILE_TMPDIR/bin"
    export CLUSTER=$BATS_FILE_TMPDIR/cluster
    "$PROJECT/tests/support/cluster" start "$CLUSTER"
}

teardown_file() {
    "$PROJECT/tests/support/cluster" stop "$CLUSTER"
}

setup() {
    isolate
    kiln key generate-secret --key-name cluster >secret.key
    export KILN_SECRET_KEY_FILES=secret.key
    BUILDERS="slurm://both?cache=file://$PWD/cache&node-store=$PWD/nodes&poll=1"
    ON_CLUSTER=("$PROJECT/tests/support/cluster" run "$CLUSTER")
}

teardown() {
    stop_web
    rm -f "$CLUSTER"/*.off
    wait_until all_nodes_are_up
    slurm scancel --me
    wait_until queue_is_empty
    make_removable
}

slurm() {
    "${ON_CLUSTER[@]}" "$@"
}

# remote ARGUMENT... builds on the cluster.
remote() {
    slurm kiln build -f . --builders "$BUILDERS" "$@"
}

# Like `remote`, in the background as $CLIENT, with its messages in ./said.
start_remote() {
    env --default-signal "${ON_CLUSTER[@]}" kiln build -f . --builders "$BUILDERS" "$@" &>said 3>&- &
    CLIENT=$!
}

# client_ends STATUS
client_ends() {
    local status=0
    wait "$CLIENT" || status=$?
    cat said
    assert_equal "$status" "$1"
}

all_nodes_are_up() {
    [[ ! $(slurm sinfo --noheader --list-reasons) ]]
}

queue_is_empty() {
    [[ ! $(slurm squeue --noheader) ]]
}

queue_holds() {
    (($(slurm squeue --noheader | wc -l) == $1))
}

# job_of NAME FORMAT describes the latest job of that derivation.
job_of() {
    slurm squeue --noheader --states=all --sort=i --format="%j $2" | sed -n "s/^kiln-$1-[^ -]* //p" | tail -1
}

# Lists the builders that ran on the nodes, as NODE/NAME.
node_builds() {
    find nodes -path '*/kiln/log/*' | sed -E 's|nodes/(n.).*/[^-]*-(.*).drv.zst|\1/\2|' | sort
}

# Records the arguments and the script of every sbatch, and runs SCRIPT before it.
wrap_sbatch() {
    mkdir bin
    cat >bin/sbatch <<SCRIPT
#!/bin/bash
${1-}
echo "\$*" >>$PWD/submitted
tee -a $PWD/scripts | $(command -v sbatch) "\$@"
SCRIPT
    chmod +x bin/sbatch
    PATH=$PWD/bin:$PATH
}

# nodes_refuse WHAT runs the jobs as on nodes that refuse those things; see refuse.c.
nodes_refuse() {
    printf '#!/bin/sh\nexec refuse %s %q "$@"\n' "$1" "$KILN" >on-node
    chmod +x on-node
    BUILDERS+="&program=on-node"
}

write_slow_chain() {
    packages <<'NIX'
first = make "first" { } "echo started; sleep 4; echo 1 >$out";
second = make "second" { } "cat ${first} >$out";
NIX
}

hashes() {
    kiln path-info --recursive --json "$@" | jq 'map_values(.narHash)'
}

@test "a graph of 50 comes out as it does locally, each built once, with both nodes used" {
    packages <<'NIX'
step = n: make "step${toString n}" { after = if n < 4 then [ ] else map (builtins.elemAt steps) [ (n / 2) (n / 3) ]; }
  "echo step ${toString n}; echo $after | tee $out | sha256sum >>$out";
steps = builtins.genList step 49;
all = make "all" { inherit steps; } "echo $steps >$out";
NIX
    run -0 remote all -L
    assert_contains "$output" "step48> step 48"
    assert_equal "$(kiln log -f . steps.7)" "step 7"
    assert_equal "$(node_builds | wc -l)" 50
    assert_equal "$(node_builds | cut -d/ -f1 | uniq | xargs)" "n1 n2"
    kiln build -f . all --quiet --store "$PWD/local" -o here
    assert_equal "$(hashes ./result)" "$(hashes ./here --store "$PWD/local")"
    assert_equal "$(ls "$HOME/.local/state/kiln/slurm")" ""
}

@test "examples.cuda-saxpy comes out as it does locally, and on two nodes" {
    export KILN_MIRRORS=file://$KILN_DEV_CACHE/mirror
    echo "(import $PROJECT/pkgs { }).examples" >default.nix
    run -0 remote cuda-saxpy --rebuild
    assert_contains "$output" "built the same bits"
    assert_equal "$(node_builds | grep -c 'cuda-saxpy')" 2
    assert_lacks "$(node_builds)" .conda
    kiln build -f . cuda-saxpy --quiet --store "$PWD/local" -o here
    assert_equal "$(hashes ./result)" "$(hashes ./here --store "$PWD/local")"
}

@test "nodes without namespaces build examples.cuda-saxpy to the same bits" {
    has_landlock || skip "this kernel has no Landlock"
    export KILN_MIRRORS=file://$KILN_DEV_CACHE/mirror
    echo "(import $PROJECT/pkgs { }).examples" >default.nix
    nodes_refuse docker
    run -0 remote cuda-saxpy
    assert_contains "$output" "builds use the traced one"
    run -0 kiln build -f . cuda-saxpy --rebuild --sandbox-kind namespaces
    assert_contains "$output" bit-identical
}

# bats test_tags=quick
@test "nodes without namespaces or Landlock say so once, and sign only if they are told to" {
    packages <<<'one = make "one" { } "echo 1 >$out"; two = make "two" { } "cat ${one} >$out";'
    nodes_refuse docker,landlock
    run -1 remote two --sandbox-kind namespaces
    assert_contains "$output" "cannot set up the sandbox"
    run -1 remote two
    assert_contains "$output" "neither namespaces nor Landlock"
    run -0 remote two --sign-unsandboxed --builders "$BUILDERS&node-store=fresh"
    assert_equal "$(grep -c 'builds use the traced one' <<<"$output") $(<result)" "1 1"
}

# bats test_tags=quick
@test "fetches stay here, even between jobs, and small derivations join a job" {
    packages <<NIX
tool = make "tool" { } "echo data >\$out";
small = make "small" { preferLocalBuild = true; allowSubstitutes = false; } "cat \${tool} >\$out";
fetched = make "fetched" { outputHash = "$(echo data >data && kiln hash file data)"; } "cat \${small} >\$out";
early = make "early" { preferLocalBuild = true; } "touch \$out";
user = make "user" { } "cat \${early} \${fetched} >\$out";
NIX
    wrap_sbatch
    remote user
    assert_equal "$(<result)" data
    assert_equal "$(node_builds | cut -d/ -f2 | sort | xargs)" "small tool user"
    assert_equal "$(wc -l <submitted)" 2
}

# bats test_tags=quick
@test "resources come from the derivation, and options pass through" {
    packages <<'NIX'
big = make "big" { requiredCores = 1; requiredMemory = "200M"; requiredMinutes = 7;
  requiredSystemFeatures = [ "cuda" "fast" ]; } "echo $NIX_BUILD_CORES /nix/var/kiln/driver/lib/* >$out";
NIX
    mkdir driver && touch driver/libcuda.so.1
    BUILDERS+="&comment=two%20words%3B&time=1"
    remote big --driver-path driver
    assert_equal "$(<result)" "1 /nix/var/kiln/driver/lib/libcuda.so.1"
    [[ $(job_of big '%N %m %l %f %k %b') == "n2 200M 7:00 fast two words; "*gpu:1 ]]
}

@test "a web server can be the cache, and no secret is in a script, a command line or a message" {
    packages <<<'one = make "one" { } "echo 1 >$out"; two = make "two" { } "cat ${one} >$out";'
    # shellcheck disable=SC2317 # serve_web calls it
    python3() { exec "${ON_CLUSTER[@]}" python3 "$@"; }
    serve_web
    misbehave . always password team:hunter2
    wrap_sbatch
    BUILDERS+="&cache=${WEB/\/\//\/\/team:hunter2@}"
    run -0 remote two --verbose
    assert_equal "$(<result)" 1
    assert_equal "$(node_builds | wc -l)" 2
    assert_lacks "$output$(cat submitted scripts)" hunter2
    assert_lacks "$output$(cat submitted scripts)" "$(cut -d: -f2 secret.key)"
}

@test "the nodes reach the cache with the client's netrc-file and ssl-cert-file" {
    packages <<<'one = make "one" { } "echo 1 >$out";'
    # shellcheck disable=SC2317 # serve_web calls it
    python3() { exec "${ON_CLUSTER[@]}" python3 "$@"; }
    make_certificate ours
    serve_web ours.pem ours.key
    misbehave . always password team:hunter2
    echo "machine 127.0.0.1 login team password hunter2" >passwords
    BUILDERS+="&cache=$WEB"
    remote one --netrc-file passwords --ssl-cert-file ours.pem
    assert_equal "$(<result)" 1
}

# bats test_tags=quick
@test "a failing build shows its log, is not retried, and keeps what else was built" {
    packages <<'NIX'
good = make "good" { } "touch $out";
bad = make "bad" { } "printf 'reason \\377\\n'; exit 3";
above = make "above" { } "cat ${bad} ${good} >$out";
NIX
    wrap_sbatch
    run -100 remote above --keep-going
    assert_contains "$output" $'failed with exit code 3\nits log reads:\n> reason'
    assert_equal "$(grep -c kiln-bad submitted)" 1
    log_has bad reason
    wait_until queue_is_empty
    rm submitted
    run -100 remote above
    assert_lacks "$(<submitted)" kiln-good
}

@test "a job that was lost with its node runs again, and so do those that waited for it" {
    write_slow_chain
    start_remote second
    wait_until log_has first started
    local node
    node=$(job_of first %N)
    touch "$CLUSTER/$node.off"
    client_ends 0
    assert_contains "$(<said)" "on $node; trying"
    assert_equal "$(<result)" 1
    [[ $(job_of first %N) != "$node" ]]
}

@test "a job that someone cancels ends the build, and the next run finishes it" {
    write_slow_chain
    start_remote second
    wait_until log_has first started
    slurm scancel "$(job_of first %i)"
    client_ends 100
    assert_contains "$(<said)" "-first.drv' was cancelled"
    wait_until queue_is_empty
    remote second
}

# bats test_tags=quick
@test "Ctrl-C cancels the jobs" {
    packages <<<'endless = make "endless" { } "echo started; sleep 1000"; above = make "above" { } "cat ${endless}";'
    start_remote above
    wait_until log_has endless started
    kill -INT "$CLIENT"
    client_ends 130
    wait_until queue_is_empty
    assert_equal "$(job_of endless %T) $(job_of above %T)" "CANCELLED CANCELLED"
}

@test "a run straight after Ctrl-C does not take over the job that is winding up" {
    write_slow_chain
    start_remote first
    wait_until log_has first started
    kill -INT "$CLIENT"
    client_ends 130
    remote first
}

@test "after a disconnect the jobs go on, and a second run takes them over" {
    write_slow_chain
    wrap_sbatch
    local signal
    for signal in HUP KILL; do
        start_remote second -L
        wait_until grep -q "first> started" said
        wait_until queue_holds 2
        kill "-$signal" "$CLIENT"
        wait "$CLIENT" || true
        rm said
    done
    remote second
    assert_equal "$(wc -l <submitted)" 2
    assert_equal "$(node_builds | wc -l)" 2
}

@test "limits on submitted jobs are kept, Slurm's own and the user's" {
    packages <<<'all = builtins.genList (n: make "part${toString n}" { } "touch $out") 4;'
    wrap_sbatch '[[ -e refused ]] || { touch refused; echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1; }
        ls "$HOME"/.local/state/kiln/slurm/*.order | wc -l >>outstanding'
    BUILDERS+="&max-submitted=2"
    run -0 remote all
    assert_contains "$output" "waiting for Slurm"
    assert_equal "$(sort outstanding | tail -1)" 2
}

@test "a long chain does not fill the queue while other jobs could run" {
    packages <<'NIX'
chain = builtins.foldl' (last: n: make "link${toString n}" { inherit last; } "touch $out") "" [ 1 2 3 4 5 ];
free = make "free" { } "touch $out";
NIX
    wrap_sbatch
    BUILDERS+="&max-submitted=4"
    remote chain free
    assert_equal "$(grep -o 'job-name=kiln-[^-]*' submitted | sed -n 1,4p | cut -d- -f3 | xargs)" "link1 link2 link3 free"
}

@test "--rebuild compares two nodes, even for a result that was there" {
    packages <<'NIX'
steady = make "steady" { } "echo same >$out";
dated = make "dated" { } "date >$out";
NIX
    kiln build -f . steady
    run -0 remote steady --rebuild
    assert_equal "$(node_builds | xargs)" "n1/steady n2/steady"
    assert_equal "$(kiln path-info --json ./result | jq '.[].reproduced')" true
    run -104 remote dated --rebuild
    assert_contains "$output" "likely cause: a time"
    BUILDERS=${BUILDERS/both/one} run -1 remote steady --rebuild
    assert_contains "$output" "needs a second node"
}

@test "--rebuild does not vouch for a copy here that differs from the nodes'" {
    packages <<NIX
peek = make "peek" { } "{ [ -e $PWD/default.nix ] && echo host || echo sandbox; } >\$out";
NIX
    remote peek --store "$PWD/other" --no-link
    kiln build -f . peek --no-sandbox
    run -104 remote peek --rebuild
    assert_contains "$output" "-peek' is not what n"
    [[ $(kiln path-info --json ./result | jq '.[].reproduced') != true ]]
}

@test "what is missing or mistyped is named" {
    packages <<<'one = make "one" { } "touch $out";'
    run -1 env PATH=/nonexistent "$KILN" build -f . one --builders "$BUILDERS"
    assert_contains "$output" "sbatch and squeue, are not on PATH"
    KILN_SECRET_KEY_FILES='' run -1 remote one
    assert_contains "$output" --secret-key-files
    BUILDERS=slurm://both run -1 remote one
    assert_contains "$output" "needs a cache"
    BUILDERS=${BUILDERS/both/neither} run -1 remote one
    assert_contains "$output" "nvalid partition"
    BUILDERS="$BUILDERS&region=x" run -1 remote one
    assert_contains "$output" "write & as %26"
    BUILDERS="$BUILDERS&program=/nonexistent" run -100 remote one
    assert_contains "$output" "/nonexistent: not found"
    mkdir -m 777 nodes
    run -1 remote one
    assert_contains "$output" "not a folder of your own"
}
