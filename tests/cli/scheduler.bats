# Order, parallelism, limits, interruption, and several processes on one store.
# shellcheck disable=SC2016,SC2154 # Scripts expand their own variables, and bats sets stderr.

load ../support/common
load ../support/builds

setup_file() {
    prepare_tools
}

setup() {
    isolate
}

teardown() {
    stop_serving
    make_removable
}

# Without the sandbox, builders can meet in a folder, so that no test depends on timing.
meeting() {
    packages <<NIX
meet = name: other: make name { } "touch $PWD/\${name}; until [ -e $PWD/\${other} ]; do sleep 0.02; done; touch \$out";
$(cat)
NIX
}

# The length of the sleep tells this test's builders from any others.
sleepers_are() {
    (($(pgrep --count --full --exact "busybox sleep 9$$" || true) == $1))
}

write_sleeper() {
    packages <<<"slow = make \"slow\" { } \"touch \$out; setsid busybox sleep 9$$ & busybox sleep 9$$ & wait\";"
}

@test "-j runs builders side by side, and no more than that" {
    meeting <<<'a = meet "a" "b"; b = meet "b" "a";'
    run -101 kiln build -f . a b --no-sandbox -j1 --timeout 1
    [[ ! -e b ]]
    rm a
    kiln build -f . a b --no-sandbox -j2 --timeout 60
}

@test "the longest chain starts first" {
    packages <<'NIX'
a = make "a" { } "touch $out";
z1 = make "z1" { } "touch $out";
z2 = make "z2" { } "cat ${z1} >$out";
NIX
    run -0 kiln build -f . a z2 -j1
    assert_contains "${lines[0]}" z1.drv
}

@test "a download may be made with a tool that was built from that very download" {
    packages <<'NIX'
download = inputs: make "source" {
  inherit inputs; outputHashAlgo = "sha256"; outputHash = builtins.hashString "sha256" "text\n";
} "echo text >$out";
tool = make "tool" { } "cat ${download [ ]} >$out";
program = make "program" { } "cat ${download [ tool ]} >$out";
NIX
    run -0 kiln build -f . program
    assert_equal "$(<result)" text
    assert_equal "$(grep -c 'building.*-source.drv' <<<"$output")" 1
}

@test "downloads need no build slot" {
    echo data >file
    packages <<NIX
download = derivation { name = "file"; system = "builtin"; builder = "builtin:fetchurl";
  url = "file://$PWD/file"; outputHash = "$(kiln hash file file)"; };
user = make "user" { } "cp \${download} \$out";
NIX
    run -1 kiln build -f . user -j0 --keep-going
    assert_contains "$output" "max-jobs is 0"
    kiln path-info "$(out_path download)"
}

@test "a failure stops the other builders, unless --keep-going" {
    packages <<'NIX'
bad = make "bad" { } "false";
endless = make "endless" { } "sleep 1000";
good = make "good" { } "touch $out";
above = make "above" { } "cat ${bad} ${good} >$out";
NIX
    run -100 kiln build -f . bad endless -j2
    assert_lacks "$output" "builder of '$(kiln eval -f . --raw endless.drvPath)"
    run -100 kiln build -f . above -j1
    assert_not_stored good
    run -100 kiln build -f . above -j1 --keep-going
    assert_contains "$output" "1 of 3 builds failed: bad; 1 more could not start"
    kiln path-info "$(out_path good)"
}

@test "builders are stopped for time, silence and noise" {
    packages <<'NIX'
chatty = make "chatty" { } "while sleep 0.1; do echo tick; done";
silent = make "silent" { } "sleep 1000";
noisy = make "noisy" { } "yes";
NIX
    run -101 kiln build -f . chatty --timeout 1
    assert_contains "$output" "timed out after 1 s"
    run -101 kiln build -f . silent --max-silent-time 1
    assert_contains "$output" "1 s of silence"
    run -100 kiln build -f . noisy --max-build-log-size 100K
    assert_contains "$output" "printed more than 100"
}

