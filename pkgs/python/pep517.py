"""Runs a Python project's build back end (PEP 517, PEP 660), with nothing but the standard library.

    wheel OUT          in the sandbox: builds the working directory into the wheel OUT
    editable PROJECT   in a real environment: makes folders of the project importable in place

The plan is JSON on standard input, from source.nix. It must run on Python 3.8.
"""

from __future__ import annotations

import base64
import configparser
import csv
import fcntl
import hashlib
import importlib
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import traceback
import zipfile
from pathlib import Path
from types import TracebackType
from typing import Any, Dict

Plan = Dict[str, Any]

HOST_LOADER = "/lib64/ld-linux-x86-64.so.2"


def show_failure(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """A back end's own hundred lines of traceback would push the compiler's error out of sight."""
    frames = traceback.extract_tb(trace)
    wanted = [
        frame
        for frame in frames
        if frame.filename != __file__
        and ("/site-packages/" not in frame.filename or frame is frames[-1])
    ]
    sys.stderr.writelines(
        traceback.format_list(wanted) + traceback.format_exception_only(kind, error)
    )


def choose_torch_targets() -> None:
    """torch builds for the GPUs that it sees, and crashes if there are none, as on login nodes."""
    os.environ.setdefault("FORCE_CUDA", "1")
    if os.environ.get("TORCH_CUDA_ARCH_LIST"):
        return
    torch: Any = importlib.import_module("torch")
    if not torch.cuda.is_available():
        names = [name[3:] for name in torch._C._cuda_getArchFlags().split() if name[3:].isdigit()]
        os.environ["TORCH_CUDA_ARCH_LIST"] = ";".join(f"{name[:-1]}.{name[-1]}" for name in names)


def protect_spaces() -> None:
    """Back ends split compilers and their flags at spaces, which the prefix may have."""
    escaped = sys.prefix.replace(" ", "\\ ")
    flags = "CFLAGS CPPFLAGS CXXFLAGS LDFLAGS LDSHARED LDCXXSHARED".split()
    for variables in (sysconfig.get_config_vars(), os.environ):
        for name in flags:
            if variables.get(name):
                variables[name] = variables[name].replace(sys.prefix, escaped)
    for name in ("AR", "CC", "CPP", "CXX"):
        if os.environ.get(name, "").startswith(f"{sys.prefix}/bin/"):
            os.environ[name] = os.environ[name][len(f"{sys.prefix}/bin/") :]


def call_backend(plan: Plan, hook: str, folder: str) -> Path:
    sys.excepthook = show_failure
    sys.path[:1] = [os.path.abspath(path) for path in plan["backendPath"]]
    module, _, attributes = plan["backend"].partition(":")
    backend: Any = importlib.import_module(module)
    for attribute in attributes.split(".") if attributes else []:
        backend = getattr(backend, attribute)
    if not hasattr(backend, hook):
        sys.exit(f"error: {plan['backend']} has no {hook}; require a later release of it")
    return Path(folder, getattr(backend, hook)(folder, plan["settings"] or None))


def record_text(files: dict[str, bytes], record: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, contents in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
        rows.writerow(
            [name, "", ""] if name == record else [name, f"sha256={digest}", len(contents)]
        )
    return text.getvalue().encode()


def find_record(names: list[str]) -> str:
    return next(
        name for name in names if name.endswith(".dist-info/RECORD") and name.count("/") == 1
    )


def installed_path(name: str, prefix: Path) -> Path:
    top, _, rest = name.partition("/")
    site_packages = Path(sysconfig.get_path("platlib", vars={"platbase": str(prefix)}))
    if not top.endswith(".data"):
        return site_packages / name
    scheme, _, rest = rest.partition("/")
    places = {"scripts": prefix / "bin", "headers": prefix / "include", "data": prefix}
    return places.get(scheme, site_packages) / rest


def detach_from_store(contents: bytes, name: str, prefix: Path) -> bytes:
    """Makes a binary look for libraries in whichever prefix it is installed in, as conda's do."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(contents)

        def patchelf(*arguments: str) -> str | None:
            done = subprocess.run(
                ["patchelf", *arguments, file.name], capture_output=True, text=True
            )
            return done.stdout.strip() if done.returncode == 0 else None

        search_path = patchelf("--print-rpath")
        if search_path is None:
            return contents
        folders = []
        for folder in [*search_path.split(":"), str(prefix / "lib")]:
            if folder.startswith(f"{prefix}/"):
                folders.append(
                    "$ORIGIN/" + os.path.relpath(folder, installed_path(name, prefix).parent)
                )
            elif folder.startswith("$"):
                folders.append(folder)
        if patchelf("--force-rpath", "--set-rpath", ":".join(dict.fromkeys(folders))) is None or (
            patchelf("--print-interpreter") and patchelf("--set-interpreter", HOST_LOADER) is None
        ):
            sys.exit(f"error: patchelf cannot change {name}")
        return Path(file.name).read_bytes()


def build_wheel(plan: Plan, out: str) -> None:
    # There is no Git history here to count releases in.
    os.environ.setdefault("SETUPTOOLS_SCM_PRETEND_VERSION", plan["version"])
    os.environ.setdefault("PDM_BUILD_SCM_VERSION", plan["version"])
    # scikit-build-core and meson-python would choose random folders, whose names compilers record.
    os.environ.setdefault("SKBUILD_BUILD_DIR", os.path.abspath("../cmake-build"))
    if plan["backend"] == "mesonpy":
        plan["settings"].setdefault("build-dir", os.path.abspath("../meson-build"))
    for variable in ("CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS"):
        os.environ.setdefault(variable, os.environ.get("NIX_BUILD_CORES", "1"))
    try:
        built = call_backend(plan, "build_wheel", tempfile.mkdtemp())
    except ModuleNotFoundError as error:
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(
            f"hint: if {plan['name']} does not declare that need, add it to the requests, as in\n"
            f'      uv.extra-build-dependencies.{plan["name"]} = [ "{error.name}" ];'
        )

    with zipfile.ZipFile(built) as wheel:
        members = [member for member in wheel.infolist() if not member.is_dir()]
        files = {member.filename: wheel.read(member) for member in members}
    executables = {member.filename for member in members if member.external_attr >> 16 & 0o100}
    for name, contents in files.items():
        if contents.startswith(b"\x7fELF"):
            files[name] = detach_from_store(contents, name, Path(plan["prefix"]))
    record = find_record(list(files))
    files[record] = record_text(files, record)
    with zipfile.ZipFile(out, "w") as wheel:
        for name, contents in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name in executables else 0o100644) << 16
            wheel.writestr(member, contents, zipfile.ZIP_DEFLATED)


def launcher() -> str:
    """The start of a script for this Python, whose path may not fit after #!."""
    python = shlex.quote(os.path.join(sys.prefix, "bin/python"))
    return f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n"


def entry_scripts(entry_points: str) -> dict[str, bytes]:
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    parser.read_string(entry_points)
    scripts = {}
    for section in {"console_scripts", "gui_scripts"} & set(parser.sections()):
        for name, target in parser[section].items():
            module, _, function = (part.strip() for part in target.partition("[")[0].partition(":"))
            scripts[name] = (
                f"{launcher()}import sys\nfrom {module} import {function.partition('.')[0]}\n"
                f'if __name__ == "__main__":\n    sys.exit({function}())\n'
            ).encode()
    return scripts


def install(file: Path, source: Path, listing: Path) -> None:
    prefix = Path(sys.prefix)
    with zipfile.ZipFile(file) as wheel:
        record = installed_path(find_record(wheel.namelist()), prefix)
        names = [name for name in wheel.namelist() if not name.endswith("/")]
        files = {installed_path(name, prefix): wheel.read(name) for name in names}
    for name, script in entry_scripts(
        files.get(record.with_name("entry_points.txt"), b"").decode()
    ).items():
        files[prefix / "bin" / name] = script
    origin = {"url": source.as_uri(), "dir_info": {"editable": True}}
    files[record.with_name("direct_url.json")] = json.dumps(origin).encode()
    files[record.with_name("INSTALLER")] = b"kiln\n"
    recorded = {
        os.path.relpath(path, record.parent.parent): contents for path, contents in files.items()
    }
    files[record] = record_text(recorded, f"{record.parent.name}/RECORD")

    with listing.open("a") as lines:
        lines.writelines(f"{os.path.relpath(path, prefix)}\n" for path in files)
    for path, contents in files.items():
        if contents.startswith(b"#!python"):
            contents = launcher().encode() + contents.partition(b"\n")[2]
        path.parent.mkdir(parents=True, exist_ok=True)
        # A file that is there may be a hard link into the store.
        path.unlink(missing_ok=True)
        path.write_bytes(contents)
        if path.parent == prefix / "bin":
            path.chmod(0o755)


def build_editable(plan: Plan, source: Path, folder: Path) -> None:
    """Its build requirements come first, and the environment's packages after them."""
    tools = Path(plan["tools"])
    variables = {
        **os.environ,
        **plan["variables"],
        "PATH": f"{os.environ['PATH']}:{tools}/bin",
        "PYTHONPATH": str(installed_path("", tools)),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
    }
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        done = subprocess.run(
            [sys.executable, os.path.abspath(__file__), "hook", scratch],
            input=json.dumps(plan).encode(),
            cwd=source,
            env=variables,
        )
        if done.returncode != 0:
            sys.exit(f"{plan['backend']} failed on {source}")
        folder.mkdir()
        for wheel in Path(scratch).glob("*.whl"):
            wheel.rename(folder / wheel.name)


def install_editables(plans: list[Plan], project: Path, rebuild: bool) -> None:
    """A back end's answer is kept while the project's manifests and place stay the same."""
    records = Path(sys.prefix, "kiln-meta/editable")
    (records / "wheels").mkdir(parents=True, exist_ok=True)
    with (records / "lock").open("w") as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        kept = set()
        for plan in plans:
            source = Path(os.path.normpath(project / plan["path"]))
            manifests = [source / name for name in ("pyproject.toml", "setup.cfg", "setup.py")]
            texts = [file.read_text("latin-1") for file in manifests if file.exists()]
            if not texts:
                sys.exit(f"{source} has no pyproject.toml and no setup.py")
            key = json.dumps([plan, str(source), sys.version, texts], sort_keys=True)
            folder = records / "wheels" / hashlib.sha256(key.encode()).hexdigest()[:16]
            kept.add(folder)
            if rebuild or not any(folder.glob("*.whl")):
                shutil.rmtree(folder, ignore_errors=True)
                build_editable(plan, source, folder)
            install(next(folder.glob("*.whl")), source, records / "files")
        for folder in set((records / "wheels").iterdir()) - kept:
            shutil.rmtree(folder)


def main() -> None:
    command, place, *flags = sys.argv[1:]
    plan = json.load(sys.stdin)
    if command == "wheel":
        build_wheel(plan, place)
    elif command == "hook":
        if " " in sys.prefix:
            protect_spaces()
        if plan.get("torchWithCuda"):
            choose_torch_targets()
        call_backend(plan, "build_editable", place)
    else:
        install_editables(plan, Path(place), "--rebuild" in flags)


if __name__ == "__main__":
    main()
