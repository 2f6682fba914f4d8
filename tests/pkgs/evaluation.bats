# What pkgs/ does before anything is built.
load ../support/common

setup() {
    NIX=$("$PROJECT/tests/support/peer" nix)
    isolate
}

teardown() {
    make_removable
}

evaluate() {
    kiln eval --impure --json --expr "with import $PROJECT/pkgs { }; $1"
}

# refused EXPRESSION MESSAGE
refused() {
    run -1 evaluate "$1"
    assert_contains "$output" "$2"
}

# write_lock [JQ FILTER] writes a lock in which b and c need each other.
write_lock() {
    jq -n 'def package(name; needs): {(name): {version: "1", depends: needs, sha256: ("0" * 64),
            url: "mirror://conda-forge/noarch/\(name).conda"}};
        {version: 1, conda: {packages: (package("a"; ["b"]) + package("b"; ["c"]) + package("c"; ["b"]))}}
        | '"${1-.}" >kiln.lock
}

@test "the functions for package authors" {
    assert_equal "$(kiln eval --json -f "$BATS_TEST_DIRNAME/lib.nix")" "{}"
}

@test "stock Nix instantiates examples.cuda-saxpy to the same path" {
    assert_equal "$(kiln instantiate "$PROJECT/pkgs" -A examples.cuda-saxpy)" \
        "$("$NIX/nix-instantiate" --store "$PWD/nix" "$PROJECT/pkgs" -A examples.cuda-saxpy)"
}

@test "stock Nix agrees on every attribute" {
    local arguments=(--eval --raw --readonly-mode "$BATS_TEST_DIRNAME/everything.nix")
    kiln instantiate "${arguments[@]}" >ours
    "$NIX/nix-instantiate" --store "$PWD/nix" "${arguments[@]}" >theirs
    diff ours theirs
    grep -q '^cuda.12.3.wheels.nvrtc ' ours
    grep -q '^ucx.tests.info ' ours
}

@test "GPU targets must be named, and known to the compiler" {
    targets() { refused "examples.cuda-saxpy.override { gpuTargets = $1; }" "$2"; }
    targets '[ "native" ]' '"native" is not a GPU target'
    targets '[ ]' "names no target"
    targets '[ "gfx90a" ]' "names no target"
    targets '[ "sm_120" ]' "cannot build for sm_120"
    targets '"sm_80"' "must be a list"
}

@test "the PTX is that of the newest target that later GPUs can run" {
    variables() { evaluate "builtins.attrValues (cuda.\"13.2\".nvcc.gpuCompiler.environment [ $1 ])"; }
    assert_equal "$(variables '"sm_90a" "sm_80" "sm_90"')" '["80-real;90;90a-real","8.0;9.0+PTX;9.0a"]'
    assert_equal "$(variables '"sm_120" "sm_90" "sm_121f"')" '["90-real;120;121f-real","9.0;12.0+PTX;12.1f"]'
    assert_equal "$(variables '"sm_100a"')" '["100a-real","10.0a"]'
}

@test "each CUDA takes the GCCs and the GPUs that its nvcc does" {
    assert_equal "$(evaluate 'lib.major (override { gccVersion = "14"; }).cuda."12.8".hostCompiler.version')" '"14"'
    refused '(override { gccVersion = "14"; }).cuda."12.6".nvcc' 'CUDA 12.6 takes GCC up to 13'
    refused '(override { gccVersion = "11"; }).gcc' "the versions are 12, 13, 14, 15"
    refused 'examples.cuda-saxpy.override { cuda = cuda."13.0"; gpuTargets = [ "sm_70" ]; }' "cannot build for sm_70"
    assert_equal "$(evaluate 'map (version: (lockedCuda.nearest version).version) [ "12.1" "12.3" "12.7" "13.5" ]')" \
        '["12.2","12.2","12.6","13.2"]'
}

@test "versions, variants and constraints fail with the choices" {
    refused 'ucx.override { version = "9"; }' "there is no ucx 9; the versions are 1.13.1, 1.17.0"
    refused '(override { cudaVersion = "11.8"; }).cuda.nvcc' "the versions are 12.2, 12.3, 12.4"
    refused 'lib.oneOf "buildType" [ "Debug" ] "debug"' 'buildType cannot be "debug"; choose from "Debug"'
    refused 'lib.require cuda.nvcc ">=13"' "cuda-nvcc is version 12.4.131, but >=13 is required"
    refused 'lib.requireSameMinor cuda.nvcc "12.2.1"' "12.2.* is required"
    refused 'lib.satisfies "1" "~1"' "is not a version constraint"
    refused 'lib.satisfies "1" ">2,~1"' "is not a version constraint"
    refused 'lib.satisfies ">=12" "12.4"' "The version comes first"
    refused 'fetchurl { sha256 = ""; }' "fetchurl needs a url"
    refused 'lib.matrix { axes.a = [ 1 ]; exclude = [ { b = 1; } ]; } (row: row)' 'cannot be "b"'
}

@test "inputs must be packages, and from one CUDA release" {
    refused 'runCommand "x" { buildInputs = [ "zlib" ]; } ""' "holds a string that is not a package"
    refused 'runCommand "x" { buildInputs = [ cuda.cudart cuda."12.2".nvrtc ]; } ""' \
        "x mixes CUDA 12.4 and CUDA 12.2"
}

@test "attributes that the builder would misread or pass over are refused" {
    changed() { refused "examples.hello.overrideAttrs { $1; }" "$2"; }
    changed 'cmakeFlags = "-DA=1 -DB=2"' "cmakeFlags must be a list"
    changed 'outputs = [ "bin" ]' 'outputs must include "out"'
    changed 'hardeningEnable = [ "pie" ]' "hardeningEnable has no effect"
    evaluate 'examples.hello.overrideAttrs { hardeningEnable = [ ]; }'
    refused 'python.buildPackage { cmakeFlags = [ "-DA=1" ]; }' "use configSettings"
}

