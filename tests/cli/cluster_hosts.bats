# What the machines of a cluster have: shared file systems, a directory of users, and MPI's ranks.
# shellcheck disable=SC2016,SC2030,SC2031 # Scripts expand their own variables; each test is a subshell.

load ../support/common
load ../support/builds
load ../support/hosts

setup_file() {
    prepare_tools
    local fixtures=$BATS_TEST_DIRNAME/fixtures
    cc -D_GNU_SOURCE -o "$TOOLS/bin/rank" "$fixtures/rank.c"
    cc -shared -fPIC -o "$BATS_FILE_TMPDIR/file_system_type.so" "$fixtures/file_system_type.c"
    cc -shared -fPIC -o "$BATS_FILE_TMPDIR/libnss_directory.so.2" "$fixtures/directory_service.c"
}

setup() {
    isolate
    choose_sandbox
    packages <<'NIX'
program = name: make name { } "mkdir -p $out/bin; ln -s ${tools}/bin/${name} $out/bin";
rank = program "rank";
sh = program "sh";
tree = make "tree" { outputs = [ "out" "dev" ]; } ''
  mkdir -p $out/bin; echo $PWD $TMPDIR >$out/bin/run; chmod +x $out/bin/run; ln -s bin $out/link
  echo $out >$dev'';
failing = make "failing" { } "echo left >/tmp/note; echo made >note; exit 1";
endless = make "endless" { } "touch here; echo started; sleep 1000";
NIX
}

teardown() {
    make_removable
}

# on_file_system TYPE COMMAND... runs it with the store on a file system of that magic number.
on_file_system() {
    SHARED_TYPE=$1 SHARED_FOLDER=$KILN_STORE LD_PRELOAD=$BATS_FILE_TMPDIR/file_system_type.so \
        ASAN_OPTIONS=verify_asan_link_order=0 "${@:2}"
}

journal() {
    sqlite3 "$KILN_STORE/nix/var/kiln/db.sqlite" 'PRAGMA journal_mode'
}

@test "the database has a write-ahead log only on a file system that is known to be local" {
    local type
    # WekaFS, PanFS, GFS2, OCFS2, and one of the future.
    for type in 18031977 aad7aaea 01161970 7461636f 12345678; do
        KILN_STORE=$PWD/$type
        on_file_system ef53 kiln store add default.nix
        assert_equal "$(journal)" wal
        on_file_system $type kiln store add "$TOOLS"
        assert_equal "$(journal)" delete
    done
}

@test "a build in a build-dir on another file system gives the same bits, and leaves nothing" {
    mkdir "local disk"
    run -0 in_private_mounts 'mount -t tmpfs none "local disk"
        kiln build -f . "tree^*" --rebuild --build-dir "local disk/new"
        find "local disk/new" -mindepth 2 | wc -l'
    assert_equal "${lines[-1]}" 0
    kiln store verify --all
    run -0 kiln build -f . tree --rebuild
    assert_contains "$output" bit-identical
}

@test "--keep-failed keeps a build where it ran, with or without the sandbox" {
    run -100 kiln build -f . failing --keep-failed --build-dir scratch
    assert_contains "$output" "are kept in '$PWD/scratch/kiln-build-$EUID/kept-failing-"
    assert_equal "$(cat scratch/*/kept-*/{build,tmp}/note | xargs)" "made left"
    kiln build -f . tree --no-sandbox --build-dir scratch
    assert_contains "$(<result/bin/run)" "$PWD/scratch/"
}

@test "what a killed build left in the build-dir goes with a later one, and a running build stays" {
    export KILN_BUILD_DIR=$PWD/scratch
    kiln build -f . endless -L &>said 3>&- &
    local builder=$!
    wait_until grep -q started said
    touch -d yesterday scratch/*/*
    kiln build -f . sh
    [[ $(find scratch -name here) ]]
    kill -KILL $builder
    wait $builder || true
    wait_until flock --nonblock scratch/*/* true
    kiln build -f . tree
    assert_equal "$(find scratch -mindepth 2)" ""
}

@test "with the store on NFS, builders work in a local TMPDIR" {
    mkdir large
    export -f on_file_system
    run -100 in_private_mounts 'mount -t tmpfs -o size=9g none large
        TMPDIR=$PWD/large on_file_system 6969 kiln build -f . failing --keep-failed'
    assert_contains "$output" "are kept in '$PWD/large/"
    run -100 in_private_mounts 'mount -t tmpfs -o size=9g none large
        TMPDIR=$PWD/large on_file_system ef53 kiln build -f . failing --keep-failed'
    assert_contains "$output" "are kept in '$KILN_STORE/"
}

@test "a build-dir that is not safe, or cannot run programs, is refused" {
    mkdir -p open/kiln-build-$EUID noexec && chmod 777 open/*
    run -1 kiln build -f . tree --build-dir open
    assert_contains "$output" "in the setting build-dir: '$PWD/open/kiln-build-$EUID' is not a folder of your own"
    run -1 in_private_mounts 'mount -t tmpfs -o noexec none noexec; kiln build -f . tree --build-dir noexec'
    assert_contains "$output" "is mounted noexec"
}

@test "ranks that start together, each through its own kiln, reach each other's memory" {
    kiln build -f . rank
    run -0 as_ordinary_user bash -c 'for n in {0..7}; do kiln run -f . rank -- seats $n 8 & done; wait'
    assert_equal "$(uniq -c <<<"$output" | xargs)" "8 reached 8"
}

@test "a rank joins those that remain when the first has ended, whatever their stores" {
    kiln build -f . rank sh
    mkfifo first second
    run -0 --separate-stderr as_ordinary_user bash -ec '
        kiln run -f . sh -- -c "echo >first; read line <first" &
        founder=$! && read -r <first
        kiln run -f . sh -- -c "echo >second; exec $TOOLS/bin/rank seats 0 2" &
        read -r <second && echo >first && wait $founder
        kiln run -f . rank --store other --quiet -- seats 1 2; wait'
    assert_equal "$output" $'reached 2\nreached 2'
}

@test "a user and a group that only the host's directory service knows have their names" {
    printf 'passwd: files directory\ngroup: files directory\n' >nsswitch.conf
    # BusyBox, like the pinned C library, reads the files and loads no module of the host.
    LD_LIBRARY_PATH=$BATS_FILE_TMPDIR run -0 bwrap --unshare-user --uid 54321 --gid 54321 --dev-bind / / \
        --ro-bind nsswitch.conf /etc/nsswitch.conf \
        kiln run -f . sh --quiet -- -c 'echo $(id -un) $(id -gn) ~remote $(id -u root)'
    assert_equal "$output" "remote lab /home/remote 0"
}

@test "under a tracer, a user's other groups work in chgrp and in access lists" {
    ((EUID == 0)) || skip "only root can give itself another group"
    printf 'passwd: files\ngroup: files directory\n' >nsswitch.conf
    mkdir project
    setfacl -m d:g:54321:rwx project || skip "no access lists here"
    kiln build -f . sh
    LD_LIBRARY_PATH=$BATS_FILE_TMPDIR unshare --mount sh -ec 'mount --bind nsswitch.conf /etc/nsswitch.conf
        setpriv --groups 54321 --bounding-set=-all kiln run -f . sh --sandbox-kind traced -- \
            -ec "touch own project/a; chgrp lab own; /bin/cp -p project/a project/b"'
    assert_equal "$(stat -c %g own)" 54321
    assert_contains "$(getfacl -n project/b)" group:54321:rwx
}
