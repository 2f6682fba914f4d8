#!/usr/bin/env bats
# A cache in a bucket of SeaweedFS, which checks every request's signature.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load ../support/common
load ../support/builds
load ../support/caches
load ../support/servers

setup_file() {
    unset "${!AWS_@}"
    prepare_origin
    start_s3 "$PWD/s3"
}

teardown_file() {
    stop_s3
    make_removable "$BATS_FILE_TMPDIR"
}

setup() {
    isolate
    trust ada
    export AWS_ENDPOINT_URL=$S3_ENDPOINT AWS_EC2_METADATA_DISABLED=true
    export AWS_ACCESS_KEY_ID=writer AWS_SECRET_ACCESS_KEY=writer-secret
    BUCKET=s3://builds/test-$BATS_TEST_NUMBER
}

teardown() {
    make_removable
}

# bats test_tags=quick
@test "a closure round-trips, also under a prefix with a space" {
    publish "$BUCKET/a b"
    AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=reader-secret \
        kiln build "$APPLICATION" --substituters "$BUCKET/a%20b"
    assert_arrived
}

@test "a public bucket needs no credentials, from kiln or from stock Nix" {
    local public="s3://public?endpoint=${S3_ENDPOINT#*//}&scheme=http&region=eu-west-1"
    unset AWS_ENDPOINT_URL
    publish "$public"
    unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
    kiln copy --from "$public" "$APPLICATION"
    assert_arrived
    nix copy --from "$public" "$APPLICATION" --trusted-public-keys "$KILN_TRUSTED_PUBLIC_KEYS"
}

# bats test_tags=quick
@test "a large archive goes up in parts" {
    head -c 28M /dev/urandom >large
    local path url
    path=$(kiln store add --store theirs large)
    kiln copy --store theirs "$path" --to "$BUCKET?multipart-threshold=1000000&multipart-chunk-size=5242880"
    url=$(s3_request GET "$(narinfo "${BUCKET#s3:/}" "$path")" | sed -n 's/^URL: //p')
    s3_request GET "${BUCKET#s3:/}/$url" --dump-header headers >/dev/null
    grep -i '^etag: ".*-6"' headers
    kiln copy --from "$BUCKET" "$path"
    cmp large "$KILN_STORE$path"
}

@test "an update goes up as a delta, from a base that only the bucket has, and comes down as one" {
    mkdir 1 2
    head -c 300K /dev/urandom >1/data-1.0
    cat 1/data-1.0 - <<<"more" >2/data-1.1
    local old new
    old=$(kiln store add --store earlier 1/data-1.0)
    new=$(kiln store add --store later 2/data-1.1)
    kiln copy --store earlier "$old" --to "$BUCKET?deltas=true"
    kiln copy --store later "$new" --to "$BUCKET?deltas=true"
    export AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=reader-secret
    kiln copy --from "$BUCKET" "$old"
    run -0 kiln copy --from "$BUCKET" "$new"
    assert_contains "$output" "of deltas instead of"
    cmp 2/data-1.1 "$KILN_STORE$new"
}

@test "credentials come from a profile, as users save it" {
    unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
    mkdir ~/.aws
    printf '\xef\xbb\xbf[team]\r\nAWS_Access_Key_ID = writer\r\n\r\naws_secret_access_key=writer-secret \r\n' \
        >~/.aws/credentials
    AWS_PROFILE=team publish "$BUCKET"
    AWS_ACCESS_KEY_ID=other AWS_SECRET_ACCESS_KEY=other kiln copy --from "$BUCKET?profile=team" "$APPLICATION"
    run ! publish "$BUCKET?profile=taem"
    assert_contains "$output" "there is no AWS profile 'taem'"
}

# bats test_tags=quick
@test "wrong credentials are named as the cause, and not shown" {
    AWS_SECRET_ACCESS_KEY=mistyped-secret run ! publish "$BUCKET" --verbose
    assert_contains "$output" SignatureDoesNotMatch
    assert_contains "$output" AWS_SECRET_ACCESS_KEY
    assert_lacks "$output" mistyped-secret
    AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=reader-secret run ! publish "$BUCKET"
    assert_contains "$output" AccessDenied
}
