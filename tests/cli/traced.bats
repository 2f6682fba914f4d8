# The traced sandbox and the traced view. sandbox.bats and rebuild.bats hold what both kinds share.
# shellcheck disable=SC2016,SC2154 # Scripts expand their own variables, and bats sets stderr.

load ../support/common
load ../support/builds
load ../support/hosts

# The dynamic probe runs on a copy of the host's C library, which it finds as a store path.
setup_file() {
    prepare_tools
    prepare_refuse "$BATS_FILE_TMPDIR/bin"
    cc -w -static -pthread -o "$TOOLS/bin/probe" "$PROJECT/tests/cli/fixtures/probe.c"
    cc -static -pthread -o "$TOOLS/bin/swapper" "$PROJECT/tests/cli/fixtures/swapper.c"
    isolate "$BATS_FILE_TMPDIR"
    export LIBC=$BATS_FILE_TMPDIR/libc
    mkdir "$LIBC"
    cp /lib64/ld-linux-x86-64.so.2 "$(cc -print-file-name=libc.so.6)" "$LIBC"
    local libc kind
    libc=$(kiln store add "$LIBC")
    for kind in pie no-pie; do
        cc -w -pthread "-$kind" -o "$TOOLS/bin/probe-$kind" "$PROJECT/tests/cli/fixtures/probe.c" \
            "-Wl,--dynamic-linker=$libc/ld-linux-x86-64.so.2,-rpath,$libc"
    done
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

setup() {
    isolate
}

teardown() {
    stop_serving
    make_removable
}

# agree SCRIPT runs it in namespaces and as in Docker, and leaves what it printed in $seen.
# $INPUT is a script that fills its $input.
agree() {
    echo "$1" >script
    packages <<NIX
input = make "input" { } "mkdir \$out; ${INPUT-}";
look = make "look" { inherit input; libc = $LIBC; } "sh \${./script} >\$out 2>&1";
NIX
    seen=$(<"$(built look --sandbox-kind namespaces)")
    "${@:2}" refuse "${REFUSED:-docker}" kiln build -f . look --store "$PWD/traced"
    assert_equal "$(kiln path-info --json --store "$PWD/traced" ./result | jq -r '.[].sandbox')" traced
    diff <(echo "$seen") result
}

@test "calls on files get the kernel's answers" {
    agree 'probe files depth; ls -a / /dev/pts /nix/store/..; cat /dev/stdin </etc/hosts'
    assert_contains "$seen" 'fchmod(fixed, 0755): Read-only file system'
    assert_contains "$seen" $'\n60 6068\n0\n'
}

@test "a descriptor of a link, or of a deleted folder, does not lead to the host" {
    mkdir host && echo secret >host/secret && chmod 600 host/secret
    agree "HOST=$PWD/host probe starts"
    assert_contains "$seen" 'unlinkat(link, "secret", 0): Not a directory'
    assert_equal "$(stat -c '%a %h' host/secret)" "600 1"
}

@test "an input's folder that is too deep to have a name is read-only too" {
    INPUT='cd $out; for i in $(seq 50); do d=$(printf d%.0s $(seq 100)); mkdir $d; cd -P $d; done' \
        agree 'probe deep-input'
    assert_equal "$(grep -c 'Read-only file system' <<<"$seen")" 3
}

@test "static and dynamic programs, threads and posix_spawn run, and know their own names" {
    agree 'for name in probe probe-pie probe-no-pie; do $PATH/$name identity processes; done' \
        as_ordinary_user
    assert_contains "$seen" "probe-pie $(kiln store add "$TOOLS")/bin/probe-pie 1000"
    assert_equal "$(grep -c '^renamed$' <<<"$seen")" 3
}

@test "scripts run as the kernel runs them" {
    agree 'script() { printf "$2" >$1; chmod +x $1; }
script first "#! $PATH/sh \t-u \necho \$0 \$# \$@ \$-; cat /proc/\$\$/comm"
script second "#!./first one  two"
script third "#!/build/second\n"
script probing "#!$PATH/probe-pie identity\n"
script lost "#!/absent\n"
script crlf "#!$PATH/sh\r\n"
script endless "#!/build/endless\n"
script plain "echo by the shell"
for name in first second third probing lost crlf endless plain; do ./$name a "b c"; echo $?; done
./first $(seq 20000) | md5sum
many=$(seq 20000)
for try in $(seq 100); do probe-pie identity $many >/dev/null; echo $?; done'
    assert_contains "$seen" "./first 5 one two /build/second ./third a b c"
}

@test "a build talks to itself over loopback and Unix sockets" {
    agree 'probe loopback sockets'
    assert_contains "$seen" $'\nstream\n'
}

@test "it works where a container's filter refuses process_vm_readv" {
    REFUSED=docker,process_vm agree 'probe-pie files identity loopback'
}

@test "builds at the same time can each have the same port" {
    packages <<'NIX'
server = name: make name { } ''
  echo ${name} >index.html; httpd -p 127.0.0.1:8080; sleep 1; wget -qO $out http://127.0.0.1:8080/
'';
one = server "one"; two = server "two";
NIX
    kiln build -f . one two -j2 --sandbox-kind traced
    assert_equal "$(cat result result-1)" $'one\ntwo'
}

@test "a build reaches no process or shared memory of the host" {
    local memory
    memory=$(ipcmk -M 4096 | tr -dc 0-9)
    sleep 60 3>&- &
    SERVER_PROCESS=$!
    packages <<NIX
look = make "look" { } ''
  { kill -0 $SERVER_PROCESS; cat /proc/$SERVER_PROCESS/cmdline; ls /proc/\$PPID /proc/self/net; MEMORY=$memory probe memory; } >\$out 2>&1 || true
'';
NIX
    run built look --sandbox-kind traced
    ipcrm -m "$memory"
    assert_equal "$(grep -cE 'No such (process|file)|Invalid argument' "$output")" 5
}

@test "Landlock stops a builder that gets a name past the tracer" {
    has_landlock || skip "this kernel has no Landlock"
    (($(nproc) > 1)) || skip "the two threads need a processor each"
    echo secret >secret && chmod 600 secret
    packages <<<"race = make \"race\" { } \"mkdir -p d${PWD#/}; touch d${PWD#/}/secret; swapper $PWD/secret >\$out\";"
    assert_equal "$(<"$(built race --sandbox-kind traced)")" $'refused 3, read 0\nheld 1, linked 0, touched 0'
    assert_equal "$(stat -c '%a %h' secret)" "600 1"
}

@test "without Landlock a build is warned of, marked, and signed only on request" {
    packages <<<'one = make "one" { } "touch $out"; two = make "two" { } "touch $out";'
    kiln key generate-secret --key-name test >secret
    run -0 refuse docker,landlock kiln build -f . one
    assert_contains "$output" "no Landlock"
    assert_equal "$(kiln path-info --json ./result | jq -c '.[] | [.sandbox, .unsandboxed]')" '["traced",true]'
    run kiln store sign --key-file secret ./result
    assert_contains "$output" "built without Landlock"
    assert_equal "$(kiln path-info --json ./result | jq '.[].signatures | length')" 0

    built two
    refuse docker,landlock kiln build -f . two --rebuild
    assert_equal "$(kiln path-info --json ./result | jq '.[].reproduced')" false
    run -0 refuse docker,landlock kiln doctor
    assert_contains "$output" "warning  sandbox"
}

@test "a time-out, Ctrl-C or killing kiln ends every traced process" {
    packages <<<"slow = make \"slow\" { } \"setsid sleep 9$$ & echo started; sleep 9$$\";"
    export KILN_SANDBOX_KIND=traced
    run -101 kiln build -f . slow --timeout 1
    run -1 pgrep -fx "sleep 9$$"
    local signal
    for signal in TERM KILL; do
        kiln build -f . slow 3>&- &
        wait_until pgrep -fx "sleep 9$$"
        kill -"$signal" $!
        wait $! || true
        wait_until eval "! pgrep -fx 'sleep 9$$'"
    done
}

@test "--no-sandbox works where namespaces are refused" {
    echo visible >file
    packages <<<"peek = make \"peek\" { } \"cat $PWD/file >\$out\";"
    refuse docker kiln build -f . peek --no-sandbox
    assert_equal "$(<result)" visible
    assert_equal "$(kiln path-info --json ./result | jq -r '.[].sandbox')" none
}

# Sets IN_VIEW to the start of a command that runs in a traced view, as in Docker.
view_packages() {
    packages <<NIX
all = make "all" { libc = $LIBC; } "mkdir \$out; ln -s \${tools}/bin \$out; echo \$libc >\$out/libc";
one = make "one" { } "echo nested >\$out";
NIX
    kiln build -f . all
    IN_VIEW=(refuse docker kiln shell -f . all -c)
}

@test "in the traced view, the store is at /nix/store and read-only, and the host is as it is" {
    view_packages
    local all
    all=$(out_path all)
    run -0 "${IN_VIEW[@]}" bash -ec "probe-pie identity; id -u; cd $all; /bin/pwd; ls ..; cat $PWD/result/bin/../../${all##*/}/libc"
    assert_contains "$output" "-tools/bin/probe-pie"$'\n'"$UID"$'\n'"$all"$'\n'
    assert_contains "${lines[-1]}" -libc
    run -1 "${IN_VIEW[@]}" chmod u+w "$all"
    run -1 "${IN_VIEW[@]}" bash -c "cd $all && touch new"
    run -1 "${IN_VIEW[@]}" rm -rf "$all"
    assert_contains "$output" "Read-only file system"
    kiln store verify --all --no-trust
}

@test "in the traced view, a program's id, status, signals and pipes are its own" {
    view_packages
    mkdir temporary
    export TMPDIR=$PWD/temporary
    run -7 "${IN_VIEW[@]}" sh -c 'exit 7'
    run -127 "${IN_VIEW[@]}" absent
    assert_equal "$(python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
        "${IN_VIEW[@]}" sh -c 'kill -USR1 $$')" -10
    "${IN_VIEW[@]}" sh -c 'trap "exit 9" TERM; echo $$ >id; while :; do sleep 0.05; done' 3>&- &
    wait_until test -s id
    assert_equal "$(<id)" $!
    kill $!
    wait $! || assert_equal $? 9
    # What it leaves behind keeps the view, and holds no pipe open.
    assert_equal "$("${IN_VIEW[@]}" sh -c '(until [ -e go ]; do sleep 0.05; done; probe-pie >late) >&- 2>&- 3>&- & echo done')" "done"
    touch go
    wait_until test -s late
    wait_until rmdir temporary
}

