"""Writes, into the working directory, small packages of each kind whose bytes never vary."""

import io
import json
import struct
import tarfile
import zipfile

LOADER = "ld-linux-x86-64.so.2"
PLACEHOLDER = "/opt/" + "placehold_" * 25
NEEDED, STRTAB, STRSZ, SONAME, RUNPATH = 1, 5, 10, 14, 29


def elf(names, program=False, note=False, data=b""):
    """Headers and tables that a loader would read, with no code."""
    start = 1024
    interpreter = f"/lib64/{LOADER}\0".encode().ljust(32, b"\0")
    strings, dynamic = b"\0.interp\0", b""
    for tag, name in names:
        dynamic += struct.pack("<qQ", tag, len(strings))
        strings += name.encode() + b"\0"
    strings = strings.ljust(256, b"\0")
    dynamic += struct.pack("<6Q", STRTAB, start + 32, STRSZ, len(strings), 0, 0)
    body = interpreter + strings + dynamic + data
    parts = {"interp": (start, 32), "strings": (start + 32, 256)}
    parts["dynamic"] = (start + 288, len(dynamic))

    segments = [(3, parts["interp"])] * program + [(4, (start, 0))] * note
    segments += [(1, (0, start + len(body))), (2, parts["dynamic"])]
    sections = [(0, 0, (0, 0)), (1, 1, parts["interp"])]
    sections += [(0, 3, parts["strings"]), (0, 6, parts["dynamic"])]
    head = b"\x7fELF\2\1\1".ljust(16, b"\0")
    head += struct.pack("<HHIQQQI6H", 3, 62, 1, 0, 64, 512, 0, 64, 56, len(segments), 64, 4, 2)
    for kind, (at, size) in segments:
        head += struct.pack("<II6Q", kind, 6, at, at, at, size, size, 8)
    head = head.ljust(512, b"\0")
    for name, kind, (at, size) in sections:
        head += struct.pack("<II4QIIQQ", name, kind, 2, at, at, size, 2, 0, 8, 16 * (kind == 6))
    return head.ljust(start, b"\0") + body


def tar(entries):
    """A name ending in * is executable; text starting with -> or => is a soft or a hard link."""
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, contents in entries.items():
            data = contents.encode() if isinstance(contents, str) else contents
            member = tarfile.TarInfo(name.rstrip("*"))
            member.mode = 0o755 if name.endswith("*") else 0o644
            kind = {b"->": tarfile.SYMTYPE, b"=>": tarfile.LNKTYPE}.get(data[:2])
            if kind:
                member.type, member.linkname = kind, data[2:].decode()
            else:
                member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return result.getvalue()


def conda(entries, placeholders=(), entry_points=()):
    paths = [
        {"_path": path, "file_mode": mode, "prefix_placeholder": PLACEHOLDER}
        for path, mode in placeholders
    ]
    link = {"noarch": {"entry_points": entry_points}}
    info = {"info/paths.json": json.dumps({"paths": paths}), "info/link.json": json.dumps(link)}
    return tar(info | entries)


def wheel(entries):
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, contents in entries.items():
            archive.writestr(zipfile.ZipInfo(name), contents)
    return result.getvalue()


def debian(entries, control=None):
    result = b"!<arch>\n"
    control_tar = tar(control or {})
    members = {"debian-binary": b"2.0\n", "control.tar": control_tar, "data.tar": tar(entries)}
    for name, data in members.items():
        result += f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data
    return result


BYTECODE = struct.pack("<H2sIII", 3495, b"\r\n", 0, 1700000000, 4)
ARCHIVES = {
    "system.tar": tar(
        {
            f"lib/{LOADER}*": elf([(SONAME, LOADER)], data=b"/etc/ld.so.cache\0/usr/lib64/\0"),
            "lib/libc-2.28.so*": elf([(SONAME, "libc.so.6"), (NEEDED, LOADER)], program=True),
        }
    ),
    "base.conda.tar": conda(
        {
            "bin/python*": elf([(NEEDED, "libc.so.6"), (RUNPATH, "$ORIGIN/../lib")], program=True),
            "lib/libbase.so.1": elf([(SONAME, "libbase.so.1"), (NEEDED, "libc.so.6")]),
            "lib/python3.11/site-packages/README": "base\n",
            "share/base/data": "data\n",
        }
    ),
    "tool.conda.tar": conda(
        {
            "bin/tool*": elf(
                [(NEEDED, "libbase.so.1"), (RUNPATH, "$ORIGIN/../lib/stubs")],
                program=True,
                note=True,
                data=f"{PLACEHOLDER}/share/base/data:{PLACEHOLDER}/etc\0end".encode(),
            ),
            "libexec/twin*": "=>bin/tool",
            "bin/script*": f"#!/usr/bin/env python -u\nprint('{PLACEHOLDER}/etc/tool.conf')\n",
            "etc/tool.conf": "colour = red\n",
            "lib/libbase.so": "->libbase.so.1",
            "share/doc/tool": "dropped\n",
            "site-packages/tool/__pycache__/a.cpython-311.pyc": BYTECODE,
            "site-packages/tool/__pycache__/b.cpython-311.pyc": BYTECODE,
            "site-packages/tool/b.py": f"home = '{PLACEHOLDER}'\n",
        },
        [("bin/tool", "binary"), ("bin/script", "text"), ("site-packages/tool/b.py", "text")],
        ["tool-cli = tool.cli:App.main"],
    ),
    "module.whl": wheel(
        {
            "module/native.so": elf([(NEEDED, "libown.so"), (RUNPATH, "$ORIGIN/../module.libs")]),
            "module.libs/libown.so": elf([(NEEDED, "libbase.so.1")]),
            "module-1.data/scripts/shipped": "#!python\npass\n",
            "module-1.dist-info/entry_points.txt": "[console_scripts]\r\nmade = module:run [x]\r\n",
        }
    ),
    "utility.deb": debian(
        {
            "./usr/bin/utility*": elf([(NEEDED, "libc.so.6")], program=True),
            "./bin/alias": "->/usr/bin/utility",
        }
    ),
    "link-out.tar": tar({"outside": "->../../../../..", "absolute": "->/etc"}),
    "bad-entry.conda.tar": conda({}, entry_points=["x = os:system('id')"]),
}

for file_name, archive_bytes in ARCHIVES.items():
    with open(file_name, "wb") as file:
        file.write(archive_bytes)
