# Real cache servers on loopback, for the suite `caches` and the benchmark.

# free_ports COUNT. They lie below those that the kernel hands out, or another test's connection
# could take one before the server has started.
free_ports() {
    python3 -c 'import contextlib, random, socket, sys
held = []
while len(held) < int(sys.argv[1]):
    with contextlib.suppress(OSError):
        held.append(socket.create_server(("127.0.0.1", random.randrange(20000, 32000))))
print(*(server.getsockname()[1] for server in held))' "$1"
}

# await_port PORT
await_port() {
    local deadline=$((SECONDS + 120))
    until (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; do
        ((SECONDS < deadline)) || { echo "nothing listens on port $1" >&2 && return 1; }
        sleep 0.1
    done
}

# start_nginx FOLDER [CERTIFICATE KEY] serves FOLDER/files at $NGINX, with PUT, and given those also
# at $NGINX_TLS, with HTTP/2. Below /private/ it wants ada:hunter2. FOLDER/requests gets a line for
# each request: "CONNECTION PROTOCOL METHOD /path STATUS".
start_nginx() {
    local home=$1 plain secure kind
    read -r plain secure < <(free_ports 2)
    mkdir -p "$home/files"
    echo 'ada:{PLAIN}hunter2' >"$home/passwords"
    cat >"$home/nginx.conf" <<TEXT
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    log_format short '\$connection \$server_protocol \$request_method \$uri \$status';
    access_log requests short;
    $(for kind in client_body proxy fastcgi uwsgi scgi; do echo "${kind}_temp_path $kind;"; done)
    sendfile on;
    server {
        listen 127.0.0.1:$plain;
        ${2:+listen 127.0.0.1:$secure ssl http2; ssl_certificate $2; ssl_certificate_key $3;}
        root files;
        dav_methods PUT;
        create_full_put_path on;
        client_max_body_size 0;
        location /private/ {
            auth_basic cache;
            auth_basic_user_file passwords;
        }
    }
}
TEXT
    PATH=$PATH:/usr/sbin nginx -p "$home" -c nginx.conf -e errors 3>&- &
    export NGINX_PROCESS=$! NGINX=http://127.0.0.1:$plain NGINX_TLS=https://127.0.0.1:$secure
    await_port "$plain"
}

stop_nginx() {
    kill -KILL "$NGINX_PROCESS"
}

# start_s3 FOLDER serves the bucket "builds" at $S3_ENDPOINT, to the key "writer" and, for reading
# only, to "reader". Each key's secret is its name and "-secret". Anyone may read the bucket "public".
start_s3() {
    local home=$1 ports weed bucket
    weed=$("$PROJECT/tests/support/peer" seaweedfs)/weed
    read -ra ports < <(free_ports 8)
    mkdir -p "$home"
    cat >"$home/keys.json" <<'JSON'
{"identities": [
  {"name": "writer", "actions": ["Admin", "Read", "List", "Write"],
   "credentials": [{"accessKey": "writer", "secretKey": "writer-secret"}]},
  {"name": "reader", "actions": ["Read"],
   "credentials": [{"accessKey": "reader", "secretKey": "reader-secret"}]},
  {"name": "anonymous", "actions": ["Read:public"]}
]}
JSON
    (cd "$home" && exec "$weed" server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
        -master.volumeSizeLimitMB=256 -volume.max=32 -volume.minFreeSpace=0 -volume.preStopSeconds=0 \
        -master.port="${ports[0]}" -master.port.grpc="${ports[1]}" \
        -volume.port="${ports[2]}" -volume.port.grpc="${ports[3]}" \
        -filer.port="${ports[4]}" -filer.port.grpc="${ports[5]}" -filer.localSocket=filer.socket \
        -s3 -s3.port="${ports[6]}" -s3.port.grpc="${ports[7]}" -s3.localSocket=s3.socket \
        -s3.port.iceberg=0 -s3.config=keys.json) >"$home/log" 2>&1 3>&- &
    export S3_PROCESS=$! S3_ENDPOINT=http://127.0.0.1:${ports[6]}
    local patiently=(--retry 120 --retry-delay 1 --retry-all-errors)
    s3_request GET / "${patiently[@]}" >/dev/null
    for bucket in builds public; do
        s3_request PUT /$bucket >/dev/null
        # The first write waits for the server to elect itself and make a volume.
        s3_request PUT /$bucket/ready --data-binary "@$home/keys.json" "${patiently[@]}" >/dev/null
    done
}

stop_s3() {
    kill -KILL "$S3_PROCESS"
}

# s3_request METHOD /PATH [CURL FLAG...] asks the server directly, as the writer.
s3_request() {
    curl --silent --show-error --fail --request "$1" --aws-sigv4 aws:amz:us-east-1:s3 \
        --user writer:writer-secret --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' \
        "${@:3}" "$S3_ENDPOINT$2"
}
