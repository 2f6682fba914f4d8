#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr.

load ../support/common
load ../support/builds

setup_file() { prepare_tools; }

setup() {
    isolate
    STATE=$KILN_STORE/nix/var/kiln
    packages <<'NIX'
  library = make "library-1.0" { } "mkdir $out; seq 1000 >$out/data";
  plugin = make "plugin" { inherit library; } "mkdir $out; ln -s $library/data $out/link; seq 1000 >$out/copy";
  program = make "program" { inherit library plugin; } "mkdir $out; echo uses $library and $plugin >$out/text";
  other = make "other" { } "echo building; echo other >$out";
NIX
}

teardown() { make_removable; }

nix() {
    "$("$PROJECT/tests/support/peer" nix)/nix" --store "$BATS_TEST_TMPDIR/nix" "$@"
}

# damage FILE
damage() {
    chmod u+w "$1"
    echo damage >>"$1"
}

@test "store add and hash agree with stock Nix" {
    mkdir -p tree/empty tree/sub
    seq 100000 >"tree/sub/é a"
    printf '#!' >tree/run
    chmod +x tree/run
    ln -s nowhere tree/link
    local command
    for command in "store add tree" "store add tree/link" "store add -n x --hash-algo sha512 tree" \
        "store add --mode flat default.nix" "hash path tree" "hash path --algo md5 --format nix32 tree" \
        "hash file --base16 tree/run" "hash convert --hash-algo sha1 --to nix32 $(printf '%040d' 12)"; do
        # shellcheck disable=SC2086
        assert_equal "$(kiln $command)" "$(nix $command)"
    done
    local fields='map_values({narHash, narSize, ca, references, closureSize})'
    assert_equal "$(kiln path-info --all -S --json | jq -S "$fields")" \
        "$(nix path-info --all -S --json --json-format 1 | jq -S "$fields")"
}

@test "store add prints many paths in the order given, up to the first that fails" {
    head -c 20M /dev/zero >slow
    seq 40 | split -l 1 - quick-
    local file files=(slow slow quick-*) expected
    expected=$(for file in "${files[@]}"; do kiln store add --dry-run "$file"; done)
    assert_equal "$(kiln store add "${files[@]}")" "$expected"
    assert_equal "$(kiln path-info --all | sort)" "$(sort -u <<<"$expected")"
    kiln store verify --all

    run -1 --separate-stderr kiln store add slow absent quick-aa
    assert_equal "$output" "$(head -n 1 <<<"$expected")"
}

@test "store add refuses what the store cannot hold, and keeps nothing of it" {
    mkdir tree
    mkfifo tree/pipe
    run -1 kiln store add tree
    assert_contains "$output" "'tree/pipe' is a device, FIFO or socket"
    touch "two words"
    run -1 kiln store add "two words"
    assert_contains "$output" "--name"
    assert_equal "$(find "$KILN_STORE/nix/store" "$STATE/staging" -mindepth 1)" ""
}

@test "path-info shows closures, sizes and marks" {
    run -1 kiln path-info -f . program
    assert_contains "$output" "is not valid"
    assert_equal "$(kiln path-info -f . program --json | jq -c '[.[]]')" "[null]"
    kiln build -f . program
    assert_equal "$(kiln path-info -r ./result/text | cut -c 45- | xargs)" "library-1.0 plugin program"
    assert_equal "$(kiln path-info -S ./result | cut -f 2 | xargs)" \
        "$(kiln path-info -r --json ./result | jq '[.[].narSize] | add')"
    assert_contains "$(kiln path-info -sh -f . library)" "4.1 KiB"
    assert_contains "$(kiln path-info --derivation ./result)" "-program.drv"
    kiln build -f . other --no-sandbox --no-link
    assert_contains "$(kiln path-info --sigs -f . other)" "ultimate unsandboxed"
    assert_lacks "$(kiln path-info --sigs ./result)" unsandboxed
}

@test "why-depends shows one chain or all, and the files" {
    kiln build -f . program
    names() { kiln why-depends -f . "$@" | sed -E 's|/nix/store/.{33}||g'; }
    assert_equal "$(names program library)" "program
└── library-1.0"
    assert_contains "$(names plugin library --precise)" "    in link: library-1.0/data"
    assert_equal "$(kiln why-depends -f . program library --all --precise --json | jq -c '[.[].files[]] | sort')" \
        '["link","text","text"]'
    run -0 kiln why-depends -f . library program
    assert_contains "$output" "does not depend on"
}

