let
  pkgs = import ../../pkgs { };
  inherit (pkgs) runCommand stdenv;
in
rec {
  inherit (pkgs) examples kiln patchelf;

  toolbox = stdenv.mkDerivation {
    pname = "toolbox";
    version = "2.1";
    src = ./toolbox;
    outputs = [ "out" "dev" ];
    buildInputs = [ pkgs.zlib ];
    runtimeInputs = [ pkgs.bash ];
    postInstall = ''
      mkdir -p $out/lib/pkgconfig
      echo "libdir=$out/lib" >$out/lib/pkgconfig/toolbox.pc
    '';
    passthru.export = {
      conda.constrains = [ "old-toolbox <0a0" ];
      oci = {
        cmd = [ "default" ];
        env.GREETING = "two words";
      };
    };
    meta.license = "MIT OR Apache-2.0";
  };

  builtIn = runCommand "built-in-1" { } ''
    mkdir -p $out/bin
    echo "int puts(const char *); int main() { puts(\"$out/share\"); }" | gcc -x c - -o $out/bin/built-in
  '';
  withHelper = runCommand "with-helper-1" { } ''
    mkdir -p $out/bin
    echo 'int puts(const char *); int main() { puts("${pkgs.bash}/bin/bash"); }' | gcc -x c - -o $out/bin/with-helper
  '';
  withResolvedHelper = runCommand "resolved-1" { } ''
    mkdir -p $out/bin
    printf '%s\0' "$(realpath ${pkgs.bash}/bin/bash)" >$out/bin/resolved
  '';
  linksLibraries = runCommand "links-libraries-1" { buildInputs = [ pkgs.zlib ]; } ''
    mkdir -p $out/bin
    printf '#include <iostream>\n#include <zlib.h>\nint main() { std::cout << zlibVersion(); }' | g++ -x c++ - -lz -o $out/bin/version
  '';
  revisions = pkgs.lib.genAttrs [ "a" "b" "c" ] (
    word: runCommand "revised-1" { } "mkdir -p $out/share; echo ${word} >$out/share/revision"
  );
  linkedBin = runCommand "toolbox-3" { } "mkdir $out; ln -s ${toolbox}/bin $out/bin";
  neverBuilt = runCommand "never-built-1" { } "echo it was built; exit 1";
  misnamed = neverBuilt // { export.conda.name = "two words"; };
  misspelt = neverBuilt // { export.oci.entrypiont = [ ]; };
  inherit (pkgs) gcc;
  inherit (pkgs.solvers) apt;

  tolerated = builtIn.overrideAttrs { passthru.export.allowStorePathsIn = [ "bin/*" ]; };
  variant = builtIn.overrideAttrs { CFLAGS = "-O1"; };
  mistyped = builtIn.overrideAttrs { passthru.export.conda.depend = [ "zlib" ]; };
  outside = builtIn.overrideAttrs { passthru.export.oci.cmd = [ "${pkgs.gawk}/bin/awk" ]; };

  scripts = runCommand "scripts-1" { runtimeInputs = [ pkgs.bash ]; } ''
    mkdir -p $out/bin
    printf '#!/bin/sh -eu\nbasename "$0"\n' >$out/bin/posix
    printf '#!/bin/bash\nwords=("$@")\n[[ $0 == $BASH_SOURCE ]] && exec "$(dirname "$0")/$words"\n' >$out/bin/start
    printf '#!/bin/bash\n. "$(dirname "$0")/posix"\n' >$out/bin/reader
    printf '#!%s\necho moved\n' $out/bin/interpreter >$out/bin/foreign
    chmod +x $out/bin/*
    ln -s ${pkgs.bash}/bin/bash $out/bin/interpreter
    ln -s posix $out/bin/other
  '';

  application = pkgs.python.buildPackage {
    pname = "application";
    version = "1";
    dependencies = [ pkgs.python.packages.installer ];
    src = runCommand "source" { } ''
      mkdir $out
      printf '"""doc"""\nimport installer, sys\ndef main(): print(sys.argv[0].split("/")[-1])\n' >$out/application.py
      cat >$out/pyproject.toml <<END
      [project]
      name = "application"
      version = "1"
      description = "Zoë's kernels — 2× faster"
      dependencies = ["Installer>=0.1"]
      optional-dependencies.more = ["other"]
      scripts.application = "application:main"
      END
    '';
  };
  stated = application // { export.conda.depends = [ "installer >=0.1" ]; };
  renamed = application // { export.conda.replace.installer = "python-installer"; };

  pythonScript = runCommand "python-script-1" { runtimeInputs = [ pkgs.python ]; } ''
    mkdir -p $out/bin
    printf '#!/usr/bin/env python3\n"""doc"""\nfrom __future__ import annotations\nprint(__doc__)\n' >$out/bin/show
    chmod +x $out/bin/show
  '';

  wrapper = runCommand "wrapper-1" { } ''
    mkdir -p $out/bin
    echo 'exec ${patchelf}/bin/patchelf "$@"' >$out/bin/patchelf
  '';

  withData = application.overrideAttrs { postInstall = "echo $out/share >$out/settings"; };

  withDriver = runCommand "with-driver-1" { } ''
    mkdir -p $out/{bin,lib}
    touch $out/bin/program $out/lib/libcuda.so.550.54.15
  '';

  withLocalFile = runCommand "with-local-file-1" { } ''
    mkdir -p $out/share
    echo ${./toolbox} >$out/share/note
  '';
}
