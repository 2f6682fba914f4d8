#!/usr/bin/env bats

load ../support/common
load ../support/install
load ../support/debian
load ../support/driver
load ../support/packages

setup_file() { use_packages; }
teardown_file() { make_removable "$BATS_FILE_TMPDIR"; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$PATH:$KILN_DEV_CACHE/python/bin:$KILN_DEV_CACHE/micromamba/bin
}

teardown() {
    [[ ! -e root/complete ]] || as_root rm -rf --one-file-system root
    make_removable
}

# ship FORMAT ATTRIBUTE... writes to the folder FORMAT, and prints what it wrote.
ship() {
    kiln export -f "$BATS_TEST_DIRNAME/packages.nix" --quiet --format "$1" -o "$1" "${@:2}"
}

# in_root FOLDER [BWRAP FLAG...] COMMAND... runs as an ordinary user with no network.
in_root() {
    bwrap --unshare-user --uid 4242 --gid 4242 --unshare-net --clearenv --bind "$1" / --dev /dev \
        --bind /proc /proc --chdir / "${@:2}"
}

# run_image NAME [BWRAP FLAG...] has skopeo check and copy it, unpacks it, and does what it says.
run_image() {
    local layer variable flags=() command
    skopeo --insecure-policy copy --quiet "oci:oci:$1" dir:copy
    mkdir -p root
    for layer in $(jq -r '.layers[].digest | ltrimstr("sha256:")' copy/manifest.json); do
        tar -xf "copy/$layer" -C root
    done
    skopeo inspect --config "oci:oci:$1" >configuration
    while read -r variable; do
        flags+=(--setenv "${variable%%=*}" "${variable#*=}")
    done < <(jq -r '.config.Env[]' configuration)
    mapfile -t command < <(jq -r '.config | .Entrypoint + .Cmd | .[]' configuration)
    in_root root "${flags[@]}" "${@:2}" "${command[@]}"
}

# Makes ./forge, a channel of the mirrored conda-forge packages that exports here depend on.
make_forge() {
    local archive subdirectory
    for subdirectory in linux-64 noarch; do
        mkdir -p "forge/$subdirectory"
        for archive in "$KILN_DEV_CACHE/mirror/conda-forge/$subdirectory"/{_openmp,bash,cuda-{cudart,version},lib{gcc,gomp,stdcxx,zlib},ncurses,readline}*.conda; do
            [[ -e $archive ]] || continue
            ln -s "$archive" "forge/$subdirectory"
            unzip -p "$archive" 'info-*' | tar --zstd -xO info/index.json |
                jq --arg name "${archive##*/}" --arg sum "$(sha256sum <"$archive")" '{($name): (.sha256 = $sum[:64])}'
        done | jq -s '{"packages.conda": add}' >"forge/$subdirectory/repodata.json"
    done
}

conda_install() {
    micromamba create --yes --no-rc --root-prefix "$PWD/mamba" --prefix "${PREFIX:-$PWD/prefix}" \
        --override-channels -c "file://$PWD/conda" -c "file://$PWD/forge" "$@"
}

# bats test_tags=quick
@test "skopeo reads an image, and its program runs from the unpacked root" {
    assert_equal "$(ship oci toolbox)" oci:toolbox-2.1
    assert_equal "$(run_image toolbox-2.1)" "greetings from toolbox (toolbox): default, driver unknown"
    assert_equal "$(jq -c .config.Env configuration)" '["GREETING=two words","PATH=/bin"]'
    assert_contains "$(in_root root /bin/script word)" ": word"
    local layer
    for layer in $(jq -r '.layers[].digest | ltrimstr("sha256:")' copy/manifest.json); do
        gzip -d <"copy/$layer" | sha256sum | sed 's/^/sha256:/; s/ .*//'
    done >unpacked
    assert_equal "$(<unpacked)" "$(jq -r '.rootfs.diff_ids[]' configuration)"
}

@test "images share layers, and a CUDA image finds a driver where a container runtime mounts it" {
    ship oci examples.hello examples.cuda-saxpy
    layers() { skopeo inspect "oci:oci:$1" | jq -r '.Layers[:-1][]' | sort; }
    assert_equal "$(comm -23 <(layers hello-1.0) <(layers cuda-saxpy-1.0) | wc -l)" 1
    run ! run_image cuda-saxpy-1.0
    assert_contains "$output" "no NVIDIA driver was found"
    assert_contains "$(jq -r '.config.Env[]' configuration | xargs)" \
        "NVIDIA_DRIVER_CAPABILITIES=compute,utility NVIDIA_REQUIRE_CUDA=cuda>=12.0 NVIDIA_VISIBLE_DEVICES=all"
    install_driver driver
    mkdir root/usr/lib root/usr/lib/x86_64-linux-gnu
    run ! run_image cuda-saxpy-1.0 --ro-bind driver /usr/lib/x86_64-linux-gnu
    assert_contains "$output" "offers no usable GPU"
}