@test "the collector keeps results with their derivations, and takes the rest with its logs" {
    kiln build -f . plugin
    kiln build -f . other --no-link
    assert_equal "$(kiln store gc --print-roots)" "$(pwd -P)/result -> $(out_path plugin)"
    assert_equal "$(kiln store gc --dry-run | cut -c 45- | sort | xargs)" "other other.drv"
    # In one pipe, the summary follows the paths.
    assert_equal "$(kiln store gc --dry-run 2>&1 | cut -c 1-10 | xargs)" "/nix/store /nix/store would dele"
    assert_equal "$(kiln store gc --older-than 1d --json | jq -c .paths)" "[]"
    assert_equal "$(kiln store gc --json | jq '.paths | length')" 2
    assert_equal "$(find "$STATE/log" -name '*other*')" ""
    kiln store verify -r ./result
    rm result
    kiln store gc
    assert_equal "$(find "$KILN_STORE/nix/store" "$STATE/gcroots/auto" -mindepth 1)" ""
}

@test "the collector is not stopped by a root that goes while it looks" {
    kiln build -f . library
    ln -s nowhere "$STATE/gcroots/fleeting"
    ASAN_OPTIONS=detect_leaks=0 strace -fo trace -P fleeting -e inject=%%stat:error=ENOENT kiln store gc
    grep -q INJECTED trace
    kiln store verify ./result
}

@test "a path that cannot be deleted is shown with the chain to its root" {
    kiln build -f . plugin
    run -1 kiln store delete -f . library
    assert_contains "$output" "$(pwd -P)/result"
    assert_contains "$output" "holds $(out_path plugin)"
    assert_contains "$output" "which refers to $(out_path library)"
    rm result
    run -1 kiln store delete -f . library
    assert_contains "$output" "'$(out_path plugin)' refers to it"
    assert_equal "$(kiln store delete -f . plugin -r --dry-run | wc -l)" 2
    kiln store delete -f . library --with-referrers
    assert_not_stored library
    assert_not_stored plugin
}

@test "verify finds damage, and repair builds the paths again" {
    local library plugin
    library=$(built library) plugin=$(built plugin)
    damage "$library/data"
    make_removable "$plugin"
    rm -r "$plugin"
    run -1 --separate-stderr kiln store verify --all --json
    assert_equal "$(jq '.damaged | length' <<<"$output")" 2
    run -1 --separate-stderr kiln store verify --all --no-contents --json
    assert_equal "$(jq -r '.damaged[]' <<<"$output")" "$(out_path plugin)"
    as_ordinary_user kiln store repair
    kiln store verify --all
    assert_equal "$(tail -n 1 "$library/data")" 1000
}

@test "verify names exactly the damaged ones among large paths, which it hashes in pairs" {
    local index paths deep
    for ((index = 0; index < 2 * $(nproc) + 8; index++)); do
        mkdir -p "tree-$index/inner"
        seq "$index" $((60000 + 7919 * (index % 5))) | tee "tree-$index/inner/long" | tail -n 9 >"tree-$index/short"
    done
    # Too deep to be opened by its whole name, but sound.
    deep=$(printf 'd%.0s' {1..250})
    (cd tree-4 && for index in {1..20}; do mkdir "$deep" && cd "$deep"; done && echo text >file)
    mapfile -t paths < <(kiln store add tree-{0..4} && kiln store add tree-*)
    kiln store verify --all

    make_removable
    printf x | dd of="$KILN_STORE${paths[0]}/inner/long" bs=1 seek=200000 conv=notrunc status=none
    echo more >>"$KILN_STORE${paths[1]}/short"
    mkfifo "$KILN_STORE${paths[2]}/inner/pipe"
    rm -r "$KILN_STORE${paths[3]}"
    run -1 --separate-stderr kiln store verify --all --json
    assert_equal "$(jq -r '.damaged[]' <<<"$output")" "$(printf '%s\n' "${paths[@]:0:4}" | LC_ALL=C sort)"
    assert_contains "$stderr" "tree-0' is damaged: it was modified"
    assert_contains "$stderr" "is a device, FIFO or socket"
    assert_contains "$stderr" "tree-3' is damaged: it is missing"
}

