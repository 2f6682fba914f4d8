#!/usr/bin/env bats
# Updates that travel as the difference from a path which the client has.
# shellcheck disable=SC2016,SC2030,SC2031 # Nix code has dollars; each test has its own variables

load ../support/common
load ../support/builds
load ../support/caches
load ../support/web

# Releases of one package, each with a new dependency, a renamed file and a few changed lines.
setup_file() {
    prepare_origin
    packages <<'NIX'
release = version: make "tool-${version}" { dependency = make "base-${version}" { } "echo >$out"; } ''
  mkdir -p $out/lib
  awk -v d=$dependency 'BEGIN { srand(1); for (i = 0; i < 30000; i++) print i % 3000 ? rand() : d }' \
    >$out/lib/libtool.so.${version}
  ln -s libtool.so.${version} $out/lib/libtool.so
'';
one = release "1.0"; two = release "1.1"; three = release "1.2";
other = make "tool-2.0" { } "head -c 100000 /dev/urandom >$out";
NIX
    export ONE TWO THREE OTHER
    ONE=$(release one) TWO=$(release two) THREE=$(release three) OTHER=$(release other)
}

release() {
    kiln build -f . "$1" --quiet --no-link --print-out-paths
}

setup() {
    isolate
    trust ada
    CACHE=file://$PWD/web
}

teardown() {
    stop_web
    make_removable
}

# send PATH... publishes them with deltas, from $ORIGIN unless $FROM names another store.
send() {
    kiln copy --store "${FROM-$ORIGIN}" --quiet --to "$CACHE?deltas=true&secret-key=$KEYS/ada" "$@"
}

# delta_field PATH N prints that word of each of its KilnDelta lines.
delta_field() {
    awk -v n="$2" '$1 == "KilnDelta:" { print $(n + 1) }' "$(narinfo web "$1")"
}

assert_has() {
    diff -r --no-dereference "$ORIGIN$1" "$KILN_STORE$1"
    kiln store verify --quiet "$1"
}

@test "a client that has the base takes the delta, which is twenty times smaller, and says so" {
    serve_web
    CACHE=$WEB
    send "$ONE"
    send "$TWO"
    (($(delta_field "$TWO" 4) * 20 < $(stat -c %s "$(archive web "$TWO")")))
    kiln copy --from "$CACHE" "$ONE"
    run -0 kiln build --dry-run --substituters "$CACHE" "$TWO"
    [[ $output =~ \([0-9]+\ B\ to\ download ]]
    behave
    run -0 kiln copy --from "$CACHE" "$TWO"
    assert_contains "$output" "of deltas instead of"
    assert_requests 'GET .*\.delta' 1
    assert_requests "GET /$(archive web "$TWO" | cut -d/ -f2-)" 0
    assert_has "$TWO"
}

@test "on a terminal, the display shows what a delta saves" {
    serve_web
    CACHE=$WEB
    send "$ONE" "$TWO"
    kiln copy --from "$CACHE" "$ONE"
    misbehave 'GET .*\.delta' always pause 1
    TERM=xterm run -0 script -qec "stty rows 24 cols 80; kiln copy --from $CACHE $TWO" /dev/null
    local saving
    saving=$(($(stat -c %s "$(archive web "$TWO")") - $(delta_field "$TWO" 4)))
    saving=$(awk "BEGIN { printf \"%.1f KiB\", $saving / 1024 }")
    assert_contains "$output" "(a delta, saving $saving)"
    assert_contains "$output" "$saving saved by deltas"
    assert_has "$TWO"
}

@test "a client without the base, and stock Nix, take the archive" {
    send "$ONE" "$TWO"
    assert_equal "$(delta_field "$TWO" 2)" "${ONE##*/}"
    run -0 kiln copy --from "$CACHE" "$TWO"
    assert_lacks "$output" delta
    assert_has "$TWO"
    nix copy --from "$CACHE" "$ONE" "$TWO" --trusted-public-keys "$(<"$KEYS/ada.public")"
    diff -r --no-dereference "$ORIGIN$TWO" "nix-store$TWO"
}

@test "a publisher takes from the cache the bases that it lacks, the latest first" {
    send "$ONE"
    send "$TWO"
    kiln copy --store "$ORIGIN" --to "$PWD/fresh" --no-check-sigs "$THREE"
    FROM=$PWD/fresh send "$THREE"
    assert_equal "$(delta_field "$THREE" 2 | xargs)" "${TWO##*/} ${ONE##*/}"
    kiln copy --from "$CACHE" "$ONE"
    rm "$(archive web "$THREE")"
    kiln copy --from "$CACHE" "$THREE"
    assert_has "$THREE"
}

@test "a path that was published without deltas is a base, and one that the cache lacks is none" {
    kiln copy --store "$ORIGIN" --quiet --to "$CACHE" "$ONE"
    [[ ! -e web/deltas ]]
    send "$THREE"
    assert_equal "$(delta_field "$THREE" 2)" "${ONE##*/}"
}

@test "a delta that saves too little, or whose base is lost, is left out" {
    send "$ONE" "$OTHER"
    assert_equal "$(delta_field "$OTHER" 2)" ""
    rm "$(archive web "$ONE")"
    kiln copy --store "$ORIGIN" --to "$PWD/fresh" --no-check-sigs "$TWO"
    FROM=$PWD/fresh run -0 send "$TWO"
    assert_contains "$output" "warning: no delta from '$ONE'"
    assert_equal "$(find web -name '*.delta' -o -name '.upload*')" ""
}

@test "any trouble with a delta or its base falls back to the archive" {
    send "$ONE" "$TWO"
    local trouble delta
    delta=web/$(delta_field "$TWO" 5)
    cp "$delta" sound
    for trouble in missing cut altered newer damaged-base; do
        export KILN_STORE=$PWD/store-$trouble
        kiln copy --from "$CACHE" "$ONE"
        cp sound "$delta"
        case $trouble in
        missing) rm "$delta" ;;
        cut) truncate --size=-3 "$delta" ;;
        altered) printf x | dd of="$delta" bs=1 seek=$(($(stat -c %s sound) - 2)) conv=notrunc ;;
        newer) printf kiln-delta-2 | dd of="$delta" conv=notrunc ;;
        damaged-base)
            chmod u+w "$KILN_STORE$ONE/lib/libtool.so"
            printf x | dd of="$KILN_STORE$ONE/lib/libtool.so" bs=1 seek=5000 conv=notrunc
            ;;
        esac
        run -0 kiln copy --from "$CACHE" "$TWO"
        assert_contains "$output" "fetching all of '$TWO'"
        assert_has "$TWO"
    done
}

@test "a line of another version, or that leads out of the cache, is passed over" {
    send "$ONE" "$TWO"
    kiln copy --from "$CACHE" "$ONE"
    sed -i -E '/^KilnDelta/ { h; s/: 1/: 2/p; g; s| nar/| ../web/nar/|p; s/ sha256.*// }' "$(narinfo web "$TWO")"
    run -0 kiln copy --from "$CACHE" "$TWO"
    assert_lacks "$output" delta
    assert_has "$TWO"
}

@test "a delta in the first format still applies" {
    local fixture=$BATS_TEST_DIRNAME/fixtures/delta-1 base target
    read -r base target <"$fixture/paths"
    kiln copy --from "file://$fixture" "$base"
    # The fixture has no archive of the target.
    kiln copy --from "file://$fixture" "$target"
    kiln store verify --quiet "$target"
}