@test "Ctrl-C, and even SIGKILL, leave no process and no path" {
    write_sleeper
    local sandbox signal process status
    for sandbox in --sandbox --no-sandbox; do
        for signal in KILL INT; do
            env --default-signal=INT kiln build -f . slow "$sandbox" 3>&- &
            process=$!
            wait_until sleepers_are 2
            kill "-$signal" "$process"
            wait "$process" || status=$?
            assert_equal "$status" $((128 + $(kill -l "$signal")))
            [[ $signal == INT ]] || wait_until sleepers_are 0
            sleepers_are 0
        done
        assert_not_stored slow
    done
}

@test "on a terminal the display is live, and the key Ctrl-C ends the build" {
    write_sleeper
    terminal() { tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-; }
    screen_shows() { terminal capture-pane -p | grep "$1" >/dev/null; }
    terminal new-session -d 'trap : INT; env --default-signal=INT kiln build -f . slow; echo "status $?"; read -r _'
    wait_until sleepers_are 2
    wait_until screen_shows slow
    terminal send-keys C-c
    wait_until screen_shows "status 130"
    terminal kill-server
    sleepers_are 0
}

@test "the log of a running build can be read" {
    packages <<<'slow = make "slow" { } "echo started; sleep 1000";'
    kiln build -f . slow 3>&- &
    wait_until log_has slow started
    kill $!
    wait $! || true
}

@test "a process that finds a derivation being built does other work, then takes the result" {
    meeting <<'NIX'
shared = meet "shared" "release";
spare = meet "spare" "spare";
NIX
    kiln build -f . shared --no-sandbox --no-link 3>&- &
    local first=$!
    wait_until test -e shared
    kiln build -f . shared spare --no-sandbox -j1 2>second 3>&- &
    wait_until test -e spare
    touch release
    wait "$first"
    wait $!
    assert_contains "$(<second)" "waiting for another process"
    assert_equal "$(grep -c ^building second)" 1
}

@test "a hundred builders run at once under a low limit on descriptors" {
    packages <<'NIX'
all = builtins.genList (n: make "one-${toString n}" { } "touch $out; sleep 0.5") 100;
NIX
    (ulimit -Sn 64 && kiln build -f . all -j100 --no-link --quiet)
}

@test "eight processes build each derivation of a graph once" {
    packages <<'NIX'
step = n: make "step-${toString n}" { after = if n < 3 then [ ] else map (builtins.elemAt steps) [ (n / 2) (n / 3) ]; } "echo $after >$out";
steps = builtins.genList step 30;
all = make "all" { inherit steps; } "touch $out";
NIX
    seq 8 | xargs -P8 -I{} sh -c 'kiln build -f . all --no-link 2>said-{}'
    assert_equal "$(cat said-* | grep -c ^building)" 31
}

@test "the memory of a large evaluation is given back before a long build" {
    skip_if_sanitized "the sanitizer holds on to freed memory"
    packages <<'NIX'
large = builtins.genList (n: { inherit n; text = toString n; }) 2000000;
slow = make "slow" { size = builtins.deepSeq large (builtins.length large); } "echo started; sleep 1000";
NIX
    kiln build -f . slow 2>said -L 3>&- &
    local process=$! peak now
    wait_until grep -q started said
    read -r peak now < <(awk '/^Vm(HWM|RSS)/ { printf "%s ", $2 } END { print "" }' "/proc/$process/status")
    kill "$process"
    wait "$process" || true
    echo "peak $peak KiB, now $now KiB"
    ((now * 4 < peak))
}

@test "an output that cannot be stored does not fail those that are committed with it" {
    packages <<'NIX'
all = map (name: make name { } "mkdir $out") [ "a" "b" "c" "d" "stuck" "e" "f" "g" "h" ];
NIX
    kiln instantiate -A all --quiet
    STUCK=$KILN_STORE$(out_path all.4)
    export STUCK
    mkdir "$STUCK"
    # A mount cannot be moved aside, and while the first sync lasts, the other builds gather.
    run ! in_private_mounts 'mount -t tmpfs none "$STUCK"
        ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e inject=fsync,syncfs:delay_exit=1s:when=1 \
            kiln build -f . all -j 3 --keep-going'
    assert_contains "$output" "1 of 9 builds failed: stuck"
    kiln store verify --all --no-trust
}