@test "a mistake in a recipe is reported at its line" {
    # mistaken ATTRIBUTE MESSAGE [FUNCTION]
    mistaken() {
        printf '%s\n' "with import $PROJECT/pkgs { }; ${3:-stdenv.mkDerivation} {" 'pname = "p"; version = "1";' "$1;" '}' >mine.nix
        run -1 kiln eval --impure -f mine.nix drvPath
        assert_contains "$output" "mine.nix:3: "
        assert_contains "$output" "$2"
    }
    mistaken 'buildInputs = [ cuda ]' "name its members"
    mistaken 'buildInputs = [ cuda.cudart cuda."12.2".nvrtc ]' "mixes CUDA"
    mistaken 'nativeBuildInputs = cmake' "must be a list"
    mistaken 'buildInput = [ zlib ]' "did you mean buildInputs?"
    mistaken 'postInstal = "true"' "did you mean postInstall?"
    mistaken 'mesonFlags = [ "-Da=1" ]' "it takes meson in nativeBuildInputs"
    mistaken 'doCheck = "false"' "would count as true"
    mistaken 'dependencies = [ "numpy" ]' "without quotes" python.buildPackage
    mistaken 'pythonImportCheck = [ "p" ]' "nothing reads pythonImportCheck" python3Packages.buildPythonPackage
}

@test "callPackage names everything that the set lacks" {
    echo '{ stdenv, petsc, slepc, optional ? null }: stdenv' >mine.nix
    refused 'callPackage ./mine.nix { }' "mine.nix:1: the package set has no petsc, slepc."
}

@test "a chain of overrides calls each of them once" {
    run -0 evaluate '(lib.foldl (package: _: package.overrideAttrs (old: builtins.trace "called" { n = old.n or 0 + 1; }))
        examples.hello (lib.range 1 30)).drvPath'
    assert_equal "$(count_lines called <<<"$output")" 30
}

@test "a lock's packages keep their paths when another is added, and a cycle is one path" {
    local paths='with (loadLock ./kiln.lock).conda; map toString [ a b c ]' before
    write_lock
    before=$(evaluate "$paths")
    jq -e '.[0] != .[1] and .[1] == .[2]' <<<"$before"
    write_lock '.conda.packages += package("d"; ["a"])'
    assert_equal "$(evaluate "$paths")" "$before"
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' kiln.lock
    assert_equal "$(evaluate "$paths")" "$before"
}

@test "a lock that cannot be used says why" {
    write_lock '.version = 99'
    refused '(loadLock ./kiln.lock).all' "has format version 99"
    write_lock 'del(.conda.packages.c)'
    refused '(loadLock ./kiln.lock).all' "needs the conda package c but does not list it"
    write_lock '{version, pypi: .conda}'
    refused '(loadLock ./kiln.lock).all' "no Python to run them"
}

@test "a package's shell does not look at its source, even to see whether an attribute is read" {
    evaluate '(examples.cuda-saxpy.overrideAttrs {
        cmakeFlags = [ "-DA=1" ];
        src = throw "the source was evaluated";
        patches = throw "the patches were evaluated";
    }).devEnvironment.drvPath'
}

@test "a solver tells its version" {
    assert_equal "$(evaluate 'solvers.uv.version')" "$(jq .conda.packages.uv.version "$PROJECT/pkgs/locks/solvers.lock")"
}

@test "isNotIgnored keeps the files that Git would add, under random .gitignore files" {
    python3 - <<'PYTHON'
import pathlib, random

random.seed(1)
names = ["a", "b", "ab", "a.o", "a b", "[a]", "#a", "é"]
# Not "a**": against its own manual, Git lets those stars cross folders.
parts = ["a", "b", "*", "**", "a*", "?", "*.o", "[ab]", "[!a]", "**b", "a b", "a  ", r"\[a]", r"\#a", "#a", "é"]
parts += ["[a-Z]*", "[0-9-_]a", "[^b]", "[a-c]b", "*[[:punct:]]*", r"?a[\]]", "[]#]a", "[!a-z]*"]
for case in range(90):
    folders = [pathlib.Path("tree", str(case), *path) for path in ["", "a", "b", "ab", "aba"]]
    for folder in folders:
        folder.mkdir(parents=True)
    for folder in folders:
        for name in names:
            (folder / name).touch()
    for folder in folders[:2]:
        rules = [
            random.choice(["", "", "!"]) + random.choice(["", "", "/"])
            + "/".join(random.choices(parts, k=random.choice([1, 1, 2, 3]))) + random.choice(["", "", "/"])
            for _ in range(4)
        ]
        (folder / ".gitignore").write_text(random.choice(["", "\ufeff"]) + random.choice(["\n", "\r\n"]).join(rules))
PYTHON
    local kept
    kept=$(evaluate 'builtins.path { path = ./tree; filter = lib.isNotIgnored ./tree; }' | jq -r .)
    git init -q tree
    diff <(git -C tree -c core.quotePath=off ls-files --others --exclude-standard | sort) \
        <(find "$KILN_STORE$kept" -type f -printf '%P\n' | sort)
}

@test "a shell and an environment get what their locked packages hand on, through several steps" {
    local attribute
    for attribute in 'mkShell { packages = [ mlir ]; }' 'mkEnvironment { packages = [ mlir ]; }'; do
        run -0 kiln derivation show --recursive --impure --expr "with import $PROJECT/pkgs { }; ($attribute).devEnvironment"
        assert_contains "$output" /llvmdev-20.
        assert_contains "$output" /zlib-1.
    done
}
