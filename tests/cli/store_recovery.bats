#!/usr/bin/env bats
# Whatever is lost or full, there is a way on.
# shellcheck disable=SC2016 # Nix and inner shells expand these.

load ../support/common
load ../support/builds

setup_file() { prepare_tools; }

setup() {
    isolate
    STATE=$KILN_STORE/nix/var/kiln
    packages <<'NIX'
  result = make "result" { } "mkdir -p $out/bin; echo built >$out/text";
  noisy = make "noisy" { } "printf 'a\\302\\2332Jb\\233c \\303\\233\\n'; exit 1";
NIX
}

teardown() {
    touch stop
    make_removable
}

@test "garbage collection works again and again without blocks or inodes" {
    export -f assert_contains
    mkdir "$KILN_STORE"
    in_private_mounts '
        mount -t tmpfs -o size=8m,nr_inodes=200 none "$KILN_STORE"
        fill() {
            cat /dev/zero >>"$KILN_STORE/blocks" || true
            while : >"$KILN_STORE/inode-$((++number))"; do :; done
        }
        for round in 1 2 3; do
            echo $round >garbage && echo $round >named
            kiln store add garbage
            path=$(kiln store add named)
            fill
            kiln store delete "$path"
            fill
            assert_contains "$(kiln store gc --json)" -garbage
            fill
            kiln store gc
            rm "$KILN_STORE"/inode-*
            truncate -s -600K "$KILN_STORE/blocks"
        done'
}

@test "a shell in another PID namespace keeps its paths though it closes every descriptor" {
    local path
    path=$(out_path result)
    unshare --map-current-user --pid --fork --mount-proc --keep-caps kiln shell -f . result -c bash -c \
        'for file in /proc/$$/fd/*; do n=${file##*/}; ((n < 3)) || exec {n}>&-; done
         touch started; until [[ -e stop ]]; do sleep 0.05; done' 3>&- &
    wait_until test -e started
    kiln store gc
    unshare --map-current-user --pid --fork --mount-proc --keep-caps kiln store gc
    kiln path-info "$path"
    touch stop
    wait $!
    # Only from the outermost namespace is a process known to be gone; elsewhere time must pass.
    [[ $(readlink /proc/self/ns/pid) == 'pid:[4026531836]' ]] || touch -d '8 days ago' "$STATE"/sessions/*
    kiln store gc
    assert_not_stored result
}

@test "lost derivations, sources and results are written again" {
    kiln build -f . result
    make_removable "$KILN_STORE"
    rm -r "$KILN_STORE"/nix/store/*
    kiln build -f . result
    assert_equal "$(<result/text)" built
    chmod u+w "$KILN_STORE"/nix/store/*.drv
    truncate -s 10 "$KILN_STORE"/nix/store/*.drv
    kiln build -f . result
    kiln store verify --all
}

@test "a store with no database and no ledger can be taken back" {
    kiln build -f . result
    rm "$STATE"/{db.sqlite,ledger}
    run -1 kiln store gc
    assert_contains "$output" "kiln store repair"
    kiln store repair
    kiln build -f . result
    rm -r "$KILN_STORE/nix/var"
    run -1 kiln store repair
    assert_contains "$output" "--adopt"
    kiln store repair --adopt
    kiln build -f . result
    kiln store verify --all
}

@test "closure sizes are the sums over the closures, in a graph with shared parts" {
    local top path
    top=$(kiln eval --raw --expr 'let nodes = builtins.genList (i: builtins.toFile "n${toString i}" (toString
        (map (j: builtins.elemAt nodes j) (builtins.filter (j: j >= 0 && j < i) [ (i / 2) (i - 3) (i * 7 - i * 7 / 11 * 11) ])))) 14;
        in builtins.toFile "top" (toString nodes)')
    kiln path-info -rS --json "$top" >sizes
    for path in $(jq -r 'keys[]' sizes); do
        assert_equal "$(jq --arg path "$path" '.[$path].closureSize' sizes)" \
            "$(kiln path-info -r --json "$path" | jq 'map(.narSize) | add')"
    done
}

@test "a damaged path is exported in no format" {
    local format out
    out=$(built result)
    chmod u+w "$out/text"
    echo junk >>"$out/text"
    for format in bundle conda oci sbom wheel; do
        run -1 kiln export -f . result --format $format
        assert_contains "$output" "is damaged"
    done
    [[ ! -e dist ]]
}

@test "eight-bit controls in a build's output never reach the terminal" {
    run -100 kiln build -f . noisy
    assert_contains "$output" "> a2Jbc Û"
    assert_contains "$(script -qec 'kiln log -f . noisy' /dev/null)" "a2Jbc Û"
}

@test "an invisible space around a setting is dropped, and one within it is pointed out" {
    printf 'eval-system\302\240=\302\240mine\342\200\213\n' >settings
    KILN_CONFIG=settings run -0 kiln eval --raw --expr builtins.currentSystem
    assert_equal "$output" mine
    KILN_MIRRORS=$'/a\302\240/b' run -0 kiln eval --expr 1
    assert_contains "$output" "KILN_MIRRORS: the value holds a no-break space"
}