# bats test_tags=quick
@test "a bundle runs from any folder, under its own names, and finds the host's driver" {
    mkdir -p "root/opt/my tools é" root/usr/lib64
    tar -xf "$(ship bundle toolbox)" -C "root/opt/my tools é"
    local programs="/opt/my tools é/toolbox-2.1/bin"
    assert_equal "$(in_root root "$programs/alias" x)" "greetings from alias (toolbox): x, driver unknown"
    install_driver root/usr/lib64
    assert_equal "$(in_root root "$programs/fixed" y)" "greetings from fixed (fixed): y, driver 550.54.15"
    ln -s "$PWD/root$programs/script" link
    assert_equal "$(./link "it's two")" "$(in_store "$(PACKAGES=$BATS_TEST_DIRNAME/packages.nix package toolbox)/bin/script" "it's two")"
    cp "root$programs/toolbox" stray
    run -127 ./stray
    assert_contains "$output" "keep this program in its bundle"
}

@test "a pinned binary and a store path can be bundled too" {
    tar -xf "$(ship bundle patchelf)"
    assert_contains "$(env patchelf-*/bin/patchelf --version)" patchelf
    tar -xf "$(ship bundle "$(package examples.hello)")"
    assert_equal "$(hello-1.0/bin/hello)" "Hello, world!"
}

# bats test_tags=quick
@test "micromamba installs a package for each output from the channel, and they run" {
    make_forge
    ship conda toolbox
    ship conda examples.cuda-saxpy
    conda_install toolbox-dev cuda-saxpy
    assert_contains "$(prefix/bin/alias x)" "greetings from alias (toolbox): x"
    assert_contains "$(prefix/bin/script word)" ": word"
    assert_equal "$(head -n 1 prefix/bin/script)" "#!$PWD/prefix/bin/bash"
    assert_equal "$(<prefix/lib/pkgconfig/toolbox.pc)" "libdir=$PWD/prefix/lib"
    assert_contains "$(ldd prefix/bin/cuda-saxpy)" "$PWD/prefix/bin/../lib/libcudart.so.12"
    assert_contains "$(prefix/bin/cuda-saxpy 2>&1 || true)" "cuda-saxpy: "
    run ! grep -l /nix/store prefix/bin/{toolbox,fixed,cuda-saxpy} prefix/lib/libgreeting.so
    assert_equal "$(jq -c '[."packages.conda"[].constrains[]] | unique' conda/linux-64/repodata.json)" \
        '["cuda-version >=12,<13","old-toolbox <0a0"]'
}

@test "conda dependencies follow run_exports and the compiler, and not the newest run-time library" {
    ship conda linksLibraries
    assert_equal "$(jq -c '."packages.conda"[].depends | map(sub("=1[.]3[.0-9]*"; "=1.3"))' conda/linux-64/repodata.json)" \
        '["__glibc >=2.28","libgcc >=12","libstdcxx >=12","libzlib >=1.3,<2.0a0"]'
}

@test "a path in a binary becomes the environment's, however long, or else is refused" {
    make_forge
    ship conda builtIn withHelper
    local long=$PWD/an-environment-whose-path-is-far-longer-than-any-store-path
    PREFIX=$long conda_install built-in with-helper
    assert_equal "$("$long/bin/built-in")" "$long/share"
    assert_equal "$("$long/bin/with-helper")" "$long/bin/bash"
    run -1 ship conda withResolvedHelper
    assert_contains "$output" 'allowStorePathsIn = [ "bin/resolved" ]'
}

@test "the latest export of a version is the one that conda installs" {
    make_forge
    local word
    for word in a b b c a; do
        ship conda revisions.$word
        rm -rf prefix
        conda_install revised
        assert_equal "$(<prefix/share/revision)" $word
    done
    assert_equal "$(jq -c '[."packages.conda"[].build_number] | sort' conda/linux-64/repodata.json)" '[0,1,2,3]'
}

