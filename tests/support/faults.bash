# Fault scenarios for the store. The suite `cli` runs a little of each, and `faults` the whole.
# Load it after common.bash and builds.bash.

# A chain, a diamond, two outputs and a source, all different for each value of $ROUND.
faults_setup() {
    isolate
    export ROUND=0
    mkdir -p source/inner
    seq 20000 >source/inner/numbers
    packages <<'NIX'
  round = builtins.getEnv "ROUND";
  base = make "base" { inherit round; src = ./source; } "cp -r $src $out";
  left = make "left" { inherit base; outputs = [ "out" "dev" ]; }
    "mkdir $out; for i in $(seq 40); do echo $base >$out/$i; done; echo $out >$dev";
  right = make "right" { inherit base; } "ln -s $base $out";
  top = make "top" { inherit right; left = left.dev; } "echo $left $right >$out; cat $right/inner/numbers >>$out";
NIX
}

# Every valid path is intact, and nothing else is left anywhere.
assert_store_sound() {
    local state=$KILN_STORE/nix/var/kiln
    kiln store verify --all --quiet || return
    assert_equal "$(find "$KILN_STORE/nix/store" -mindepth 1 -maxdepth 1 -printf '/nix/store/%f\n' | LC_ALL=C sort)" \
        "$(kiln path-info --all)" || return
    assert_equal "$(find "$state" -path "$state/staging/*" -o -path "$state/sessions/*")" ""
}

# assert_result_whole LINK
assert_result_whole() {
    assert_equal "$(tail -n 1 "$1")" 20000 && kiln store verify -r "./$1" --quiet
}

# Whether a process of a killed build still holds its session open.
sessions_have_ended() {
    kiln path-info --all >/dev/null && [[ -z $(find "$KILN_STORE/nix/var/kiln" -path '*/kiln/sessions/*') ]]
}

# survive_random_kills COUNT goes on until that many commands were killed before they finished.
survive_random_kills() {
    local killed=0 start span command status
    start=${EPOCHREALTIME//[.,]/}
    kiln build -f . top --quiet -o kept
    span=$((${EPOCHREALTIME//[.,]/} - start))
    RANDOM=1
    while ((killed < $1)); do
        ROUND=$((ROUND + 1))
        case $((ROUND % 6)) in
        0) command=(store gc) ;;
        3) command=(store optimise) ;;
        *) command=(build -f . top) ;;
        esac
        status=0
        timeout --foreground -s KILL "$((1000 + span * (RANDOM % 1000) / 1000 / (ROUND % 3 ? 1 : 8)))e-6" \
            kiln "${command[@]}" --quiet || status=$?
        # 124: it finished just as its time ran out.
        ((status == 0 || status == 124 || status == 137))
        ((status != 137)) || killed=$((killed + 1))
        wait_until sessions_have_ended
        assert_store_sound
        assert_result_whole kept
    done
    kiln build -f . top --quiet
    assert_result_whole result
}

# survive_injection FAULT STRIDE CALLS COMMAND...
# Runs the command again and again on copies of the store, and each time has strace inject the fault
# into a later one of the system calls. Afterwards the store is sound, and the command works.
survive_injection() {
    local fault=$1 stride=$2 calls=$3 call number status injected=0
    shift 3
    mv "$KILN_STORE" "$KILN_STORE.before"
    for call in $calls; do
        for ((number = 1; ; number += stride)); do
            cp -a "$KILN_STORE.before" "$KILN_STORE"
            status=0
            # The leak checker cannot work under strace.
            ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e "trace=$call" -e "inject=$call:$fault:when=$number" \
                kiln "$@" >/dev/null 2>complaint || status=$?
            echo "$fault in $call number $number: status $status: $(<complaint)"
            [[ $status == 0 || $fault == signal=KILL || $(<complaint) == *error:* ]]
            wait_until sessions_have_ended
            assert_store_sound
            assert_result_whole kept
            kiln "$@" --quiet >/dev/null
            assert_store_sound
            make_removable "$KILN_STORE"
            rm -rf "$KILN_STORE"
            grep -qE 'INJECTED|killed by SIGKILL' trace || break
            injected=$((injected + 1))
        done
    done
    mv "$KILN_STORE.before" "$KILN_STORE"
    ((injected > 0))
}

# A store with one result that is kept and one that is garbage, and new work to do.
fill_store() {
    kiln build -f . top --quiet -o kept
    ROUND=1 kiln build -f . top --quiet --no-link
    ROUND=2
    mkdir -p more/inner
    seq 1000 | tee more/first >more/inner/second
}

# survive_writers COUNT: each builds one shared graph and one of its own, in a store not yet created.
survive_writers() {
    local writer processes=()
    for writer in $(seq "$1"); do
        {
            kiln build -f . top -o "shared-$writer" &&
                ROUND=$writer kiln build -f . top --quiet -o "own-$writer"
        } 2>"log-$writer" 3>&- &
        processes+=($!)
    done
    for writer in "${processes[@]}"; do
        wait "$writer" || { cat log-* && return 1; }
    done
    assert_equal "$(cat log-* | grep -c "^building '")" 4
    assert_equal "$(cat log-* | count_lines -E 'busy|locked|warning:')" 0
    assert_store_sound
    for writer in $(seq "$1"); do assert_result_whole "own-$writer"; done
}

# survive_collector ROUNDS: two builders share their work, which the collector keeps deleting.
survive_collector() {
    local collector other failures=0
    while [[ ! -e stop ]]; do kiln store gc --json || exit; done >collected 3>&- &
    collector=$!
    build_rounds() {
        for round in $(seq "$2"); do
            ROUND=$((round % 3)) kiln build -f . top --quiet -o "$1" && assert_result_whole "$1" || return
        done
    }
    build_rounds second "$1" 3>&- &
    other=$!
    build_rounds first "$1" || failures=1
    wait "$other" || failures=1
    rm -f second
    ((failures)) || wait_until grep -q -- -top collected || failures=1
    touch stop
    wait "$collector"
    ((failures == 0))
    assert_store_sound
}

# survive_full_disk KILOBYTES...: the build finds the disk full but for that much.
survive_full_disk() {
    export -f assert_equal assert_contains assert_store_sound assert_result_whole
    mkdir "$KILN_STORE"
    # shellcheck disable=SC2016 # the inner shell expands these
    SPARES=$* in_private_mounts '
        mount -t tmpfs -o size=16m none "$KILN_STORE"
        kiln build -f . top --quiet -o kept
        failed=0
        for spare in $SPARES; do
            ROUND=$spare-garbage kiln build -f . top --quiet --no-link
            cat /dev/zero >"$KILN_STORE/filler" 2>/dev/null || true
            truncate -s "-${spare}K" "$KILN_STORE/filler"
            if ! complaint=$(ROUND=$spare kiln build -f . top --quiet --no-link 2>&1); then
                assert_contains "$complaint" "No space left on device"
                failed=$((failed + 1))
            fi
            cat /dev/zero >>"$KILN_STORE/filler" 2>/dev/null || true
            assert_contains "$(kiln store gc --json)" "-top"
            rm "$KILN_STORE/filler"
            assert_store_sound
            assert_result_whole kept
            kiln store gc --quiet
        done
        ((failed > 0))'
}
