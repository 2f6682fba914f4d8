load ../support/common
load ../support/web
load ../cli/flakes/flakes

setup() { start_flakes; }

teardown() {
    stop_web
    make_removable
}

@test "Mercurial repositories give Nix's values and Nix's lock" {
    flake clean '' ''
    hg init clean && mkdir clean/deep && echo one >clean/deep/file
    hg --cwd clean commit --quiet --addremove --message=one
    cp -r clean dirty && echo two | tee dirty/{deep/file,untracked}
    same eval --impure --json --expr "map (tree: removeAttrs tree [ \"outPath\" ] // { path = tree.outPath; }) [
        (fetchMercurial ./clean) (fetchMercurial { url = ./clean; rev = \"default\"; name = \"named\"; })
        (fetchMercurial ./dirty) (fetchTree \"hg+file://$PWD/dirty\") ]"
    flake user "tool.url = \"hg+file://$PWD/clean\";" ''
    same_lock user
    run -1 kiln eval --expr 'fetchMercurial { url = ./clean; rev = "all()"; }'
    assert_contains "$output" "unknown revision"
}

@test "a Mercurial server's changeset is mirrored, and then needs no server" {
    hg init served && echo one >served/file
    hg --cwd served commit --quiet --addremove --message=one
    hg --cwd served serve --address 127.0.0.1 --port 0 --print-url >url 3>&- &
    WEB_PROCESSES+=($!)
    wait_until test -s url
    local fetch
    fetch="fetchMercurial { url = \"$(head -n 1 url)\"; rev = \"$(hg --cwd served log -T '{node}')\"; }"
    same eval --raw --expr "($fetch).outPath"
    assert_equal "$(kiln eval --offline --store "$PWD/other" --raw --expr "builtins.readFile \"\${$fetch}/file\"")" one
}
