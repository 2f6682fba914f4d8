# Inputs that are very deep or very large give their result or an error, never a crash.
# shellcheck disable=SC2016
load ../support/common

setup() {
    isolate
}

# nest COUNT OPENING CORE CLOSING [BEFORE] writes input.nix.
nest() {
    python3 -c 'import sys; _, n, a, b, c, d = sys.argv; print(d + "(" + a * int(n) + b + c * int(n) + ")")' \
        "$1" "$2" "$3" "$4" "${5-}" >input.nix
}

gives() {
    run -0 kiln eval "${@:2}"
    assert_equal "$output" "$1"
}

refuses() {
    run -1 kiln eval "${@:2}"
    assert_contains "$output" "$1"
    ((${#lines[@]} <= 24))
}

@test "expressions may be nested almost 100,000 levels deep" {
    nest 99000 '(' 1 ')' && gives 1 -f input.nix
    nest 99000 '[' '' ']' 'builtins.length ' && gives 1 -f input.nix
    nest 99000 '"${' '"a"' '}"' && gives '"a"' -f input.nix
    nest 99000 'f (' 1 ')' 'let f = x: x; in ' && gives 1 -f input.nix
    nest 99000 '' 0 ' + 1' && gives 99000 -f input.nix
    nest 99000 '' '{ }' ' // { a = 1; }' && gives '{ a = 1; }' -f input.nix
    nest 99000 'x: ' x '' 'builtins.isFunction ' && gives true -f input.nix
    nest 49000 'let b = a + 1; in let a = b + 1; in ' a '' 'let a = 0; in ' && gives 98000 -f input.nix
    nest 20000 'with { a = 1; }; a + (' 0 ')' && gives 20000 -f input.nix
}

@test "deeper nesting is refused" {
    local opening
    for opening in '(' '[' '{ a = ' '"${' '!' '-' 'x: ' 'with x; ' '1 + '; do
        nest 300000 "$opening" 1 ''
        refuses 'nested more than 100000 levels' -f input.nix
    done
}

@test "calls nest as deep as --max-call-depth says" {
    local count='let count = n: if n == 0 then 0 else 1 + count (n - 1); in count'
    gives 9990 --expr "$count 9990"
    refuses max-call-depth --expr "$count 10001"
    gives 100000 --expr "$count 100000" --max-call-depth 200000
    refuses 'stack overflow' --expr "$count (-1)" --max-call-depth 2000000000
}

@test "a long chain of thunks ends in its value or an error" {
    local chain="n: (builtins.foldl' (set: _: { v = set.v + 1; }) { v = 0; } (builtins.genList (x: x) n)).v"
    gives 100000 --expr "($chain) 100000"
    refuses 'stack overflow' --expr "($chain) 2000000"
}

@test "every walk through endless data stops" {
    local data use
    for data in 'f = _: [ (f 0) ]' 'f = _: { a = f 0; }'; do
        for use in 'builtins.deepSeq (f 0) 1' 'f 0 == f 0' 'builtins.toJSON (f 0)' 'builtins.toXML (f 0)'; do
            refuses 'stack overflow' --expr "let $data; in $use"
        done
    done
    refuses 'stack overflow' --expr 'let f = _: [ (f 0) ]; in toString (f 0)'
    refuses 'stack overflow' --expr 'let f = _: [ (f 0) ]; in f 0 < f 0'
    refuses 'stack overflow' --expr 'let f = _: { __toString = f; }; in "${f 0}"'
}

@test "a huge list is refused before any of it is made" {
    refuses 'the limit is 268435456' --expr 'builtins.genList (x: x) 1000000000'
    refuses 'the limit is 268435456' --expr 'builtins.genList (x: x) 9223372036854775807'
    refuses 'the limit is 268435456' --expr \
        'let l = builtins.genList (x: x) 100000; in builtins.concatLists (map (_: l) l)'
}

@test "running out of memory is an error" {
    skip_if_sanitized "the sanitizer needs more addresses than the cap allows"
    ulimit -v 600000
    refuses 'out of memory' --expr 'let double = s: if s == "" then s else double (s + s); in double "ab"'
    refuses 'out of memory' --expr 'builtins.length (builtins.genList (x: x) 20000000)'
}

@test "garbage does not pile up" {
    skip_if_sanitized "the sanitizer needs more addresses than the cap allows"
    ulimit -v 500000
    gives 20000000 --expr \
        "builtins.foldl' (sum: _: sum + builtins.length (builtins.genList (x: x) 1000)) 0 (builtins.genList (x: x) 20000)"
    # Each string is too large for the hole that the one before leaves.
    gives 200000 --expr \
        "builtins.stringLength (builtins.foldl' (text: _: text + \"0123456789\") \"\" (builtins.genList (x: x) 20000))"
}