@test "an image has its entry point, and a bundle its programs, if bin is a link" {
    ship oci linkedBin
    assert_contains "$(run_image toolbox-3)" "greetings from toolbox"
    tar -xf "$(ship bundle linkedBin)"
    assert_contains "$(toolbox-3/bin/toolbox x)" "greetings from toolbox"
}

@test "a bill of materials lists the packages that share a store path, and Debian's with their release" {
    assert_contains "$(jq -r '.components[].purl' "$(ship sbom gcc)")" pkg:conda/binutils_impl_linux-64@
    local listed
    listed=$(jq -r '.metadata.component, .components[] | .purl' "$(ship sbom apt)")
    assert_contains "$listed" "pkg:deb/debian/libc6@"
    assert_contains "$(grep /libgcc-s1@ <<<"$listed")" "?arch=amd64&distro=debian-12&upstream=gcc-12"
    assert_contains "$listed" "pkg:deb/debian/zlib1g@1:"
    assert_equal "$(grep ^pkg:deb <<<"$listed" | count_lines -v distro=)" 0
}

@test "a wheel's metadata stays UTF-8" {
    assert_contains "$(unzip -p "$(ship wheel application)" '*/METADATA')" "Summary: Zoë's kernels — 2× faster"
}

@test "what can be refused before the build is" {
    refused() {
        run -1 ship "${@:2}"
        assert_contains "$output" "$1"
    }
    refused "does not allow the name 'two words'" conda misnamed
    refused "did you mean 'export.oci.entrypoint'" oci toolbox misspelt
    refused "not a Python package" wheel neverBuilt
    touch bundle
    refused "cannot write to 'bundle'" bundle neverBuilt
    mkdir oci && echo '{"name": "something else"}' >oci/index.json
    refused "is in the way" oci neverBuilt
}

@test "a script for /bin/sh runs in a conda environment" {
    make_forge
    ship conda scripts
    conda_install scripts
    assert_equal "$(prefix/bin/start posix)" posix
}

@test "a Python package goes to conda only with its requirements, and as one package" {
    run -1 ship conda application
    assert_contains "$output" "/METADATA' requires Python packages that conda would not install: installer"
    depends() { ship conda "$1" >/dev/null && jq -c '[."packages.conda"[].depends]' conda/linux-64/repodata.json; }
    assert_equal "$(depends stated)" '[["installer >=0.1","python 3.12.*"]]'
    assert_equal "$(depends renamed)" '[["python 3.12.*","python-installer"]]'
}

@test "a locked package among runtimeInputs becomes a conda dependency" {
    ship conda pythonScript
    assert_contains "$(jq -c '."packages.conda"[].depends' conda/linux-64/repodata.json)" '["python >=3.12.'
}

@test "the bill of materials of a Python application lists its dependencies" {
    assert_contains "$(jq -r '.components[].purl' "$(ship sbom application)")" pkg:pypi/installer@
}

@test "the bundle of a Python application offers its own programs, and answers for its own files" {
    tar -xf "$(ship bundle application)"
    assert_equal "$(ls application-1/bin)" application
    assert_equal "$(application-1/bin/application 2>&1)" application
    run -1 ship bundle withData
    assert_contains "$output" "/settings' has the path"
}

@test "scripts in a bundle keep the names that they were called by" {
    mkdir "my tools"
    tar -xf "$(ship bundle scripts)" -C "my tools"
    tar -xf "$(ship bundle pythonScript)" -C "my tools"
    ln -s "my tools/scripts-1/bin/posix" link
    assert_equal "$(./link)" posix
    assert_equal "$("my tools/scripts-1/bin/start" other)" other
    assert_equal "$(timeout 20 "my tools/scripts-1/bin/reader")" reader
    assert_equal "$("my tools/scripts-1/bin/foreign")" moved
    assert_equal "$("my tools/python-script-1/bin/show" 2>&1)" doc
}

# bats test_tags=quick
@test "the bill of materials is valid CycloneDX, with sources, hashes and licences" {
    local file
    file=$(ship sbom examples.cuda-saxpy)
    "$KILN_DEV_CACHE/python/bin/python" - "$file" <<'PYTHON'
import sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
sys.exit(JsonStrictValidator(SchemaVersion.V1_6).validate_str(open(sys.argv[1]).read()))
PYTHON
    assert_equal "$(jq -r '.metadata.component, .components[] | ."bom-ref" | sub("#.*"; "")' "$file" | sort -u)" \
        "$(kiln path-info -r "$(package examples.cuda-saxpy)" | sort)"
    assert_equal "$(jq '[.metadata.component, .components[] | .licenses and .externalReferences[0].hashes] | all' "$file")" true
    assert_equal "$(jq -r '.components[] | select(.name == "libgcc") | .externalReferences[0].hashes[0].content' "$file")" \
        "$(jq -r .conda.packages.libgcc.sha256 "$PROJECT/pkgs/locks/tools.lock")"
}

