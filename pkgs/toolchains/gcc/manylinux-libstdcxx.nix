# An input that makes C++ code need no newer libstdc++ than manylinux_2_28 promises, which is GCC 8's.
# Code that shares C++ objects with its host, as with PyTorch, must share the library and its state
# too. So the link sees a stub with the old symbols first, and takes only later ones from the archive.
{ runCommand }:
let
  result = runCommand "manylinux-libstdcxx" {
    keepsCompilers = true;
    passthru.buildOnly = true;
    passthru.environment.KILN_LIBSTDCXX = "${result}/script";
  } ''
    mkdir "$out"
    readelf --dyn-syms --wide --sym-base=10 "$(g++ -print-file-name=libstdc++.so)" | awk -f ${./manylinux-libstdcxx.awk}
    gcc -shared -nostdlib stub.s -Wl,-soname,libstdc++.so.6,--version-script,stub.map -o "$out/stub"
    echo "GROUP($out/stub $(g++ -print-file-name=libstdc++.a))" >"$out/script"
  '';
in
result
