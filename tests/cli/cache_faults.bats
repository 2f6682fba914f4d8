#!/usr/bin/env bats
# Caches that are down, slow or incomplete.
# shellcheck disable=SC2016,SC2030,SC2031 # Nix code has dollars; each test has its own variables

load ../support/common
load ../support/builds
load ../support/caches
load ../support/web

setup() {
    isolate
    trust ada
    serve_web
    publish "file://$PWD/web/first?compression=none"
    cp -r web/first web/second
    export KILN_SUBSTITUTERS="$WEB/first $WEB/second"
}

teardown() {
    stop_web
    make_removable
}

assert_one_warning() {
    assert_equal "$(grep -c warning <<<"$output")" 1
    assert_contains "$output" "$1"
}

@test "a cache that answers 502 draws one warning, and the next one serves" {
    for stage in '' '.*narinfo' nar/; do
        behave
        misbehave "/first/$stage" always status 502
        export KILN_STORE=$PWD/store-${#stage}
        run -0 kiln build "$APPLICATION" --refresh
        assert_one_warning "HTTP status 502"
        assert_arrived
    done
}

@test "a cache that never answers costs one timeout, and then a build" {
    misbehave /first/ always silent
    run -0 kiln build -f "$RECIPES" application --substituters "$WEB/first" --cache-timeout 1
    assert_one_warning "the server was silent"
    assert_requests /first/ 1
    assert_arrived
}

@test "an import from a derivation does not wait for a silent cache again" {
    misbehave /first/ always silent
    run -0 kiln build --substituters "$WEB/first" --cache-timeout 1 --expr \
        "with import $RECIPES; builtins.seq (builtins.readDir library) application"
    assert_one_warning "the server was silent"
    assert_requests /first/ 1
}

@test "a cut archive resumes, or starts again without ranges" {
    misbehave /nar/ 4 cut
    kiln build "$APPLICATION"
    assert_arrived
    assert_requests Range=bytes=300000- 1
    behave
    misbehave "/$(archive web/first "$LIBRARY" | cut -d/ -f2-)" 1 cut
    misbehave . always no-ranges
    export KILN_STORE=$PWD/second
    kiln build "$APPLICATION"
    assert_arrived
    assert_requests Range= 1
    assert_requests second/nar/ 0
}

@test "an archive that is always cut leaves no partial path" {
    local file
    file=$(archive web/first "$LIBRARY")
    truncate --size=200000 "$file"
    run ! kiln build "$APPLICATION" --substituters "$WEB/first"
    assert_contains "$output" "smaller than its narinfo says"
    assert_absent "$LIBRARY"
    assert_absent "$APPLICATION"
}

@test "a missing archive comes from the next cache, and nothing is downloaded twice" {
    rm "$(archive web/first "$LIBRARY")"
    run -0 kiln build "$APPLICATION"
    assert_one_warning "its archive is missing"
    assert_requests "$(basename "$(archive web/first "$APPLICATION")")" 1
    assert_arrived
}

@test "a missing archive, or a missing reference, is built" {
    rm "$(archive web/first "$LIBRARY")" "$(narinfo web/second "$LIBRARY")"
    kiln build -f "$RECIPES" application --substituters "$WEB/first"
    assert_arrived
    export KILN_STORE=$PWD/second
    run ! kiln build "$APPLICATION" --substituters "$WEB/second"
    assert_contains "$output" "it needs '$LIBRARY'"
    kiln build -f "$RECIPES" application --substituters "$WEB/second"
    assert_arrived
}

@test "a private cache takes netrc, and otherwise says so" {
    misbehave . always password ada:hunter2
    run ! kiln build "$APPLICATION"
    assert_contains "$output" "--netrc-file"
    echo "machine 127.0.0.1 login ada password hunter2" >~/.netrc
    kiln build "$APPLICATION"
}

@test "processes that want the same paths download them once" {
    local jobs=() job
    for job in 1 2 3 4; do
        kiln build "$APPLICATION" --no-link --quiet 3>&- &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
    assert_requests /nar/ 2
    assert_arrived
}

@test "a substitution that is stopped or killed leaves nothing, and the next one succeeds" {
    for signal in TERM KILL; do
        behave
        misbehave "/$(archive web/first "$LIBRARY" | cut -d/ -f2-)" 1 cut
        misbehave "/$(archive web/first "$LIBRARY" | cut -d/ -f2-)" 1 silent
        kiln build "$APPLICATION" --stalled-download-timeout 0 3>&- &
        await_request Range=
        kill -$signal $!
        wait $! || true
        assert_equal "$(kiln path-info --all)" ""
    done
    kiln build "$APPLICATION"
    assert_arrived
    assert_equal "$(find "$KILN_STORE/nix/var" -name table)" ""
}

@test "--offline asks no server, but still a folder" {
    kiln build "$APPLICATION" --offline --extra-substituters "file://$PWD/web/first"
    assert_requests . 0
}

@test "many archives that fail side by side, each in its own way, all come from the next cache" {
    local paths index
    mkdir files
    for index in {1..90}; do echo "$index" >"files/$index"; done
    mapfile -t paths < <(kiln eval --store "$PWD/other" --raw --expr \
        'toString (map (n: "${./files + "/${n}"}\n") (builtins.attrNames (builtins.readDir ./files)))' | xargs -n1)
    kiln copy --store "$PWD/other" --quiet "${paths[@]}" --to "file://$PWD/web/many?compression=none"
    cp -r web/many web/spare
    for ((index = 0; index < 90; index += 3)); do
        rm "$(archive web/many "${paths[index]}")"
        truncate --size=-8 "$(archive web/many "${paths[index + 1]}")"
    done
    export KILN_SUBSTITUTERS="$WEB/many $WEB/spare"
    run -0 kiln build --no-link "${paths[@]}"
    assert_equal "$(grep -c "warning: refusing" <<<"$output")" 10
    assert_requests "GET /spare/nar/" 60
    kiln store verify --quiet "${paths[@]}"

    # Now the answers are recalled, and the first cache goes down under all the downloads at once.
    misbehave "GET /many/nar/" always status 502
    run -0 kiln build --store "$PWD/again" --no-link "${paths[@]}"
    assert_one_warning "doing without that cache"
    kiln store verify --store "$PWD/again" --quiet "${paths[@]}"
}
