# Environments of real packages, for a user whose namespaces are refused.
# shellcheck disable=SC2016 # Nix and inner shells expand these.
load ../support/common
load ../support/driver
load ../support/packages

FOLDER=.kiln/envs/default

setup_file() {
    use_packages
    unset "${!PYTHON@}"
    mkdir 'my projé' && cd 'my projé' || return
    cp "$BATS_TEST_DIRNAME/environment/packages.lock" .
    cat >kiln.nix <<NIX
with import <kiln> { };
rec {
  locked = loadLock ./packages.lock;
  shell = mkEnvironment {
    packages = locked.all ++ [ cmake ninja cuda.nvcc cuda.cudart ];
    gpuTargets = [ "sm_90" ];
  };
  environments = {
    python = mkEnvironment { packages = locked.all; };
    chosen = mkEnvironment { packages = [ cmake ninja (runCommand "own" { } "mkdir -p \$out/bin; echo 'echo own' >\$out/bin/ninja; chmod +x \$out/bin/*") ]; };
    first = mkEnvironment { packages = [ (unpackArchives { pname = "own"; version = "1"; scripts."bin/bzip2" = "echo own"; }) ] ++ locked.all; };
    built = mkEnvironment { packages = [ examples.hello locked.conda.python extension ]; };
  };
  extension = python.buildPackage {
    pname = "answer";
    version = "1";
    src = builtins.path { path = ./extension; name = "source"; };
    buildInputs = [ lockedTools.zstd ];
  };
}
NIX
    mkdir extension
    echo 'from setuptools import *; setup(name="answer", version="1",
        ext_modules=[Extension("answer", ["answer.c"], libraries=["zstd"])])' >extension/setup.py
    cat >extension/answer.c <<'C'
#include <Python.h>
#include <zstd.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "answer"};
PyMODINIT_FUNC PyInit_answer(void)
{
    definition.m_doc = ZSTD_versionString();
    return PyModule_Create(&definition);
}
C
    without_namespaces kiln install
}

