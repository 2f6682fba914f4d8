# kiln build --rebuild: what it varies, and what it says. As rebuild_traced.bats, it is all traced.
# shellcheck disable=SC2016,SC2154 # Scripts expand their own variables, and bats sets stderr.

load ../support/common
load ../support/builds
load ../support/hosts

setup_file() {
    prepare_tools
}

setup() {
    isolate
    choose_sandbox
}

teardown() {
    stop_serving
    make_removable
}

@test "identical builds are said to be so, and recorded" {
    packages <<<'steady = make "steady" { outputs = [ "out" "doc" ]; } "touch b a c; ls >$out; date -d @0 >$doc";'
    run -0 kiln build -f . steady --rebuild
    assert_equal "$(grep -c ^building <<<"$output")" 2
    assert_contains "$output" "the two builds of '$(out_path steady)' are bit-identical"
    assert_equal "$(kiln path-info --json ./result | jq '.[].reproduced')" true
    run -1 kiln build -f . steady --rebuild --no-sandbox
    assert_contains "$output" "would overwrite a valid output"
}

@test "each kind of irreproducible package is caught and explained" {
    packages <<'NIX'
flawed = name: script: make name { } "mkdir $out; { ${script}; } >$out/${name}.txt";
day = flawed "day" "echo built on $(date +%F)";
random = flawed "random" "echo from $(mktemp)";
unsorted = flawed "unsorted" "touch apple berry cherry; find . -type f";
cores = flawed "cores" "echo make -j$NIX_BUILD_CORES";
process = flawed "process" "echo by $$";
archive = flawed "archive" "touch member; tar c member";
NIX
    local -A causes=([day]="a time" [random]="a temporary name" [unsorted]="an order"
        [cores]="the number of cores" [process]="a process id" [archive]="a time in an archive")
    local name verdict report
    run -104 kiln build -f . "${!causes[@]}" --rebuild --keep-going --no-link -j6
    report=$output
    for name in "${!causes[@]}"; do
        verdict=$(sed -n "/^error: .*-$name.drv' is not reproducible/,/^second build/p" <<<"$report")
        assert_contains "$verdict" "$name.txt"
        assert_contains "$verdict" "${causes[$name]}"
        run -1 cmp "$(built "$name")/$name.txt" "${verdict##*second build: }/$name.txt"
    done
    kiln store verify --all --no-trust
}

@test "the clock is ahead for every way of reading it, and deadlines still come" {
    cc -static -pthread -o "$TOOLS/bin/clocks" "$PROJECT/tests/cli/fixtures/clocks.c"
    packages <<<'clocks = make "clocks" { } "clocks; touch $out";'
    local reading
    kiln build -f . clocks --rebuild --timeout 60
    assert_equal "$(kiln log ./result | wc -l)" 4
    for reading in $(kiln log ./result); do
        assert_equal $(((reading - EPOCHSECONDS) / 86400)) 398
    done
    kiln build -f . clocks --rebuild --no-vary-clock
    (($(kiln log ./result | tail -1) <= EPOCHSECONDS))
}

@test "a large directory is listed whole in the other order" {
    packages <<<'many = make "many" { } "seq 3000 | xargs touch; find . | sort >$out";'
    kiln build -f . many --rebuild
    assert_equal "$(wc -l <result)" 3001
}

@test "--vary-sandbox builds again in the other kind of sandbox" {
    packages <<'NIX'
steady = make "steady" { } "id >$out";
nosy = make "nosy" { } "grep -c ' traced ' /proc/mounts >$out || true";
NIX
    kiln build -f . steady --rebuild --vary-sandbox
    kiln build -f . nosy --rebuild
    run -104 kiln build -f . nosy --rebuild --vary-sandbox
}
