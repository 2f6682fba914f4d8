"""Adds a tiny package, and its index entry, to a mirror of conda-forge, PyPI or Debian in a folder.

Each package has a program or a module of its name, which tells its version. A line is
"KIND NAME VERSION NEED; NEED...". A conda package's NAME may be "NAME/PYTHON-NAME", and a wheel's
VERSION may be "VERSION/TAGS". The kind "lock" indexes the conda packages of the lock file NAME.
A wheel whose name starts with "unrecorded" has no RECORD.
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


def index_conda(root, file, record):
    save(root / "conda-forge/noarch/repodata.json", b'{"packages": {}}')
    index = root / "conda-forge/linux-64/repodata.json"
    packages = json.loads(index.read_text())["packages"] if index.exists() else {}
    packages[file] = {"build": "0", "build_number": 0, "subdir": "linux-64", **record}
    save(index, json.dumps({"info": {"subdir": "linux-64"}, "packages": packages}).encode())


def conda(root, name, version, depends):
    name, _, in_python = name.partition("/")
    file = f"{name}-{version}-0.tar.bz2"
    files = {f"bin/{name}": f"#!/bin/sh\necho {version}\n"}
    if in_python:
        files[f"site-packages/{in_python}-{version}.dist-info/METADATA"] = ""
    paths = [{"_path": path, "path_type": "hardlink"} for path in files]
    files["info/paths.json"] = json.dumps({"paths": paths, "paths_version": 1})
    digest = save(root / "conda-forge/linux-64" / file, tar(files, "bz2"))
    record = {"name": name, "version": version, "depends": depends}
    index_conda(root, file, {**record, "sha256": digest, "license": "MIT"})


def lock(root, path, _version, _depends):
    """Their archives stay in the suite's mirror."""
    for name, entry in json.loads(Path(path).read_text())["conda"]["packages"].items():
        subdir, file = entry["url"].split("/")[-2:]
        build = file.rpartition("-")[2].partition(".")[0]
        record = {key: entry[key] for key in ("version", "depends", "sha256")}
        index_conda(root, file, {**record, "name": name, "build": build, "subdir": subdir})


def index_pypi(root, name, file, contents):
    save(root / "pypi" / name / file, contents)
    with (root / "pypi" / name / "index.html").open("a") as page:
        page.write(f'<a href="{file}">{file}</a>\n')


def metadata(name, version, depends):
    needs = "".join(f"Requires-Dist: {need}\n" for need in depends)
    return f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n{needs}"


def sdist(root, name, version, depends):
    """Its module is in C, and tells the version of the zlib that it is linked against too."""
    files = {
        "PKG-INFO": metadata(name, version, depends),
        "pyproject.toml": '[build-system]\nrequires = ["setuptools"]\n'
        'build-backend = "setuptools.build_meta"\n',
        "setup.py": f"from setuptools import *\nsetup(name='{name}', version='{version}', "
        f"ext_modules=[Extension('{name}', ['module.c'], libraries=[':libz.so.1'])])\n",
        "module.c": f"""#include <Python.h>
            const char *zlibVersion(void);
            static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "{name}"}};
            PyMODINIT_FUNC PyInit_{name}(void) {{
                PyObject *module = PyModule_Create(&definition);
                PyModule_AddStringConstant(module, "version", "{version}");
                PyModule_AddStringConstant(module, "zlib", zlibVersion());
                return module;
            }}""",
    }
    stem = f"{name}-{version}"
    archive = tar({f"{stem}/{path}": text for path, text in files.items()}, "gz")
    index_pypi(root, name, f"{stem}.tar.gz", archive)


def pypi(root, name, version, depends):
    version, _, tags = version.partition("/")
    module = name.replace("-", "_")
    about = f"{module}-{version}.dist-info"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        wheel.writestr(f"{module}.py", f"version = '{version}'\n")
        wheel.writestr(f"{about}/METADATA", metadata(name, version, depends))
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        if not name.startswith("unrecorded"):
            wheel.writestr(f"{about}/RECORD", "")
    index_pypi(root, name, f"{module}-{version}-{tags or 'py3-none-any'}.whl", packed.getvalue())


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
        kinds = {"conda": conda, "lock": lock, "pypi": pypi, "sdist": sdist, "debian": debian}
        kinds[registry](Path(sys.argv[1]), name, version, needs)
