# Which sandbox a host gets, and what kiln says there. Filters, limits and mounts stand in for hosts.
# shellcheck disable=SC2016,SC2154 # Scripts expand their own variables, and bats sets stderr.

load ../support/common
load ../support/builds
load ../support/hosts

setup_file() {
    prepare_tools
    prepare_refuse "$BATS_FILE_TMPDIR/bin"
    RUNSC=$("$PROJECT/tests/support/peer" runsc)/runsc
    export RUNSC
}

setup() {
    isolate
    packages <<'NIX'
one = make "one" { } "touch $out";
two = make "two" { inherit one; } ''
  mkdir -p $out/bin; cd $out/bin; echo -e '#!${tools}/bin/sh\necho $1' >two; chmod +x two
'';
processes = make "processes" { } "echo /proc/[0-9]* | wc -w >$out";
unsorted = make "unsorted" { } "touch apple berry cherry; find . -type f >$out";
NIX
}

teardown() {
    stop_serving
    make_removable
}

NO_NAMESPACES='echo 0 >/proc/sys/user/max_user_namespaces;'
NO_NETWORK='echo 0 >/proc/sys/user/max_net_namespaces;'
COVERED='mount -t tmpfs none /proc/driver;'

# The kind of sandbox that ./result was built in.
kind() {
    kiln path-info --json ./result | jq -r '.[].sandbox'
}

# is_traced_on SCRIPT: after SCRIPT, which ends in a wrapper or in ";", all works without a flag.
is_traced_on() {
    run -0 in_private_mounts "$1 kiln build -f . two"
    assert_equal "$(grep -c 'traced one' <<<"$output")" 1
    assert_equal "$(kind)" traced
    assert_equal "$(in_private_mounts "$1 kiln shell -f . two -c cat $(out_path one)")" ""
    run -0 in_private_mounts "$1 kiln doctor"
    assert_contains "$output" "traced sandbox"
}

@test "where a container's filter refuses namespaces, builds are traced, and kiln says so once" {
    is_traced_on "refuse docker"
    assert_contains "$output" seccomp=unconfined
    assert_contains "$output" "under a tracer"
}

@test "where namespaces are off, builds are traced, unless the setting forbids it" {
    run -1 in_private_mounts "$NO_NAMESPACES kiln build -f . one --sandbox-kind namespaces"
    assert_contains "$output" "cannot create a user namespace"
    assert_contains "$output" "sysctl user.max_user_namespaces"
    assert_not_stored one
    is_traced_on "$NO_NAMESPACES"
    assert_contains "$output" "sysctl user.max_user_namespaces"
    run -1 kiln build -f . one --sandbox-kind chroot
    assert_contains "$output" "'namespaces' or 'traced'"
}

@test "where a namespace grants nothing, as on Ubuntu 24.04, builds are traced" {
    is_traced_on "unshare --map-user=4242 --map-group=4242 refuse mounts"
    assert_contains "$output" apparmor_parser
}

@test "where ptrace is refused too, a build gives both causes, and the rest still works" {
    kiln build -f . one --store "$PWD/other"
    kiln copy --to "file://$PWD/cache" "$(out_path one)" --store "$PWD/other"
    refuse docker,ptrace kiln build -f . one --substituters "file://$PWD/cache" --no-require-sigs
    run -1 refuse docker,ptrace kiln build -f . two
    assert_contains "$output" "cannot create a user namespace"
    assert_contains "$output" "cannot trace a process"
    assert_not_stored two
    run -1 refuse docker,ptrace kiln doctor
    assert_contains "$output" "problem  sandbox"
    assert_contains "$output" "problem  shells"
}

@test "where a mount covers a part of /proc, root still gets namespaces" {
    unshare --map-root-user --pid --fork --mount-proc bash -ec "$COVERED kiln build -f . processes"
    assert_equal "$(kind)" namespaces
    (($(<result) <= 4))
}

