"""GitHub Enterprise, GitLab and SourceHut in one, over the Git repositories in FOLDER/OWNER/NAME.

    forge.py FOLDER CERTIFICATE KEY

A flake reference cannot name a port, so this is a proxy that answers every tunnel itself. It prints
its port, and logs requests to FOLDER/requests. The owner `private` needs the token `secret`.
"""

import json
import re
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

FOLDER = Path(sys.argv[1])
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
TLS.load_cert_chain(sys.argv[2], sys.argv[3])

GITHUB = r"/api/v3/repos/([^/]+/[^/]+)"
GITLAB = r"/api/v4/projects/([^/]+)/repository"
ROUTES = {
    "github_commit": GITHUB + "/commits/(.+)",
    "github_tarball": GITHUB + "/tarball/(.+)",
    "gitlab_commits": GITLAB + r"/commits\?ref_name=(.+)",
    "archive": GITLAB + r"/archive.tar.gz\?sha=(.+)|/(?:codeload/|~)(.+)/archive/(\w+).tar.gz",
    "dumb_git": "/~(.+)/(HEAD|info/refs)",
    "latest": "/latest/(.+)/(.+).tar.gz",
}


def git(project, *arguments):
    command = ["git", "-C", FOLDER / project, *arguments]
    return subprocess.run(command, capture_output=True, check=True).stdout


def resolve(project, name):
    return git(project, "rev-parse", "--verify", name).decode().strip()


class Forge(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        self.request = TLS.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False

    def do_GET(self):
        with (FOLDER / "requests").open("a") as log:
            print(self.path, file=log)
        token = self.headers.get("Private-Token") or self.headers.get("Authorization", "")
        for name, pattern in ROUTES.items():
            if match := re.fullmatch(pattern, self.path):
                project, subject = (unquote(part) for part in match.groups() if part)
                if project.startswith("private/") and token.split()[-1:] != ["secret"]:
                    break
                try:
                    return getattr(self, name)(project, subject)
                except subprocess.CalledProcessError:
                    break
        return self.answer(b'{"message": "Not Found"}', 404)

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, text in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)

    def github_commit(self, project, ref):
        tree = {"sha": resolve(project, ref + "^{tree}")}
        commit = {"sha": resolve(project, ref + "^{commit}"), "commit": {"tree": tree}}
        self.answer(json.dumps(commit).encode())

    def github_tarball(self, project, ref):
        self.answer(b"", 302, Location=f"/codeload/{project}/archive/{ref}.tar.gz")

    def gitlab_commits(self, project, ref):
        found = git(project, "rev-list", "--ignore-missing", ref).decode().split()
        self.answer(json.dumps([{"id": commit} for commit in found]).encode())

    def archive(self, project, ref):
        self.answer(git(project, "archive", "--format=tar.gz", f"--prefix=top-{ref[:7]}/", ref))

    def dumb_git(self, project, file):
        git(project, "update-server-info")
        self.answer((FOLDER / project / ".git" / file).read_bytes())

    def latest(self, project, ref):
        """A moving address that tells which fixed one it stands for."""
        commit = resolve(project, ref)
        fixed = f"https://localhost/codeload/{project}/archive/{commit}.tar.gz"
        link = f'<{fixed}?rev={commit}&revCount=7>; rel="immutable"'
        self.answer(b"", 302, Location=fixed, Link=link)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Forge)
print(server.server_port, flush=True)
server.serve_forever()
