"""Unpacks a wheel that pep517.py has built, as make_wheel.py takes it: WHEEL PREFIX OUT.

The libraries to vendor are in the prefix, which the wheel knows only as somewhere above itself.
"""

import os
import subprocess
import sys
import zipfile
from pathlib import Path


def point_at(prefix: Path, file: Path, tree: Path) -> None:
    search_path = subprocess.run(
        ["patchelf", "--print-rpath", file], capture_output=True, text=True
    )
    if search_path.returncode != 0:
        return
    folders = [
        folder
        for folder in search_path.stdout.strip().split(":")
        if Path(os.path.normpath(folder.replace("$ORIGIN", str(file.parent)))).is_relative_to(tree)
    ]
    rpath = ":".join([*folders, str(prefix / "lib")])
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", rpath, file], check=True)


def main() -> None:
    archive, prefix, tree = map(Path, sys.argv[1:])
    with zipfile.ZipFile(archive) as wheel:
        for member in wheel.infolist():
            file = Path(wheel.extract(member, tree))
            file.chmod(member.external_attr >> 16)
            if file.read_bytes().startswith(b"\x7fELF"):
                point_at(prefix, file, tree)


if __name__ == "__main__":
    main()
