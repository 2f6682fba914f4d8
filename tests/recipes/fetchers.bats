# The fetchers of nixpkgs' vocabulary that download in a build, and its rarer helpers.
# shellcheck disable=SC2016 # Builds expand their own variables.
load ../support/common
load ../support/builds
load ../support/packages

setup_file() { use_packages; }
teardown_file() { make_removable "$BATS_FILE_TMPDIR"; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir served
    serve_folder served
}

teardown() { stop_serving; }

made() {
    kiln build --no-link --print-out-paths --impure --expr "with import $PROJECT/pkgs { }; $1"
}

@test "fetchzip has the hash of the tree, whatever the archive" {
    local file hash
    mkdir top && echo "$BATS_TEST_TMPDIR" >top/file
    hash=$(kiln hash path top)
    tar -czf served/top.tar.gz top
    python3 -m zipfile -c served/top.zip top
    for file in "$SERVER_URL"/top.{tar.gz,zip} "file://$PWD/served/top.tar.gz"; do
        cmp top/file "$KILN_STORE$(made "runCommand \"copy\" { } \"cp \${fetchzip { name = \"by-${file:0:4}${file##*.}\";
            url = \"$file\"; hash = \"$hash\"; }}/file \$out\"")"
    done
}

@test "fetchFromGitHub asks for the archive of a tag" {
    assert_equal "$(kiln eval --raw --impure --expr "((import $PROJECT/pkgs { }).fetchFromGitHub {
        githubBase = \"forge.invalid\"; owner = \"a\"; repo = \"b\"; tag = \"v1\"; hash = \"\"; }).url")" \
        https://forge.invalid/a/b/archive/refs/tags/v1.tar.gz
}

@test "fetchgit takes a tag, and checks the hash" {
    mkdir tree && echo "$BATS_TEST_TMPDIR" >tree/file
    local source hash
    hash=$(kiln hash path tree)
    (cd tree && git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm one && git tag v1)
    source="url = \"file://$PWD/tree\"; tag = \"v1\";"
    cmp tree/file "$KILN_STORE$(made "runCommand \"copy\" { src = fetchgit { $source hash = \"$hash\"; }; } \"cp \$src/file \$out\"")"
    run ! made "runTest \"wrong\" { src = fetchgit { $source hash = \"\"; }; } \"\""
    assert_contains "$output" "$hash"
}

@test "fetchpatch keeps the chosen files' hunks, and refuses what it would lose" {
    printf '%s\n' 'Subject: a change' '---' 'diff --git a/z.c b/z.c' 'index 12..34' '--- a/z.c' '+++ b/z.c' \
        '@@ -1 +1 @@ main()' '--- old' '+new' '--- a/NEWS' '+++ b/NEWS' '@@ -0,0 +1 @@' '+news' '-- ' 2.43 >served/change
    printf '%s\n' '--- a/z.c' '+++ b/z.c' '@@ -1 +1 @@' '--- old' '+new' >expected
    made "fetchpatch { url = \"$SERVER_URL/change\"; excludes = [ \"N*\" ]; hash = \"$(kiln hash file expected)\"; }"
    echo 'rename from z.c' >>served/change
    run ! made "fetchpatch { url = \"$SERVER_URL/change\"; hash = lib.fakeHash; }"
    assert_contains "$output" "renames or copies"
}

@test "autoPatchelfHook makes a program for the host's loader run from the store" {
    made 'runCommand "foreign" { nativeBuildInputs = [ autoPatchelfHook ]; buildInputs = [ zlib ]; postFixup = "$out/bin/a"; }
        "mkdir -p $out/bin; echo \"int main() { zlibVersion(); }\" | cc -w -x c - -lz -o $out/bin/a
        patchelf --remove-rpath --set-interpreter /lib64/ld-linux-x86-64.so.2 $out/bin/a"'
}

@test "patchShebangs, replaceVars, writeShellApplication and completions" {
    made 'runTest "helpers" { nativeBuildInputs = [ perl ]; } "
        printf \"#!/usr/local/bin/perl -w\\nprint 1\" >script; chmod +x script; patchShebangs .; [[ $(./script) == 1 ]]
        [[ $(<${replaceVars (builtins.toFile "in" "@a@") { a = "b & c"; }}) == \"b & c\" ]]
        ${lib.getExe (writeShellApplication { name = "app"; runtimeInputs = [ examples.hello ]; text = "hello"; })}
        installShellCompletion --cmd app --zsh script; test -f $out/share/zsh/site-functions/_app"'
}
