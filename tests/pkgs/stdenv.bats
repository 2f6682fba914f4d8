# Phases, dependencies, outputs and the checks on them.
load ../support/common
load ../support/driver
load ../support/packages

setup_file() {
    use_packages
    export PACKAGES=$BATS_TEST_DIRNAME/stdenv
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# fails EXPRESSION MESSAGE
fails() {
    run ! kiln build --no-link --impure --expr "with import $PACKAGES; $1"
    assert_contains "$output" "$2"
}

@test "Make: hello runs, and needs only run-time libraries" {
    run -0 --separate-stderr kiln run -f "$PACKAGES" hello
    assert_equal "$output" "Hello, world!"
    assert_lacks "$(closure "$(package hello)")" gcc-12
}

@test "autotools: libtool, pkg-config and make check work" {
    local root
    root=$(package autotools)
    assert_equal "$(in_store "$root/bin/root")" 9
    assert_contains "$(kiln log "$root")" "PASS: root"
    assert_contains "$(closure "$root")" libzlib
    assert_lacks "$(closure "$root")" prefix
}

@test "CMake: a split library is found, and its headers stay out of the closure" {
    local greet
    greet=$(package foundByCMake)
    assert_equal "$(in_store "$greet/bin/greet")" "good day"
    assert_equal "$(closure "$greet" | grep greeting)" greeting-1.0-lib
    assert_equal "$(closure "$(package 'greeting^dev')" | grep greeting | xargs)" \
        "greeting-1.0 greeting-1.0-dev greeting-1.0-lib"
}

@test "propagated inputs and setup hooks reach a dependent" {
    local greet
    greet=$(package propagated)
    assert_equal "$(in_store "$greet/bin/greet")" "good day"
    assert_equal "$(<"$KILN_STORE$greet/hooked")" hooked
}

@test "a hook runs once, even if its phase calls it" {
    assert_equal "$(xargs <"$KILN_STORE$(package callsItsHooks)")" "before during after"
}

@test "an archive is unpacked and patched, and the date is fixed" {
    assert_equal "$(in_store "$(package patched)/bin/hello")" "Jan  1 1980"
}

@test "a script runs on its run-time inputs" {
    local script
    script=$(package script)
    # shellcheck disable=SC2016 # The dollar sign is the point.
    assert_equal "$(in_store "$script/bin/script")" 'Hello, world! it'\''s $5'
    assert_contains "$(head -n 1 "$KILN_STORE$script/bin/.script-wrapped")" "#!/nix/store/"
}

@test "a list in capitals is exported, and a setup hook sees the package's name" {
    assert_equal "$(xargs <"$KILN_STORE$(package variables)")" "-O1 -g variables"
}

@test "phases can be skipped or be lists, and checks have inputs of their own" {
    assert_equal "$(xargs <"$KILN_STORE$(package skipsPhases --cores 2)")" "cores 1"
    package inSubfolder
}

@test "a phase that cannot do what is asked names the cause" {
    fails 'hello.overrideAttrs { src = builtins.toFile "a.7z" "7z"; }' "through unpackArchives"
    fails 'hello.overrideAttrs { src = builtins.toFile "a.zip" "PK"; }' "Add unzip"
    fails 'hello.overrideAttrs { sourceRoot = "source/sub"; }' "the source has no folder sub"
    fails 'hello.overrideAttrs { configureFlags = [ "--a" ]; }' "no executable ./configure"
    fails 'hello.overrideAttrs { cmakeFlags = [ "-DA=1" ]; }' "nothing reads cmakeFlags; it takes cmake"
    fails 'hello.overrideAttrs { postPatch = "rm Makefile"; }' "has no Makefile"
    fails 'greeting.overrideAttrs { configureFlags = [ "--a" ]; }' "Use cmakeFlags"
    fails 'greeting.overrideAttrs { doCheck = true; }' "No tests were found"
}

@test "outputs take their own patterns first, and dev has all that its files name" {
    local dev
    dev=$(package 'shared^dev')
    [[ -f $KILN_STORE$(package 'shared^static')/lib/libshared.a ]]
    [[ -f $KILN_STORE$dev/share/cmake/shared-config.cmake ]]
    [[ -L $KILN_STORE$(cut -d= -f2 "$KILN_STORE$dev/share/pkgconfig/shared.pc") ]]
    fails 'hello.overrideAttrs { outputs = [ "out" "tools" ]; }' "with toolsFiles"
}

@test "files that were copied from the store can be fixed up" {
    assert_equal "$(in_store "$(package copied)/bin/hello")" "Hello, world!"
}

@test "wrapProgram refuses an option that it does not know" {
    # shellcheck disable=SC2016 # The build expands it.
    fails 'hello.overrideAttrs { postInstall = "wrapProgram $out/bin/hello --sett A b"; }' "not --sett"
}

@test "link-time optimisation is reproducible" {
    package linkTimeOptimised
    package linkTimeOptimised --rebuild
}

@test "a build ignores -march=native, and says so" {
    run -0 --separate-stderr package native -L
    # shellcheck disable=SC2154 # `run` sets it.
    assert_contains "$stderr" "a build ignores -march=native"
    assert_equal "$(xargs <"$KILN_STORE$output")" "-march= x86-64 -mtune= generic"
}

@test "compilers stay out of results" {
    assert_lacks "$(closure "$(package withDebugInformation)")" gcc-12
    run ! package namesCompiler
    assert_contains "$output" gcc-12
}

@test "a library that the closure lacks fails the build, unless it is allowed" {
    run ! package missingLibrary
    assert_contains "$output" "needs libgone.so, which none of its inputs has"
    package allowedToMiss
    run ! package hostLoader
    assert_contains "$output" "runs on the host's loader"
}

@test "the driver's stub serves the link, and reaches no RPATH or closure" {
    local program
    program=$(package needsDriver)
    assert_contains "$(readelf --dynamic "$KILN_STORE$(package usesDriver)/lib/libstart.so")" libcuda.so.1
    assert_lacks "$(rpath "$KILN_STORE$program/bin/needs-driver")" stubs
    assert_contains "$(rpath "$KILN_STORE$program/bin/needs-driver")" /nix/var/kiln/driver/lib
    assert_lacks "$(closure "$program")" cuda
}

@test "programs get the host's driver and its siblings, and no other library of the host" {
    local driver=$BATS_TEST_TMPDIR/driver
    install_driver "$driver"
    MOCK_CUDA_STATUS=42 run -42 kiln run -f "$PACKAGES" needsDriver --driver-path "$driver"
    run -0 --separate-stderr kiln run -f "$PACKAGES" opensHost --driver-path "$driver" -- \
        libcuda.so.1 libnvidia-gpucomp.so.550.54.15 libhostonly.so.1 libsqlite3.so.0
    assert_equal "$output" 1100
}

@test "--rebuild catches nvcc without its wrapper, and says why" {
    run -104 package unwrappedNvcc --rebuild
    assert_contains "$output" tmpxft_
    assert_contains "$output" "use the package set's wrapped nvcc"
}

@test "a package test passes or fails with its command" {
    package passingTest
    run ! package failingTest
    assert_contains "$output" fails
}

@test "a shell has its variables, and the inputs of other packages" {
    local environment
    environment=$KILN_STORE$(package 'shell^out')
    # shellcheck disable=SC2016 # The dollar sign is the point.
    assert_equal "$(jq -c '.variables | [.QUOTED, .PLAIN, .CUDAARCHS]' "$environment")" \
        '["a \"b\"\n\\ $c","1","86"]'
    assert_contains "$(jq .prepend.CPLUS_INCLUDE_PATH "$environment")" greeting-1.0-dev
}

@test "a CUDA project builds by hand in a shell, and the second time does nothing" {
    cd "$BATS_TEST_TMPDIR"
    local develop=(kiln develop -f "$PACKAGES" shell -c)
    "${develop[@]}" cmake -S "$PROJECT/pkgs/examples/cuda-saxpy/src" -B build
    run -0 "${develop[@]}" cmake --build build
    assert_contains "$output" Building
    run -0 "${develop[@]}" cmake --build build
    assert_lacks "$output" Building
    assert_lacks "$output" Linking
    assert_equal "$(cuda_targets build/cuda-saxpy)" sm_86
}

# styled ATTRIBUTE [FLAG...] builds a package of stdenv/nixpkgs.nix.
styled() {
    PACKAGES=$PACKAGES/nixpkgs.nix package "$@"
}

@test "flag arrays, added phases and variables in mixed case reach the build" {
    assert_equal "$(xargs <"$KILN_STORE$(styled flags)")" "1|2 3|4 hash no"
}

@test "substituteInPlace takes text literally, and can insist on a match" {
    cmp "$KILN_STORE$(styled substituted)" <(printf 'one & \\1 &\nfour @other@\n\n')
    run ! styled unsubstituted
    assert_contains "$output" "does not contain: two"
}

@test "wrappers set variables and add arguments" {
    local show
    show=$(styled wrapped)/bin/show
    # shellcheck disable=SC2016 # The dollar sign is the point.
    assert_equal "$(in_store "$show" own)" 'a $b|default|first|last|unset|-x -y own z'
    assert_contains "$(B=b C=c D=d E=e in_store "$show")" "|b|first:c|d:last|unset|"
}

@test "small files can be written and joined" {
    local joined
    joined=$(styled joined)
    assert_equal "$(in_store "$joined/bin/one")" 1
    [[ -L $KILN_STORE$joined/share/two && -f $KILN_STORE$joined/three ]]
}

@test "no installed command keeps the host's interpreter" {
    grep -x '#!/nix/store/.*/bin/m4' "$KILN_STORE$(styled inputScript)/bin/script"
    run ! styled hostScript
    assert_contains "$output" "bin/script would run the host's ruby"
}

@test "each output gets its own files and references, and a cache gets them all" {
    local dev
    dev=$(styled 'split^dev')
    run -7 in_store "$dev/bin/split"
    assert_equal "$(cd "$KILN_STORE$dev"; echo include/*; cat lib/pkgconfig/*)" $'include/a.h include/b.h\nLibs: -lsplit'
    [[ -f $KILN_STORE$(styled 'split^man')/share/man/man1/split.1 ]]
    assert_contains "$(readelf -S "$KILN_STORE$(styled 'split^debug')"/lib/debug/.build-id/*/*.debug 2>&1)" .debug_info
    assert_lacks "$(closure "$(styled 'split^lib')")" zlib

    kiln copy -f "$PACKAGES/nixpkgs.nix" split --to "file://$BATS_TEST_TMPDIR/cache?compression=none"
    grep -qx "StorePath: $dev" "$BATS_TEST_TMPDIR"/cache/*.narinfo
}

@test "every missing library is named at once, with the advice that fits it" {
    run ! styled lacksTwo
    assert_contains "$output" "needs libgone.so, which none of its inputs has. Add its package"
    assert_contains "$output" "needs libmade.so, which none of its inputs has. The build made it"
}

@test "after CMake, commands start in the folder that has the files which they name" {
    assert_equal "$(cd "$KILN_STORE$(styled inBuildFolder)"; echo *; cat made)" $'CMakeLists.txt made\nbuilt'
}

@test "a shell in a failed build has its folder, variables and phases, in either sandbox" {
    local kind
    for kind in namespaces traced; do
        # shellcheck disable=SC2016 # That shell expands these.
        run -100 styled breaks --shell-on-failure --sandbox-kind $kind \
            <<<'echo "in $PWD, $note"; retry; echo "status $?"; echo mended >needed; resume; echo "$(cat $out/*) at last"'
        assert_contains "$output" "The phase build failed here"
        assert_contains "$output" "in /build/source, kept"
        assert_contains "$output" "status 2"
        assert_contains "$output" "mended at last"
    done
}

@test "init beside CMake writes a package that builds, whatever an earlier build has left" {
    mkdir -p "$BATS_TEST_TMPDIR/my project/build" && cd "$BATS_TEST_TMPDIR/my project"
    printf '%s\r\n' $'\xef\xbb\xbfcmake_minimum_required(VERSION 3.20)' '# find_package(MPI)' \
        'PROJECT ("shown" VERSION 2.1 LANGUAGES C)' 'add_executable(show main.c)' >CMakeLists.txt
    echo 'int puts(const char *); int main(void) { puts("cmake"); }' >main.c
    echo 'CMAKE_HOME_DIRECTORY:INTERNAL=/elsewhere' >build/CMakeCache.txt
    kiln init
    assert_equal "$(kiln run)" cmake
    local path
    path=$(kiln eval --raw default.outPath)
    assert_equal "${path#*-}" shown-2.1
    touch build/more
    assert_equal "$(kiln eval --raw default.outPath)" "$path"
}
