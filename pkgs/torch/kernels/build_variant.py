"""Builds one variant of a Hugging Face kernel from the working directory.

    compile OUT HEADER   writes its Python files and its library, which includes HEADER
    finish OUT           after fixup: proves that the library loads, and writes metadata.json

The plan is JSON on standard input, from default.nix.
"""

import base64
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Plan = dict[str, Any]

TORCH = Path(sysconfig.get_path("platlib"), "torch")
COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu")

OPS = """import torch
{load}
ops = torch.ops.{identifier}


def add_op_namespace_prefix(op_name: str) -> str:
    return f"{identifier}::{{op_name}}"
"""

# Older releases of `kernels` import a folder with the kernel's name, not the variant's own.
FORWARDER = """import importlib.util
import sys
from pathlib import Path

_name = "{identifier}"
if _name not in sys.modules:
    _spec = importlib.util.spec_from_file_location(_name, Path(__file__).parents[1] / "__init__.py")
    sys.modules[_name] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[_name])
globals().update(vars(sys.modules[_name]))
"""


def run(*command: str | Path) -> None:
    print(shlex.join(map(str, command)), flush=True)
    if subprocess.run(command, check=False).returncode != 0:
        sys.exit(f"error: {command[0]} failed")


def identifier_of(plan: Plan, out: Path) -> str:
    """Builds that differ must have different names, to be loaded side by side."""
    return f"_{plan['module']}_{plan['backend']}_{out.name[:7]}"


def capabilities_of(part: Plan) -> list[str]:
    return part["capabilities"] or os.environ["TORCH_CUDA_ARCH_LIST"].split(";")


def nvcc_targets(part: Plan) -> list[str]:
    flags = []
    for capability in capabilities_of(part):
        number = capability.removesuffix("+PTX").replace(".", "")
        for kind in ["sm", "compute"] if capability.endswith("+PTX") else ["sm"]:
            flags.append(f"-gencode=arch=compute_{number},code={kind}_{number}")
    return flags


def common_flags(plan: Plan, identifier: str) -> list[str]:
    macros = [f"TORCH_EXTENSION_NAME={identifier}", f"{plan['backend'].upper()}_KERNEL"]
    macros += ["NDEBUG", "Py_LIMITED_API=0x03090000"]
    folders = ["../generated", TORCH / "include", TORCH / "include/torch/csrc/api/include"]
    folders += [sysconfig.get_path("include")]
    if plan["backend"] == "cuda":
        macros += ["USE_CUDA"]
        folders += [Path(os.environ["CUDA_HOME"], "include")]
    if plan["stableAbi"]:
        major, minor = map(int, plan["stableAbi"].split(".")[:2])
        macros += [f"TORCH_TARGET_VERSION={major << 56 | minor << 48:#018x}"]
    return ["-O3", *(f"-D{macro}" for macro in macros), *(f"-I{folder}" for folder in folders)]


def compile_command(part: Plan, source: str, common: list[str]) -> list[str]:
    flags = [*common, *(f"-I{folder}" for folder in part["includes"]), "-c", f"./{source}"]
    # A unique symbol would be shared with every other build of the kernel in the process.
    host = ["-fPIC", "-fno-gnu-unique", "-fopenmp"]
    if source.endswith(".cu"):
        flags += ["--expt-relaxed-constexpr", "--expt-extended-lambda", *nvcc_targets(part)]
        # nvcc refuses a second -std.
        standard = [] if any("-std=" in flag for flag in part["cudaFlags"]) else ["-std=c++20"]
        host_flags = [f"-Xcompiler={flag}" for flag in host + part["cxxFlags"]]
        return ["nvcc", *standard, *flags, *host_flags, *part["cudaFlags"]]
    if source.endswith(".c"):
        return ["gcc", *flags, *host]
    given = shlex.split(os.environ.get("CXXFLAGS", ""))
    return ["g++", "-std=c++20", *given, *flags, *host, *part["cxxFlags"]]


