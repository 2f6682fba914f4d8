# Each form of a release, installed outside the checkout and run by a user without namespaces.
load ../support/common
load ../support/install
load ../support/debian

RELEASE=$PROJECT/build/release

# Builds the CUDA example, and runs Python in an environment. $0 is kiln.
# shellcheck disable=SC2016 # The inner shell expands these.
MAIN_JOB='
    cd "$HOME"
    "$0" path-info --json $("$0" build -f "<kiln>" examples.cuda-saxpy --print-out-paths)
    echo "with import <kiln> { }; { shell = mkEnvironment { packages = [ python ]; }; }" >kiln.nix
    "$0" develop -c python3 -c "import sqlite3; print(6 * 7)"'

setup_file() {
    isolate "$BATS_FILE_TMPDIR"
    export KILN_MIRRORS=file://$KILN_DEV_CACHE/mirror KILN_SKIP_SYNC=true
    kiln build -f "$PROJECT/pkgs" examples.cuda-saxpy
    EXPECTED=$(kiln path-info --json ./result | jq -c 'map_values(.narHash)')
    export EXPECTED
}

teardown_file() { make_removable "$BATS_FILE_TMPDIR"; }

setup() {
    isolate
    export KILN_MIRRORS=file://$KILN_DEV_CACHE/mirror KILN_SKIP_SYNC=true
}

teardown() {
    as_root rm -rf --one-file-system "$BATS_TEST_TMPDIR"/{work,store}
}

# in_root FOLDER [BWRAP FLAG...] -- COMMAND... is without_namespaces on another host, with no network.
in_root() {
    bwrap --unshare-user --disable-userns --uid 4242 --gid 4242 --cap-drop ALL --unshare-net --clearenv \
        --bind "$1" / --dev /dev --bind /proc /proc --tmpfs /tmp --bind "$HOME" /home/someone \
        --ro-bind "$KILN_DEV_CACHE/mirror" /mirror --setenv KILN_MIRRORS file:///mirror \
        --setenv KILN_SKIP_SYNC true --setenv HOME /home/someone --setenv PATH /usr/bin:/bin "${@:2}"
}

check_main_job() {
    assert_equal "$(jq -c 'objects |= map_values(.narHash)' printed | paste -sd ' ')" "$EXPECTED 42"
}

@test "the checksums cover every file, and the bill of materials names what is bundled" {
    cd "$RELEASE"
    sha256sum --check --strict SHA256SUMS
    assert_equal "$(find . -type f ! -name SHA256SUMS | wc -l)" "$(wc -l <SHA256SUMS)"
    jq -e '[.components[].name] | contains(["libcurl", "libarchive", "openssl"])' kiln-*.cdx.json
}

@test "the archive runs on a host that has only glibc 2.28 and a shell" {
    local glibc
    glibc=$(kiln build -f "$PROJECT/pkgs" glibc --no-link --print-out-paths)
    mkdir -p root/{bin,'my tools'}
    cp -rL "$KILN_STORE$glibc/lib" root/lib64
    ln -s lib64 root/lib
    cp /bin/busybox root/bin && ln -s busybox root/bin/sh
    tar -xf "$RELEASE"/kiln-*-linux.tar.gz -C 'root/my tools' --strip-components=1
    in_root root --setenv LD_LIBRARY_PATH /lib64 -- sh -ec "$MAIN_JOB" '/my tools/bin/kiln' >printed
    check_main_job
}

@test "pipx installs the wheel" {
    PIPX_HOME=$PWD/pipx PIPX_BIN_DIR=$PWD/bin PIP_NO_INDEX=1 without_namespaces pipx install "$RELEASE"/*.whl
    without_namespaces sh -ec "$MAIN_JOB" "$PWD/bin/kiln" >printed
    check_main_job
}

@test "uv installs the wheel as a tool" {
    UV_TOOL_BIN_DIR=$PWD/bin without_namespaces "$("$PROJECT/tests/support/peer" uv)/uv" tool install \
        --offline --no-python-downloads --python /usr/bin/python3 "$RELEASE"/*.whl
    without_namespaces sh -ec "$MAIN_JOB" "$PWD/bin/kiln" >printed
    check_main_job
}

@test "micromamba installs the conda package" {
    need_micromamba
    without_namespaces micromamba create --yes --quiet --no-rc --root-prefix "$PWD/mamba" --prefix "$PWD/env" \
        --override-channels --channel "file://$RELEASE/channel" kiln
    without_namespaces sh -ec "$MAIN_JOB" "$PWD/env/bin/kiln" >printed
    check_main_job
}

@test "apt installs the package on a bare Debian" {
    as_root cp -a "$BARE_DEBIAN" root
    as_root cp "$RELEASE"/kiln_*.deb root/kiln.deb
    in_debian "$PWD/root" unshare --net apt-get install -qqy --no-install-recommends /kiln.deb
    in_root root -- sh -ec "$MAIN_JOB" kiln >printed
    check_main_job
    local file
    for file in man/man1/kiln.1 doc/kiln/doc/tutorial.md bash-completion/completions/kiln \
        zsh/vendor-completions/_kiln fish/vendor_completions.d/kiln.fish; do
        [[ -s root/usr/share/$file ]]
    done
}

@test "the image has all that the job needs" {
    local layer
    skopeo --insecure-policy copy --quiet "oci-archive:$(echo "$RELEASE"/*.oci.tar)" dir:copy
    mkdir root
    for layer in $(jq -r '.layers[].digest | ltrimstr("sha256:")' copy/manifest.json); do
        tar -xf "copy/$layer" -C root
    done
    in_root root -- sh -ec "$MAIN_JOB" kiln >printed
    check_main_job
}

@test "installed from a clone that is then removed, and moved, it builds the same path" {
    git clone --quiet "file://$PROJECT" clone
    cmake -S clone -B clone/build -G Ninja -DKILN_TESTS=OFF
    cmake --build clone/build
    cmake --install clone/build --prefix "$PWD/first"
    rm -rf clone
    mv first 'a new place'
    without_namespaces sh -ec "$MAIN_JOB" "$PWD/a new place/bin/kiln" >printed
    check_main_job
}
