#!/usr/bin/env bats
# Copying to and from caches, and working with stock Nix's.
# shellcheck disable=SC2016,SC2030,SC2031 # Nix code has dollars; each test has its own variables

load ../support/common
load ../support/builds
load ../support/caches
load ../support/web

setup() {
    isolate
    trust ada
    CACHE=file://$PWD/web
}

teardown() {
    stop_web
    make_removable
}

@test "a closure round-trips in each compression, zstd by default" {
    publish "$CACHE"
    grep -qx "Compression: zstd" "$(narinfo web "$LIBRARY")"
    zstd -q --test "$(archive web "$LIBRARY")"
    for method in zstd xz bzip2 none; do
        export KILN_STORE=$PWD/store-$method
        publish "file://$PWD/a cache/$method?compression=$method&compression-level=1"
        grep -qx "Compression: $method" "$(narinfo "a cache/$method" "$LIBRARY")"
        kiln copy --from "file://$PWD/a%20cache/$method/" "$APPLICATION"
        assert_arrived
    done
}

@test "stock Nix substitutes from kiln's cache, and checks the signatures" {
    publish "$CACHE"
    run ! nix copy --from "$CACHE" "$APPLICATION" --trusted-public-keys "$(<"$KEYS/bob.public")"
    assert_contains "$output" signature
    nix build --no-link "$APPLICATION" --substituters "$CACHE" --trusted-public-keys "$(<"$KEYS/ada.public")"
    diff -r --no-dereference "$ORIGIN$APPLICATION" "nix-store$APPLICATION"
}

@test "a large archive is a run of frames, which kiln and stock Nix both read" {
    seq 5500000 >large
    local path
    path=$(kiln store add --store theirs large)
    kiln copy --store theirs --to "$CACHE" "$path"
    assert_contains "$(zstd --list --verbose "$(archive web "$path")")" "Zstandard Frames: 6"
    kiln copy --from "$CACHE" "$path"
    nix copy --from "$CACHE" "$path"
    cmp large "$KILN_STORE$path"
    cmp large "nix-store$path"
}

@test "kiln substitutes from stock Nix's cache, with stock Nix's key" {
    publish "$CACHE"
    nix copy --from "$CACHE" --no-check-sigs "$APPLICATION"
    nix key generate-secret --key-name by-nix >theirs
    assert_equal "$(kiln key convert-secret-to-public <theirs)" "$(nix key convert-secret-to-public <theirs)"
    nix copy --to "file://$PWD/by-nix?secret-key=$PWD/theirs" "$APPLICATION"
    trust bob
    run ! kiln build "$APPLICATION" --substituters "file://$PWD/by-nix"
    kiln build "$APPLICATION" --substituters "file://$PWD/by-nix" \
        --trusted-public-keys "$(nix key convert-secret-to-public <theirs)"
    assert_arrived
}

@test "a build takes what the configured cache has, and builds nothing" {
    publish "$CACHE"
    echo "substituters = $CACHE" >kiln.conf
    export KILN_CONFIG=kiln.conf
    run -0 kiln build -f "$RECIPES" application --dry-run
    assert_contains "$output" "would fetch 2 paths"
    run -0 kiln build -f "$RECIPES" application --no-substitute --dry-run
    assert_contains "$output" "would build 2"
    kiln build -f "$RECIPES" application --max-jobs 0
    assert_arrived
}

@test "an upload goes archives first, then references before referrers, and only once" {
    serve_web
    publish "$WEB"
    assert_equal "$(requests ^PUT | cut -d' ' -f2 | sed 's,^/nar/.*,archive,' | xargs)" \
        "/nix-cache-info archive archive $(narinfo '' "$LIBRARY") $(narinfo '' "$APPLICATION")"
    behave
    publish "$WEB"
    assert_requests ^PUT 0
    kiln copy --from "$WEB" "$APPLICATION"
    assert_arrived
}

@test "a failed upload leaves no narinfo that leads nowhere" {
    serve_web
    misbehave 'PUT /nar/' 1 status 507
    run ! publish "$WEB"
    assert_contains "$output" "HTTP status 507"
    assert_equal "$(find web -name '*.narinfo')" ""
    misbehave "PUT $(narinfo '' "$LIBRARY")" 1 status 403
    run ! publish "$WEB"
    assert_equal "$(find web -name '*.narinfo')" ""
}

@test "a path that changed in the store is not published" {
    kiln copy --from "$ORIGIN" --no-check-sigs "$APPLICATION"
    chmod u+w "$KILN_STORE$LIBRARY/table"
    printf X | dd of="$KILN_STORE$LIBRARY/table" conv=notrunc status=none
    run ! kiln copy --to "$CACHE" "$APPLICATION"
    assert_contains "$output" "has changed since it entered the store"
    assert_equal "$(find web -name '*.narinfo' -o -name '.upload*')" ""
}

@test "--repair replaces what is damaged on either side" {
    publish "$CACHE"
    rm "$(archive web "$LIBRARY")"
    publish "$CACHE" --repair
    kiln copy --from "$CACHE" "$APPLICATION"
    chmod u+w "$KILN_STORE$LIBRARY" && rm -f "$KILN_STORE$LIBRARY/table"
    kiln copy --from "$CACHE" --repair "$LIBRARY"
    assert_arrived
}

@test "--repair leaves an intact path alone, even if the cache has other bits" {
    local own
    kiln copy --store "$ORIGIN" --to "file://$PWD/cache" -f "$RECIPES" unsteady
    kiln build -f "$RECIPES" unsteady --no-substitute
    own=$(<result/id)
    run -0 kiln copy --from "file://$PWD/cache" --no-check-sigs --repair ./result
    assert_contains "$output" "which is intact"
    assert_equal "$(<result/id)" "$own"
}

