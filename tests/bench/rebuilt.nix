# A C++ program with debugging information, whose library's path changes with `mark`.
{ pkgs, mark }:
let
  inherit (import pkgs { }) stdenv;
  library = stdenv.mkDerivation {
    name = "answer-1.0";
    inherit mark;
    dontUnpack = true;
    installPhase = ''
      mkdir -p $out/lib $out/include
      echo 'struct Answer { int get(); };' >$out/include/answer.h
      echo 'int Answer::get() { return 42; }' | c++ -shared -fPIC -include $out/include/answer.h -x c++ - -o $out/lib/libanswer.so
    '';
  };
in
stdenv.mkDerivation {
  name = "program-1.0";
  buildInputs = [ library ];
  dontUnpack = true;
  dontStrip = true;
  installPhase = ''
    mkdir -p $out/bin
    cat >main.cc <<'TEXT'
    #include <answer.h>
    #include <regex>
    int main(int, char **words) { return std::regex_match(words[0], std::regex("${library}")) + Answer().get(); }
    TEXT
    c++ -g main.cc -lanswer -o $out/bin/program
  '';
}
