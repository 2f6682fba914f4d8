#!/usr/bin/env bats
# Passes each limit of doc/limits.md, under a cap on memory and time. The refusal must name it.
# shellcheck disable=SC2016 # Nix expands these

load ../support/common
load ../support/web

setup() {
    skip_if_sanitized "the sanitizer needs more addresses than the cap allows"
    isolate
}

teardown() {
    stop_web
    make_removable
}

# refuses TEXT ARGUMENT... allows kiln 1 GiB of data (or $MEMORY KiB) and 20 s of processor time.
refuses() {
    run bash -c 'ulimit -d "$0" -t 20 && exec kiln "$@"' "${MEMORY:-1048576}" "${@:2}"
    ((status == 1 || status == 100))
    assert_contains "$output" "$1"
}

repeat() {
    python3 -c 'import sys; print(sys.argv[2] * int(sys.argv[1]), end="")' "$@"
}

@test "an expression's nesting" {
    repeat 1000000 '[' >input.nix
    refuses '100000 levels' eval -f input.nix
}

@test "nested calls, and waiting thunks" {
    refuses max-call-depth eval --expr 'let f = n: 1 + f n; in f 0'
    refuses 'stack overflow' eval --expr 'let f = n: 1 + f n; in f 0' --max-call-depth 2000000000
}

@test "a list's length" {
    refuses 268435456 eval --expr 'builtins.genList (x: x) 268435457'
}

@test "a string, and source text" {
    truncate --size=5G large
    refuses 'larger than' eval --expr 'builtins.readFile ./large'
    refuses 'larger than' eval -f large
}

@test "a function's variables" {
    python3 -c 'print("let", *(f"a{i}=a{i}+a{i};" for i in range(2**21 + 1)), "in a0")' >input.nix
    MEMORY=4194304 refuses 'variables' eval -f input.nix
}

@test "JSON's and TOML's nesting" {
    repeat 1000000 '[' >input
    refuses max-call-depth eval --expr 'builtins.fromJSON (builtins.readFile ./input)'
    refuses max-call-depth eval --expr 'fromTOML ("a = " + builtins.readFile ./input)'
}

@test "a regular expression's nesting, size and work" {
    refuses 'too deeply' eval --expr "builtins.match \"$(repeat 1001 '(')$(repeat 1001 ')')\" \"\""
    refuses 'too large' eval --expr 'builtins.match "((a{100}){100}){100}" ""'
    refuses 'too costly' eval --expr 'builtins.split "(f***********|ab|eb)" "axxxxxxxxxxxxxxxbab"'
}

@test "a path's length and links" {
    ln -s loop loop
    refuses 'symbolic links' eval --expr 'builtins.readFile ./loop'
    refuses '4095 bytes' eval --expr "builtins.readFile ./$(repeat 2100 a/)a"
}

@test "a store path's name and depth" {
    refuses 211 eval --expr "builtins.toFile \"$(repeat 212 a)\" \"\""
    mkdir -p "deep/$(repeat 257 a/)"
    refuses 256 store add deep
}

@test "an archive's names and size" {
    python3 - <<'PYTHON'
import tarfile
for file, name, size in [("long", "a" * 256, 0), ("deep", "a/" * 257 + "a", 0), ("huge", "a", 257 << 30)]:
    entry = tarfile.TarInfo(name)
    entry.size = size
    open(file + ".tar", "wb").write(entry.tobuf() + bytes(10240))
PYTHON
    refuses 255 eval --expr "fetchTarball \"file://$PWD/long.tar\""
    refuses 256 eval --expr "fetchTarball \"file://$PWD/deep.tar\""
    refuses '256.0 GiB' eval --expr "fetchTarball \"file://$PWD/huge.tar\""
}

@test "redirections" {
    serve_web
    misbehave . always redirect "$WEB/again"
    refuses redirect eval --expr "builtins.fetchurl \"$WEB/file\""
}

@test "a narinfo's size and signatures, and an archive's window" {
    local path narinfo archive
    head -c 1000000 /dev/urandom >file
    path=$(kiln store add file --store "$PWD/origin")
    kiln copy --store "$PWD/origin" --to "file://$PWD/cache" "$path"
    narinfo=$(echo cache/*.narinfo) archive=$(echo cache/nar/*)

    zstd -dc "$archive" | zstd --long=28 >wide && mv wide "$archive"
    sed -i '/^File/d' "$narinfo"
    refuses 'memory' copy --from "file://$PWD/cache" "$path"
    seq -f 'Sig: key-%g:AAAA' 257 >>"$narinfo"
    refuses 256 copy --from "file://$PWD/cache" "$path"
    truncate --size=17M "$narinfo"
    refuses '16.0 MiB' copy --from "file://$PWD/cache" "$path"
}

@test "a configuration file" {
    truncate --size=2M kiln.conf
    KILN_CONFIG=kiln.conf refuses '1.0 MiB' eval --expr 1
}

@test "a lock, and the files that init imports" {
    truncate --size=65M large.txt
    refuses '64.0 MiB' init --from large.txt
    local number
    for number in {0..101}; do echo "-r $((number + 1)).txt" >"$number.txt"; done
    refuses '100 files' init --from 0.txt
    echo '{ requests = { }; }' >kiln.nix
    truncate --size=65M kiln.lock
    refuses '64.0 MiB' lock
}
