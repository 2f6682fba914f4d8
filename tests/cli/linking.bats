# Real folders and linked prefixes, of small archives that hold no working program.
# shellcheck disable=SC2016 # Nix and inner shells expand these.
load ../support/common
load ../support/driver

FOLDER=.kiln/envs/default
SITE=$FOLDER/lib/python3.11/site-packages

setup_file() {
    export ARCHIVES=$BATS_FILE_TMPDIR/archives
    mkdir "$ARCHIVES" && cd "$ARCHIVES" || return
    PYTHONPATH=$BATS_TEST_DIRNAME/unpacking python3 -B "$BATS_TEST_DIRNAME/linking/packages.py"
    sha256sum -- * | jq -Rn '[inputs | {(.[66:]): .[:64]}] | add' >../hashes.json
}

setup() {
    isolate
    export KILN_SKIP_SYNC=true
    cp "$BATS_TEST_DIRNAME/linking/support.nix" "$BATS_FILE_TMPDIR/hashes.json" .
}

teardown() {
    make_removable
}

# project BINDINGS
project() {
    printf 'with import ./support.nix { folder = "%s"; hashes = %s; }; rec { %s }\n' \
        "$ARCHIVES" 'builtins.fromJSON (builtins.readFile ./hashes.json)' "$1" >kiln.nix
}

# wants FILE...
wants() {
    project "shell = environment [ $(printf '"%s" ' "$@")];"
}

installs() {
    wants "$@"
    run -0 kiln install
}

# snapshot FOLDER prints each name, type, target and checksum.
snapshot() {
    (cd "$1" && find . -name kiln-meta -prune -o -printf '%p %y %l\n' -type f -exec cksum {} \; | LC_ALL=C sort)
}

elf_paths() {
    readelf --segments --dynamic --wide "$1" | grep -oE '(interpreter: |R(UN)?PATH.*\[)[^]]*' | sed 's/.*[[ ]//' | xargs
}

# Stores and caches hold these outputs under paths that do not depend on kiln's version. If a hash
# here changes, do not update it: keep the builder as it was, and add one with a new name.
@test "the outputs of archive-1 and link-1 never change" {
    project 'conda = unpacked "tool.conda.tar"; wheel = unpacked "module.whl"; debian = unpacked "fast.deb";
        prefix = inStore [ "base.conda.tar" "tool.conda.tar" "module.whl" "graphics.whl" "libc.deb"
            "utility.deb" "fast.deb" "slow.deb" ];'
    local name hashes=
    for name in conda wheel debian prefix; do
        hashes+="$name $(kiln hash path "$KILN_STORE$(kiln build "$name" --quiet --no-link --print-out-paths)")"$'\n'
    done
    assert_equal "${hashes%$'\n'}" "$(<"$BATS_TEST_DIRNAME/linking/golden")"
}

@test "an archive's path depends on the archive alone, which is checked and not kept" {
    project 'near = unpacked "six1.whl";
        at = url: sha256: (import <kiln> { }).unpackedArchive { kind = "wheel";
            src = (import <kiln> { }).fetchurl { inherit url sha256; }; };
        far = at "file:///absent/six1.whl" (download "six1.whl").outputHash;
        wrong = at (download "six1.whl").url (download "six2.whl").outputHash;
        archive = download "six1.whl";'
    assert_equal "$(kiln eval --raw near.outPath)" "$(kiln eval --raw far.outPath)"
    run -102 kiln build wrong --no-link
    assert_contains "$output" "hash mismatch"
    kiln build near --no-link
    assert_equal "$(kiln path-info --all | count_lines '\.whl$')" 0
    # One that the store has anyway is not downloaded again.
    kiln store gc
    kiln build archive
    kiln build far --no-link
}

