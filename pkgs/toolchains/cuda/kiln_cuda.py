"""Leads Python's libraries to the environment's CUDA toolkit, however this Python was started.

PyTorch, Triton, numba and CuPy compile as they run, with what the variables name. An editor or a
batch job starts Python without `kiln develop`, and they would then take the host's toolkit.
"""

import os
import sys

# A virtual environment on top of this one has a prefix of its own.
programs = os.path.join(sys.base_prefix, "bin")

os.environ["CUDA_HOME"] = os.environ["CUDA_PATH"] = sys.base_prefix
if programs not in os.get_exec_path():
    os.environ["PATH"] = os.pathsep.join([programs, *os.get_exec_path()])
