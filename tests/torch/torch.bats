# Extensions and kernels for PyPI's torch. Nothing here needs a GPU.
load ../support/common
load ../support/packages
load ../support/pages
load ../support/registries

setup_file() {
    use_packages
    export PACKAGES=$BATS_TEST_DIRNAME/packages.nix
    echo "{ inherit (import $PACKAGES) shell environments; }" >kiln.nix
    kiln install --impure
    export ENVIRONMENT=$PWD/.kiln/envs/default
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# As an editor would start it, beside a host that has a toolkit of its own.
python() {
    env -i HOME="$PWD" PATH=/usr/bin:/bin CUDA_HOME=/opt/cuda TORCH_CUDA_ARCH_LIST=9.0 "$ENVIRONMENT/bin/python" "$@"
}

targets_of() {
    in_store "$(PACKAGES='' package 'cuda."13.2".cuobjdump')/bin/cuobjdump" --list-elf "$1" |
        grep -o 'sm_[0-9]*' | sort -u | xargs
}

# check_extension ATTRIBUTE
check_extension() {
    run -0 --separate-stderr kiln export -f "$PACKAGES" "$1" --format wheel
    assert_equal "$output" dist/increment-1.0+cu132torch2.16-cp312-cp312-manylinux_2_28_x86_64.whl
    unzip -q "$output" -d site
    assert_equal "$(find site -name '*.so*' -printf '%f\n')" increment.cpython-312-x86_64-linux-gnu.so
    assert_equal "$(sed -n 's/^Requires-Dist: //p' site/*.dist-info/METADATA | xargs)" "torch==2.16.* nvidia-cuda-runtime~=13.2"
    assert_equal "$(targets_of site/*.so)" sm_120
    assert_contains "$(readelf --dynamic site/*.so)" libstdc++.so.6

    # Before torch, so that it must find torch's libraries by itself.
    ln -s "$ENVIRONMENT"/lib/python3.12/site-packages/{torch,nvidia} site
    cd site || return
    run -1 python -c 'import increment, torch
print(torch.ops.increment.add_one(torch.ones(2)))
torch.ops.increment.add_one(torch.ones(2, 2))'
    assert_contains "$output" "tensor([2., 2.])"
    assert_contains "$output" "RuntimeError: add_one takes 1 dimension, not 2"
    package "$1" "$1.wheels" --rebuild
}

@test "a setup.py extension makes a portable wheel for gpuTargets, and rebuilds identically" {
    check_extension withSetup
}

@test "so does one that has only a CMakeLists.txt" {
    check_extension withCMake
}

@test "an extension joins an environment" {
    cd "${ENVIRONMENT%/.kiln/*}"
    kiln install --impure built
    .kiln/envs/built/bin/python -c 'import increment, torch; assert torch.ops.increment.add_one(torch.ones(1)) == 2'
}

@test "the real client loads an exported kernel, which rebuilds identically" {
    mkdir -p dist/build/{torch216-cxx11-cpu-x86_64-linux,other}
    touch dist/build/torch216-cxx11-cpu-x86_64-linux/stale.so
    kiln export -f "$PACKAGES" kernel --format kernels
    assert_equal "$(find dist -mindepth 1 -maxdepth 2 -printf '%f\n' | LC_ALL=C sort | xargs)" \
        "build other torch216-cxx11-cpu-x86_64-linux torch216-cxx11-cu130-x86_64-linux torch216-cxx11-cu132-x86_64-linux"
    [[ ! -e dist/build/torch216-cxx11-cpu-x86_64-linux/stale.so ]]
    rmdir dist/build/other
    assert_equal "$(targets_of dist/build/*cu130*/*.so)" sm_120
    assert_lacks "$(readelf --dynamic dist/build/*/*.so)" PATH
    assert_equal "$(jq -c .backend dist/build/*cu132*/metadata.json)" '{"archs":["12.0+PTX"],"type":"cuda"}'
    run -0 --separate-stderr python -c 'import kernels, pathlib, torch
print(kernels.get_local_kernel(pathlib.Path("dist"), backend="cpu").softsign(torch.tensor([-3.0, 0, 1])).tolist())
print(kernels.get_local_kernel(pathlib.Path("dist"), backend="cuda").__file__.split("/")[-2])'
    assert_equal "$output" $'[-0.75, 0.0, 0.5]\ntorch216-cxx11-cu132-x86_64-linux'
    package kernel.variants --rebuild
}

@test "torch, Triton, numba and CuPy compile with the environment's tools" {
    local library
    for library in torch triton numba cupy; do
        run -0 --separate-stderr python "$BATS_TEST_DIRNAME/run_time.py" $library
        assert_contains "${lines[-1]}" "$ENVIRONMENT"
    done
}

# Enters an empty project folder, with indexes of this suite's packages.
start_project() {
    use_registries
    use_real_python "$BATS_TEST_DIRNAME/packages.lock"
    mkdir ../fastops && cd ../fastops || return
}

@test "the guide to shipping an extension does what it shows, and its wheel works without kiln" {
    start_project
    follow "$PROJECT/doc/shipping-an-extension.md"
    # Compiling in place has left files, which must not count as source.
    assert_lacks "$(kiln build 2>&1)" building
    unzip -q dist/fastops-1.0-*.whl -d site
    assert_equal "$(targets_of site/fastops/*.so) $(targets_of src/fastops/*.so)" "sm_90 sm_90"
    ln -s "$ENVIRONMENT"/lib/python3.12/site-packages/{torch,nvidia} site
    cd site || return
    run -0 python -c 'import fastops, torch; print(fastops.add_one(torch.ones(2)))'
    assert_equal "$output" "tensor([2., 2.])"
}

@test "the README's transcript is what a user and a teammate see" {
    start_project
    sections doc/shipping-an-extension.md "The project" >../files
    follow_page ../files
    sed "s|/shared|$BATS_TEST_TMPDIR|" "$PROJECT/README.md" | csplit --quiet --prefix ../page - '/^A teammate/'
    kiln key generate-secret --key-name team >~/team.secret
    follow ../page00

    # The teammate's store is this one without the build, which spares a second copy of torch.
    local wheel
    wheel=$(kiln build --print-out-paths)
    rm result
    kiln store delete "$wheel"
    mkdir ../theirs && cp -r . ../theirs/fastops && cd ../theirs/fastops
    KILN_TRUSTED_PUBLIC_KEYS=$(kiln key convert-secret-to-public <~/team.secret) follow ../../page01
    [[ ! -e .kiln/envs/default/bin/nvcc ]]
    assert_lacks "$(kiln install --no-editable 2>&1)" warning

    # With neither gpuTargets nor a GPU, torch itself would not know what to compile for.
    kiln install
    assert_equal "$(targets_of src/fastops/*.so)" "$(unzip -q "$KILN_STORE$wheel" -d ../site; targets_of ../site/fastops/*.so)"
}
