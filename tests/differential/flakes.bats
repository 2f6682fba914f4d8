load differential

@test "60 random graphs of flakes give stock Nix's locks and inputs" {
    isolate
    agree flakes 60
}
