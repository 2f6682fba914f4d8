# Loopback web servers that take GET and PUT, log requests and misbehave on request. Load it after
# common.bash, and call stop_web from `teardown`.

WEB_RULES=0

# serve_web [CERTIFICATE KEY] serves ./web at $WEB, over TLS if given those. All servers of a test
# share that folder, the rules and the log.
serve_web() {
    local port=$BATS_TEST_TMPDIR/port-${#WEB_PROCESSES[@]}
    mkdir -p web
    touch "$BATS_TEST_TMPDIR"/{rules,requests}
    python3 -B "$PROJECT/tests/support/web_server.py" "$BATS_TEST_TMPDIR" "$PWD/web" "$@" >"$port" 3>&- &
    WEB_PROCESSES+=($!)
    wait_until test -s "$port"
    # shellcheck disable=SC2034 # for the caller
    WEB=http${1:+s}://127.0.0.1:$(<"$port")
}

stop_web() {
    ((${#WEB_PROCESSES[@]} == 0)) || kill "${WEB_PROCESSES[@]}"
}

# misbehave PATTERN TIMES ACTION [ARGUMENT] applies to the first TIMES requests (or "always") whose
# "METHOD /path" matches. The actions:
#   status "CODE [BODY]", redirect URL, password USER:SECRET
#   silent           never answer
#   cut              hang up after 100,000 bytes; cut-and-change also alters the file
#   no-ranges        ignore a Range header
#   parts [TOTAL]    send 100,000 bytes at most, with status 206 and that word for the file's size
#   compress         use gzip if it is offered; compress-and-cut also hangs up
#   label ENCODING   claim that Content-Encoding
#   pause SECONDS    refuse for so long, with Retry-After; pause-by-date uses its other form
#   tunnel PORT      as a proxy, lead to that port on loopback
#   meet N           answer only when N such requests are waiting
misbehave() {
    (IFS=$'\t' && echo "$WEB_RULES"$'\t'"$*") >>"$BATS_TEST_TMPDIR/rules"
    ((++WEB_RULES))
}

# Drops the rules and the log.
behave() {
    truncate --size=0 "$BATS_TEST_TMPDIR"/{rules,requests}
}

# requests [PATTERN] prints the logged requests that match: "METHOD /path port=N Header=value...".
requests() {
    grep -E -- "${1-.}" "$BATS_TEST_TMPDIR/requests" || true
}

# await_request PATTERN
await_request() {
    wait_until grep -qE -- "$1" "$BATS_TEST_TMPDIR/requests"
}

# assert_requests PATTERN COUNT
assert_requests() {
    [[ $(requests "$1" | wc -l) == "$2" ]] ||
        { echo "expected $2 requests like '$1' among:" >&2 && requests >&2 && return 1; }
}

# make_certificate NAME [SUBJECT] writes NAME.pem and NAME.key, which vouch for themselves.
make_certificate() {
    openssl req -x509 -newkey ed25519 -nodes -days 2 -subj /CN=test -out "$1.pem" -keyout "$1.key" \
        -addext "subjectAltName=${2:-IP:127.0.0.1}" 2>/dev/null
}
