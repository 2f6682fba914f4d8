#!/usr/bin/env bats
# Seeded faults on small disks of the tests' own. $FAULT_COUNT and $FAULT_SEED choose another run.

load ../support/common
load ../support/builds
load ../support/install

setup_file() {
    isolate "$BATS_FILE_TMPDIR"
    prepare_tools
    cp -r "$TOOLS" inputs
    cd inputs || return
    export INPUTS=$PWD
    rm bin/*
    cc -O2 -Wall -Werror -o inject "$BATS_TEST_DIRNAME/campaign/inject.c"

    mkdir -p source/inner
    seq 3000 >source/inner/numbers
    {
        cat <<'NIX'
  base = variant: make "base" { inherit variant; src = ./source; outputs = [ "out" "dev" ]; }
    "mkdir $out; cp -r $src $out/source; for i in $(seq $((variant % 2 * 36 + 2))); do echo $i >$out/$i; done; echo $out >$dev";
  top = variant: make "top" { base = (base variant).dev; } "mkdir $out; ln -s $base $out/base; seq 999 >$out/text";
NIX
        for variant in {0..5}; do echo "top$variant = top $variant;"; done
    } | packages

    local record='{"name": "tool", "version": "1", "subdir": "noarch", "fn": "tool-1-0.conda", "sha256": "%064d"}'
    # shellcheck disable=SC2059 # the record holds a format
    printf "#!/bin/sh\necho '{\"actions\": {\"LINK\": [$record]}, \"result\": {\"pkgs\": [$record]}}'\n" 1 1 >bin/micromamba
    chmod +x bin/micromamba

    cp "$PROJECT/tests/cli/linking/support.nix" .
    mkdir archives && cd archives || return
    PYTHONPATH=$PROJECT/tests/cli/unpacking python3 -B "$PROJECT/tests/cli/linking/packages.py"
    sha256sum -- * | jq -Rn '[inputs | {(.[66:]): .[:64]}] | add' >../hashes.json
}

setup() {
    [[ -w /dev/loop-control ]] || sudo -n test -w /dev/loop-control ||
        skip "loop devices take root, on a machine that has them"
    cd "$BATS_TEST_TMPDIR" || return
    mkdir scratch
}

teardown() {
    as_root rm -rf --one-file-system scratch
}

campaign() {
    as_root env KILN="$KILN" PATH="$PATH:/usr/sbin" python3 -B "$BATS_TEST_DIRNAME/campaign/campaign.py" \
        "$INPUTS" "$PWD/scratch" "$1" "${FAULT_SEED:-1}" >table
    sed 's/^/# /' table >&3
}

# bats test_tags=quick
@test "no fault is brought on a file system other than the image that was named" {
    as_root env PATH="$PATH:/usr/sbin" PYTHONPATH="$BATS_TEST_DIRNAME/campaign" python3 -B - "$INPUTS/inject" <<'PYTHON'
import subprocess, sys
from pathlib import Path
from disk import Disk, enter_private_memory

scratch = Path("scratch").resolve()
enter_private_memory(scratch)
ours, other = Disk(scratch / "ours"), Disk(scratch / "other")
def status(*place):
    return subprocess.run([sys.argv[1], *place, "power", "1", "/bin/true"]).returncode
assert status(scratch, ours.device, ours.image) == 125
assert status(other.folder, ours.device, ours.image) == 125
assert status(other.folder, other.device, ours.image) == 125
(other.folder / "still works").touch()
(ours.folder / "never synced").touch()
assert status(ours.folder, ours.device, ours.image) == 0
ours.restart()
assert not (ours.folder / "never synced").exists()
PYTHON
}

# bats test_tags=quick
@test "a hundred faults" {
    campaign 100
}

@test "ten thousand faults" {
    campaign "${FAULT_COUNT:-10000}"
}
