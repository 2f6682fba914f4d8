# For bats files that build from pkgs/. Load it after common.

# Call from `setup_file`: the file's tests share one store, and fetch from the local mirror.
use_packages() {
    isolate "$BATS_FILE_TMPDIR"
    # Writing a gigabyte of toolchains through to the disk would take longer than the tests.
    export KILN_MIRRORS=file://$KILN_DEV_CACHE/mirror KILN_SKIP_SYNC=true
}

# package ATTRIBUTE [FLAG...] builds it from pkgs/, or from $PACKAGES, and prints its logical path.
package() {
    kiln build -f "${PACKAGES:-$PROJECT/pkgs}" --no-link --print-out-paths "$@"
}

# in_store PATH [ARGUMENT...] runs a program of the store.
in_store() {
    kiln shell "$(grep -o '^/nix/store/[^/]*' <<<"$1")" -c "$@"
}

# closure PATH prints the names in its closure, without their hashes.
closure() {
    kiln path-info --recursive "$1" | cut -d- -f2- | LC_ALL=C sort
}

rpath() {
    readelf --dynamic "$1" | sed -n 's/.*(RPATH).*\[\(.*\)\]/\1/p'
}

# cuda_targets FILE prints the GPUs for which the file holds a kernel called saxpy.
cuda_targets() {
    local tools
    tools=$(PACKAGES='' package cuda.cuobjdump)
    kiln shell "$tools" -c cuobjdump --dump-sass "$1" |
        awk '/code for sm_/ { target = $3 } /Function : .*saxpy/ { print target }' | sort -u | xargs
}
