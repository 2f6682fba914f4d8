# Packages that exercise stdenv.
with import ../../../pkgs { };
let
  compile =
    name: attributes: source: flags:
    runCommand name attributes ''
      mkdir -p $out/bin
      c++ -x c++ - ${flags} -o $out/bin/${name} <<<${lib.escapeShellArg source}
    '';
  greet = ''
    #include <greeting.hpp>
    #include <iostream>
    int main() { std::cout << greeting() << "\n"; }
  '';
  nothing = "int main() {}";
in
rec {
  inherit (examples) hello;

  autotools = stdenv.mkDerivation {
    name = "root";
    src = ./autotools;
    nativeBuildInputs = [ autoreconf ];
    buildInputs = [ zlib ];
    doCheck = true;
  };

  greeting = stdenv.mkDerivation {
    pname = "greeting";
    version = "1.0";
    src = ./greeting;
    outputs = [ "out" "dev" "lib" ];
    nativeBuildInputs = [ cmake ninja ];
  };
  foundByCMake = stdenv.mkDerivation {
    name = "greet";
    src = runCommand "source" { } ''
      mkdir $out
      echo ${lib.escapeShellArg greet} >$out/greet.cpp
      printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(greet CXX)' \
        'find_package(greeting REQUIRED)' 'add_executable(greet greet.cpp)' \
        'target_link_libraries(greet greeting)' 'install(TARGETS greet)' >$out/CMakeLists.txt
    '';
    nativeBuildInputs = [ cmake ];
    buildInputs = [ greeting ];
  };

  passesOn = runCommand "passes-on" {
    propagatedBuildInputs = [ greeting ];
    setupHook = "addHook postBuild 'echo hooked >$out/hooked'";
  } "mkdir $out";
  propagated = compile "greet" { buildInputs = [ passesOn ]; } greet "-lgreeting";

  callsItsHooks = runCommand "calls-its-hooks" {
    preBuild = "echo before >>$out";
    postBuild = "echo after >>$out";
  } "runHook preBuild; echo during >>$out; runHook postBuild";

  patched = hello.overrideAttrs {
    src = runCommand "hello.tar.xz" { } "tar -cJf $out -C ${hello.src} --transform 's,^[.],hello-1,' .";
    patches = [
      (builtins.toFile "shout.patch" ''
        --- a/hello.c
        +++ b/hello.c
        @@ -4,3 +4,3 @@
         {
        -    puts("Hello, world!");
        +    puts(GREETING);
             return 0;
      '')
    ];
    CPPFLAGS = "-DGREETING=__DATE__";
  };

  script = runCommand "script" { runtimeInputs = [ bash hello ]; } ''
    mkdir -p $out/bin
    printf '%s\n' '#!/usr/bin/env bash' 'echo "$(hello) $NOTE"' >$out/bin/script
    chmod +x $out/bin/script
    (cd $out/bin && wrapProgram script UNUSED=1)
    wrapProgram $out/bin/script 'NOTE=it'\'''s $5'
  '';

  linkTimeOptimised = runCommand "optimised" { } ''
    mkdir $out one two
    echo 'static int f() { return 1; } int one() { return f(); }' >one/same.c
    echo 'static int f() { return 2; } int one(); int main() { return one() + f() - 3; }' >two/same.c
    for folder in one two; do cc -flto -g -c $folder/same.c -o $folder.o; done
    gcc-ar rcs $out/libone.a one.o
    cc -flto -g two.o $out/libone.a -o $out/program
    $out/program
  '';

  withDebugInformation = compile "debug" { dontStrip = true; }
    "const char *cc = CC; ${nothing}" ''-g -DCC="\"$CC\""'';
  namesCompiler = runCommand "names-compiler" { } "echo $CC >$out";
  missingLibrary = runCommand "missing-library" { } ''
    mkdir -p $out/bin
    cc -shared -x c /dev/null -o libgone.so
    cc -x c - -Wl,--no-as-needed -L. -lgone -o $out/bin/program <<<'${nothing}'
  '';
  allowedToMiss = missingLibrary.overrideAttrs { allowedMissingLibraries = [ "libgone*" ]; };
  hostLoader = compile "host-loader" { } nothing "-Wl,--dynamic-linker=/lib64/ld-linux-x86-64.so.2";

  # A program that links a library that links the driver, and asks for the stubs on its RPATH.
  usesDriver = runCommand "uses-driver" { buildInputs = [ cuda.cudart ]; } ''
    mkdir -p $out/lib
    echo '#include <cuda.h>
      int start(void) { return cuInit(0); }' | cc -shared -fPIC -x c - -lcuda -o $out/lib/libstart.so
  '';
  needsDriver = compile "needs-driver" { buildInputs = [ usesDriver cuda.cudart ]; }
    ''extern "C" int start(); int main() { return start(); }''
    "-lstart -Wl,-rpath,${cuda.cudart}/lib/stubs";
  opensHost = compile "opens-host" { } ''
    #include <dlfcn.h>
    #include <stdio.h>
    int main(int, char **names) { while (*++names) printf("%d", !!dlopen(*names, RTLD_NOW)); }
  '' "-ldl";
  unwrappedNvcc = runCommand "unwrapped-nvcc" {
    dontStrip = true;
    nativeBuildInputs = [ cuda.nvcc ];
    buildInputs = [ cuda.cudart ];
    gpuTargets = [ "sm_80" ];
  } "mkdir $out; echo '__global__ void k() {}' >k.cu; nvcc-unwrapped -c k.cu -o $out/k.o";

  variables = runCommand "variables" {
    CFLAGS = [ "-O1" "-g" ];
    nativeBuildInputs = [ (bash // { setupHook = "export SEEN=$name"; }) ];
  } "printenv CFLAGS SEEN >$out";

  skipsPhases = stdenv.mkDerivation {
    name = "skips-phases";
    dontUnpack = true;
    dontBuild = true;
    preBuild = "false";
    configurePhase = null;
    enableParallelBuilding = false;
    doCheck = true;
    nativeCheckInputs = [ hello ];
    checkInputs = [ zlib ];
    checkPhase = "hello && cpp <<<'#include <zlib.h>' >/dev/null";
    installPhase = [ "echo cores >$out" "echo $NIX_BUILD_CORES >>$out" ];
  };
  inSubfolder = hello.overrideAttrs {
    postPatch = "mkdir sub; mv Makefile hello.c sub";
    makeFlags = [ "-C" "sub" ];
    postBuild = "test -e sub/hello";
  };

  copied = runCommand "copied" { runtimeInputs = [ bash ]; } "cp -r ${hello} $out";
  shared = runCommand "shared" { outputs = [ "out" "dev" "static" ]; staticFiles = [ "lib/*.a" ]; } ''
    mkdir -p $out/{lib,share/{cmake,pkgconfig,shared}}
    touch $out/{lib/libshared.a,share/cmake/shared-config.cmake,share/shared/data}
    echo "data=$out/share/shared/data" >$out/share/pkgconfig/shared.pc
  '';

  native = runCommand "native" { } "gcc -march=native -mtune=native -Q --help=target | grep -E '^ +-m(arch|tune)=' >$out";

  passingTest = runTest "passes" { nativeBuildInputs = [ hello ]; } "hello | grep world";
  failingTest = runTest "fails" { nativeBuildInputs = [ hello ]; } "hello | grep moon";

  shell = mkShell {
    packages = [ cmake cuda.nvcc ];
    inputsFrom = [ propagated ];
    gpuTargets = [ "sm_86" "gfx90a" ];
    env.QUOTED = "a \"b\"\n\\ $c";
    PLAIN = 1;
  };
}
