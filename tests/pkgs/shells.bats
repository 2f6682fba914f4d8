# Shells with the real toolchains.
# bats file_tags=ordinary-user
load ../support/common
load ../support/packages

setup_file() {
    use_packages
    mkdir 'my projé'
    cp -r "$PROJECT/pkgs/examples/cuda-saxpy/src/." 'my projé'
    cat >'my projé/kiln.nix' <<'TEXT'
with import <kiln> { };
{
  inherit (examples) hello;
  shell = mkShell {
    packages = [ cmake ninja cuda.nvcc cuda.cudart ];
    gpuTargets = [ "sm_90" ];
    env.WORD = "first";
  };
}
TEXT
}

setup() {
    cd "$BATS_FILE_TMPDIR/work/my projé" || return
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

@test "a package's phases run in the working directory, and only unpacking needs its source" {
    kiln develop hello -c true
    assert_equal "$(find "$KILN_STORE/nix/store" -maxdepth 2 -name hello.c)" ""
    kiln develop hello --phase unpack --phase build
    assert_contains "$(kiln develop hello -c source/hello)" Hello
}

@test "a CUDA project builds after a collection, and building it again does nothing" {
    kiln develop -c sh -ec 'kiln store gc; cmake -G Ninja -B build; cmake --build build'
    run -0 kiln develop -c cmake --build build
    assert_equal "$output" "ninja: no work to do."
    assert_contains "$(readelf --program-headers build/cuda-saxpy)" "interpreter: /nix/store/"
}

@test "changing a variable fetches and compiles nothing, even after a collection" {
    kiln develop -c kiln store gc
    sed -i s/first/second/ kiln.nix
    run -0 --separate-stderr kiln develop --mirrors file:///absent -c printenv WORD
    assert_equal "$output" second
    # shellcheck disable=SC2154 # `run` sets it.
    assert_equal "$(sed /shell-environment/d <<<"$stderr" | count_lines /nix/store)" 0
}
