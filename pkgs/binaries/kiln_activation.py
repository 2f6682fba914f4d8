"""Gives a Python that is started outside the shell the variables that point into its environment.

Without PROJ_DATA or JAVA_HOME, GDAL and PySpark fail in an editor or a notebook. It also gets
the GPU driver that the setting driver-path names.
"""

import os
import sys


def recorded() -> "dict[str, str]":
    try:
        with open(sys.base_prefix + "/kiln-meta/variables-1", "rb") as file:
            return dict(line.split("=", 1) for line in os.fsdecode(file.read()).split("\0")[:-1])
    except OSError:
        return {}


def load_driver() -> None:
    link = sys.base_prefix + "/kiln-meta/driver-1"
    searched = os.environ.get("LD_LIBRARY_PATH", "")
    if not os.path.isdir(link) or "/driver-links/" in searched:
        return
    folder = os.path.realpath(link)
    os.environ["LD_LIBRARY_PATH"] = f"{folder}:{searched}" if searched else folder
    # That serves only children. Here, a library that is loaded answers to its name. The first of
    # these loads libcuda, and lets that find the rest of the driver.
    import contextlib
    import ctypes

    for name in "libkiln-driver.so", "libnvidia-ml.so.1":
        with contextlib.suppress(OSError):  # this node may lack the driver
            ctypes.CDLL(f"{folder}/{name}")


def activate() -> None:
    variables = recorded()
    active = os.environ.get("CONDA_PREFIX")
    if active == variables.pop("CONDA_PREFIX", None):
        return
    for name, value in variables.items():
        # The user's own value stays, but not that of the environment which Jupyter runs in.
        if name not in os.environ or (active and f"{os.environ[name]}/".startswith(f"{active}/")):
            os.environ[name] = value
    load_driver()


activate()
