"""Leads Python's libraries to the environment's CUDA toolkit, however this Python was started.

PyTorch, Triton, numba and CuPy compile as they run, with what the variables name. An editor or a
batch job starts Python without `kiln develop`, and they would then take the host's toolkit.
"""

import os
import sys

# A virtual environment on top of this one has a prefix of its own.
prefix = sys.base_prefix

# The environment's shell has set them as the project wants, and a parent Python once is enough.
if os.environ.get("CONDA_PREFIX") != prefix and os.environ.get("_KILN_CUDA") != prefix:
    os.environ["CUDA_HOME"] = os.environ["CUDA_PATH"] = os.environ["_KILN_CUDA"] = prefix
    os.environ["PATH"] = os.pathsep.join([os.path.join(prefix, "bin"), *os.get_exec_path()])
