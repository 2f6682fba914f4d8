# What a build can see and do. As sandbox_traced.bats, this file tests the traced sandbox.
# shellcheck disable=SC2016,SC2154 # Scripts expand their own variables, and bats sets stderr.

load ../support/common
load ../support/builds
load ../support/hosts

setup_file() {
    prepare_tools
}

setup() {
    isolate
    choose_sandbox
}

teardown() {
    stop_serving
    make_removable
}

@test "a build sees its inputs and no other file, library or store path" {
    echo secret >secret
    packages <<NIX
stranger = make "stranger" { } "touch \$out";
deep = make "deep" { } "touch \$out";
input = make "input" { } "echo \${deep} >\$out";
look = make "look" { inherit input; } ''
  test ! -e $PWD/secret
  { ls / /dev /etc; ls /nix/store | cut -c34- | sort; } | tr '\n' ' ' >list
  cp list \$out
'';
NIX
    built stranger
    assert_equal "$(<"$(built look)")" "/: build dev etc nix proc tmp  /dev: fd full null ptmx pts \
random shm stderr stdin stdout tty urandom zero  /etc: group hosts passwd deep input tools "
}

@test "a build is the same for any user, umask, environment and store location" {
    packages <<'NIX'
look = make "look" { passAsFile = [ "note" ]; note = "x"; } ''
  { id; hostname; pwd; umask; env; date -d @0; ulimit -s; ls /proc/self/fd; touch new
    stat -c '%a %u %g %n' . new $notePath /tmp /nix/store ${tools}; cat; grep Sig[IB] /proc/self/status; } >$out
'';
NIX
    local first
    first=$(built look --cores 1)
    assert_contains "$(<"$first")" $'uid=1000(nixbld) gid=100(nixbld)\nlocalhost\n/build\n0022\n'
    mkdir -m 2775 "é tagère"
    (
        umask 077
        trap '' PIPE
        ulimit -Ss 4000
        SECRET=1 TZ=Asia/Tokyo TMPDIR=$PWD as_ordinary_user kiln build -f . look --cores 1 \
            --store "$PWD/é tagère/my store" <<<typed 7<default.nix
    )
    diff "$first" result
}

