#!/usr/bin/env bats
# Servers, proxies and company networks as they really are.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load ../support/common
load ../support/web

setup() {
    isolate
    unset NETRC {NIX_,}SSL_CERT_FILE {CURL,REQUESTS}_CA_BUNDLE no_proxy NO_PROXY "${!PIP_@}" "${!CONDA@}" "${!MAMBA@}"
    export KILN_SKIP_SYNC=true
    serve_web
    seq 60000 >web/file
}

teardown() {
    stop_web
    make_removable
}

# download URL [FLAG...] prints it. No hash would show a wrong result.
download() {
    kiln eval --raw --tarball-ttl 0 --expr "builtins.readFile (builtins.fetchurl { url = \"$1\"; name = \"file\"; })" "${@:2}"
}

# Sets $OBJECT to a store path in the cache web/cache, whose archives are not compressed.
fill_cache() {
    OBJECT=$(kiln store add --store origin web/file)
    kiln copy --quiet --store origin --to "file://$PWD/web/cache?compression=none" "$OBJECT"
}

substitute() {
    make_removable
    rm -rf "$KILN_STORE"
    kiln build --refresh --substituters "$WEB/cache" "$OBJECT" && cmp result web/file
}

@test "a file that comes in parts is put together, whether or not its size is told" {
    misbehave . always parts
    download "$WEB/file" --download-attempts 1 | cmp - web/file
    assert_requests . 4
    behave
    misbehave . 4 parts '*'
    download "$WEB/file" | cmp - web/file
}

@test "a success that brings no file, or less than was promised, is a failure" {
    local answer
    for answer in "202 come back later" 204 "206 which part?"; do
        misbehave . 1 status "$answer"
        run -1 download "$WEB/file"
        assert_contains "$output" "$WEB/file"
    done
    misbehave . always parts 999999
    run -1 download "$WEB/file" --download-attempts 2
}

@test "Retry-After is obeyed in both forms, by downloads and by queries of a cache" {
    misbehave file always pause-by-date 2
    download "$WEB/file" --download-attempts 2 | cmp - web/file
    fill_cache
    misbehave narinfo always pause 1
    run -0 substitute
    assert_contains "$output" "in 1 s, as the server asks"
    assert_requests narinfo 2
    misbehave later always pause 7200
    run -1 download "$WEB/later"
    assert_contains "$output" "asks for a pause of 7200 s"
    assert_requests later 1
}

@test "a cache may compress on the way, and a download is taken as it is stored" {
    fill_cache
    misbehave . always compress-and-cut
    substitute
    assert_requests '^GET /cache/nar/.*Accept-Encoding=[a-z, ]*gzip' 1
    behave
    misbehave . always label aws-chunked
    substitute
    behave
    gzip --keep web/file
    misbehave . always label gzip
    kiln build --expr "import <nix/fetchurl.nix> { url = \"$WEB/file.gz\"; hash = \"$(kiln hash file web/file.gz)\"; }"
}

@test "S3's passing errors are retried whatever their status, and others are not" {
    export AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=secret
    OBJECT=$(kiln store add web/file)
    misbehave 'PUT.*/nar/' 1 status '400 <Error><Code>RequestTimeout</Code></Error>'
    kiln copy --to "s3://whole?endpoint=$WEB" "$OBJECT"
    assert_requests 'PUT.*/nar/' 2

    misbehave 'POST.*uploads' always status '200 <R><UploadId>1</UploadId></R>'
    misbehave 'POST.*uploadId' 1 status '200 <Error><Code>InternalError</Code></Error>'
    misbehave 'POST.*uploadId' 1 status '200  '
    misbehave 'POST.*uploadId' 1 status '200 <Done/>'
    misbehave 'POST.*uploadId' 1 status '200 <Error><Code>InvalidPart</Code></Error>'
    kiln copy --to "s3://parts?endpoint=$WEB&multipart-threshold=1" "$OBJECT"
    assert_requests 'POST.*uploadId' 3
    run -1 kiln copy --to "s3://other?endpoint=$WEB&multipart-threshold=1" "$OBJECT"
    assert_contains "$output" InvalidPart
    assert_requests 'POST.*uploadId' 4
}

