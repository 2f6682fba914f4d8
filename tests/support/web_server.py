"""A loopback web server that misbehaves on request. web.bash starts it and describes its rules.

Usage: web_server.py STATE-FOLDER ROOT [CERTIFICATE KEY]
"""

import base64
import collections
import contextlib
import email.utils
import gzip
import hashlib
import http.server
import math
import pathlib
import re
import select
import socket
import sys
import threading
import time
import urllib.parse

STATE, ROOT = map(pathlib.Path, sys.argv[1:3])
CUT_AFTER = 100_000
uses = collections.Counter()
barriers = {}
pauses = {}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=(), cut=False):
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:CUT_AFTER] if cut else body)
        self.close_connection = cut

    def rule(self):
        """The first rule that matches the request and is not used up."""
        for line in (STATE / "rules").read_text().splitlines():
            serial, pattern, times, *action = line.split("\t")
            if re.search(pattern, f"{self.command} {self.path}"):
                uses[serial] += 1
                if times == "always" or uses[serial] <= int(times):
                    return action[0], "".join(action[1:])
        return None, ""

    def send_file(self, file, action, argument):
        body = file.read_bytes()
        headers = [("ETag", f'"{hashlib.sha256(body).hexdigest()}"')]
        headers += [("Content-Type", "text/html")] * (file.suffix == ".html")
        start = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        if action == "cut-and-change":
            file.write_bytes(body[::-1])
        cut = action in ("cut", "cut-and-change", "compress-and-cut")
        if action == "label":
            headers.append(("Content-Encoding", argument))
        if action in ("compress", "compress-and-cut") and "gzip" in self.headers["Accept-Encoding"]:
            headers = [("ETag", f"W/{headers[0][1]}"), ("Content-Encoding", "gzip")]
            return self.answer(200, gzip.compress(body), headers, cut)
        if action != "parts" and (not start or action == "no-ranges"):
            return self.answer(200, body, headers, cut)
        first = int(start[1]) if start else 0
        part = body[first:][: CUT_AFTER if action == "parts" else None]
        if not part:
            return self.answer(416)
        total = argument or len(body)
        headers.append(("Content-Range", f"bytes {first}-{first + len(part) - 1}/{total}"))
        self.answer(206, part, headers, cut)

    def refuse_until(self, seconds, as_date):
        """Says 429 for so long, by a clock that is an hour slow."""
        left = math.ceil(pauses.setdefault(seconds, time.time() + seconds) - time.time())
        if left > 0:
            now = int(time.time()) - 3600
            self.date_time_string = lambda *_: email.utils.formatdate(now, usegmt=True)
            until = email.utils.formatdate(now + left, usegmt=True) if as_date else left
            self.answer(429, headers=[("Retry-After", until)])
        return left > 0

    def tunnel(self, port):
        """Leads to a port on loopback, whatever host is asked for."""
        with socket.create_connection(("127.0.0.1", port)) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            self.close_connection = True
            other = {self.connection: far, far: self.connection}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def serve(self):
        upload = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        words = [self.command, self.path, f"port={self.client_address[1]}"]
        words += [f"{name}={self.headers[name]}" for name in self.headers]
        with open(STATE / "requests", "a") as log:
            log.write(" ".join(words) + "\n")

        action, argument = self.rule()
        if action == "status":
            status, _, body = argument.partition(" ")
            return self.answer(int(status), body.encode())
        if action in ("pause", "pause-by-date") and self.refuse_until(
            int(argument), action != "pause"
        ):
            return None
        if action == "tunnel":
            return self.tunnel(int(argument))
        if action == "redirect":
            return self.answer(302, headers=[("Location", argument)])
        if action == "silent":
            self.close_connection = True
            return self.rfile.read(1)  # until the client hangs up
        if action == "meet":
            barriers.setdefault(argument, threading.Barrier(int(argument))).wait(30)
        if action == "password":
            expected = "Basic " + base64.b64encode(argument.encode()).decode()
            if self.headers["Authorization"] != expected:
                return self.answer(401)

        file = ROOT / urllib.parse.unquote(urllib.parse.urlsplit(self.path).path).lstrip("/")
        if self.command == "PUT":
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(upload)
            return self.answer(201)
        file = file / "index.html" if file.is_dir() else file
        return self.send_file(file, action, argument) if file.exists() else self.answer(404)

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    do_CONNECT = do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        self.socket.bind(self.server_address)  # without looking up a host name
        self.server_port = self.socket.getsockname()[1]


server = Server(("127.0.0.1", 0), Handler)
if sys.argv[3:]:
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[3:])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
