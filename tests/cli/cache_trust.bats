#!/usr/bin/env bats
# Keys, signatures, refusals and rebuilders.
# shellcheck disable=SC2016,SC2030,SC2031 # Nix code has dollars; each test has its own variables

load ../support/common
load ../support/builds
load ../support/caches

setup() {
    isolate
    trust ada
    CACHE=file://$PWD/cache
    export KILN_SUBSTITUTERS=$CACHE
}

teardown() {
    make_removable
}

# assert_refused REASON [FLAG...] checks both ways in which $LIBRARY could enter the store.
assert_refused() {
    run ! kiln build "$LIBRARY" "${@:2}"
    assert_contains "$output" "$1"
    run ! kiln copy --from "$CACHE" "$APPLICATION" "${@:2}"
    assert_contains "$output" "cannot copy"
    assert_absent "$LIBRARY"
    assert_absent "$APPLICATION"
}

# alter SED-SCRIPT publishes afresh, and edits $LIBRARY's narinfo.
alter() {
    rm -rf cache
    publish "$CACHE?compression=none"
    sed -i "$1" "$(narinfo cache "$LIBRARY")"
}

# attest KEY ATTRIBUTE [FLAG...] works in that rebuilder's own store.
attest() {
    kiln attest --store "$PWD/$1" --quiet --cache "$CACHE" --key-file "$KEYS/$1" -f "$RECIPES" "${@:2}"
}

signers() {
    sed -n 's/^Sig: \(.*\):.*/\1/p' "$(narinfo "${2:-cache}" "$1")" | xargs
}

@test "unsigned paths are refused, unless the user says otherwise" {
    run -0 kiln copy --store "$ORIGIN" --to "$CACHE" "$APPLICATION"
    assert_contains "$output" "2 of the paths went unsigned"
    assert_refused "it is not signed"
    kiln copy --from "$CACHE" "$APPLICATION" --no-check-sigs
    kiln build "$APPLICATION" --store second --substituters "$CACHE?trusted=true"
    kiln build "$APPLICATION" --store third --no-require-sigs
}

@test "a foreign key is refused, under any name" {
    publish "$CACHE"
    trust bob
    assert_refused "it is signed by 'ada', not among the trusted-public-keys"
    assert_refused "a wrong signature by 'ada'" --trusted-public-keys "$(sed s/^bob/ada/ "$KEYS/bob.public")"
}

@test "an altered narinfo is refused" {
    alter "s,^References:.*,References: ${APPLICATION##*/},"
    assert_refused "a wrong signature by 'ada'"
    alter 's/^NarSize: /&1/'
    assert_refused "a wrong signature by 'ada'"
    cp "$(narinfo cache "$APPLICATION")" "$(narinfo cache "$LIBRARY")"
    assert_refused "its narinfo describes another path"
}

@test "references that form a cycle are refused, even unsigned" {
    alter "s,^References:.*,References: ${APPLICATION##*/},"
    assert_refused "its references form a cycle" --no-require-sigs
}

@test "an altered .drv file explains nothing" {
    publish "$CACHE" --with-derivations
    sed -i s/plain/bland/ cache/derivations/*.drv
    FLAVOUR=spicy run kiln why-rebuild -f "$RECIPES" application
    assert_contains "$output" "it was altered"
    assert_lacks "$output" bland
}

@test "an archive's URL cannot leave the cache" {
    alter 's,^URL: ,&../cache/,'
    assert_refused "it leads outside the cache"
    alter "s,^URL: ,&$CACHE/,"
    assert_refused "it leads outside the cache"
}

@test "an altered archive is refused" {
    alter ''
    sed -i s/^8$/9/ "$(archive cache "$LIBRARY")"
    assert_refused "its archive was altered: expected the hash sha256-"
    alter 's/^NarSize: .*/NarSize: 500000/'
    assert_refused "its archive is larger than its narinfo says" --no-require-sigs
}

@test "a content address is checked, not believed" {
    echo genuine >file && echo forged! >other
    local path forged
    path=$(kiln store add --store theirs --mode flat file)
    forged=$(kiln store add --store theirs --mode flat other)
    kiln copy --store theirs --to "$CACHE" --all
    kiln build "$path" --store honest
    { grep -E '^(StorePath|CA):' "$(narinfo cache "$path")" &&
        grep -Ev '^(StorePath|CA):' "$(narinfo cache "$forged")"; } >mixed
    mv mixed "$(narinfo cache "$path")"
    run ! kiln build "$path"
    assert_contains "$output" "but its path stands for"
    assert_absent "$path"

    alter "/^Sig/d; \$a CA: fixed:r:$(kiln hash path --base32 "$ORIGIN$LIBRARY" | sed s/^/sha256:/)"
    assert_refused "it is not signed"
}

@test "what was built without the sandbox is not signed unless asked" {
    local path
    path=$(kiln build --no-sandbox --store "$PWD/loose" --print-out-paths --expr \
        'derivation { name = "loose"; system = builtins.currentSystem; builder = "/bin/sh";
            args = [ "-c" "echo >$out" ]; }')
    run -0 kiln copy --store loose --to "$CACHE?secret-key=$KEYS/ada" "$path"
    assert_contains "$output" "not signing '$path'"
    run ! kiln build "$path"
    assert_contains "$output" "having been built without the sandbox"
    run -0 kiln store sign --store loose --key-file "$KEYS/ada" "$path"
    assert_contains "$output" "not signing '$path'"
    kiln copy --store loose --to "$CACHE?secret-key=$KEYS/ada" "$path" --sign-unsandboxed
    kiln build "$path"
}

