# Packages that need one prefix, and the tools that use an environment from outside any shell.
# shellcheck disable=SC2016 # Inner shells expand these.
load ../support/common
load ../support/packages

setup_file() {
    use_packages
    unset "${!PYTHON@}" JAVA_HOME
    cp "$BATS_TEST_DIRNAME/packages.lock" .
    cat >kiln.nix <<'NIX'
with import <kiln> { };
rec {
  shell = mkEnvironment { packages = (loadLock ./packages.lock).all ++ [ cmake ]; };
  report = runCommand "report" { nativeBuildInputs = [ shell ]; } ''
    Rscript -e 'cat(jsonlite::toJSON(1:3), Sys.getenv("JAVA_HOME") != "")' >$out
  '';
  # Without R, which brings conda-forge's own compilers.
  environments.native = mkEnvironment { packages = [ cmake lockedTools.zlib ]; };
  environments.rocm = mkEnvironment { packages = [ cmake rocm.hipcc ]; gpuTargets = [ "gfx90a" ]; };
}
NIX
    without_namespaces kiln install
    export BIN=$PWD/.kiln/envs/default/bin
}

setup() {
    cd "$BATS_FILE_TMPDIR/work" || return
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# outside COMMAND... has none of the environment's variables.
outside() {
    without_namespaces env -i HOME="$HOME" PATH=/usr/bin:/bin "$@"
}

@test "R finds its packages, Java its home, and a Debian program its alternatives" {
    assert_equal "$(outside "$BIN/Rscript" -e 'cat(jsonlite::toJSON(1:3))')" "[1,2,3]"
    assert_contains "$(kiln develop -c sh -c '"$JAVA_HOME/bin/java" -XshowSettings:properties -version 2>&1')" \
        "java.home = ${BIN%/bin}/lib/jvm"
    assert_contains "$(outside "$BIN/csdp" || true)" Usage
}

@test "a build gets the same prefix, activated" {
    kiln build report
    assert_equal "$(<result)" "[1,2,3] TRUE"
}

@test "a Jupyter kernel runs, and %pip acts on the environment" {
    outside "$BIN/python" -m ipykernel install --user --name project
    run -0 outside "$BIN/python" -c '
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="project", startup_timeout=120)
client.execute_interactive("import sys; print(sys.prefix)\n%pip --version", timeout=120)
manager.shutdown_kernel(now=True)'
    assert_contains "$output" "${BIN%/bin}"$'\n'
    assert_contains "$output" "from ${BIN%/bin}/lib/python3.12/"
}

@test "debugpy stops at a breakpoint" {
    printf 'answer = 42\nprint(answer)\n' >program.py
    assert_equal "$(outside "$BIN/python" "$BATS_TEST_DIRNAME/debug.py" "$PWD/program.py")" 42
}

@test "clangd reads the pinned headers" {
    mkdir source
    echo 'project(p CXX)'$'\n''add_executable(p p.cpp)' | sed '1i cmake_minimum_required(VERSION 3.20)' >source/CMakeLists.txt
    printf '#include <zlib.h>\n#include <vector>\nint main() { return std::vector<int>(Z_OK).size(); }\n' >source/p.cpp
    kiln develop native -c cmake -S source -B source/build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    run -0 outside clangd '--query-driver=**/.kiln/envs/*/bin/*' --check=source/p.cpp --check-lines=1
    assert_contains "$output" "$PWD/.kiln/envs/native/include"
    assert_contains "$output" "$KILN_STORE/nix/real/"
}

@test "a pre-commit hook runs from plain Git" {
    git init --quiet repository && cd repository
    cat >.pre-commit-config.yaml <<TEXT
repos:
- repo: local
  hooks:
  - {id: imports, name: imports, language: system, entry: $BIN/python -c "import debugpy; exit('refused')"}
TEXT
    git add . && outside "$BIN/pre-commit" install
    run ! outside git -c user.name=a -c user.email=a@example.org commit -m test
    assert_contains "$output" refused
}

@test "direnv gives a working compiler" {
    sed -n '/^watch_file/,/^eval/p' "$PROJECT/doc/environments.md" >.envrc
    direnv allow
    echo 'int main(void) { return 7; }' >seven.c
    without_namespaces direnv exec . sh -c '"$CC" seven.c -o seven'
    run -7 outside ./seven
}

@test "a Slurm job runs the environment's programs, by path and from the shell's variables" {
    local cluster=("$PROJECT/tests/support/cluster" run "$BATS_TEST_TMPDIR/cluster")
    "${cluster[0]}" start "${cluster[2]}"
    run "${cluster[@]}" sh -ec "sbatch --wait --export=NONE -o first --wrap '$BIN/python -c \"import debugpy; print(1)\"'
        kiln develop native -c sbatch --wait -o second --wrap 'gcc -dumpversion'"
    "${cluster[0]}" stop "${cluster[2]}"
    assert_equal "$status $(cat first second | xargs)" "0 1 12.4.0"
}

@test "hipcc compiles a program that runs outside the shell" {
    without_namespaces kiln develop rocm -c sh -c \
        "cmake -S '$PROJECT/pkgs/examples/hip-saxpy/src' -B hip && cmake --build hip"
    # 77 is its way to say that this machine has no GPU for it.
    outside hip/hip-saxpy || (($? == 77))
    grep -q amdgcn-amd-amdhsa--gfx90a hip/hip-saxpy
}
