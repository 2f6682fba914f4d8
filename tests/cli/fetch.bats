#!/usr/bin/env bats
# Downloads, as builtin:fetchurl makes them.

load ../support/common
load ../support/web

setup() {
    isolate
    unset NETRC {NIX_,}SSL_CERT_FILE CURL_CA_BUNDLE no_proxy NO_PROXY
    mkdir web
    seq 60000 >web/file
    HASH=$(sha256sum <web/file | cut -d' ' -f1)
}

teardown() {
    stop_web
    make_removable
}

# fetch URL [FLAG...] downloads what should be web/file, as ./result. $ATTRIBUTES are added.
fetch() {
    kiln build --expr "{ url }: derivation ({ inherit url; name = \"file\"; system = \"builtin\";
        builder = \"builtin:fetchurl\"; outputHashAlgo = \"sha256\"; outputHash = \"$HASH\";
        } // { ${ATTRIBUTES-} })" --argstr url "$@"
}

assert_nothing_stored() {
    assert_equal "$(find "$KILN_STORE" -name '*-file' -print -o -type f -exec grep -qx 12345 {} \; -print)" ""
}

@test "a download is stored, and then needs no server" {
    serve_web
    fetch "$WEB/file"
    cmp result web/file
    fetch "$WEB/elsewhere" --offline
    assert_requests . 1
}

@test "a server that keeps failing draws one warning, however often it is tried" {
    serve_web
    misbehave . always status 503
    run -100 fetch "$WEB/file" --download-attempts 3 --verbose
    assert_equal "$(count_lines 'trying again' <<<"$output") $(count_lines ^warning <<<"$output")" "2 1"
}

@test "a wrong hash prints both hashes and stores nothing" {
    echo more >>web/file
    run -102 fetch "file://$PWD/web/file"
    assert_contains "$output" "$(kiln hash convert --hash-algo sha256 "$HASH")"
    assert_contains "$output" "$(kiln hash file web/file)"
    assert_nothing_stored
}

@test "downloads run side by side, whatever --max-jobs" {
    serve_web
    misbehave . 4 meet 4
    kiln build --max-jobs 1 --no-link --expr "map (name: import <nix/fetchurl.nix> {
        inherit name; url = \"$WEB/file\"; sha256 = \"$HASH\"; }) [ \"a\" \"b\" \"c\" \"d\" ]"
    assert_requests . 4
}

@test "a passing fault is retried, and a 404 is not" {
    serve_web
    run ! fetch "$WEB/absent"
    assert_contains "$output" "HTTP status 404"
    assert_requests absent 1
    misbehave . 1 status 503
    misbehave . 1 status 429
    fetch "$WEB/file"
    assert_requests file 3
}

@test "attempts and silence have limits" {
    serve_web
    misbehave broken always status 500
    misbehave mute always silent
    run ! fetch "$WEB/broken" --download-attempts 2
    assert_requests broken 2
    run ! fetch "$WEB/mute" --download-attempts 1 --stalled-download-timeout 1
    assert_contains "$output" "the server was silent"
}

@test "a cut download resumes for as long as it gains" {
    serve_web
    misbehave . always cut
    fetch "$WEB/file" --download-attempts 1
    cmp result web/file
    assert_requests Range=bytes=300000- 1
}

@test "without ranges it starts again" {
    serve_web
    misbehave . 1 cut
    misbehave . always no-ranges
    fetch "$WEB/file"
    cmp result web/file
}

@test "a file that changes is not spliced" {
    serve_web
    misbehave . 1 cut-and-change
    run ! fetch "$WEB/file"
    assert_contains "$output" "the server now sends something else"
    assert_nothing_stored
}

@test "TLS is verified although the hash is pinned" {
    make_certificate ours
    make_certificate misnamed DNS:other.invalid
    serve_web misnamed.pem misnamed.key
    run ! fetch "$WEB/file" --ssl-cert-file misnamed.pem
    assert_contains "$output" "subject name"
    serve_web ours.pem ours.key
    run ! fetch "$WEB/file"
    assert_contains "$output" "--ssl-cert-file"
    assert_requests . 0
    SSL_CERT_FILE=ours.pem fetch "$WEB/file"
    cmp result web/file
}

@test "redirections are followed, but not away from TLS or to a local file" {
    serve_web
    misbehave /moved always redirect "$WEB/file"
    misbehave /local always redirect "file://$PWD/web/file"
    run ! fetch "$WEB/local"
    assert_contains "$output" "a protocol that is not allowed"
    local plain=$WEB
    make_certificate ours
    serve_web ours.pem ours.key
    run ! fetch "$WEB/moved" --ssl-cert-file ours.pem
    assert_contains "$output" "away from TLS"
    fetch "$plain/moved"
}

@test "passwords come from the URL or netrc, and are never shown" {
    serve_web
    misbehave . always password ada:hunter2
    run ! fetch "${WEB/\/\////ada:wrong-secret@}/file?token=query-secret" --verbose
    assert_contains "$output" "HTTP status 401"
    assert_lacks "$output" -secret
    run -0 fetch "${WEB/\/\////ada:hunter2@}/file" --verbose
    assert_lacks "$output" hunter2
    printf '\xef\xbb\xbfmachine 127.0.0.1\r\n  login ada\r\n  password hunter2\r\n' >~/.netrc
    fetch "$WEB/file" --store second
}