setup() {
    cd "$BATS_FILE_TMPDIR/work/my projé" || return
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

@test "CMake builds a CUDA program that runs outside the shell, whatever a module has set" {
    mkdir -p module/include && echo '#error from the module' >module/include/cuda_runtime.h
    CPATH=$PWD/module/include CUDA_HOME=$PWD/module without_namespaces kiln develop -c sh -ec \
        'cmake -G Ninja -S "$0" -B b && cmake --build b && [ "$CUDA_HOME/bin/nvcc" -ef "$(command -v nvcc)" ]' \
        "$PROJECT/pkgs/examples/cuda-saxpy/src"
    # 77 is its way to say that this machine has no GPU for it.
    env -i b/cuda-saxpy || (($? == 77))
    grep -qa '.target sm_90' b/cuda-saxpy
}

@test "Python, entry points and Debian's programs run with no variable, after a collection too" {
    kiln store gc
    mkdir -p "$HOME/.local/lib/python3.12/site-packages"
    echo 'raise SystemExit("from ~/.local")' >"$HOME/.local/lib/python3.12/site-packages/numpy.py"
    run -0 env -i HOME="$HOME" "$FOLDER/bin/python" -c '
import numpy, sqlite3, ssl
print(round(numpy.linalg.det(numpy.eye(3) * 2)))
print(*{line.split("/")[-1].strip() for line in open("/proc/self/maps") if "libstdc" in line and ".kiln" not in line})'
    assert_equal "$output" 8
    assert_equal "$(env -i "$FOLDER/bin/python" -c 'import os; print(os.getenv("CUDA_HOME"))')" "$PWD/$FOLDER"
    assert_contains "$(env -i "$FOLDER/bin/pip3.12" --version)" "$PWD/$FOLDER/"
    assert_contains "$(env -i "$FOLDER/bin/pygmentize" -V)" "Pygments version"
    assert_equal "$(env -i "$FOLDER/bin/jq" -n '"a1" | test("[0-9]")')" true
    assert_contains "$(env -i "$FOLDER/bin/cmake" --version)" "cmake version"
    assert_equal "$(kiln path-info --all | count_lines -E '\.(conda|whl|deb)$')" 0
}

@test "gcc finds the environment's libraries with no variable" {
    printf '#include <bzlib.h>\n#include <iostream>\nint main() { std::cout << BZ2_bzlibVersion(); }\n' >version.cpp
    env -i "$FOLDER/bin/g++" version.cpp -lbz2 -o version
    assert_contains "$(env -i ./version)" 1.0.8
    assert_contains "$(ldd version | grep 'libstdc++')" "$PWD/$FOLDER/lib/"
    # As conda-forge's mpic++ calls it.
    env -i "$FOLDER/bin/x86_64-conda-linux-gnu-c++" version.cpp -lbz2 -o by-long-name
    assert_contains "$(env -i ./by-long-name)" 1.0.8
}

@test "pip installs into the environment, and a later install leaves that alone" {
    mkdir -p wheel/extra-1.dist-info && touch wheel/extra.py wheel/extra-1.dist-info/RECORD
    printf 'Metadata-Version: 2.1\nName: extra\nVersion: 1\n' >wheel/extra-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >wheel/extra-1.dist-info/WHEEL
    (cd wheel && python3 -m zipfile -c ../extra-1-py3-none-any.whl ./*)
    kiln develop -c pip install --no-index extra-1-py3-none-any.whl
    kiln install
    assert_contains "$("$FOLDER/bin/python" -c 'import extra; print(extra.__file__)')" "$PWD/$FOLDER/"
}

@test "what the user names wins over the set's tools, and over what follows it" {
    assert_equal "$(kiln develop first -c sh -c 'bzip2 --version')" own
    assert_equal "$(kiln develop chosen -c sh -c ninja)" own
}

@test "packages that kiln built run on the host's loader and the environment's Python" {
    kiln install built
    assert_contains "$(without_namespaces env -i .kiln/envs/built/bin/hello)" Hello
    assert_contains "$(readelf --segments .kiln/envs/built/bin/hello)" /lib64/ld-linux-x86-64.so.2
    run -0 without_namespaces env -i .kiln/envs/built/bin/python -c '
import answer
print(answer.__doc__, [line for line in open("/proc/self/maps") if "glibc-" in line])'
    assert_equal "$output" "$(kiln eval -f '<kiln>' --raw lockedTools.zstd.version) []"
}

@test "--hermetic gives the same prefix on the pinned C library, with its converters" {
    run -0 --separate-stderr kiln develop python --hermetic -c python -c '
import ctypes, numpy
iconv_open = ctypes.CDLL(None).iconv_open
iconv_open.restype = ctypes.c_long
print(iconv_open(b"SHIFT_JIS", b"UTF-8") != -1)
print([line for line in open("/proc/self/maps") if ".so" in line and "/nix/store/" not in line])'
    assert_equal "$output" $'True\n[]'
}

@test "run and shell start pinned programs with neither namespaces nor a tracer" {
    local tracer='print(*[line.split()[1] for line in open("/proc/self/status") if "TracerPid" in line])'
    assert_equal "$(without_namespaces kiln run locked.conda.python -- -c "$tracer")" 0
    assert_equal "$(without_namespaces kiln shell locked.pypi.numpy -c python -c "import numpy; $tracer")" 0
    run -0 --separate-stderr without_namespaces kiln shell -f '<kiln>' cmake bash -c sh -c \
        'cmake --version; ls "${PATH%%:*}"; grep TracerPid /proc/self/status'
    assert_contains "$output" "cmake version"
    assert_contains "$output" $'TracerPid:\t0'
    # As in the view, a tool does not bring the programs of its dependencies.
    assert_lacks "$output" bzip2
}

@test "the driver of driver-path reaches Python in a shell, started directly, and under run" {
    install_driver module
    local load='import ctypes; ctypes.CDLL("libcuda.so.1"); assert "/module/libcuda" in open("/proc/self/maps").read()'
    without_namespaces kiln develop --driver-path module -c python -c "$load"
    env -i "$FOLDER/bin/python" -c "$load"
    without_namespaces kiln run --driver-path module locked.conda.python -- -c "$load"
    without_namespaces kiln shell --driver-path module locked.pypi.numpy -c python -c "$load"
    run ! without_namespaces kiln develop -c python -c "$load"
}

@test "a tool's folder outlives a collection while its program runs, and goes with its store path" {
    run -0 --separate-stderr without_namespaces kiln shell -f '<kiln>' patchelf -c sh -ec \
        'kiln store gc >&2; patchelf --version >&2; echo "${PATH%%/bin:*}"'
    [[ -x $output/bin/patchelf ]]
    kiln store delete "/nix/store/${output##*/}"
    [[ ! -e $output ]]
}
