"""Adds a tiny package, and its index entry, to a mirror of conda-forge, PyPI or Debian in a folder.

Each package has a program or a module of its name, which tells its version.
"""

import hashlib
import io
import json
import sys
import tarfile
import time
import zipfile
from pathlib import Path


def tar(files, compression):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def save(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    return hashlib.sha256(contents).hexdigest()


def conda(root, name, version, depends):
    file = f"{name}-{version}-0.tar.bz2"
    paths = {"paths": [{"_path": f"bin/{name}", "path_type": "hardlink"}], "paths_version": 1}
    files = {"info/paths.json": json.dumps(paths), f"bin/{name}": f"#!/bin/sh\necho {version}\n"}
    digest = save(root / "conda-forge/linux-64" / file, tar(files, "bz2"))
    save(root / "conda-forge/noarch/repodata.json", b'{"packages": {}}')
    index = root / "conda-forge/linux-64/repodata.json"
    packages = json.loads(index.read_text())["packages"] if index.exists() else {}
    packages[file] = {
        **{"name": name, "version": version, "build": "0", "build_number": 0},
        **{"subdir": "linux-64", "depends": depends, "sha256": digest, "license": "MIT"},
    }
    index.write_text(json.dumps({"info": {"subdir": "linux-64"}, "packages": packages}))


def pypi(root, name, version, depends):
    module = name.replace("-", "_")
    about = f"{module}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {need}\n" for need in depends)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        wheel.writestr(f"{module}.py", f"version = '{version}'\n")
        wheel.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")
    file = f"{module}-{version}-py3-none-any.whl"
    save(root / "pypi" / name / file, packed.getvalue())
    with (root / "pypi" / name / "index.html").open("a") as page:
        page.write(f'<a href="{file}">{file}</a>\n')


def debian(root, name, version, fields):
    """Leaves the Release file to be signed."""
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": tar({}, "gz"),
        "data.tar.gz": tar({f"./usr/bin/{name}": f"#!/bin/sh\necho {version}\n"}, "gz"),
    }
    archive = b"!<arch>\n"
    for member, contents in members.items():
        header = f"{member:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(contents):<10}`\n"
        archive += header.encode() + contents + b"\n" * (len(contents) % 2)
    file = f"pool/{name}_{version.split(':')[-1]}_amd64.deb"
    record = [f"Package: {name}", f"Version: {version}", "Architecture: amd64", *fields]
    record += [f"Filename: {file}", f"Size: {len(archive)}"]
    record += [f"SHA256: {save(root / 'debian' / file, archive)}", "\n"]
    suite = root / "debian/dists/trixie"
    index = suite / "main/binary-amd64/Packages"
    text = (index.read_bytes() if index.exists() else b"") + "\n".join(record).encode()
    (suite / "Release").parent.mkdir(parents=True, exist_ok=True)
    (suite / "Release").write_text(
        "Codename: trixie\nArchitectures: amd64\nComponents: main\n"
        f"Date: {time.strftime('%a, %d %b %Y %H:%M:%S UTC', time.gmtime())}\n"
        f"SHA256:\n {save(index, text)} {len(text)} main/binary-amd64/Packages\n"
    )


if __name__ == "__main__":
    for line in sys.stdin:
        registry, name, version, *more = line.split(maxsplit=3)
        needs = [need.strip() for need in more[0].split(";")] if more else []
        publish = {"conda": conda, "pypi": pypi, "debian": debian}[registry]
        publish(Path(sys.argv[1]), name, version, needs)
