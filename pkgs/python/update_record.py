"""Makes each RECORD below the given folders describe the files as they are now."""

import base64
import csv
import hashlib
import sys
from pathlib import Path


def describe(root: Path, row: list[str]) -> list[str]:
    name, digest, _ = row
    # RECORD itself has none, and bytecode need not.
    if not digest:
        return row
    contents = (root / name).read_bytes()
    encoded = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
    return [name, f"sha256={encoded.decode()}", str(len(contents))]


for folder in sys.argv[1:]:
    for record in Path(folder).glob("*.dist-info/RECORD"):
        with record.open(encoding="utf-8", newline="") as stream:
            rows = [row for row in csv.reader(stream) if row and Path(folder, row[0]).is_file()]
        # Some back ends list files in the order of their folder.
        with record.open("w", encoding="utf-8", newline="") as stream:
            table = csv.writer(stream, lineterminator="\n")
            table.writerows(describe(Path(folder), row) for row in sorted(rows))