@test "store sign records signatures, which copies carry" {
    kiln copy --from "$ORIGIN" --no-check-sigs "$APPLICATION"
    kiln store sign --key-file "$KEYS/ada" --recursive "$APPLICATION"
    kiln store sign --key-file "$KEYS/bob" "$APPLICATION"
    kiln copy --to "$CACHE" "$APPLICATION"
    assert_equal "$(signers "$APPLICATION"), $(signers "$LIBRARY")" "ada bob, ada"
    kiln build "$APPLICATION" --store second
}

@test "a rebuilder's signature satisfies --signatures-needed 2" {
    publish "$CACHE"
    trust ada bob
    assert_refused "it is vouched for by 'ada', but 2 different keys are needed" --signatures-needed 2
    echo "Note: kept" >>"$(narinfo cache "$LIBRARY")"
    run -0 attest bob application
    assert_equal "$output" "agrees  $LIBRARY"$'\n'"agrees  $APPLICATION"
    attest bob application
    assert_equal "$(signers "$LIBRARY")" "ada bob"
    grep -q "Note: kept" "$(narinfo cache "$LIBRARY")"
    kiln build "$APPLICATION" --signatures-needed 2
    assert_arrived
}

@test "one key does not count twice" {
    sed s/^ada/twin/ "$KEYS/ada" >twin
    publish "$CACHE?secret-key=twin"
    assert_equal "$(signers "$LIBRARY")" "ada twin"
    assert_refused "2 different keys are needed" --signatures-needed 2 \
        --extra-trusted-public-keys "$(kiln key convert-secret-to-public <twin)"
}

@test "signatures add up across caches" {
    publish "$CACHE"
    trust ada bob
    attest bob application --to "file://$PWD/own"
    assert_equal "$(signers "$LIBRARY"), $(signers "$LIBRARY" own)" "ada, bob"
    kiln build "$APPLICATION" --signatures-needed 2 --extra-substituters "file://$PWD/own"
}

@test "a rebuilder reports a difference, and signs only the rest" {
    local path
    kiln copy --store "$ORIGIN" --to "$CACHE?secret-key=$KEYS/ada" -f "$RECIPES" unsteady library
    path=$(kiln eval -f "$RECIPES" --raw unsteady.outPath)
    run -104 attest bob unsteady library
    assert_contains "$output" "differs $path"
    assert_contains "$output" "id"
    assert_equal "$(signers "$path"), $(signers "$LIBRARY")" "ada, ada bob"
    run -104 --separate-stderr attest bob unsteady --json
    assert_equal "$(jq -r ".\"$path\" | [.verdict, .narHash != .cacheNarHash] | join(\" \")" <<<"$output")" "differs true"

    # Two signatures on different bits do not add up.
    trust ada bob
    kiln copy --store bob --to "file://$PWD/own?secret-key=$KEYS/bob" "$path"
    run ! kiln build "$path" --signatures-needed 2 --extra-substituters "file://$PWD/own"
}

@test "having downloaded a path is no ground for vouching for it" {
    kiln copy --store "$ORIGIN" --to "$CACHE?secret-key=$KEYS/ada" -f "$RECIPES" unsteady application
    kiln build --store bob -f "$RECIPES" unsteady application --max-jobs 0
    kiln copy --store bob --to "$CACHE?secret-key=$KEYS/bob" "$APPLICATION"
    run -104 attest bob unsteady application
    assert_equal "$(cat cache/*.narinfo | count_lines Sig:.bob)" 0
    attest bob application
    assert_equal "$(signers "$LIBRARY")" "ada bob"
}

@test "a rebuilder does not vouch for references that its own build lacks" {
    alter "s,^References:.*,References: ${LIBRARY##*/},"
    kiln build --store bob -f "$RECIPES" library --max-jobs 0 --no-require-sigs
    run -104 attest bob library
    assert_contains "$output" "only the first refers to $LIBRARY"
    assert_equal "$(signers "$LIBRARY")" ada
}

@test "a rebuilder signs nothing that rests on a build without the sandbox" {
    packages <<'NIX'
loose = make "loose" { } "if test -e ${toString ./.}; then echo host; fi >$out";
user = make "user" { } "cat ${loose} >$out";
NIX
    kiln build --store bob -f . loose --no-sandbox
    kiln copy --store bob --to "$CACHE" -f . user
    RECIPES=. run -104 attest bob user
    assert_equal "$(signers "$(out_path user)")" ""
}

@test "repair does not believe the deriver that a cache names" {
    local other
    other=$(kiln instantiate "$RECIPES" -A unsteady)
    alter "s,^Deriver:.*,Deriver: ${other##*/},"
    kiln build "$LIBRARY"
    chmod u+w result/table && echo damage >>result/table
    run -1 kiln store repair --no-substitute
    assert_contains "$output" "cannot repair '$LIBRARY'"
    assert_lacks "$output" "building"
}

@test "keys are read as users save them, and never shown" {
    printf '\xef\xbb\xbf %s\r\n\r\n' "$(<"$KEYS/ada")" >saved
    assert_equal "$(kiln key convert-secret-to-public <saved)" "$(<"$KEYS/ada.public")"
    iconv -t UTF-16 "$KEYS/ada" >wide
    run ! kiln key convert-secret-to-public <wide
    assert_contains "$output" UTF-16
    run ! kiln key convert-secret-to-public <"$KEYS/ada.public"
    assert_contains "$output" "is a public key"

    local secret
    secret=$(<"$KEYS/ada")
    run ! kiln build "$LIBRARY" --trusted-public-keys "$secret"
    assert_contains "$output" "'ada' is a secret key"
    assert_lacks "$output" "${secret:4:20}"
    run ! publish "$CACHE?secret-key=$secret"
    assert_lacks "$output" "${secret:4:20}"
    run ! kiln key generate-secret --key-name a:b
    assert_contains "$output" "no colon"
}