@test "pip installs an exported wheel on the host, auditwheel accepts it, and it computes" {
    local wheel
    /usr/bin/python3 -m venv plain
    wheel=$(kiln export -f "$PROJECT/pkgs" examples.cuda-wheel --format wheel \
        --argstr pythonVersion "$(plain/bin/python -c 'import sys; print("%d.%d" % sys.version_info[:2])')")
    assert_contains "$(auditwheel show "$wheel" | xargs)" "consistent with the following platform tag: manylinux_2_"
    plain/bin/pip install --quiet --no-index "$wheel"
    assert_equal "$(plain/bin/python -c 'import cuda_wheel; print(cuda_wheel.saxpy(2, [1, 2], [10, 20], gpu=False))')" "[12.0, 24.0]"
}

@test "every format is byte-identical from two stores, and holds no driver" {
    ship_all() {
        mkdir "$1" && cd "$1" || return
        local format
        for format in bundle conda oci sbom; do ship "$format" "${@:2}"; done
        ship wheel examples.cuda-wheel
    }
    (ship_all first toolbox examples.cuda-saxpy)
    (umask 077 && TZ=Pacific/Kiritimati LC_ALL=C.UTF-8 KILN_STORE="$PWD/other store" KILN_MAX_JOBS=1 \
        ship_all second examples.cuda-saxpy toolbox)
    diff -r first second
    local archive
    for archive in first/bundle/* first/oci/blobs/sha256/*; do tar -tzf "$archive" 2>/dev/null || true; done >names
    for archive in first/conda/*/*.conda; do unzip -p "$archive" 'pkg-*' | tar --zstd -t; done >>names
    unzip -Z1 first/wheel/* >>names
    grep -q libcudart.so names
    run ! grep -E 'libcuda[.-]|libnvidia' names
}

@test "what cannot be exported is refused with the file and the reason, and leaves no file" {
    local format
    run -1 ship bundle builtIn
    assert_contains "$output" "-built-in-1/bin/built-in' has the path '/nix/store/"
    assert_contains "$output" 'allowStorePathsIn = [ "bin/built-in" ]'
    for format in bundle conda oci; do
        run -1 ship "$format" withDriver
        assert_contains "$output" "/lib/libcuda.so.550.54.15' is a library of the GPU driver"
    done
    run -1 ship conda withLocalFile
    assert_contains "$output" "/share/note' needs '/nix/store/"
    run -1 ship conda wrapper
    assert_contains "$output" "/bin/patchelf' would be one file in a conda environment"
    run -1 ship bundle withLocalFile
    assert_contains "$output" "has no program in bin/"
    run -1 ship oci outside
    assert_contains "$output" "/bin/awk', which is not in the package's closure"
    run -1 ship conda mistyped
    assert_contains "$output" "did you mean 'export.conda.depends'?"
    run -1 ship wheel toolbox
    assert_contains "$output" "not a Python package"
    assert_equal "$(find . -type f)" ""
    ship bundle tolerated
    for format in oci sbom; do
        run -1 ship "$format" builtIn variant
        assert_contains "$output" "another package has just been exported as"
    done
}

@test "kiln's bundle, unpacked by an ordinary user in a bare Debian root, builds a package" {
    local bundle
    bundle=$(ship bundle kiln)
    as_root cp -a "$BARE_DEBIAN" root
    as_root install -m 644 "$bundle" root/opt/kiln.tar.gz
    # shellcheck disable=SC2016 # the inner shell expands it
    run -0 --separate-stderr in_debian root runuser -l someone -c '
        set -e
        tar -xf /opt/kiln.tar.gz
        export PATH=$PATH:$(echo "$HOME"/kiln-*/bin) KILN_MIRRORS=file:///mirror
        kiln build -f "<kiln>" examples.hello --print-out-paths
        kiln run -f "<kiln>" examples.hello'
    assert_equal "$output" "$(package examples.hello)
Hello, world!"
}
