# Sourced by every benchmark. It enters a scratch folder, which is removed at the end.
set -euo pipefail

PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PATH=$(dirname "${KILN:-$PROJECT/build/kiln}"):$PATH
# shellcheck source=../support/install.bash
source "$PROJECT/tests/support/install.bash"

SCRATCH=$(mktemp -d)
export KILN_CONFIG=/dev/null KILN_STORE=$SCRATCH/store
cd "$SCRATCH"

# Removes trees that may hold a store's read-only folders.
remove() {
    chmod -R u+rwX "$@" 2>/dev/null || true
    rm -rf "$@"
}
export -f remove

finish() {
    local job
    for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
    remove "$SCRATCH"
}
trap finish EXIT

# Puts stock Nix on PATH without its wrapper scripts, whose start would count against it.
use_nix() {
    local home
    home=$(dirname "$("$PROJECT/tests/support/peer" nix)")
    mkdir "$SCRATCH/nix-bin"
    ln -s "$home"/root/usr/bin/nix* "$SCRATCH/nix-bin"
    export NIX_CONF_DIR=$home/etc PATH=$SCRATCH/nix-bin:$PATH
}

# silently COMMAND... shows what it printed only if it fails.
silently() {
    "$@" >"$SCRATCH/complaints" 2>&1 || { cat "$SCRATCH/complaints" >&2 && return 1; }
}

# compare TITLE OURS THEIRS [HYPERFINE FLAG...]
# Prints both median times and their ratio; and that of the processor times, which a busy machine
# disturbs less. The commands are split into words, with no shell.
compare() {
    silently hyperfine --shell=none --style=none --runs "${RUNS:-5}" \
        --export-json "$SCRATCH/times.json" "${@:4}" "$2" "$3"
    jq -r '[.results[] | .median, .user + .system] | "\(.[0] * 1000) \(.[2] * 1000) \(.[2] / .[0]) \(.[3] / ([.[1], 1e-6] | max))"' \
        "$SCRATCH/times.json" | {
        read -r ours theirs ratio work
        LC_ALL=C printf '%-44s kiln %9.1f ms   peer %9.1f ms   %6.2fx as fast (%.2fx by processor time)\n' \
            "$1" "$ours" "$theirs" "$ratio" "$work"
    }
}

# peak_memory COMMAND... prints the largest resident size that it reached, in MiB.
peak_memory() {
    /usr/bin/time --format=%M --output="$SCRATCH/memory" "$@" >/dev/null
    echo $((($(<"$SCRATCH/memory") + 512) / 1024))
}

# unpacked_wheel NAME VERSION prints a folder that holds that release's files, and keeps it for next time.
unpacked_wheel() {
    local folder=$DEV_CACHE/bench/$1-$2
    if [[ ! -e $folder ]]; then
        need_python
        "$DEV_CACHE/python/bin/pip" download --quiet --no-deps --only-binary :all: --python-version 3.11 \
            --dest "$SCRATCH/wheel" "$1==$2" >&2
        python3 -m zipfile --extract "$SCRATCH"/wheel/*.whl "$folder.partial"
        mv "$folder.partial" "$folder"
        remove "$SCRATCH/wheel"
    fi
    echo "$folder"
}
