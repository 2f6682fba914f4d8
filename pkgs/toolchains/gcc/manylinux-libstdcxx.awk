# From readelf's list of libstdc++'s symbols to stub.s and stub.map, which define the old ones.
BEGIN {
    newest["GLIBCXX_3.4"] = 24
    newest["CXXABI_1.3"] = 11
    kinds["FUNC"] = "function"
    kinds["OBJECT"] = "object"
    kinds["TLS"] = "tls_object"
    sections["FUNC"] = ".text"
    sections["OBJECT"] = ".bss"
    sections["TLS"] = ".section .tbss,\"awT\",@nobits"
}

$7 != "UND" && $4 in kinds && split($8, parts, /@+/) == 2 {
    name = parts[1]
    split(parts[2], numbers, ".")
    series = numbers[1] "." numbers[2]
    step = numbers[3] + 0
    # Of a symbol's several versions, the last that is old enough.
    if ((series in newest && step > newest[series]) || (name in steps && steps[name] > step))
        next
    if (!(name in steps)) {
        names[++count] = name
        printf "%s\n.globl %s\n.type %s, @%s\n.size %s, %d\n.balign 16\n%s: .zero %d\n",
            sections[$4], name, name, kinds[$4], name, $3, name, $4 == "FUNC" ? 1 : $3 >"stub.s"
    }
    steps[name] = step
    versionOf[name] = parts[2]
}

END {
    for (i = 1; i <= count; i++)
        members[versionOf[names[i]]] = members[versionOf[names[i]]] " " names[i] ";"
    PROCINFO["sorted_in"] = "@ind_str_asc"
    for (version in members)
        print version " {" members[version] " };" >"stub.map"
    print ".section .note.GNU-stack,\"\",@progbits" >"stub.s"
}