@test "a wheel unpacks as unzip would have it, and a damaged one is refused" {
    project 'wheel = unpacked "deflated.whl";'
    kiln build wheel
    python3 -m zipfile -e "$ARCHIVES/deflated.whl" expected
    diff -r --exclude .kiln-files expected result/
    sed 's/version = 1/version = 7/' "$ARCHIVES/six1.whl" >damaged.whl
    run ! kiln build --impure --expr "with import <kiln> { }; unpackedArchive { kind = \"wheel\";
        src = fetchurl { url = \"file://$PWD/damaged.whl\"; sha256 = \"$(kiln hash file damaged.whl)\"; }; }"
    assert_contains "$output" "damaged, at 'six.py'"
}

@test "packages share one prefix, and the files that name it are rewritten" {
    installs base.conda.tar tool.conda.tar module.whl
    local prefix=$PWD/$FOLDER
    assert_equal "$(<"$FOLDER/bin/script")" "#!$prefix/bin/python -u"$'\n'"print('$prefix/etc/tool.conf')"
    assert_equal "$(strings "$FOLDER/bin/tool" | grep /share/)" "$prefix/share/base/data:$prefix/etc"
    assert_equal "$(stat -c %s "$FOLDER/bin/tool")" "$(stat -c %s "$FOLDER/libexec/twin")"
    assert_equal "$(head -qn 1 "$FOLDER"/bin/{made,shipped,tool-cli} | uniq)" "#!$prefix/bin/python"
    [[ -x $FOLDER/bin/shipped && -f $FOLDER/lib/libbase.so && -f $SITE/module/native.so ]]
    # b.py was rewritten, so its bytecode is stale.
    assert_equal "$(ls "$SITE/tool/__pycache__")" a.cpython-311.pyc
    git init --quiet
    assert_lacks "$(git status --short)" .kiln
}

@test "a script starts in a folder with a space" {
    mkdir 'my project' && mv support.nix hashes.json 'my project' && cd 'my project'
    installs base.conda.tar tool.conda.tar other.tar
    assert_equal "$(env -i "$FOLDER/bin/greet")" "hello $FOLDER/bin/greet"
    rm "$FOLDER/bin/python" && ln -s /usr/bin/python3 "$FOLDER/bin/python"
    assert_equal "$("$FOLDER/bin/script")" "$PWD/$FOLDER/etc/tool.conf"
    mkdir ../a:b && cp ./*.* ../a:b && cd ../a:b
    run ! kiln install
    assert_contains "$output" "--environments-dir"
}

@test "activation scripts run once, the user's variables win, and post-link scripts are named" {
    installs settings.conda.tar
    assert_contains "$output" "the post-link script of settings is not run"
    run -0 kiln develop -c sh -c 'echo "$JAVA_HOME $FROM_FILE $CHOSEN ${PATH%%:*}"'
    assert_equal "$output" "$PWD/$FOLDER/jvm yes user $PWD/$FOLDER/jvm"
    assert_equal "$(eval "$(kiln print-dev-env)" && where)" "$PWD/$FOLDER"
    assert_equal "$(<"$HOME/activations")" x
    assert_equal "$(kiln develop -c env | grep '^_.*JAVA')" _JAVA_OPTIONS=-ea
    [[ ! -e $HOME/post-link-ran ]]
}

@test "the hint for a post-link script runs it, in whichever environment" {
    project 'shell = environment [ ]; environments.other = environment [ "settings.conda.tar" ];'
    eval "$(kiln install other --quiet --json | jq -r '.[0].findings[0].hint | sub("^[^:]*:"; "")')"
    [[ -e $HOME/post-link-ran ]]
}

@test "a Python outside the shell gets the variables that point into its environment" {
    installs settings.conda.tar
    local prefix=$PWD/$FOLDER
    shown() {
        env -i "$@" /usr/bin/python3 -B -c 'import os, runpy, sys
sys.base_prefix = sys.argv[1]
runpy.run_path(sys.argv[2])
print(os.getenv("JAVA_HOME"), os.getenv("CHOSEN"))' "$prefix" "$PROJECT/pkgs/binaries/kiln_activation.py"
    }
    assert_equal "$(shown)" "$prefix/jvm None"
    assert_equal "$(shown JAVA_HOME=/mine CONDA_PREFIX=/other)" "/mine None"
    assert_equal "$(shown JAVA_HOME=/other/jvm CONDA_PREFIX=/other)" "$prefix/jvm None"
    assert_equal "$(shown CONDA_PREFIX="$prefix")" "None None"
}

# A driver that opens a sibling by name as it loads, as NVIDIA's does for its PTX compiler.
install_driver_with_sibling() {
    echo '#include <dlfcn.h>
        void *sibling;
        __attribute__((constructor)) static void start(void) { sibling = dlopen("libnvidia-gpucomp.so.'"$2"'", RTLD_NOW); }' >sibling.c
    install_driver "$1" "$2" sibling.c
}

# Prints which of the mock's libraries are loaded once it has asked for libcuda and for another.
LOADED='import ctypes, contextlib
for name in "libcuda.so.1", "libhostonly.so.1":
    with contextlib.suppress(OSError): ctypes.CDLL(name)
print(*sorted({line.split("/")[-1].strip() for line in open("/proc/self/maps") if "/module-" in line}))'

@test "driver-path gives a folder's programs the driver, and none of the libraries beside it" {
    install_driver_with_sibling module-a 570.1
    install_driver_with_sibling module-b 580.2
    project 'shell = environment [ ]; tasks.load = { folder = "below"; command = "/usr/bin/python3 -c"; };'
    mkdir below
    local a="libcuda.so.570.1 libnvidia-gpucomp.so.570.1"
    assert_equal "$(kiln develop --driver-path module-a -c /usr/bin/python3 -c "$LOADED")" "$a"
    assert_equal "$(kiln task load --driver-path module-a -- "$LOADED")" "$a"
    # A shell keeps its driver while another job chooses its own.
    assert_equal "$(eval "$(kiln print-dev-env --driver-path module-a)" &&
        kiln install --driver-path module-b && /usr/bin/python3 -c "$LOADED")" "$a"
    assert_equal "$(kiln develop -c /usr/bin/python3 -c "$LOADED")" ""
    run -0 kiln develop --driver-path below -c true
    assert_contains "$output" "warning: driver-path has no libcuda.so.1"
}

@test "a Python outside the shell loads the driver of driver-path, and so do its children" {
    install_driver_with_sibling module-a 570.1
    wants six1.whl
    loaded() {
        env -i /usr/bin/python3 -B -c 'import os, runpy, sys
sys.base_prefix = sys.argv[1]
runpy.run_path(sys.argv[2])
exec(sys.argv[3]); sys.stdout.flush()
os.execv(sys.executable, [sys.executable, "-c", sys.argv[3]])' "$PWD/$FOLDER" "$PROJECT/pkgs/binaries/kiln_activation.py" "$LOADED"
    }
    kiln install --driver-path module-a
    [[ -e $FOLDER/kiln-meta/driver-1/libcuda.so.1 ]]
    local both="libcuda.so.570.1 libnvidia-gpucomp.so.570.1"
    assert_equal "$(loaded)" "$both"$'\n'"$both"
    kiln install
    assert_equal "$(loaded)" ""
}

@test "a module's CPATH is searched after the environment's headers" {
    wants six1.whl
    local show='echo "${CPATH-none} $C_INCLUDE_PATH"' expected="none $PWD/$FOLDER/include:/module"
    assert_equal "$(CPATH=/module kiln develop --quiet -c sh -c "$show")" "$expected"
    assert_equal "$(CPATH=/module sh -c "$(kiln print-dev-env); $show")" "$expected"
    mkdir module "$FOLDER/include" && touch {module,"$FOLDER/include"}/a.h
    assert_contains "$(CPATH=module kiln develop -c true 2>&1)" "warning: CPATH offers 'module/a.h'"
}

@test "a library that the environment lacks is named, and one that it has is reached" {
    installs base.conda.tar graphics.whl
    assert_contains "$output" "libGL.so.999 is neither in the environment nor on this host; it is needed by graphics"
    assert_contains "$output" "kiln add libgl"
    assert_equal "$(kiln install --quiet --json | jq -c '[.[0].findings[].library]')" '["libGL.so.999"]'
    assert_equal "$(elf_paths "$SITE/small/small.so")" "$PWD/$SITE/small:$PWD/$FOLDER/lib"
    [[ $SITE/graphics/libbase.so.1 -ef $FOLDER/lib/libbase.so.1 ]]
    wants base.conda.tar graphics.whl six1.whl
    run -0 kiln develop -c true
    assert_lacks "$output" libGL
    # A wheel cannot load Debian's.
    wants graphics.whl libgl.deb
    assert_contains "$(kiln install --quiet --json | jq '.[0].findings[].library')" libGL
}

@test "two packages that write one file draw a warning, unless they agree" {
    installs six1.whl twin.whl
    assert_lacks "$output" warning
    installs six1.whl rival.whl
    assert_contains "$output" "six1 and rival both write 'lib/python3.11/site-packages/six.py'; six1 wins"
    assert_equal "$(<"$SITE/six.py")" "version = 1"
    # One's file is the other's folder.
    installs through.tar folder.tar
    assert_contains "$output" "through and folder both write 'kept'; through wins"
    installs folder.tar through.tar
    assert_contains "$output" "folder and through both write 'kept'; folder wins"
}

@test "a wheel's headers go where pip puts them, and hide none of the system's" {
    installs dotted.whl
    assert_equal "$(find "$FOLDER/include" -type f -printf %P)" python3.11/a.b/complex.h
}

@test "install undoes pip's version of a locked package, whatever its size and spelling" {
    wants six1.whl dotted.whl
    kiln install --link-mode hardlink
    rm -r "$SITE"/{six.py,a.b-1.dist-info}
    echo 'version = 9' >"$SITE/six.py"
    mkdir "$SITE/A_b-2.dist-info" && echo A_b-2.dist-info/RECORD,, >"$SITE/A_b-2.dist-info/RECORD"
    kiln install --link-mode hardlink
    assert_equal "$(<"$SITE/six.py")" "version = 1"
    [[ ! -e $SITE/A_b-2.dist-info ]]
    touch "$SITE/six.py"
    assert_equal "$(kiln install --quiet --json | jq '.[0].written')" 0
}

@test "Debian's programs get its loader, and its alternatives go by priority" {
    installs libc.deb utility.deb slow.deb fast.deb
    local libraries=$PWD/$FOLDER/debian/lib/x86_64-linux-gnu
    assert_equal "$(elf_paths "$FOLDER/bin/alias")" "$libraries/ld-linux-x86-64.so.2 $libraries:${libraries%/*}"
    assert_equal "$(<"$libraries/libblas.so.3") $(tail -n 1 "$FOLDER/bin/solve")" "fast #fast"
    [[ ! -L $FOLDER/bin/commented ]]
}

@test "no package writes through another's link out of the prefix" {
    installs escape.tar through.tar
    [[ -e $FOLDER/kept && ! -e escaped && ! -e /tmp/escaped ]]
}

@test "a change touches only its own files, and takes stale bytecode and pip's version along" {
    installs base.conda.tar six1.whl
    mkdir "$SITE/__pycache__" "$SITE/six-0.dist-info"
    touch "$SITE"/{__pycache__/six.cpython-311.pyc,six_old.py,by_hand.py}
    printf 'six_old.py,,\nsix-0.dist-info/RECORD,,\n' >"$SITE/six-0.dist-info/RECORD"
    exec 5<"$SITE/six.py"
    wants base.conda.tar six2.whl
    assert_equal "$(kiln install --quiet --json | jq -c '.[0] | [.written, .removed]')" '[3,2]'
    assert_equal "$(LC_ALL=C ls -m "$SITE")" "README, by_hand.py, six-2.dist-info, six.py"
    assert_equal "$(cat - "$SITE/six.py" <&5)" $'version = 1\nversion = 2'
}

@test "after any run of changes, the folder is as a fresh one would be" {
    local round seed files
    RANDOM=1
    for round in {1..12}; do
        files=()
        for seed in {0..7}; do ((RANDOM % 2)) || files+=("\"random$(((seed + round) % 8)).tar\""); done
        project "shell = environment [ ${files[*]} ]; environments.fresh = shell;"
        rm -rf .kiln/envs/fresh
        kiln install --quiet default fresh
        assert_equal "$(snapshot "$FOLDER")" "$(snapshot .kiln/envs/fresh)"
    done
}

@test "after a kill at any step, the next command finishes the work" {
    project 'shell = environment [ "random1.tar" "settings.conda.tar" ];'
    kiln install --quiet
    local expected call count
    expected=$(snapshot "$FOLDER")
    for call in linkat renameat unlinkat mkdirat; do
        for count in 1 3 9 27; do
            wants random2.tar random3.tar
            ((count == 3)) || kiln install --quiet
            ((count != 3)) || rm -rf .kiln
            project 'shell = environment [ "random1.tar" "settings.conda.tar" ];'
            strace -f -qq -o /dev/null -e "inject=$call:signal=KILL:when=$count" \
                kiln install --quiet --link-mode hardlink || (($? == 137))
            kiln develop --quiet -c true
            assert_equal "$(snapshot "$FOLDER")" "$expected"
        done
    done
}

@test "a full disk leaves the environment as it was" {
    wants six1.whl && cp kiln.nix small.nix
    wants six2.whl big.tar && cp kiln.nix large.nix
    mkdir .kiln
    run -0 unshare --map-root-user --mount sh -ec "mount -t tmpfs -o size=1m none .kiln
        cp small.nix kiln.nix; kiln install --quiet
        cp large.nix kiln.nix; kiln install --quiet || cat $SITE/six.py
        mount -o remount,size=9m .kiln; kiln install --quiet; cat $SITE/six.py"
    assert_contains "$output" $'No space left on device\nversion = 1\nversion = 2'
}

@test "several kilns may link one environment at once" {
    project 'shell = environment [ "random1.tar" "deflated.whl" ]; environments.alone = shell;'
    local pids=() pid
    for _ in 1 2 3 4; do
        kiln develop --quiet -c test -e "$SITE/a/6/699" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    kiln install --quiet alone
    diff -r --no-dereference --exclude kiln-meta "$FOLDER" .kiln/envs/alone
}

@test "a moved or copied project is noticed, and install restores what was deleted" {
    installs settings.conda.tar six1.whl
    cp -a . ../copy && cd ../copy
    assert_equal "$(kiln develop --quiet -c where)" "$PWD/$FOLDER"
    assert_equal "$("../work/$FOLDER/bin/where")" "$(realpath "../work/$FOLDER")"
    rm -r "$SITE"
    kiln install
    [[ -e $SITE/six.py ]]
}

@test "a setting puts environments elsewhere, behind the usual path" {
    wants settings.conda.tar
    KILN_ENVIRONMENTS_DIR=$HOME/envs kiln install
    assert_contains "$("$FOLDER/bin/where")" "$HOME/envs/"
    kiln install
    assert_equal "$("$FOLDER/bin/where")" "$PWD/$FOLDER"
}

@test "root cannot edit the store through an environment, and others share its files" {
    wants six1.whl
    unshare --map-root-user sh -ec "kiln install; echo edited >>$SITE/six.py"
    kiln store verify --all
    rm -r .kiln
    wants random1.tar
    unshare --map-user=4242 kiln install
    # A file system with reflinks shares them in another way.
    cp --reflink "$FOLDER/own/1/9" reflinked 2>/dev/null || (($(stat -c %h "$FOLDER/own/1/9") > 1))
}

@test "a built package is relocated, and its dependencies last as long as their store paths" {
    project 'data = unpackArchives { pname = "data"; version = "1"; files.text = "from data"; };
        tool = unpackArchives { pname = "tool"; version = "1"; files."share/own" = "own ";
            scripts."bin/tool" = "#!/bin/sh\ncat @out@/share/own ${data}/text"; };
        shell = environmentWith { members = [ { kind = "built"; name = "tool"; path = tool; } ]; } [ ];'
    kiln install
    kiln store gc
    assert_contains "$(<"$FOLDER/bin/tool")" "$PWD/$FOLDER/share/own $KILN_STORE/nix/real/"
    assert_equal "$("$FOLDER/bin/tool")" "own from data"
    installs six1.whl
    kiln store gc
    assert_equal "$(ls "$KILN_STORE/nix/real")" ""
}

@test "a host whose glibc is too old gets the view of the store, and a newer format is refused" {
    project 'shell = environmentWith { glibc = "2.999"; } [ "six1.whl" ] // { hermeticEnvironment =
        derivation { name = "view"; system = "builtin"; builder = "builtin:fetchurl"; url = "file://'"$PWD"'/view.json";
            outputHashMode = "flat"; outputHash = builtins.hashFile "sha256" ./view.json; outputHashAlgo = "sha256"; }; };
        environments.newer = environmentWith { version = 2; } [ ];'
    echo '{"version": 1, "variables": {"WHERE": "view"}, "prepend": {}, "hook": ""}' >view.json
    run -0 kiln develop -c printenv WHERE
    assert_contains "$output" "this host has no glibc 2.999 or later"
    assert_equal "${lines[-1]}" view
    run ! kiln install newer
    assert_contains "$output" "upgrade kiln"
}

@test "a description of format 1 still opens" {
    run -0 kiln develop --impure --expr "import $BATS_TEST_DIRNAME/fixtures/environment-1" -c greet
    assert_equal "${lines[-1]}" "hello from format 1"
}
