"""Gives a Python that is started outside the shell the variables that point into its environment.

Without PROJ_DATA or JAVA_HOME, GDAL and PySpark fail in an editor or a notebook.
"""

import os
import sys


def recorded() -> "dict[str, str]":
    try:
        with open(sys.base_prefix + "/kiln-meta/variables-1", "rb") as file:
            return dict(line.split("=", 1) for line in os.fsdecode(file.read()).split("\0")[:-1])
    except OSError:
        return {}


def activate() -> None:
    variables = recorded()
    active = os.environ.get("CONDA_PREFIX")
    if active == variables.pop("CONDA_PREFIX", None):
        return
    for name, value in variables.items():
        # The user's own value stays, but not that of the environment which Jupyter runs in.
        if name not in os.environ or (active and f"{os.environ[name]}/".startswith(f"{active}/")):
            os.environ[name] = value


activate()
