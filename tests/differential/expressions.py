"""Random expressions of the whole language and its pure builtins.

Generation follows types, so that most expressions have a value; now and then a part has the wrong
type, throws, or loses its parentheses, and some texts are damaged. In a form, `%i` stands for an
expression of the type `i`, `%k` for an attribute name, and `%[xi yl:s]` for one of the type `s` in
which `x` and `y` are bound with the types `i` and `l`.
"""

import random
import re

from text import damage

# Types: integer, float, boolean, string, list of integers, words (list of strings), attribute set
# of integers, unary function on integers, path, x for anything, and T for the type being made.
# Two more are about identity. An `o` is unequal to itself, unless `==` meets the very same one in a
# list or a set, and the routes that it takes there decide that. A `q` is such a question.
TYPES = "ifbslwaup"

LEAVES = {
    "i": [*"0112233457", "(-1)", "(-3)", "42", "007", "9223372036854775807", "4611686018427387904"],
    "f": ["0.5", "1.0", "2.75", ".1", "1.e2", "1.5e-7", "(-2.5)", "0.0", "1.0e308", "123456789.0"],
    "b": ["true", "false"],
    "s": [
        *['""', '"a"', '"b"', '"c"', '"ab"', '"a.b-c"', '"/x/y/"', '"1.2pre3"', '"foo-1.10"'],
        *['"é\\n\\t"', '"\\${a} $$ $"', '"\\"\\\\\\q"', "''a'''b''$c''\\n''", "x:y/z", '"<&>"'],
        *[
            "''\n  a\n   b\n\n  ''",
            "''  a\n\tb ''",
            "drv.outPath",
            "drv.drvPath",
            "drv.dev.outPath",
        ],
    ],
    "l": ["[ ]", "[ 1 ]", "[ 3 1 2 ]", "[ 2 2 0 5 ]"],
    "w": ["[ ]", '[ "a" ]', '[ "b" "a" ]', '[ "" "ab" "a" ]'],
    "a": ["{ }", "{ a = 1; }", "{ b = 2; a = 3; }", "{ c = 4; b = 5; a = 6; }"],
    "u": [
        "(x: x)",
        "(x: x + 1)",
        "(add 2)",
        "(_: 0)",
        "{ __functor = self: x: x * self.n; n = 2; }",
    ],
    "p": ["/a", "/a/b.c", "/.", "/a/../b/./c"],
    "o": [
        *["add", "builtins.add", "map", "builtins.map", "__add", "(x: x)", "(add 1)", "derivation"],
        *["[ (x: x) ]", "{ f = x: x; }", "{ inherit add; }", "[ map ]"],
    ],
    "x": ["null", "drv", '{ outPath = "o"; }', '{ __toString = _: "t"; }', "map", "__curPos.line"],
}

FAILURES = ['(throw "t")', "(assert false; 1)", '(abort "a")', "(let z = z; in z)", "{ }.a"]

