# The start of what `./dev test differential` runs in full.
load ../differential/differential

setup() {
    isolate
}

@test "random expressions give stock Nix's results" {
    agree expressions 1500
}

@test "random regular expressions give stock Nix's results" {
    agree regexes 1000
}

@test "random JSON and TOML documents give stock Nix's results" {
    agree formats 1000
}

@test "random graphs of flakes give stock Nix's locks and inputs" {
    agree flakes 4
}