def build_library(plan: Plan, library: Path, header: str, identifier: str) -> None:
    Path("../generated").mkdir()
    shutil.copyfile(header, "../generated/registration.h")
    # build.toml has the last word on a kernel's targets.
    os.environ["KILN_NVCC_REPLACES_LISTS"] = ""
    common = common_flags(plan, identifier)
    commands = {
        source: compile_command(part, source, common)
        for part in plan["parts"]
        for source in part["sources"]
        if source.endswith(COMPILED)
    }
    objects = {source: f"../generated/{number}.o" for number, source in enumerate(commands)}
    with ThreadPoolExecutor(int(os.environ["MAX_JOBS"])) as pool:
        list(pool.map(lambda source: run(*commands[source], "-o", objects[source]), commands))
    names = ["torch_cpu", "c10", "gomp"]
    if plan["backend"] == "cuda":
        names += ["torch_cuda", "c10_cuda", "cudart", "cublas", "cublasLt", "cuda"]
    libraries = [f"-L{TORCH}/lib", "-Wl,--as-needed", *(f"-l{name}" for name in names)]
    run("g++", "-shared", "-s", *objects.values(), *libraries, "-o", library)
    run("patchelf", "--set-rpath", "", library)


def compile_variant(plan: Plan, out: Path, header: str) -> None:
    identifier = identifier_of(plan, out)
    package = Path("torch-ext", plan["module"])
    if not (package / "__init__.py").exists():
        sys.exit(f"error: there is no {package}/__init__.py")
    for file in package.rglob("*"):
        if file.is_file() and file.name.endswith(tuple(f".{end}" for end in plan["pyext"])):
            copy = out / file.relative_to(package)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    load = f"\nfrom . import {identifier}\n" if plan["parts"] else ""
    (out / "_ops.py").write_text(OPS.format(identifier=identifier, load=load))
    if not any(out.glob(f"{plan['module']}*")):
        (out / plan["module"]).mkdir()
        (out / plan["module"] / "__init__.py").write_text(FORWARDER.format(identifier=identifier))
    if plan["parts"]:
        build_library(plan, out / f"{identifier}.abi3.so", header, identifier)


def finish_library(library: Path) -> None:
    # Removing an RPATH leaves its text behind, and changing it does not.
    run("patchelf", "--set-rpath", "", library)
    run("patchelf", "--remove-rpath", library)
    needed = subprocess.check_output(["patchelf", "--print-needed", library], text=True).split()
    stub = Path(os.environ.get("CUDA_HOME", ""), "lib/stubs/libcuda.so")
    script = "import ctypes, sys, torch; [ctypes.CDLL(file) for file in sys.argv[1:]]"
    run(sys.executable, "-c", script, *([stub] if "libcuda.so.1" in needed else []), library)


def finish_variant(plan: Plan, out: Path) -> None:
    identifier = identifier_of(plan, out)
    if plan["parts"]:
        finish_library(out / f"{identifier}.abi3.so")
    archs = set(plan.get("archs", []))
    for part in plan["parts"]:
        if any(source.endswith(".cu") for source in part["sources"]):
            archs.update(capabilities_of(part))
    backend = {"type": plan["backend"]} | ({"archs": sorted(archs)} if archs else {})
    digests = {
        str(file.relative_to(out)): base64.b64encode(
            hashlib.sha256(file.read_bytes()).digest()
        ).decode()
        for file in out.rglob("*")
        if file.is_file()
    }
    digest = {"algorithm": "sha256", "files": digests}
    metadata = plan["metadata"] | {"id": identifier, "backend": backend, "digest": digest}
    (out / "metadata.json").write_text(json.dumps(metadata, indent=2, sort_keys=True) + "\n")


def main() -> None:
    plan = json.load(sys.stdin)
    if sys.argv[1] == "compile":
        compile_variant(plan, Path(sys.argv[2]), sys.argv[3])
    else:
        finish_variant(plan, Path(sys.argv[2]))


if __name__ == "__main__":
    main()