@test "an interactive shell in the traced view has job control" {
    view_packages
    local tmux=(tmux -S "$BATS_TEST_TMPDIR/tmux")
    shows() { "${tmux[@]}" capture-pane -p | grep >/dev/null "$1"; }
    SHELL=/bin/bash "${tmux[@]}" new-session -d "refuse docker kiln shell -f . all; echo \$? >status" 3>&-
    "${tmux[@]}" send-keys "sh -c 'echo st\"\"arted; while :; do echo >>ticks; sleep 0.05; done'" Enter
    wait_until shows started
    "${tmux[@]}" send-keys C-z
    wait_until shows Stopped
    rm -f ticks && sleep 0.3 && [[ ! -e ticks ]]
    "${tmux[@]}" send-keys fg Enter
    wait_until test -e ticks
    "${tmux[@]}" send-keys C-c
    wait_until shows '\^C'
    "${tmux[@]}" send-keys 'exit $?' Enter
    wait_until test -s status
    assert_equal "$(<status)" 130
}

@test "builds and views start inside the traced view" {
    view_packages
    local inner
    inner="kiln build -f . one && kiln shell -f . all -c cat $(out_path one)"
    assert_equal "$("${IN_VIEW[@]}" sh -c "$inner")" nested
    assert_equal "$("${IN_VIEW[@]}" sh -c "export KILN_STORE=$PWD/other; $inner")" nested
    "${IN_VIEW[@]}" kiln store gc
    kiln store verify --all --no-trust
}
