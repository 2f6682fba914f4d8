# What kiln chooses for CUDA, torch and Hugging Face kernels, on made-up wheels. Nothing is compiled:
# the suite `torch` does that, with the real ones.
load ../support/common
load ../support/driver
load ../support/registries

setup() {
    use_registries
    publish <<'LIST'
pypi torch 2.16.0 nvidia-cuda-runtime==13.2.86
pypi torch 2.9.1 nvidia-cuda-runtime-cu12
pypi nvidia-cuda-runtime 13.2.86
pypi nvidia-cuda-runtime-cu12 12.8.90
pypi numpy 2.0
pypi kernels 0.19.3
LIST
}

teardown() {
    make_removable
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# compilers_of ATTRIBUTE prints the nvcc that it uses.
compilers_of() {
    kiln derivation show "$1" | grep -o 'cuda-nvcc-[0-9.]*[0-9]' | sort -u | cut -d- -f3 | cut -d. -f1,2 | xargs
}

variants() {
    kiln eval --json default.variants --apply builtins.attrNames | jq -r '.[] | select(startswith("torch")) | rtrimstr("-x86_64-linux")' | xargs
}

@test "the cuda template takes the release that is named, or the newest that suits the machine" {
    install_driver "$BATS_TEST_TMPDIR/driver"
    chosen() {
        rm -f kiln*
        kiln init --driver-path "$BATS_TEST_TMPDIR/driver" "$@"
        grep -Eo '(cudaVersion|cudaDriver) = "[^"]*"|"sm_[0-9]+"' kiln.nix | grep -o '".*' | xargs
    }
    assert_equal "$(MOCK_CUDA_VERSION=13050 MOCK_CUDA_GPU=120 chosen -t cuda)" "13.2 13.2 sm_120 sm_80 sm_90"
    assert_equal "$(MOCK_CUDA_VERSION=13000 MOCK_CUDA_GPU=70 chosen -t cuda)" "12.9 12.9 sm_70 sm_80 sm_90"
    assert_equal "$(MOCK_CUDA_VERSION=11080 chosen -t cuda)" "12.4 12.4 sm_80 sm_90"
    assert_equal "$(chosen --cuda 12.8)" "12.8 12.8 sm_80 sm_90"
    assert_equal "$(compilers_of shell.hermeticEnvironment)" 12.8
    rm kiln*
    run -1 kiln init --cuda 12.5
    assert_contains "$output" "the releases are 12.2, 12.3, 12.4, 12.6"
    run -1 kiln init --template python --cuda 12.8
    assert_contains "$output" "--cuda is for the template 'cuda'"
}

@test "the torch template's nvcc follows torch, or the lock, unless that is of another major version" {
    kiln init --template torch
    assert_equal "$(compilers_of shell.hermeticEnvironment)" 13.2
    kiln add --pypi torch==2.9.1
    assert_equal "$(compilers_of shell.hermeticEnvironment)" 12.8
    publish <<<'pypi nvidia-cuda-nvcc 13.2.86 nvidia-cuda-runtime'
    kiln add --pypi nvidia-cuda-nvcc
    run -1 kiln eval shell.devEnvironment.drvPath
    assert_contains "$output" "torch 2.9.1 is for CUDA 12.8, and refuses the nvcc of CUDA 13.2"
    publish <<<'pypi nvidia-nvvm 13.5.1'
    kiln add --pypi torch==2.16.0 nvidia-nvvm
    run -1 kiln eval shell.devEnvironment.drvPath
    assert_contains "$output" "kiln add --pypi 'nvidia-nvvm==13.2.*'"
}

@test "a source package that imports torch is locked from its records, and built with nvcc" {
    mkdir -p ../scatter-1.0/scatter.egg-info "$REGISTRIES/pypi/scatter"
    printf 'Metadata-Version: 1.1\nName: scatter\nVersion: 1.0\n' >../scatter-1.0/PKG-INFO
    printf 'app2\n\n[:python_version<"3"]\nabsent\n\n[more]\nbase-lib\n' >../scatter-1.0/scatter.egg-info/requires.txt
    printf 'import torch\r\nraise SystemExit("no nvcc")\r\n' >../scatter-1.0/setup.py
    echo '<a href="scatter-1.0.tar.gz">scatter-1.0.tar.gz</a>' >"$REGISTRIES/pypi/scatter/index.html"
    publish <<<$'pypi setuptools 80\npypi wheel 1'
    printf '[build-system]\nrequires = ["setuptools", "torch"]\n' >../scatter-1.0/pyproject.toml
    tar -czf "$REGISTRIES/pypi/scatter/scatter-1.0.tar.gz" -C .. scatter-1.0
    kiln init --template torch
    kiln add --pypi torch==2.9.1 scatter
    assert_equal "$(jq -c '.pypi.packages.scatter | [.depends, .build.packages.torch.version]' kiln.lock)" '[["app2"],"2.9.1"]'
    assert_equal "$(compilers_of locked.pypi.scatter.wheel)" 12.8
}

@test "init beside a build.toml gives a variant for each backend, torch and CUDA" {
    cp -r "$PROJECT"/pkgs/examples/softsign-kernel/* .
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' build.toml
    kiln init
    assert_equal "$(variants)" "torch216-cxx11-cpu torch216-cxx11-cu132"
    local before
    before=$(kiln eval default.drvPath)
    echo notes >README.md
    assert_equal "$(kiln eval default.drvPath)" "$before"

    sed -i 's/requests = {/& environments.old.pypi = [ "torch==2.9.1" ];/; s/# cudaVersions.*/cudaVersions = [ "12.6" "13.0" "13.2" ];/' kiln.nix
    kiln lock
    assert_equal "$(variants)" "torch216-cxx11-cpu torch216-cxx11-cu130 torch216-cxx11-cu132 torch29-cxx11-cpu torch29-cxx11-cu126"
    printf '[general.cuda]\nmaxver = "13.0"\n' >>build.toml
    assert_equal "$(variants)" "torch216-cxx11-cpu torch216-cxx11-cu130 torch29-cxx11-cpu torch29-cxx11-cu126"

    sed -i 's|cpu/softsign.cpp|cpu/absent.cpp|' build.toml
    run -1 kiln build
    assert_contains "$output" "build.toml: cpu/absent.cpp does not exist"
    sed -i 's/^version = 1/version = "1"/' build.toml
    run -1 kiln build
    assert_contains "$output" "version must be a whole number"
}
