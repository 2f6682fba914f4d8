# Packages in the vocabulary of nixpkgs.
with import ../../../pkgs { };
let
  # A package whose source is these files.
  from =
    name: files: attributes:
    stdenv.mkDerivation ({ inherit name; src = linkFarm "source" (lib.mapAttrs builtins.toFile files); } // attributes);
  script = first: "mkdir -p $out/bin; echo '${first}' >$out/bin/script; chmod +x $out/bin/script";
in
rec {
  flags = from "flags" { Makefile = "all:\n\techo '$(A)|$(B)|$(C)' >$(out)\n"; } {
    makeFlags = [ "A=1" ];
    preBuild = ''makeFlagsArray+=("B=2 3"); makeFlags+=" C=4"'';
    dontInstall = true;
    postPhases = [ "lastPhase" ];
    lastPhase = "printenv PMIX_MCA_gds ac_cv_func_fork >>$out";
    PMIX_MCA_gds = "hash";
    ac_cv_func_fork = "no";
  };

  substituted = runCommand "substituted" { word = "four"; } ''
    printf 'one & [two]*\n@word@ @other@\n\n' >$out
    substituteInPlace $out --replace-fail '[two]*' '\1 &' --replace-quiet absent x --subst-var word
  '';
  unsubstituted = runCommand "unsubstituted" { } "echo one >$out; substituteInPlace $out --replace-fail two three";

  wrapped = runCommand "wrapped" { nativeBuildInputs = [ makeWrapper ]; } ''
    makeWrapper ${writeShellScript "show" ''echo "$A|$B|$C|$D|''${E-unset}|$*"''} $out/bin/show --set A 'a $b' \
      --set-default B default --prefix C : first --suffix D : last --unset E --add-flags '-x -y' --append-flags z
  '';
  joined = symlinkJoin {
    name = "joined";
    paths = [ (writeShellScriptBin "one" "echo 1") (writeTextDir "share/two" "2") ];
    postBuild = "touch $out/three";
  };

  hostScript = runCommand "host-script" { } (script "#!/usr/bin/ruby");
  inputScript = runCommand "input-script" { buildInputs = [ m4 ]; } (script "#!/usr/bin/env m4");

  split = from "split" { "main.c" = "int main(void) { return WORD; }"; } {
    outputs = [ "out" "dev" "lib" "man" ];
    outputBin = "dev";
    separateDebugInfo = true;
    runtimeInputs = [ zlib ];
    env.NIX_CFLAGS_COMPILE = "-DWORD=7";
    installPhase = ''
      mkdir -p $out/{bin,include,lib/pkgconfig} $dev/include
      touch $out/include/a.h $dev/include/b.h split.1
      installManPage split.1
      cc main.c -o $out/bin/split
      cc main.c -shared -Wl,--no-as-needed -lm -o $out/lib/libsplit.so
      echo "Libs: -L${stdenv.cc}/lib/gcc -lsplit" >$out/lib/pkgconfig/split.pc
    '';
  };

  lacksTwo = runCommand "lacks-two" { } ''
    mkdir -p $out/bin
    cc -shared -x c /dev/null -o libmade.so
    cc -shared -x c /dev/null -o libgone.so
    cc -x c - -Wl,--no-as-needed -L. -lmade -lgone -o $out/bin/program <<<'int main() {}'
    rm libgone.so
  '';

  inBuildFolder = from "in-build-folder" {
    "CMakeLists.txt" = "cmake_minimum_required(VERSION 3.0)\nproject(made NONE)\nfile(WRITE \${CMAKE_BINARY_DIR}/made \${WORD})";
  } {
    nativeBuildInputs = [ cmake ];
    cmakeFlags = [ (lib.cmakeFeature "WORD" "built") ];
    installPhase = "install -Dt $out made";
    postInstall = "cp CMakeLists.txt $out";
  };

  breaks = from "breaks" { Makefile = "all:\n\tcat $(WORD)\ninstall:\n\tcp needed $(prefix)\n"; } {
    preConfigure = "makeFlagsArray+=(WORD=needed); note=kept";
  };
}
