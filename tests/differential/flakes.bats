load differential

@test "200 random graphs of flakes give stock Nix's locks and inputs" {
    isolate
    agree flakes 200
}