@test "and an ordinary user is traced, or else warned that the host's processes show" {
    local user="$COVERED unshare --map-user=4242 --map-group=4242"
    run -0 in_private_mounts "$user kiln doctor"
    assert_contains "$output" "a mount covers /proc/driver"
    in_private_mounts "$user kiln build -f . processes"
    assert_equal "$(kind)" traced
    (($(<result) <= 3))
    run -0 in_private_mounts "$user refuse ptrace kiln build -f . two"
    assert_contains "$output" "see its processes"
    assert_equal "$(kind)" namespaces
}

@test "without network namespaces, a build has a loopback of its own and no more" {
    mkdir site && echo host >site/index.html
    serve_folder site
    packages <<NIX
talk = make "talk" { } ''
  ! wget -q $SERVER_URL/ || exit 1
  echo own >index.html; httpd -p ${SERVER_URL#http://}; wget -qO \$out $SERVER_URL/
'';
NIX
    run -1 in_private_mounts "$NO_NETWORK refuse ptrace kiln build -f . talk"
    assert_contains "$output" max_net_namespaces
    run -0 in_private_mounts "$NO_NETWORK kiln build -f . talk --rebuild"
    assert_contains "$output" "network namespaces are off"
    assert_equal "$(kind) $(<result)" "namespaces own"
}

@test "without cgroup namespaces, a build has the others" {
    run -0 refuse cgroup kiln build -f . one
    assert_contains "$output" "no cgroup namespaces"
    assert_equal "$(kind)" namespaces
}

@test "where the kernel cannot vary a rebuild, a tracer does, or else kiln warns" {
    run -104 refuse pidfd_getfd kiln build -f . unsorted --rebuild
    run -0 refuse pidfd_getfd,ptrace kiln build -f . unsorted --rebuild
    assert_contains "$output" "cannot vary the order"
}

# in_gvisor SCRIPT runs it in this folder. What it writes is lost afterwards.
in_gvisor() {
    "$RUNSC" --root "$BATS_TEST_TMPDIR/gvisor" --rootless --network=none --ignore-cgroups \
        "do" --cwd "$PWD" bash -ec "{ $1; } 2>&1 | cat" </dev/null | cat
}

@test "under gVisor, both kinds of sandbox and the view work, and keep inputs read-only" {
    skip_if_sanitized "the sanitizers do not start under gVisor"
    in_gvisor true || skip "gVisor does not start on this machine"
    echo fixed >file
    packages <<NIX
look = make "look" { file = ./file; } ''
  for target in \$file \${tools}/bin/busybox; do
    if chmod 777 \$target || (echo >>\$target); then exit 1; fi
  done
  test ! -e $PWD/file
  echo >/dev/null
  echo own >index.html; httpd -p 127.0.0.1:8080
  echo \$(id -un) \$(hostname) \$(wget -qO- http://127.0.0.1:8080/) >\$out
'';
NIX
    local kind
    for kind in auto:namespaces traced:traced; do
        run -0 in_gvisor "export KILN_SANDBOX_KIND=${kind%:*}; kiln build -f . look --rebuild
            kiln path-info --json ./result | jq -r '.[].sandbox'
            kiln shell -f . look -c cat $(out_path look)"
        assert_contains "$output" "cannot vary a builder's clock"
        assert_contains "$output" $'\n'"${kind#*:}"$'\nnixbld localhost own'
    done
}

@test "a user with no home and no name needs only a store" {
    run -0 unshare --map-user=54321 env -i "$KILN" eval --store "$PWD/own" --expr '1 + 1'
    assert_equal "$output" 2
}

@test "beside a host's own /nix/store, a program runs that was looked for before it was built" {
    mkdir -p root/nix/store/other
    echo "test ! -e $(out_path two) && ls /nix/store/other && kiln run -f . two -- found" >inner
    local entry host=()
    for entry in /*; do [[ $entry == /nix ]] || host+=(--dev-bind "$entry" "$entry"); done
    kiln build -f . one
    run -0 --separate-stderr bwrap "${host[@]}" --bind root/nix /nix kiln shell -f . one -c sh inner
    assert_equal "$output" found
}

@test "a terminal shows that kiln evaluates, for a slow disk may keep it at that" {
    assert_contains "$(TERM=xterm script -qec 'kiln build -f . one' /dev/null)" "evaluating one"
    assert_lacks "$(kiln build -f . two 2>&1)" evaluating
}
