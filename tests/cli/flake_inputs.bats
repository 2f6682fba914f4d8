#!/usr/bin/env bats
# The inputs of flakes: where they come from, and their locks.

load ../support/common
load ../support/web
load flakes/flakes

setup() {
    start_flakes
    flake forge/me/tool '' 'version = 1;'
    commit forge/me/tool
    REV=$(git -C forge/me/tool rev-parse HEAD)
    TOOL=$PWD/forge/me/tool
}

teardown() {
    stop_web
    make_removable
}

serve_forge() {
    make_certificate forge DNS:localhost
    python3 -B "$BATS_TEST_DIRNAME/flakes/forge.py" "$PWD/forge" forge.pem forge.key >port 3>&- &
    WEB_PROCESSES+=($!)
    wait_until test -s port
    https_proxy=http://127.0.0.1:$(<port)
    export https_proxy {,NIX_}SSL_CERT_FILE="$PWD/forge.pem"
    unset no_proxy NO_PROXY
}

@test "every kind of input gets Nix's lock and Nix's value" {
    serve_web
    serve_forge
    git -C "$TOOL" branch a/b
    git -C "$TOOL" tag --annotate --message=one v1
    git clone --quiet --bare "$TOOL" web/tool.git
    git -C web/tool.git update-server-info
    git -C "$TOOL" archive --prefix=top/sub/ -o "$PWD/web/tool.tar.gz" HEAD
    git -C "$TOOL" archive -o "$PWD/web/bare.zip" HEAD
    flake plain '' ''
    flake user/sub '' ''
    flake user "
        github.url = \"github:me/tool?host=localhost\";
        branch.url = \"github:me/tool/a/b?host=localhost\";
        gitlab.url = \"gitlab:me/tool/v1?host=localhost\";
        sourcehut.url = \"sourcehut:~me/tool?host=localhost\";
        moving.url = \"https://localhost/latest/me/tool/main.tar.gz\";
        tarball.url = \"$WEB/tool.tar.gz?dir=sub\";
        zip = { url = \"$WEB/bare.zip\"; flake = false; };
        file = { url = \"$WEB/tool.git/HEAD\"; flake = false; };
        remote.url = \"git+$WEB/tool.git\";
        pinned.url = \"git+$WEB/tool.git?rev=$REV\";
        local = { type = \"git\"; url = \"$TOOL\"; ref = \"a/b\"; shallow = true; };
        path.url = \"$PWD/plain\";
        relative.url = ./sub;
        alias.follows = \"gitlab\";" 'all = removeAttrs inputs [ "self" "relative" ];'
    same_lock user
    same eval --json ./user#all --apply "$DESCRIBE"
    # From the lock alone, each is fetched again.
    assert_equal "$(XDG_CACHE_HOME=$PWD/cache kiln eval --store "$PWD/empty" --json ./user#all --apply "$DESCRIBE")" \
        "$(nix eval --json ./user#all --apply "$DESCRIBE")"
}

@test "a forge's branch is remembered for a while, and a token opens a private repository" {
    serve_forge
    local kind
    cp -r forge/me forge/private
    for kind in github gitlab; do
        run -1 kiln eval "$kind:private/tool?host=localhost#version"
        assert_contains "$output" access-tokens
        assert_equal "$(kiln eval "$kind:private/tool?host=localhost#version" \
            --access-tokens 'localhost=wrong localhost/private=PAT:secret')" 1
    done
    run -1 kiln eval 'gitlab:me/tool/absent?host=localhost#version'
    assert_contains "$output" "no branch or tag 'absent'"
    assert_equal "$(kiln eval 'github:me/tool?host=localhost#version')" 1
    flake "$TOOL" '' 'version = 2;'
    commit "$TOOL"
    assert_equal "$(kiln eval 'github:me/tool?host=localhost#version')" 1
    assert_equal "$(kiln eval --refresh 'github:me/tool?host=localhost#version')" 2
    assert_equal "$(kiln eval --offline --tarball-ttl 0 'github:me/tool?host=localhost#version')" 2
}

@test "an input is fetched only when used, from the store or a cache first, and is checked" {
    serve_web
    git -C "$TOOL" archive -o "$PWD/web/tool.tar" HEAD
    flake user "tool.url = \"$WEB/tool.tar\";" 'alone = 0; inherit (inputs.tool) version; path = toString inputs.tool;'
    kiln flake lock ./user
    kiln copy --to "file://$PWD/cache" "$(kiln eval --raw ./user#path)"
    behave
    assert_equal "$(kiln eval ./user#version)" 1
    assert_equal "$(kiln eval --store "$PWD/one" ./user#alone)" 0
    assert_equal "$(kiln eval --store "$PWD/one" --substituters "file://$PWD/cache" ./user#version)" 1
    assert_requests GET 0
    flake "$TOOL" '' 'version = 2;'
    tar -cf web/tool.tar -C "$TOOL" flake.nix
    run -1 kiln eval --store "$PWD/two" ./user#version
    assert_contains "$output" "hash mismatch"
    kiln flake update --flake ./user tool
    assert_equal "$(kiln eval ./user#version)" 2
}

@test "locks of versions 5 and 6 are read, and left as they are" {
    flake user "tool.url = \"git+file://$TOOL\"; same.follows = \"tool\";" 'all = removeAttrs inputs [ "self" ];'
    kiln flake lock ./user
    mv user/flake.lock seven
    flake "$TOOL" '' ''
    commit "$TOOL"
    local change
    for change in '.version = 6' \
        '.version = 5 | .nodes.tool |= (.info = (.locked | {narHash, lastModified}) | del(.locked.narHash, .locked.lastModified))'; do
        jq "$change" seven | sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' | tee before >user/flake.lock
        assert_contains "$(kiln eval --json ./user#all --apply "$DESCRIBE")" "$REV"
        cmp before user/flake.lock
        same eval --json ./user#all --apply "$DESCRIBE"
    done
}

@test "a damaged lock is named, and never overwritten" {
    flake user "tool.url = \"git+file://$TOOL\";" ''
    kiln flake lock ./user
    mv user/flake.lock sound
    local change
    for change in '.version = 8' '.nodes.tool.inputs.again = "tool"' '.nodes.root.inputs.tool = "absent"' \
        'del(.nodes.tool.locked | .rev, .narHash)' '.nodes.tool.locked.rev = "--upload-pack=x"' '[]'; do
        jq "$change" sound | tee before >user/flake.lock
        run -1 kiln flake lock ./user
        assert_contains "$output" "cannot read '$PWD/user/flake.lock'"
        cmp before user/flake.lock
    done
    # Each level doubles the inputs.
    jq '.nodes.tool as $tool | .nodes.root.inputs.tool = "0" | .nodes["40"] = $tool |
        reduce range(40) as $i (.; .nodes["\($i)"] = $tool + {inputs: {a: "\($i + 1)", b: "\($i + 1)"}})' \
        sound >user/flake.lock
    run -1 kiln flake lock ./user
    assert_contains "$output" "more than 100000 inputs"
}

@test "a new lock is written and tracked, unless a flag or an override says otherwise" {
    flake user "tool.url = \"git+file://$TOOL\";" 'inherit (inputs.tool) version;'
    flake other '' 'version = 3;'
    commit user
    cd user
    run -1 kiln eval --no-update-lock-file .#version
    assert_contains "$output" "kiln flake lock"
    run -1 kiln eval "git+file://$PWD?ref=main#version"
    assert_contains "$output" --no-write-lock-file
    assert_equal "$(kiln eval --no-write-lock-file .#version)" 1
    assert_equal "$(kiln eval --override-input tool ../other .#version)" 3
    echo >>"$TOOL/flake.nix"
    run -1 kiln flake lock
    assert_contains "$output" "uncommitted changes"
    [[ ! -e flake.lock ]]
    commit "$TOOL"
    assert_equal "$(kiln eval .#version)" 1
    assert_equal "$(git status --short)" " A flake.lock"

    git rm --quiet --cached flake.lock
    flake "$TOOL" '' 'version = 2;'
    commit "$TOOL"
    run -0 kiln eval .#version
    assert_contains "$output" "'git add' it"
    assert_equal "${lines[-1]}" 1
}

@test "faulty declarations are explained" {
    local pair
    for pair in 'a.follows = "b"; b.follows = "a";|in a circle' 'a.follows = "b";|no such input' \
        'a.url = "path:../..";|out of the flake' 'a.url = "./.";|among its own inputs' \
        "a.url = \"path:$PWD/forge\";|flake = false" 'a = { url = "./."; dir = "b"; };|in the URL'; do
        flake user "${pair%|*}" ''
        run -1 kiln flake lock ./user
        assert_contains "$output" "${pair#*|}"
    done
}

@test "fetchTree and getFlake give Nix's values" {
    git -C "$TOOL" archive --prefix=top/ -o "$PWD/tool.tgz" HEAD
    cat >values.nix <<NIX
map (tree: removeAttrs tree [ "outPath" "sourceInfo" ] // { path = tree.outPath; }) [
  (fetchTree "git+file://$TOOL") (fetchTree { type = "git"; url = $TOOL; rev = "$REV"; })
  (fetchTree "file://$PWD/tool.tgz") (fetchTree { type = "file"; url = "file://$PWD/tool.tgz"; })
  (fetchTree { type = "path"; path = ./forge/me; revCount = 3; })
  (builtins.getFlake "git+file://$TOOL?rev=$REV") (builtins.getFlake "$TOOL")
]
NIX
    same eval --impure --json -f values.nix
    assert_equal "$(kiln eval --pure-eval --expr "(builtins.getFlake \"git+file://$TOOL?rev=$REV\").version")" 1
}

@test "fetchTree takes a revision from the store, and fetches only to tell its date" {
    local hash tree
    hash=$(kiln eval --raw --expr "(fetchTree \"git+file://$TOOL\").narHash")
    tree="fetchTree { type = \"github\"; host = \"localhost\"; owner = \"me\"; repo = \"tool\";
        rev = \"$REV\"; narHash = \"$hash\"; }"
    assert_equal "$(kiln eval --offline --json --expr "builtins.readDir ($tree)")" '{"flake.nix":"regular"}'
    serve_forge
    same eval --expr "($tree).lastModifiedDate"
}

@test "fetchMercurial gives the files of a changeset" {
    hg init repository && echo one >repository/file
    hg --cwd repository commit --quiet --addremove --message=one
    echo two >repository/untracked
    assert_equal "$(kiln eval --json --expr 'builtins.readDir (fetchMercurial ./repository)')" '{"file":"regular"}'
}

@test "a flake can ask for its own submodules" {
    flake user 'self.submodules = true;' 'files = builtins.readDir ./vendored; path = inputs.self.outPath;'
    git init --quiet user
    git -C user -c protocol.file.allow=always submodule --quiet add "$TOOL" vendored
    commit user
    assert_equal "$(kiln eval --json ./user#files)" '{"flake.nix":"regular"}'
    same eval --raw ./user#path
}