# Serves ./web over TLS as the host $1, which only the proxy at $PROXY can find.
serve_behind_proxy() {
    PROXY=$WEB
    make_certificate company "DNS:$1"
    serve_web company.pem company.key
    misbehave ^CONNECT always tunnel "${WEB##*:}"
}

# Makes apt's configuration the files of ./apt alone, with $1 as its Debian mirror.
own_apt() {
    command -v apt-get >/dev/null || skip "this machine has no apt"
    mkdir -p apt/apt.conf.d
    echo "deb $1 trixie main" >apt/sources.list
    echo "Dir::Etc \"$PWD/apt\"; Dir::State \"$PWD/apt\"; Dir::Cache \"$PWD/apt\";" >apt.conf
    export APT_CONFIG=$PWD/apt.conf
}

@test "pip's, conda's and apt's certificates and proxies serve their mirrors, and no others" {
    local site=https://mirror.invalid
    serve_behind_proxy mirror.invalid
    mkdir -p web/{simple/demo,conda-forge,debian} "$HOME/"{.pip,authorities}
    tee web/{conda-forge,debian}/file <web/file >/dev/null
    echo '<a href="/file">file</a>' >web/simple/demo/index.html
    cp company.pem "$HOME/authorities"

    printf '[global]\r\nindex-url = %s\r\nproxy = %s\r\ncert = ~/authorities\r\n' $site/simple "$PROXY" >"$HOME/.pip/pip.conf"
    PIP_CONFIG_FILE=$HOME/.pip/pip.conf download mirror://pypi/demo/file | cmp - web/file

    printf 'channels: [%s]\nproxy_servers:\n  https: %s\n' $site/conda-forge "$PROXY" >"$HOME/.condarc"
    CONDA_SSL_VERIFY=false run -1 download mirror://conda-forge/file
    assert_contains "$output" "certificate"
    echo "ssl_verify: $PWD/company.pem" >>"$HOME/.condarc"
    download mirror://conda-forge/file | cmp - web/file

    behave
    download mirror://conda-forge/file --mirrors "conda-forge=$PROXY" | cmp - web/file
    assert_requests '^GET /file' 1

    misbehave ^CONNECT always tunnel "${WEB##*:}"
    own_apt $site/debian
    echo "Acquire::http::Proxy \"$PROXY\"; Acquire::https::CaInfo \"$PWD/company.pem\";" >>apt.conf
    download mirror://debian/file | cmp - web/file
}

@test "what Debian's mirror has dropped comes from the snapshot service, unless mirrors are named" {
    local url='mirror://debian/file?snapshot=20250930T090000Z' service
    run -1 download "$url" --offline --mirrors debian=public
    service=$(grep -om1 'https://[^/]*' <<<"$output")
    own_apt "$WEB/debian"
    serve_behind_proxy "${service#https://}"
    export https_proxy=$PROXY SSL_CERT_FILE=company.pem
    mkdir -p web/archive/debian/20251001T090000Z
    cp web/file web/archive/debian/20251001T090000Z
    download "$url" | cmp - web/file
    assert_requests '^GET /(debian|archive/debian/20250930T090000Z)/file' 2

    behave
    run -1 download "$url" --mirrors debian=machine
    assert_contains "$output" "debian=public"
    misbehave /debian/ always status 500
    run -1 download "$url" --download-attempts 1
    assert_requests CONNECT 0
}

@test "the package set dates every file that it takes from Debian" {
    assert_equal "$(grep -rh --include='*.nix' 'mirror://debian.*/pool/' "$PROJECT/pkgs" | count_lines -v '?snapshot=')" 0
}
