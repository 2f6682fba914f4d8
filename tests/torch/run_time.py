"""Has the library that the argument names compile something, and prints where its tools were."""

import os
import shutil
import sys
from pathlib import Path


def torch():
    import torch
    from torch.utils import cpp_extension

    sources = Path(__file__).parent / "extension"
    cpp_extension.load(
        "increment",
        [str(sources / "module.cpp"), str(sources / "kernel.cu")],
        extra_ldflags=["-lcublas"],
        is_python_module=False,
    )
    assert torch.ops.increment.add_one(torch.zeros(2)).tolist() == [1, 1]
    return cpp_extension.CUDA_HOME


def triton():
    from triton.runtime.build import compile_module_from_src

    source = """#include <Python.h>
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "launcher"};
        PyMODINIT_FUNC PyInit_launcher(void) { return PyModule_Create(&definition); }"""
    compile_module_from_src(source, "launcher")
    return os.environ.get("CC") or shutil.which("gcc")


def numba():
    from numba import cuda, float32
    from numba.cuda.cudadrv.libs import get_libdevice

    ptx, _ = cuda.compile_ptx(lambda x: x + 1, (float32,), device=True, cc=(9, 0))
    assert "sm_90" in ptx
    return get_libdevice()


def cupy():
    import cupy
    from cupy.cuda.compiler import compile_using_nvcc

    source = '#include <cuda_fp16.h>\nextern "C" __global__ void kernel() {}'
    assert compile_using_nvcc(source, arch="90").startswith(b"\x7fELF")
    return cupy.cuda.get_cuda_path()


print(globals()[sys.argv[1]]())
