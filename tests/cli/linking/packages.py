"""Writes, into the working directory, the archives of the tests of unpacking and some more."""

import random
import zipfile

from archives import LOADER, NEEDED, PLACEHOLDER, RUNPATH, SONAME, conda, debian, elf, tar, wheel

LIBRARIES = "./usr/lib/x86_64-linux-gnu"
POSTINST = """#!/bin/sh
folder=/usr/lib/x86_64-linux-gnu
# update-alternatives --install /usr/bin/commented x /usr/bin/{name} 1
if [ "$1" = configure ]; then
    update-alternatives --quiet --install "$folder/libblas.so.3" blas \\
        ${{folder}}/{name}/libblas.so.3 {priority} \\
        --slave /usr/bin/solve solve /usr/bin/{name}
fi
"""


def blas(name, priority):
    files = {
        f"{LIBRARIES}/{name}/libblas.so.3": name,
        f"./usr/bin/{name}*": f"#!/bin/sh\n#{name}\n",
    }
    return debian(files, {"./postinst*": POSTINST.format(name=name, priority=priority)})


def python_package(version):
    return wheel(
        {
            "six.py": f"version = {version}\n",
            f"six-{version}.dist-info/METADATA": "Name: six\n",
            f"six-{version}.dist-info/RECORD": "six.py,,\n",
        }
    )


def shuffled(seed):
    """A few of the same names, so that packages disagree on what is a file, a link or a folder."""
    choose = random.Random(seed)
    entries = {}
    for top in choose.sample("abcd", 3):
        kind = choose.choice(["file", "link", "folder", "folder"])
        if kind == "folder":
            entries |= {f"{top}/{name}/f.py": str(seed) for name in choose.sample("wxyz", 2)}
        else:
            entries[top] = "->" + choose.choice("abcd") if kind == "link" else str(seed)
    return tar(entries | {f"own/{seed}/{index}": "x" for index in range(40)})


ARCHIVES = {
    "settings.conda.tar": conda(
        {
            "etc/conda/activate.d/a.sh": 'echo noise; echo x >>"$HOME/activations"\n'
            'export JAVA_HOME="$CONDA_PREFIX/jvm" CHOSEN=script PATH="$CONDA_PREFIX/jvm:$PATH"\n'
            "export _JAVA_OPTIONS=-ea _CONDA_SET_JAVA_HOME=old\n",
            "etc/conda/env_vars.d/a.json": '{"FROM_FILE": "yes"}',
            "bin/.settings-post-link.sh*": "touch ~/post-link-ran\n",
            "bin/where*": f"#!/bin/sh\necho '{PLACEHOLDER}'\n",
        },
        [("bin/where", "text")],
    ),
    "graphics.whl": wheel(
        {
            "graphics/gl.so": elf([(NEEDED, "libGL.so.999"), (NEEDED, "libcuda.so.1")]),
            "small/small.so": elf([(NEEDED, "libbase.so.1"), (RUNPATH, "$ORIGIN")]),
            "graphics/large.so": elf(
                [(NEEDED, "libbase.so.1"), (RUNPATH, "$ORIGIN")], data=bytes(17 << 20)
            ),
        }
    ),
    "six1.whl": python_package(1),
    "six2.whl": python_package(2),
    "dotted.whl": wheel({"a.b-1.dist-info/METADATA": "", "a.b-1.data/headers/complex.h": ""}),
    "other.tar": tar({"bin/say": "->/bin/echo", "bin/greet*": "#!/usr/bin/say hello\n"}),
    "folder.tar": tar({"kept/deep/file": "x"}),
    "rival.whl": wheel({"six.py": "version = 3\n"}),
    "twin.whl": wheel({"six.py": "version = 1\n"}),
    "libc.deb": debian({f"{LIBRARIES}/{LOADER}*": elf([(SONAME, LOADER)])}),
    "libgl.deb": debian({f"{LIBRARIES}/libGL.so.999": elf([(SONAME, "libGL.so.999")])}),
    "slow.deb": blas("slow", 10),
    "fast.deb": blas("fast", 100),
    "escape.tar": tar({"outside": "->../../..", "absolute": "->/tmp"}),
    "through.tar": tar({"outside/escaped": "x", "absolute/escaped": "x", "kept": "x"}),
    "big.tar": tar({"big": bytes(3 << 20)}),
} | {f"random{seed}.tar": shuffled(seed) for seed in range(8)}

for file_name, archive_bytes in ARCHIVES.items():
    with open(file_name, "wb") as file:
        file.write(archive_bytes)

# Enough for several threads, with sizes on both sides of a chunk.
with zipfile.ZipFile("deflated.whl", "w", zipfile.ZIP_DEFLATED) as archive:
    generator = random.Random(1)
    for index in range(700):
        size = generator.choice([0, 1, 5000, 300_000 * (index % 50 == 0)])
        with archive.open(f"a/{index % 7}/{index}", "w", force_zip64=index % 2) as member:
            member.write(generator.randbytes(size // 2) + bytes(size))
