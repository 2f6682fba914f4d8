load ../support/common

# agree GENERATOR COUNT
agree() {
    local nix
    nix=$("$PROJECT/tests/support/peer" nix)/nix
    local program=("$PROJECT/tests/differential/compare.py" "$1")
    [[ $1 != flakes ]] || program=("$PROJECT/tests/differential/flakes.py")
    python3 -B "${program[@]}" --count "$2" --kiln "$KILN" --nix "$nix"
}