@test "a password does not follow a redirection to another server" {
    serve_web
    misbehave /moved always redirect "$WEB/file"
    serve_web
    fetch "${WEB/\/\////ada:hunter2@}/moved"
    assert_requests 'moved.*Authorization' 1
    assert_requests 'file.*Authorization' 0
}

@test "the proxy variables are honoured" {
    serve_web
    http_proxy=$WEB fetch "$WEB/file"
    assert_requests "^GET $WEB/file" 1
}

@test "--offline makes no request" {
    serve_web
    run ! fetch "$WEB/file" --offline
    assert_contains "$output" "kiln is offline"
    assert_requests . 0
}

@test "Ctrl-C ends a download at once and stores nothing" {
    serve_web
    misbehave . always silent
    kiln build --stalled-download-timeout 0 --expr \
        "import <nix/fetchurl.nix> { url = \"$WEB/file\"; sha256 = \"$HASH\"; }" 3>&- &
    await_request .
    kill -TERM $!
    wait $! || status=$?
    assert_equal "$status" 143
    assert_nothing_stored
}

@test "executable, unpack and urls mean what they do in Nix" {
    chmod +x web/file
    HASH=$(kiln hash path web/file)
    ATTRIBUTES='executable = true; outputHashMode = "recursive";' fetch "file://$PWD/web/file"
    test -x result

    local nix
    nix=$("$PROJECT/tests/support/peer" nix)
    HASH=$(kiln hash path web)
    "$nix/nix-store" --store dummy:// --dump web | xz -0 >web.nar.xz
    ATTRIBUTES="unpack = true; outputHashMode = \"recursive\"; urls = [ \"file://$PWD/web.nar.xz\" ];" \
        fetch "file://$PWD/absent.nar.xz"
    diff -r result/ web
}

@test "a mirror's addresses are tried in order, and enter no hash" {
    serve_web
    mkdir -p 'my mirror/conda-forge/noarch' web/channel/noarch
    cp web/file 'my mirror/conda-forge/noarch/a.conda'
    cp web/file web/channel/noarch/a.conda
    local url=mirror://conda-forge/noarch/a.conda first second
    first=$(fetch $url --json --mirrors "conda-forge=$WEB/empty conda-forge=$WEB/channel/")
    assert_requests a.conda 2
    second=$(KILN_MIRRORS="file://$PWD/my%20mirror" fetch $url --json --store second)
    assert_equal "$first" "$second"
}

@test "a mirror's faults say what to do" {
    run ! fetch mirror://nowhere/file
    assert_contains "$output" "--mirrors nowhere=URL"
    run ! fetch mirror://debian/pool/a.deb --mirrors "debian=$PWD/web"
    assert_contains "$output" "$PWD/web/pool/a.deb"
    run ! fetch mirror://debian/%2e%2e/web/file --mirrors "debian=$PWD/web"
    assert_contains "$output" "is not of the form"
}

@test "a wheel is found through its index's page" {
    serve_web
    mkdir -p web/simple/my-project web/files
    cp web/file 'web/files/my_project-1+cu12.whl'
    echo "<a href='file://$PWD/web/files/local.whl'>local.whl</a>
        <a href=\"../../files/my_project-1%2Bcu12.whl#sha256=0\">it</a>" >web/simple/my-project/index.html
    cp web/file web/files/local.whl
    run ! fetch mirror://pypi/my-project/local.whl --mirrors "pypi=$WEB/simple"
    assert_contains "$output" "does not list local.whl"
    fetch 'mirror://pypi/My_Project/my_project-1+cu12.whl' --mirrors "pypi=$WEB/simple"
    cmp result web/file
}

@test "evaluation and the builder share their connections" {
    serve_web
    printf %s "$WEB/file" >web/address
    ATTRIBUTES="url = builtins.readFile (builtins.fetchurl url);" fetch "$WEB/address"
    assert_requests . 2
    assert_equal "$(requests | grep -o 'port=[0-9]*' | sort -u | wc -l)" 1
}

@test "an archive whose checksum is wrong or cut off is refused, under every compression" {
    local method
    unpack() { kiln eval --raw --expr "builtins.readFile (builtins.fetchTarball \"file://$PWD/$1\" + \"/file\")"; }
    # Padding keeps the checksum far from the last entry, where a reader of tar would stop.
    tar --blocking-factor=2048 -cf plain.tar web
    for method in gzip xz bzip2 zstd; do
        $method -1 <plain.tar >good
        unpack good | cmp - web/file
        head -c -3 good >short
        run -1 unpack short
        assert_contains "$output" damaged
        python3 -c 'import sys; data = bytearray(open("good", "rb").read()); data[int(sys.argv[1])] ^= 1; open("bad", "wb").write(data)' \
            "$([[ $method == gzip || $method == xz ]] && echo -8 || echo -3)"
        run -1 unpack bad
        assert_contains "$output" damaged
    done
    { head -c 70000 plain.tar | gzip && tail -c +70001 plain.tar | gzip && head -c 100 /dev/zero; } >members
    unpack members | cmp - web/file
}