@test "a bare path is another store, and --from with --to goes from cache to cache" {
    run ! publish "$KILN_STORE"
    assert_contains "$output" "it is not signed"
    publish "$KILN_STORE" --no-check-sigs
    assert_arrived
    publish "$CACHE"
    echo "$APPLICATION" | kiln copy --store between --from "$CACHE" --to "file://$PWD/second" --stdin
    diff -r web second
    run ! kiln copy --store third --from "$PWD/web" "$APPLICATION"
    assert_contains "$output" "write $CACHE"
}

@test "derivations and sources travel unsigned, and can be built at the other end" {
    kiln copy --store "$ORIGIN" --to "$CACHE" --derivation -f "$RECIPES" application
    trust
    kiln build --substituters "$CACHE" "$(kiln instantiate --readonly-mode "$RECIPES" -A application)^out"
    assert_arrived
}

@test "caches are asked by priority" {
    serve_web
    publish "$CACHE/slow"
    publish "$CACHE/fast"
    echo "Priority: 10" >>web/fast/nix-cache-info
    kiln build "$APPLICATION" --substituters "$WEB/slow $WEB/fast"
    assert_requests 'slow/.*nar' 0
    kiln build "$APPLICATION" --substituters "$WEB/fast $WEB/slow?priority=1" --store second
    assert_requests slow/nar/ 2
}

@test "hits and misses are remembered, until --refresh or a publication" {
    serve_web
    export KILN_SUBSTITUTERS=$WEB
    kiln copy --store "$ORIGIN" --to "$CACHE" --secret-key-files "$KEYS/ada" "$LIBRARY"
    run ! kiln build "$APPLICATION"
    run ! kiln build "$APPLICATION"
    assert_contains "$output" "--refresh asks again"
    assert_requests narinfo 1
    run ! kiln build "$APPLICATION" --refresh
    assert_requests narinfo 2

    publish "$WEB"
    kiln build "$APPLICATION"
    behave
    kiln build "$APPLICATION" --store second
    assert_requests narinfo 0
}

@test "a remembered answer that went stale, or a damaged memory, goes unnoticed" {
    serve_web
    export KILN_SUBSTITUTERS=$WEB
    publish "$WEB"
    rm -r web/*
    publish "$CACHE?compression=none"
    run -0 kiln build "$APPLICATION" --quiet
    assert_equal "$output" ""
    seq 5000 >~/.cache/kiln/answers-1.sqlite
    run -0 kiln build "$APPLICATION" --quiet --store second
    assert_equal "$output" ""
    test ! -e ~/.cache/kiln/answers-1.sqlite
}

@test "bad addresses and foreign caches say what is wrong" {
    run ! publish cache.example.org
    assert_contains "$output" "is not the address of a cache"
    run ! publish "$CACHE?compression=lz77"
    assert_contains "$output" "unknown compression 'lz77'"
    run -0 publish "$CACHE?compresion=xz"
    assert_contains "$output" "unknown parameter 'compresion'"
    echo "StoreDir: /gnu/store" >web/nix-cache-info
    run ! publish "$CACHE"
    assert_contains "$output" "a store in another place"
    printf 'StoreDir: /nix/store\nKilnVersion: 2\n' >web/nix-cache-info
    run ! kiln copy --from "$CACHE" "$APPLICATION"
    assert_contains "$output" "written by a newer kiln"
}

@test "a cache in the first format still opens" {
    local fixture=$BATS_TEST_DIRNAME/fixtures/cache-1 path
    path=$(<"$fixture/path")
    kiln build "$path" --substituters "file://$fixture" --trusted-public-keys "$(<"$fixture/key.public")"
    assert_equal "$(cat "$KILN_STORE$(<result/library)")" "kept for later releases"
    run -0 kiln why-rebuild -f "$RECIPES" library --store second --substituters "file://$fixture"
    assert_contains "$output" "kept for later"
}

@test "a build starts while paths that it does not need are still on their way" {
    serve_web
    publish "$WEB"
    packages <<NIX
early = make "early" { library = (import $RECIPES).library; } "wc -l <\$library/table >\$out";
late = make "late" { inherit early; inherit (import $RECIPES) application; } "echo >\$out";
NIX
    misbehave "GET /$(archive web "$APPLICATION" | cut -d/ -f2-)" always silent
    local early
    early=$(out_path early)
    kiln build -f . late --quiet --substituters "$WEB" 3>&- &
    wait_until test -e "$KILN_STORE$early"
    [[ ! -e $KILN_STORE$APPLICATION ]]
    kill -TERM $!
    wait $! || true
}

@test "a tree of many small files arrives whole, read-only and dated, whatever the umask" {
    mkdir -p many/{a,b/c}
    seq 3000 | split --lines=5 - many/a/
    seq 3000 | split --lines=5 - many/b/c/
    chmod +x many/b/c/xb*
    local path mask
    path=$(kiln store add --store theirs many)
    kiln copy --store theirs --to "$CACHE" "$path"
    for mask in 022 077; do
        (umask $mask && kiln copy --store "store-$mask" --from "$CACHE" "$path")
        diff -r many "store-$mask$path"
        assert_equal "$(find "store-$mask$path" -printf '%y %m %Ts\n' | sort -u | xargs)" "d 555 1 f 444 1 f 555 1"
    done
}
