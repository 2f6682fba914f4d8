#!/usr/bin/env bats

load ../support/common
load ../support/hosts
load ../support/packages

setup_file() { use_packages; }
teardown_file() { make_removable "$BATS_FILE_TMPDIR"; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

probe() {
    PACKAGES=$BATS_TEST_DIRNAME/packages.nix package "$@"
}

# Prints the file of the wheel that these arguments of `package` build.
wheel_of() {
    local folder
    folder=$("$@") && echo "$KILN_STORE$folder"/*.whl
}

# bats test_tags=quick
@test "a setuptools extension imports in the store's Python" {
    run -0 in_store "$(probe environment)/bin/python" -c 'import probe; print(probe.answer())'
    assert_equal "$output" 42
}

# bats test_tags=quick
@test "a wheel vendors its libraries, and OpenMP unless asked not to" {
    run -0 unzip -Z1 "$(wheel_of probe plain.wheels)"
    assert_contains "$output" probe.libs/libzstd-
    assert_contains "$output" probe.libs/libgomp-
    run -0 unzip -Z1 "$(wheel_of probe lean.wheels)"
    assert_contains "$output" probe.libs/libzstd-
    assert_lacks "$output" libgomp
}

# bats test_tags=quick
@test "a wheel records its suffix and its revision" {
    local wheel
    wheel=$(wheel_of probe lean.wheels)
    assert_equal "${wheel##*/}" probe-2.0.dev7-cp312-cp312-manylinux_2_28_x86_64.whl
    assert_equal "$(unzip -p "$wheel" probe-2.0.dev7.dist-info/REVISION)" 0123abc
    assert_contains "$(unzip -p "$wheel" '*/METADATA')" "Version: 2.0.dev7"
}

# bats test_tags=quick
@test "RECORD describes the installed files, after they are stripped" {
    cd "$KILN_STORE$(probe plain)"/lib/python3.12/site-packages
    local library=(probe.*.so) digest
    digest=$(sha256sum "${library[0]}" | cut -c -64 | tr a-f A-F | basenc --decode --base16 | basenc --base64url)
    assert_contains "$(cat ./*.dist-info/RECORD)" "${library[0]},sha256=${digest%=},$(stat -c %s "${library[0]}")"
}

# bats test_tags=quick
@test "the traced sandbox gives the same wheel" {
    prepare_refuse "$BATS_TEST_TMPDIR/bin"
    probe lean lean.wheels
    same_when_traced -f "$BATS_TEST_DIRNAME/packages.nix" lean lean.wheels
}

@test "a wheel that would need the store is refused, with the file and the path" {
    run -100 probe namesTheStore.wheels
    assert_contains "$output" "probe.cpython-312-x86_64-linux-gnu.so names /nix/store/"
    assert_contains "$output" "/share, which users of the wheel do not have"
}

@test "a version that is not the project's is refused" {
    run -100 probe wrongVersion.wheels
    assert_contains "$output" "the project's version is 2.0, not 3.0"
}

@test "the release has a wheel for each Python, none with a store path or a driver" {
    local folder wheels=()
    # shellcheck disable=SC2016 # it is Nix
    for folder in $(kiln eval -f "$PROJECT/pkgs" examples.cuda-wheels --raw \
        --apply 'set: toString (builtins.filter (name: set.${name} ? wheels) (builtins.attrNames set))'); do
        wheels+=("$(wheel_of package "examples.cuda-wheels.$folder.wheels")")
        assert_equal "$(unzip -p "${wheels[-1]}" | count_lines -a /nix/store)" 0
        assert_lacks "$(unzip -Z1 "${wheels[-1]}")" libcuda-
    done
    assert_equal "$(printf '%s\n' "${wheels[@]##*/}" | cut -d- -f3 | xargs)" "py3 cp310 cp311 cp312 cp313"
}

@test "auditwheel accepts the CUDA wheel, and the host's pip installs it and its command" {
    local version name
    /usr/bin/python3 -m venv plain
    version=$(plain/bin/python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    for name in examples.cuda-wheel{,.cli}; do
        cp "$(wheel_of package "$name.wheels" --argstr pythonVersion "$version")" .
    done
    run -0 "$KILN_DEV_CACHE/python/bin/auditwheel" show cuda_wheel-*.whl
    assert_contains "$(xargs <<<"$output")" "consistent with the following platform tag: manylinux_2_"

    plain/bin/pip install --quiet --no-index --find-links . cuda-wheel-cli
    run -0 plain/bin/cuda-wheel-cli
    assert_contains "$output" "[12.0, 24.0, 36.0]"
    cp plain/lib/*/site-packages/cuda_wheel.*.so module.so
    assert_equal "$(cuda_targets module.so)" "sm_80 sm_90"
}

@test "the CUDA packages and their wheels are the same when built again" {
    package examples.cuda-wheel{,.cli}{,.wheels}
    package examples.cuda-wheel{,.cli}{,.wheels} --rebuild
}

@test "an extension finds a library among another package's modules, and its wheel names no header" {
    mkdir source
    echo 'from setuptools import *; setup(name="user", version="1", ext_modules=[Extension("user", ["user.c"], libraries=["inner"])])' >source/setup.py
    printf '#include <inner.h>\nconst char *where(void) { return inner() ? header() : 0; }\n' >source/user.c
    cat >default.nix <<'NIX'
with import <kiln> { };
rec {
  modules = "${provider}/${python.sitePackages}/provider";
  provider = runCommand "provider" { } ''
    mkdir -p $out/{include,${python.sitePackages}/provider}
    echo 'int inner(void); static const char *header(void) { return __FILE__; }' >$out/include/inner.h
    echo 'int inner(void) { return 1; }' | gcc -shared -xc - -o $out/${python.sitePackages}/provider/libinner.so
  '';
  user = changes: python.buildPackage ({
    pname = "user"; version = "1"; src = ./source; buildInputs = [ provider ]; env.LDFLAGS = "-L${modules}";
  } // changes);
  installed = user { };
  wheels = (user { wheel.excludeLibraries = [ "libinner.so" ]; }).wheels;
}
NIX
    local installed
    installed=$(PACKAGES=. package installed)
    assert_contains "$(rpath "$KILN_STORE$installed"/lib/python*/site-packages/user*.so)" /site-packages/provider
    unzip -q "$(PACKAGES=. wheel_of package wheels)" -d wheel
    grep -qa /provider/include/inner.h wheel/user*.so
}
