"""Turns an unpacked wheel whose libraries are in the store into one that needs no store.

The argument is the folder to write to, and standard input is the plan that wheel.nix makes.
"""

import json
import re
import shutil
import subprocess
import sys
from email.parser import HeaderParser
from pathlib import Path

from elftools.elf.elffile import ELFFile
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

PLATFORM = "manylinux_2_28_x86_64"
STORE_PATH = re.compile(rb"/nix/store/[0-9a-z]{32}")


def run(*command: str | Path) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"error: {command[0]} {command[1]} failed")
    return result.stdout


def only(folder: Path, pattern: str) -> Path:
    [match] = folder.glob(pattern)
    return match


def files_in(tree: Path) -> list[Path]:
    return sorted(path for path in tree.rglob("*") if path.is_file())


def is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def pack(tree: Path, folder: Path) -> Path:
    folder.mkdir()
    run("wheel", "pack", "--dest-dir", folder, tree)
    return only(folder, "*.whl")


def pinned(requirement: str, pins: dict[str, str]) -> str:
    parsed = Requirement(requirement)
    for name, version in pins.items():
        if canonicalize_name(name) == canonicalize_name(parsed.name):
            parsed.specifier = SpecifierSet(f"=={version}")
            return str(parsed)
    return requirement


def relabel(tree: Path, plan: dict) -> None:
    """Adds the version's suffix, completes the requirements, and records the revision."""
    info = only(tree, "*.dist-info")
    metadata = HeaderParser().parsestr((info / "METADATA").read_text(encoding="utf-8"))
    declared = metadata["Version"]
    expected, suffix = plan["version"] or declared, plan["versionSuffix"]
    try:
        version = str(Version(expected + (suffix.replace("+", ".") if "+" in expected else suffix)))
    except InvalidVersion as error:
        sys.exit(f"error: {error}; a suffix looks like +cu124 or .dev20250101")
    if Version(declared) != Version(expected):
        sys.exit(f"error: the project's version is {declared}, not {expected}")
    metadata.replace_header("Version", version)
    requirements = metadata.get_all("Requires-Dist", [])
    del metadata["Requires-Dist"]
    for requirement in requirements + plan["requires"]:
        metadata["Requires-Dist"] = pinned(requirement, plan["pins"])
    # The email package would encode what is not ASCII as for a mail, where this file is UTF-8.
    text = "".join(f"{name}: {value}\n" for name, value in metadata.items())
    text += f"\n{metadata.get_payload()}"
    (info / "METADATA").write_text(text, encoding="utf-8")
    if plan["revision"] is not None:
        (info / "REVISION").write_text(plan["revision"] + "\n", encoding="utf-8")
    for folder in [info, *tree.glob("*.data")]:
        folder.rename(tree / f"{folder.name.split('-')[0]}-{version}{folder.suffix}")


def repair(tree: Path, excluded: list[str]) -> Path:
    """Has auditwheel vendor the libraries, which it finds through the RPATHs into the store."""
    flags = [f"--plat={PLATFORM}", "--only-plat", "--wheel-dir=repaired"]
    flags += [f"--exclude={pattern}" for pattern in excluded]
    run("auditwheel", "repair", *flags, pack(tree, Path("unrepaired")))
    run("wheel", "unpack", "--dest=unpacked", only(Path("repaired"), "*.whl"))
    return only(Path("unpacked"), "*")


def leave_store(file: Path) -> None:
    """auditwheel touches only the files that needed a vendored library."""
    headers = run("readelf", "--program-headers", "--dynamic", "--wide", file)
    if "Requesting program interpreter" in headers:
        run("patchelf", "--set-interpreter", "/lib64/ld-linux-x86-64.so.2", file)
    if not re.search(r"\(R(UN)?PATH\)", headers):
        return
    folders = run("patchelf", "--print-rpath", file).strip().split(":")
    relative = [folder for folder in folders if folder.startswith(("$ORIGIN", "${ORIGIN}"))]
    if not relative:
        run("patchelf", "--remove-rpath", file)
    elif relative != folders:
        run("patchelf", "--force-rpath", "--set-rpath", ":".join(relative), file)


def dynamic_strings(file: Path) -> range:
    if not is_elf(file):
        return range(0)
    with file.open("rb") as stream:
        table = ELFFile(stream).get_section_by_name(".dynstr")
        return (
            range(table["sh_offset"], table["sh_offset"] + table["sh_size"]) if table else range(0)
        )


def erase_store_paths(tree: Path, file: Path) -> None:
    """Overwrites those that nothing reads: in former RPATHs, and those that fixup has blanked."""
    contents = file.read_bytes()
    former_rpaths = dynamic_strings(file)

    def erased(found: re.Match[bytes]) -> bytes:
        if found.start() in former_rpaths or found[0].endswith(b"e" * 32):
            return b"/".ljust(len(found[0]), b"x")
        path = re.match(rb"[-+._=/\w]+", contents[found.start() :])[0].decode()
        sys.exit(
            f"error: {file.relative_to(tree)} names {path}, which users of the wheel do not have.\n"
            "       Make it find that at run time, or name it in wheel.excludeLibraries."
        )

    file.write_bytes(STORE_PATH.sub(erased, contents))


def main() -> None:
    plan = json.load(sys.stdin)
    tree = Path(shutil.copytree(plan["tree"], "tree"))
    run("chmod", "-R", "u+w", tree)
    relabel(tree, plan)
    if any(map(is_elf, files_in(tree))):
        tree = repair(tree, plan["excluded"])
    for file in files_in(tree):
        if is_elf(file):
            leave_store(file)
        erase_store_paths(tree, file)
    pack(tree, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