@test "a thousand texts are written at once, over leftovers, and again where they are lost" {
    local expression='builtins.genList (n: builtins.toFile "text" (toString n)) 1000' paths
    mapfile -t paths < <(kiln eval --store "$PWD/elsewhere" --json --expr "$expression" | jq -r '.[]')
    kiln store add "$PROJECT/LICENSE"
    mkdir "$KILN_STORE${paths[300]}"
    kiln eval --json --expr "$expression" >/dev/null
    rm -f "$KILN_STORE${paths[10]}" "$KILN_STORE${paths[900]}"
    kiln eval --json --expr "$expression" >/dev/null
    assert_equal "$(cat "${paths[@]/#/$KILN_STORE}")" "$(seq -s '' 0 999)"
    kiln store verify --all
}

@test "repair takes a path from a cache, and verify checks signatures" {
    kiln key generate-secret --key-name test >secret
    kiln build -f . library
    kiln copy --to "file://$PWD/cache?secret-key=$PWD/secret" ./result
    local path key
    path=$(out_path library) key=$(kiln key convert-secret-to-public <secret)
    rm result
    kiln store gc
    export KILN_SUBSTITUTERS=file://$PWD/cache
    kiln build "$path" --trusted-public-keys "$key"
    run -2 kiln store verify --all
    kiln store verify --all --no-trust
    damage result/data
    run -3 kiln store verify --all
    run -1 kiln store repair
    assert_contains "$output" "cannot repair '$path'"
    kiln store repair ./result --trusted-public-keys "$key"
    kiln store verify --all --trusted-public-keys "$key"
    run -2 kiln store verify --all --trusted-public-keys "$key" --sigs-needed 2
}

@test "optimise links equal files and changes no hash" {
    local library plugin
    library=$(built library) plugin=$(built plugin)
    run -0 as_ordinary_user kiln store optimise
    assert_contains "$output" "by linking 1 file"
    [[ $library/data -ef $plugin/copy ]]
    assert_equal "$(stat -c '%a %Y' "$library" "$plugin" | uniq)" "555 1"
    kiln store verify --all
    run -0 kiln store optimise
    assert_contains "$output" "by linking 0 files"
}

@test "one command recovers from a damaged database, and until then nothing is collected" {
    kiln build -f . program
    local before harm database=$STATE/db.sqlite
    before=$(kiln path-info --all --json)
    overwrite() { dd if=/dev/urandom of="$1" bs=4096 seek=2 count=1 conv=notrunc; }
    for harm in rm "truncate -s 0" "truncate -s 5000" shred overwrite; do
        $harm "$database"
        run -1 kiln store gc
        assert_contains "$output" "run 'kiln store repair'"
        kiln store repair
        assert_equal "$(kiln path-info --all --json)" "$before"
    done
}

@test "a store that another program manages is refused" {
    nix store add default.nix
    run -1 kiln store gc --store "$BATS_TEST_TMPDIR/nix"
    assert_contains "$output" "is managed by Nix"
    [[ ! -e $BATS_TEST_TMPDIR/nix/nix/var/kiln ]]
    rm -r "$BATS_TEST_TMPDIR/nix/nix/var"
    run -1 kiln store gc --store "$BATS_TEST_TMPDIR/nix"
    assert_contains "$output" "that kiln did not put there"
    run -1 kiln store repair --store "$BATS_TEST_TMPDIR/nix"
    compgen -G "$BATS_TEST_TMPDIR/nix/nix/store/*-default.nix"
}

@test "a store of format 1 opens and recovers, and a newer one is refused" {
    mkdir "$KILN_STORE"
    tar -xf "$PROJECT/tests/cli/fixtures/store-1.tar.gz" -C "$KILN_STORE"
    local expected
    expected=$(jq -S . "$KILN_STORE/expected.json")
    assert_equal "$(kiln path-info --all --json | jq -S 'del(.[].sandbox)')" "$expected"
    rm "$STATE/db.sqlite"
    kiln store repair
    assert_equal "$(kiln path-info --all --json | jq -S 'del(.[].sandbox)')" "$expected"
    assert_equal "$(kiln store gc --json | jq -r '.paths[]' | cut -c 45-)" garbage
    sqlite3 "$STATE/db.sqlite" 'PRAGMA user_version = 2'
    run -1 kiln store repair
    assert_contains "$output" "has version 2"
}

@test "on NFS the database uses no shared memory, and attributes that stay do no harm" {
    on_nfs() {
        ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e trace=fstatfs,flistxattr,fremovexattr,openat \
            -e inject=fstatfs:poke_exit=@arg2=6969000000000000 -e inject=fremovexattr:error=EPERM kiln "$@"
    }
    mkdir "$KILN_STORE"
    setfacl -m default:user::rwx,default:mask::rwx "$KILN_STORE" || skip "no access lists here"
    on_nfs store add default.nix
    grep -q 'fremovexattr.*INJECTED' trace
    run ! grep -- -shm trace
    assert_equal "$(sqlite3 "$STATE/db.sqlite" 'PRAGMA journal_mode')" delete
    kiln build -f . program
    kiln store verify --all
    assert_equal "$(sqlite3 "$STATE/db.sqlite" 'PRAGMA journal_mode')" delete
}

@test "a home and a project with spaces and accents work, and a moved store keeps its roots" {
    unset KILN_STORE
    export HOME="$HOME/Zoë's home"
    mkdir -p "$HOME/mon projet é"
    mv default.nix "$HOME/mon projet é"
    cd "$HOME/mon projet é"
    as_ordinary_user kiln build -f . program
    assert_contains "$(readlink result)" "$HOME/.local/share/kiln/nix/store/"
    mv "$HOME/.local/share/kiln" "$HOME/moved?"
    assert_equal "$(kiln store gc --store "$HOME/moved?" --json | jq -c .paths)" "[]"
    rm result
    as_ordinary_user kiln store gc --store "$HOME/moved?"
    assert_equal "$(ls -A "$HOME/moved?/nix/store")" ""
}
