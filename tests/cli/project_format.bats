# fixtures/project-N has a lock of format N. Never lock one again: every release must open them.
load ../support/common

teardown() {
    make_removable
}

@test "a project of format 1 has the store paths that it had when it was locked" {
    isolate
    cp "$BATS_TEST_DIRNAME"/fixtures/project-1/* .
    kiln lock --check
    assert_equal "$(kiln eval --raw shell.drvPath)" /nix/store/q2rqi0nicr7nnnal94irs9bfpx7gwrs9-shell-environment.drv
    kiln lock --offline
    diff -r . "$BATS_TEST_DIRNAME/fixtures/project-1"
}

@test "so has a project of format 2, with its environments, sources and index" {
    isolate
    cp "$BATS_TEST_DIRNAME"/fixtures/project-2/* .
    kiln lock --check
    described() { kiln eval --raw "$1.devEnvironment.drvPath" | cut -c12-43; }
    assert_equal "$(described shell)" 49ymmqh80qnphyl2h0d8fjh200sby57n
    assert_equal "$(described environments.test)" b1gd4ac9isakc8bq4nz2p8fyk8bnxlw5
    assert_equal "$(described environments.gpu)" ilfqv1n7fn4k7yzd18zna1wszfzblliy
    kiln lock --offline
    diff -r . "$BATS_TEST_DIRNAME/fixtures/project-2"
}
