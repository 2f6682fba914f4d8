"""Packs kiln's portable prefix as an archive, a wheel and a Debian package.

Usage: packages.py PREFIX OUTPUT VERSION GLIBC SUMMARY
"""

import base64
import gzip
import hashlib
import io
import os
import sys
import tarfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class File(NamedTuple):
    data: bytes
    mode: int = 0o644


Tree = dict[str, File]


def read_tree(prefix: Path) -> Tree:
    return {
        str(path.relative_to(prefix)): File(
            path.read_bytes(), 0o755 if os.access(path, os.X_OK) else 0o644
        )
        for path in sorted(prefix.rglob("*"))
        if path.is_file()
    }


def below(folder: str, tree: Tree) -> Tree:
    return {f"{folder}/{name}": file for name, file in tree.items()}


def tarball(tree: Tree) -> bytes:
    folders = {str(parent) for name in tree for parent in PurePosixPath(name).parents}
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name in sorted((folders - {"."}) | tree.keys()):
            file = tree.get(name, File(b"", 0o755))
            entry = tarfile.TarInfo(name)
            entry.type = tarfile.REGTYPE if name in tree else tarfile.DIRTYPE
            entry.mode, entry.size, entry.mtime = file.mode, len(file.data), 1
            archive.addfile(entry, io.BytesIO(file.data))
    return gzip.compress(stream.getvalue(), compresslevel=6, mtime=0)


def fields(pairs: dict[str, str]) -> bytes:
    return "".join(f"{name}: {value}\n" for name, value in pairs.items()).encode()


def wheel(prefix: Tree, version: str, tag: str, summary: str) -> bytes:
    """Installers put scripts in bin, and data beside that, so the prefix keeps its shape."""
    info = f"kiln-{version}.dist-info"
    tree = {
        f"kiln-{version}.data/"
        + (name.replace("bin/", "scripts/") if name.startswith("bin/") else f"data/{name}"): file
        for name, file in prefix.items()
    }
    metadata = {
        "Metadata-Version": "2.1",
        "Name": "kiln",
        "Version": version,
        "Summary": summary,
        "License": "MIT",
        "Description-Content-Type": "text/markdown",
    }
    readme = prefix["share/doc/kiln/README.md"].data
    tree[f"{info}/METADATA"] = File(fields(metadata) + b"\n" + readme)
    tree[f"{info}/WHEEL"] = File(
        fields(
            {"Wheel-Version": "1.0", "Generator": "kiln", "Root-Is-Purelib": "false", "Tag": tag}
        )
    )
    record = ""
    for name, file in tree.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.data).digest()).rstrip(b"=")
        record += f"{name},sha256={digest.decode()},{len(file.data)}\n"
    tree[f"{info}/RECORD"] = File(f"{record}{info}/RECORD,,\n".encode())

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, file in tree.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | file.mode) << 16
            archive.writestr(entry, file.data, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def debian_package(prefix: Tree, version: str, glibc: str, summary: str) -> bytes:
    # Debian's zsh looks for packages' completions in a folder of its own.
    tree = {
        name.replace("zsh/site-functions", "zsh/vendor-completions"): file
        for name, file in below("usr", prefix).items()
    }
    control = {
        "Package": "kiln",
        "Version": version,
        "Architecture": "amd64",
        "Maintainer": "The kiln maintainers",
        "Installed-Size": str(sum(len(file.data) for file in tree.values()) // 1024),
        "Depends": f"libc6 (>= {glibc}), ca-certificates",
        "Recommends": "git",
        "Section": "devel",
        "Priority": "optional",
        "Description": summary,
    }
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": tarball({"control": File(fields(control))}),
        "data.tar.gz": tarball(tree),
    }
    return b"!<arch>\n" + b"".join(
        f"{name:16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n".encode()
        + data
        + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )


def main(folder: str, output: str, version: str, glibc: str, summary: str) -> None:
    prefix = read_tree(Path(folder))
    tag = f"py3-none-manylinux_{glibc.replace('.', '_')}_x86_64"
    packages = {
        f"kiln-{version}-x86_64-linux.tar.gz": tarball(below(f"kiln-{version}", prefix)),
        f"kiln-{version}-{tag}.whl": wheel(prefix, version, tag, summary),
        f"kiln_{version}_amd64.deb": debian_package(prefix, version, glibc, summary),
    }
    os.mkdir(output)
    for name, data in packages.items():
        Path(output, name).write_bytes(data)


main(*sys.argv[1:])