@test "a build sees the same in both kinds of sandbox, and the store says which it had" {
    packages <<'NIX'
look = make "look" { } ''
  { id; hostname; uname -a; env; ulimit -a; cat /etc/* /proc/sys/kernel/hostname; grep -E '^([UG]id|CapEff|NoNew)' /proc/self/status
    find / -path /proc -prune -o -path /dev/pts -prune -o -print | sort | xargs stat -c '%n %F %a %u %g'; } >/tmp/seen
  cp /tmp/seen $out
'';
NIX
    local other=traced
    [[ $KILN_SANDBOX_KIND != traced ]] || other=namespaces
    kiln build -f . look --sandbox-kind $other --store "$PWD/other"
    diff result "$(built look)"
    assert_equal "$(kiln path-info --json -r "$(out_path look)" | jq -c '[.[].sandbox] | sort')" "[null,\"$KILN_SANDBOX_KIND\"]"
}

@test "a build cannot read kiln's memory or command line, or see other processes" {
    packages <<<'look = make "look" { } "cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >$out || true; echo /proc/[0-9]* >>$out";'
    local seen
    seen=$(tr -d '\0' <"$(TOKEN=hunter2 built look --extra-system-features hunter2)")
    assert_lacks "$seen" hunter2
    if [[ $KILN_SANDBOX_KIND == traced ]]; then
        [[ ${seen##*\$out} =~ ^/proc/[0-9]+$ ]]
    else
        assert_equal "${seen##*\$out}" "/proc/1 /proc/2"
    fi
}

@test "a build cannot change its inputs, even by chmod or a mount" {
    packages <<'NIX'
folder = make "folder" { } "mkdir $out; echo intact >$out/file";
file = make "file" { } "echo intact >$out";
vandal = make "vandal" { inherit folder file; } ''
  refused() { if sh -c "$1"; then echo "allowed: $1"; exit 1; fi; }
  for target in $folder/file $file; do
    refused "chmod u+w $target"
    refused "echo damaged >$target"
    refused "touch $target"
    refused "rm -f $target"
    refused "ln $target /nix/store/alias"
  done
  refused "chmod u+w $folder"
  refused "mv $folder /nix/store/moved"
  refused "mount -o remount,rw,bind $folder"
  refused "unshare -rm mount -o remount,rw,bind $folder"
  touch $out
'';
NIX
    kiln build -f . vandal
    as_ordinary_user kiln build -f . vandal --store "$PWD/other"
    assert_equal "$(cat "$(built folder)/file" "$(built file)")" $'intact\nintact'
    kiln store verify --all --no-trust
}

@test "the root, the host's devices and the kernel's controls are read-only" {
    packages <<<'look = make "look" { } "cat /proc/self/mounts >$out";'
    local mounts place controls=/proc/sys
    mounts=$(built look)
    [[ $KILN_SANDBOX_KIND != traced ]] || controls=/proc
    for place in / /dev/null $controls; do
        assert_equal "$(awk -v place="$place" '$2 == place { print substr($4, 1, 3) }' "$mounts")" ro,
    done
}

@test "only a fixed-output build reaches the network, and its output gets fresh inodes" {
    mkdir site && echo served >site/file
    serve_folder site
    packages <<NIX
script = "wget -qO \$out $SERVER_URL/file; echo \$PROXY inode \$(stat -c %i \$out)";
cutOff = make "cut-off" { impureEnvVars = [ "PROXY" ]; } "echo proxy: \$PROXY.; \${script}";
fixed = make "fixed" { outputHash = "$(kiln hash file site/file)"; impureEnvVars = [ "PROXY" ]; } script;
NIX
    PROXY=passed run -100 kiln build -f . cutOff
    assert_contains "$output" "Connection refused"
    assert_contains "$output" "proxy: ."
    PROXY=passed kiln build -f . fixed
    assert_equal "$(<result)" served
    [[ $(kiln log ./result) == "passed inode "[0-9]* ]]
    [[ $(kiln log ./result) != "passed inode $(stat -Lc %i result)" ]]
}

@test "a fixed-output builder trusts the authorities that ssl-cert-file names" {
    echo authority >ours.pem
    packages <<NIX
fixed = make "fixed" { outputHash = "$(kiln hash file ours.pem)"; } "cat /etc/ssl/certs/ca-certificates.crt >\$out";
NIX
    run -100 kiln build -f . fixed --ssl-cert-file absent.pem
    assert_contains "$output" "no certificate authorities: 'absent.pem'"
    kiln build -f . fixed --ssl-cert-file ours.pem
}

@test "every process of a build is dead before its output is hashed" {
    packages <<<'racer = make "racer" { } "setsid sh -c \"while :; do echo more >>$out; done\" & until [ -s $out ]; do :; done";'
    kiln build -f . racer
    kiln build -f . racer --no-sandbox --store "$PWD/other"
    sleep 0.2
    kiln store verify --all --no-trust
    kiln store verify --all --no-trust --store "$PWD/other"
}

@test "a build's folder has a private parent, and its removal follows no link" {
    mkdir precious && touch precious/file
    packages <<NIX
sly = make "sly" { } "chmod 777 .; ln -s $PWD/precious link; mkdir -p a/b; chmod 0 a; touch \$out";
where = make "where" { } "stat -c %a .. >\$out";
NIX
    as_ordinary_user kiln build -f . sly
    [[ -e precious/file ]]
    assert_equal "$(find "$KILN_STORE" -name link -o -name a)" ""
    assert_equal "$(<"$(built where --no-sandbox)")" 700
}

@test "/bin/sh and /usr/bin/env exist only when the derivation names them" {
    packages <<'NIX'
script = "printf '#!/usr/bin/env sh\n/bin/sh -c \"echo ran\"' >script; chmod +x script; ./script >$out";
bare = make "bare" { } script;
linked = make "linked" { __sandboxLinks = [ "/bin/sh=${tools}/bin/sh" "/usr/bin/env=${tools}/bin/env" ]; } script;
host = make "host" { __sandboxLinks = [ "/bin/sh=/usr/bin/dash" ]; } script;
climbing = make "climbing" { __sandboxLinks = [ "/bin/../../sh=${tools}/bin/sh" ]; } script;
NIX
    run -100 kiln build -f . bare
    assert_equal "$(<"$(built linked)")" ran
    run -1 kiln build -f . host
    assert_contains "$output" "is not among the build's inputs"
    run -1 kiln build -f . climbing
    assert_contains "$output" "cannot make a link"
}

@test "--no-sandbox shows the host, and marks what it builds" {
    echo visible >file
    packages <<NIX
peek = make "peek" { __noChroot = true; } "cat $PWD/file >\$out";
clean = make "clean" { } "touch \$out";
NIX
    run -1 kiln build -f . peek
    assert_contains "$output" --no-sandbox
    as_ordinary_user kiln build -f . peek --no-sandbox
    assert_equal "$(<result)" visible
    assert_equal "$(kiln path-info --json ./result | jq '.[].unsandboxed')" true
    [[ $(kiln path-info --json "$(built clean)" | jq '.[].unsandboxed') != true ]]
}

@test "a source is not added over the same path while a build without the sandbox writes it" {
    echo right >data
    packages <<NIX
data = make "data" { outputHash = "$(kiln hash file data)"; }
  "touch $PWD/started; until [ -e $PWD/go ]; do sleep 0.05; done; exit 1";
NIX
    kiln build -f . data --no-sandbox 3>&- &
    local build=$! adding
    wait_until test -e started
    strace -o trace -e trace=fcntl -E ASAN_OPTIONS=detect_leaks=0 kiln store add --mode flat data >added 3>&- &
    adding=$!
    wait_until grep -qsE 'EAGAIN|exited' trace
    touch go
    wait "$build" || true
    wait "$adding"
    assert_equal "$(<added)" "$(out_path data)"
    kiln store verify --all --no-trust
}

@test "builds and programs start inside a program that kiln runs" {
    packages <<'NIX'
sh = make "sh" { } "mkdir -p $out/bin; ln -s ${tools}/bin/sh $out/bin";
one = make "one" { } "echo nested >$out";
NIX
    local user inner
    inner="$KILN build -f . one && $KILN run -f . sh -- -c 'cat $(out_path one)'"
    for user in as_ordinary_user env; do
        assert_equal "$("$user" kiln run -f . sh -- -c "$inner")" nested
        assert_equal "$("$user" kiln run -f . sh -- -c "export KILN_STORE=$PWD/$user; $inner")" nested
        run -1 "$user" kiln run -f . sh -- -c "chmod u+w $(out_path one)"
    done
}

@test "doctor finds this machine fit, and a noexec store unfit" {
    run -0 as_ordinary_user kiln doctor --json
    assert_equal "$(jq -r '.[:3][] | "\(.check) \(.status)"' <<<"$output")" $'store ok\nsandbox ok\nshells ok'
    mkdir disk
    run -1 in_private_mounts "mount -t tmpfs -o noexec none disk; kiln doctor --store disk"
    assert_contains "$output" "mounted noexec"
}