FORMS = {
    "T": """
        if %b then %T else %T
        assert %b || true; %T
        let x = %[xT:i]; in %T
        let x = %i; y = %[xi:s]; in %[xi ys:T]
        let y = %[xl:a]; x = %l; in %[xl ya:T]
        let x = %T; in %[xT:T]
        let x = %x; in %T
        let inherit (%a) a b; in %[ai bi:T]
        let x.a = %i; x.b = %i; in %[xa:T]
        let f = n: if n <= 0 then %T else f (n - 1); in f 3
        let { x = %s; body = %[xs:T]; }
        (x: %[xT:T]) %T
        (x: y: %[xi yu:T]) %i %u
        (x: y: z: %[xb zs:T]) %b %x %s
        let f = (x: y: %[xi yi:T]) %i; in seq (f %i) (f %i)
        ({ a ? %i, b ? %[ai:i], ... }: %[ai bi:T]) %a
        ({ a, b ? %i, c ? 0 }@x: %[ai bi xa:T]) %a
        (x@{ a ? %[xa:i], ... }: %[ai xa:T]) %a
        with %a; %[ai:T]
        with { a = %i; b = %i; }; with %a; %[ai bi:T]
        with %x; %T
        { a = %T; b = %x; }.a
        { %k = %T; }.%k or %T
        { a.b = %T; a.c = %x; }.a.b
        %x.a.b or %T
        rec { x = %i; y = %[xi:T]; }.y
        rec { x = %i; y = %[xi:T]; __overrides = { x = %i; }; }.y
        let fix = f: let x = f x; in x; in (fix (self: { a = %T; b = self.a; } // %a)).b
        elemAt [ %T %x %T ] 2
        head [ %T %x ]
        seq %x %T
        deepSeq %x %T
        addErrorContext %s %T
        let r = tryEval %T; in if r.success then r.value else %T
        foldl' (x: y: %[xT yi:T]) %T [ %i %i ]
    """,
    "i": """
        %i + %i
        %i - %i
        %i * %i
        %i / %i
        - %i
        %i - %i * %i + %i
        %u %i
        %a.%k or %i
        %a.%k
        sub %i %i
        mul %i %i
        div %i %i
        bitAnd %i %i
        bitOr %i %i
        bitXor %i %i
        floor %f
        ceil %f
        floor %i
        length %l
        foldl' (x: y: %[xi yi:i]) %i %l
        head %l
        elemAt %l %i
        getAttr %s %a
        stringLength %s
        compareVersions %s %s
    """,
    "f": """
        %f + %f
        %i - %f
        %f * %i
        %f / %f
        - %f
        add %f %i
        div %i %f
        fromJSON (toJSON %f)
    """,
    "b": """
        %b && %b
        %b || %b
        %b -> %b
        ! %b
        ! %b || %b && %b -> %b
        %i == %i
        %x == %x
        %x != %x
        %i == %f
        %l == %l
        %a == %a
        %s == %s
        let x = %x; in [ x ] == [ x ]
        let x = %x; in x == x
        let x = { a = %x; }; in x == x // { }
        let x = %x; in elem x [ %x x ]
        %i < %i
        %f <= %i
        %s > %s
        %l >= %l
        %w < %w
        %p < %p
        lessThan %x %x
        %a ? %k
        %x ? a.b
        hasAttr %s %a
        elem %i %l
        all (x: %[xi:b]) %l
        any (x: %[xs:b]) %w
        hasContext %s
        isAttrs %x
        isFunction %x
        isString %x
        isInt %x || isFloat %x
        isList %x || isPath %x
        isBool %x || isNull %x
        (tryEval %x).success
    """,
    "s": """
        %s + %s
        "a${%s}b${%s}"
        "${%s}"
        ''\\n  a ${%s}\\n    ${%s}\\n  ''
        toString %x
        toString [ %x %x %x ]
        toString %p
        typeOf %x
        toJSON %x
        toXML %x
        substring %i %i %s
        concatStringsSep %s %w
        replaceStrings [ %s %s ] [ %s %s ] %s
        replaceStrings %w %w %s
        baseNameOf %s
        baseNameOf %p
        dirOf %s
        hashString "md5" %s
        convertHash { hash = hashString "sha1" %s; hashAlgo = "sha1"; toHashFormat = "nix32"; }
        convertHash { hash = "sha256:" + hashString "sha256" %s; toHashFormat = "sri"; }
        (parseDrvName %s).name
        (parseDrvName %s).version
        unsafeDiscardStringContext %s
        unsafeDiscardOutputDependency %s
        appendContext %s (getContext %s)
        placeholder %s
        "${{ __toString = x: %s; }}"
        (derivation { name = "n"; system = "s"; builder = %s; a = %s; b = [ %i %b %w ]; }).outPath
        (derivation { name = "n"; system = "s"; builder = "b"; __structuredAttrs = true; \
            a = %a; b = %s; }).drvPath
    """,
    "l": """
        [ %i %i ]
        [ %i %i %i %i ]
        %l ++ %l
        %l ++ %l ++ %l
        map %u %l
        map (x: %[xs:i]) %w
        filter (x: %[xi:b]) %l
        tail %l
        genList %u (bitAnd %i 7)
        concatLists [ %l %l %l ]
        concatMap (x: %[xi:l]) %l
        sort lessThan %l
        sort (x: y: x / 2 > y / 2) %l
        attrValues %a
        catAttrs %s [ %a %a ]
        (partition (x: %[xi:b]) %l).wrong
        map (x: x.key) (genericClosure { startSet = map (key: { inherit key; }) %l; \
            operator = x: [ { key = bitAnd (%u x.key) 7; } ]; })
    """,
    "w": """
        [ %s %s ]
        %w ++ %w
        attrNames %a
        attrNames (getContext %s)
        splitVersion %s
        map (x: %[xi:s]) %l
        sort (x: y: x < y) %w
        filter isString (split "[.a]" %s)
    """,
    "a": """
        { %k = %i; }
        { a = %i; ${%s} = %i; }
        { c = %i; "b" = %i; ${if %b then null else "a"} = %i; }
        rec { a = %i; b = %[ai:i]; c = %[ai bi:i]; }
        rec { a = %i; ${%s} = %[ai:i]; }
        { inherit (%a) a; b = %i; }
        let a = %i; in rec { inherit a; b = %[ai:i]; }
        %a // %a
        %a // %a // %a
        removeAttrs %a %w
        intersectAttrs %a %a
        mapAttrs (x: y: %[xs yi:i]) %a
        listToAttrs (map (x: { name = x; value = %[xs:i]; }) %w)
        zipAttrsWith (x: y: %[xs yl:i]) [ %a %a %a ]
        mapAttrs (_: length) (groupBy (x: %[xi:s]) %l)
        fromJSON (toJSON %a)
    """,
    "u": """
        x: %[xi:i]
        y: %[yi:i]
        (x: y: %[xi yi:i]) %i
        x: %u (%u x)
        mul %i
        elemAt %l
        { __functor = y: x: %[xi:i]; }
    """,
    "o": """
        let x = %o; y = x; in y
        let x = %o; y = { inherit x; }; in y.x
        let inherit ({ x = %o; }) x; in x
        with { z = %o; }; z
        ({ a ? %o }: a) { }
        (x: seq x x) %o
        let x = %o; in seq x [ x ]
        let x = %o; in seq x { a = x; }
        head (attrValues { a = %o; })
        (listToAttrs [ { name = "a"; value = %o; } ]).a
    """,
    "q": """
        [ %o ] == [ %o ]
        { a = %o; } == { a = %o; }
        elem %o [ %o %o ]
        [ %o 1 ] < [ %o 2 ]
        %o == %o
        let x = %o; in %[xo:q]
        let y = %o; in %[yo:q]
        let x = %o; y = %[xo:o]; in %[xo yo:q]
        let early = late; late = %o; in [ early ] == [ late ]
        let inherit (builtins) add; in [ add ] == [ %o ]
        let x = %o; in [ x ] == [ %[xo:o] ]
        (x: %[xo:q]) %o
        (x: y: seq x (seq y %[xo yo:q])) %o %o
        (y: seq y ([ y ] == [ %o ])) %o
        let f = y: seq y [ y ]; in f %o == f %o
        let f = _: [ %o ]; in f 1 == f 2
        let f = { a ? %o }: [ a ]; in f { } == f { }
        ({ a ? %o, b ? a }: [ a ] == [ b ]) { }
        let y = { a = %o; }; in (mapAttrs (_: z: z) y == y)
        let y.a = %o; in [ (y // { } == y) (removeAttrs y [ ] == y) (attrValues y == [ %o ]) ]
        let y = [ %o ]; in [ (y ++ [ ] == y) (filter (_: true) y == y) (map (z: z) y == y) ]
        let y = [ %o ]; in [ (sort (_: _: false) y == y) (concatMap (z: [ z ]) y == y) ]
        let y = rec { a = %o; b = a; }; in attrValues y == [ y.a y.a ] || { a = y.b; b = y.a; } == y
        let y = rec { a = %o; b = a; }; in tail (attrValues y) == catAttrs "a" [ y ]
        foldl' (y: z: [ y ] == [ z ]) %o [ %o ]
        (tryEval %o) == { success = true; value = %o; }
        zipAttrsWith (_: z: z) [ { a = %o; } ] == { a = [ %o ]; }
    """,
    "p": """
        %p + %s
        %p + %p
        /a/${%s}
        dirOf %p
    """,
    "x": """
        [ %x %x ]
        { a = %x; b.c = %x; }
        { a = { b = %x; }; a.c = %x; }
        { outPath = %x; }
        { type = "derivation"; outPath = %s; a = %x; }
        { a, b ? 1, ... }: %x
        functionArgs %x
        tryEval %x
        split "(a)|b" %s
        match "(.*)([a-z])(.*)" %s
        groupBy typeOf [ %x %x %x ]
        partition isInt [ %x %x ]
        getContext %s
        %x + %x
        %x %x
    """,
}
CHOICES = {
    kind: [line.strip().replace("\\n", "\n") for line in text.strip().splitlines()]
    for kind, text in FORMS.items()
}
HOLE = re.compile(r"%(?:\[([^:]*):(\w)\]|(\w))")
DAMAGE = [*'(){}[];=:,@?!-+*<>"$#\n ', "''", "${", "...", " or ", " in ", " rec ", "/*", "*/", "\\"]
PRELUDE = (
    'let drv = derivation { name = "d"; system = "s"; builder = "b"; outputs = [ "out" "dev" ]; };'
    " in with builtins;\n"
)


