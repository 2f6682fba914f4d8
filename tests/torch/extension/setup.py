from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

# As many do, it lists its author's GPUs.
GPUS = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 86, 89)]

setup(
    name="increment",
    version="1.0",
    ext_modules=[
        CUDAExtension(
            "increment",
            ["module.cpp", "kernel.cu"],
            libraries=["cublas"],
            extra_compile_args={"cxx": ["-O0"], "nvcc": [*GPUS, "-lineinfo"]},
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
