# Cargo, maturin, meson-python, the libraries, and what `kiln init` makes of a project.
load ../support/common
load ../support/builds
load ../support/packages

setup_file() {
    use_packages
    export PACKAGES=$BATS_TEST_DIRNAME/build_systems.nix
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { stop_serving; }
teardown_file() { make_removable "$BATS_FILE_TMPDIR"; }

cargo() {
    CARGO_HOME=$BATS_TEST_TMPDIR/cargo kiln shell -f "$PACKAGES" cargo -c cargo "$@"
}

# publish YANKED puts the crate word-1.0.0 in ./registry.
publish() {
    mkdir -p registry/{index/wo/rd,files/word/1.0.0} word-1.0.0/src
    printf '%s\n' '[package]' 'name = "word"' 'version = "1.0.0"' >word-1.0.0/Cargo.toml
    echo "pub const WORD: &str = \"vendored\"; // $BATS_TEST_TMPDIR" >word-1.0.0/src/lib.rs
    [[ -e registry/files/word/1.0.0/download ]] || tar -czf registry/files/word/1.0.0/download word-1.0.0
    jq -cn --arg cksum "$(sha256sum <registry/files/word/1.0.0/download | cut -c-64)" --argjson yanked "$1" \
        '{name: "word", vers: "1.0.0", deps: [], features: {}, $cksum, $yanked}' >registry/index/wo/rd/word
}

# make_crate DEPENDENCY writes ./greeter, with a lock, and serves the registry as $INDEX.
make_crate() {
    publish false
    serve_folder registry
    echo "{\"dl\": \"$SERVER_URL/files\"}" >registry/index/config.json
    INDEX=sparse+$SERVER_URL/index/
    mkdir -p cargo greeter/{.cargo,src}
    printf '%s\n' '[source.crates-io]' 'replace-with = "own"' >cargo/config.toml
    printf '%s\n' '[registries.own]' "index = \"$INDEX\"" >greeter/.cargo/config.toml
    printf '%s\n' '[package]' 'name = "greeter"' 'version = "1.0.0"' 'edition = "2021"' "[dependencies]" "word = $1" >greeter/Cargo.toml
    echo 'fn main() { println!("{}", word::WORD) } #[test] fn works() { main() }' >greeter/src/main.rs
    (cd greeter && cargo generate-lockfile)
}

@test "Cargo: crates come from the lock, even if they have been yanked since" {
    make_crate '"1"'
    publish true
    export KILN_CARGO_INDEX=$INDEX
    local greeter
    greeter=$(package crate --impure --arg folder "$PWD/greeter" --rebuild)
    assert_equal "$(in_store "$greeter/bin/greeter")" vendored
    assert_contains "$(kiln log "$greeter")" "1 passed"
    assert_lacks "$(closure "$greeter")" rust
}

@test "init beside Cargo, with a registry of the project's own" {
    make_crate '{ version = "1", registry = "own" }'
    cd greeter
    kiln init
    assert_equal "$(kiln run)" vendored
}

@test "maturin" {
    package maturin --rebuild
}

@test "meson-python: an application links a library, and runs from its own path" {
    assert_equal "$(in_store "$(package mesonPython --rebuild)/bin/zipped")" e8b7be43
}

@test "FFTW, Eigen, Boost, and MPI from Fortran" {
    package libraries
}

@test "the further tools find their data files" {
    package tools
}

@test "init beside Meson, where ccache then serves Meson and Make" {
    echo 'int puts(const char *); int main(void) { puts("meson"); }' >main.c
    printf '%s\n' "project('shown', 'c', version: '2.1')" "executable('show', 'main.c')" >meson.build
    printf 'main.o: main.c\n\tgcc -c main.c\n' >Makefile
    kiln init
    sed -i 's/^ *pkgs.pkg-config$/& pkgs.ccache/; s/^  tasks = /  sealed = pkgs.mkShell { packages = [ pkgs.ccache pkgs.meson ]; };\n&/' kiln.nix
    local shell build
    for shell in shell sealed; do
        for build in 'make -B' 'rm -rf build; meson setup build; ccache -z; ninja -C build'; do
            # The first round fills the cache.
            run -0 kiln develop $shell -c sh -ec "$build; ccache -z; $build; ccache --print-stats"
            grep -P '^direct_cache_hit\t1$' <<<"$output"
        done
    done
    assert_equal "$(kiln run)" meson
    assert_equal "$(kiln eval --raw default.name)" shown-2.1
}

@test "init beside autotools takes the libraries that it asks for" {
    cp "$PROJECT"/tests/pkgs/stdenv/autotools/* .
    # The mirror has no index, so the solver is offered the set's own zlib.
    mkdir -p channels/conda-forge/{noarch,linux-64}
    touch channels/CACHEDIR.TAG
    jq '{"packages.conda": (.conda.packages | {zlib, libzlib} | with_entries({key: (.value.url | sub(".*/"; "")),
        value: {name: .key, version: .value.version, build: "0", build_number: 0, sha256: .value.sha256,
            depends: (["libzlib"] - [.key])}}))}' "$PROJECT/pkgs/locks/tools.lock" >channels/conda-forge/linux-64/repodata.json
    echo '{}' >channels/conda-forge/noarch/repodata.json
    KILN_MIRRORS="file://$PWD/channels $KILN_MIRRORS" kiln init
    assert_equal "$(kiln run)" 9
}