def leaf(rng: random.Random, kind: str, scope: dict[str, str]) -> str:
    variables = [name for name, bound in scope.items() if kind in (bound, "x")]
    if variables and rng.random() < 0.7:
        return rng.choice(variables)
    return rng.choice(LEAVES[kind])


def attribute_name(rng: random.Random, depth: int, scope: dict[str, str]) -> str:
    if rng.random() < 0.2:
        return rng.choice(["${%s}", '"${%s}"']) % expression(rng, "s", depth, scope)
    return rng.choice(["a", "a", "b", "c", '"a"'])


def expression(rng: random.Random, kind: str, depth: int, scope: dict[str, str]) -> str:
    roll = rng.random()
    if roll < 0.008:
        return rng.choice(FAILURES)
    if roll < 0.016 or (kind == "x" and roll < 0.75):
        kind = rng.choice(TYPES)
    if kind == "q" and depth <= 0:
        return f"([ {leaf(rng, 'o', scope)} ] == [ {leaf(rng, 'o', scope)} ])"
    if kind == "o" and rng.random() < 0.5:
        return leaf(rng, kind, scope)
    if kind != "q" and (depth <= 0 or rng.random() < 0.15):
        return leaf(rng, kind, scope)

    def fill(hole: re.Match[str]) -> str:
        wanted = (hole[2] or hole[3]).replace("T", kind)
        bound = {pair[0]: pair[1].replace("T", kind) for pair in (hole[1] or "").split()}
        if wanted == "k":
            return attribute_name(rng, depth - 1, scope)
        return expression(rng, wanted, depth - rng.choice([1, 1, 2]), scope | bound)

    text = HOLE.sub(fill, rng.choice(CHOICES["T" if rng.random() < 0.35 else kind]))
    return text if rng.random() < 0.015 else f"({text})"


def generate(rng: random.Random) -> str:
    text = expression(rng, rng.choice(TYPES + "iissbaxqqq"), rng.randint(1, 5), {})
    if rng.random() < 0.06:
        text = damage(rng, text, DAMAGE)
    return PRELUDE + text
