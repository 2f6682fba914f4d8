# What each build system's files say about a project. The first whose mark is there is taken.
{ lib, find, folder, has, textOf }:
let
  word = "[-+.A-Za-z0-9_]+";
  space = "[[:space:]]*";
  words = lib.concatMap (find "(${word})");
  # The arguments of each call of a command, which may be written in capitals.
  calls = command: find "(^|[^A-Za-z0-9_])(${command}|${lib.toUpper command})${space}[(]([^)]*)";
  firstWords = lib.concatMap (find "^[][[:space:]\"']*(${word})");
  installUnless = installs: lib.optional (!installs) ''installPhase = "installProducts build"; # It has no install rule.'';

  cmake = textOf "CMakeLists[.]txt";
  meson = textOf "meson[.]build";
  autoconf = textOf "configure[.](ac|in)";
  cargo = builtins.fromTOML (lib.removePrefix (builtins.fromJSON ''"\ufeff"'') (builtins.readFile (folder + "/Cargo.toml")));
in
[
  rec {
    name = "CMake";
    marks = [ "CMakeLists.txt" ];
    tools = [ "cmake" "ninja" "pkg-config" ];
    project = lib.take 1 (calls "project" cmake);
    names = firstWords project;
    versions = lib.concatMap (find "VERSION[[:space:]\"]+(${word})") project;
    languages = lib.drop 1 (words project) ++ words (calls "enable_language" cmake)
      ++ lib.optional (lib.elem "CUDAToolkit" libraries) "cuda" ++ lib.optional (lib.elem "hip" libraries) "hip";
    programs = firstWords (calls "add_executable" cmake);
    libraries =
      firstWords (calls "find_package" cmake)
      ++ lib.concatMap (call: lib.drop 1 (words [ call ])) (calls "pkg_check_modules" cmake);
    lines = installUnless (find "(install|INSTALL)[A-Za-z_]*${space}[(]" cmake != [ ]);
  }
  rec {
    name = "Meson";
    marks = [ "meson.build" ];
    tools = [ "meson" "pkg-config" ];
    project = lib.take 1 (calls "project" meson);
    names = firstWords project;
    versions = lib.concatMap (find "[^_]version${space}:${space}'(${word})") project;
    languages = lib.drop 1 (words (project ++ calls "add_languages" meson));
    programs = lib.concatMap (find "^${space}'(${word})'") (calls "executable" meson);
    libraries = firstWords (calls "dependency" meson ++ calls "find_library" meson);
    lines = installUnless (find "(install${space}:${space}true|install_[a-z]+[(])" meson != [ ]);
  }
  {
    name = "Cargo";
    marks = [ "Cargo.toml" ];
    tools = [ "cargo" "pkg-config" ];
    names = [ cargo.package.name or "" ];
    versions = lib.filter builtins.isString [ cargo.package.version or null cargo.workspace.package.version or null ];
    programs = builtins.catAttrs "name" cargo.bin or [ ];
    lines =
      lib.optional (has "Cargo.lock" || cargo.dependencies or { } != { }) (
        "cargoDeps = pkgs.vendorCrates { lockFile = ./Cargo.lock; };"
        + lib.optionalString (!has "Cargo.lock") " # `cargo generate-lockfile` writes it."
      )
      ++ lib.optional (has "src/lib.rs" && !has "src/main.rs" && !has "src/bin" && !cargo ? bin && !cargo ? lib.crate-type)
        ''installPhase = "install -Dt $out/lib target/release/*.rlib";''
      ++ lib.optional (has "Makefile") ''buildSystemName = "cargo";'';
  }
  rec {
    name = "autotools";
    marks = [ "configure.ac" "configure.in" "configure" ];
    # What autoreconf once left here may be links to the host's files.
    tools = if autoconf != "" then [ "autoreconf" ] else [ "pkg-config" ];
    project = lib.concatMap (lib.splitString ",") (calls "ac_init" autoconf);
    names = firstWords (lib.take 1 project);
    versions = firstWords (lib.drop 1 project);
    languages = lib.optional (find "AC_(PROG_)?F(C|77)" autoconf != [ ]) "fortran";
    programs = words (find "(^|\n)bin_PROGRAMS${space}[+]?=([^\n$]*)" (textOf "Makefile[.]am"));
    libraries =
      firstWords (calls "ac_check_lib" autoconf)
      ++ words (lib.concatMap (find "^[^,]*,([^,]*)") (calls "pkg_check_modules" autoconf ++ calls "ac_search_libs" autoconf))
      ++ find "A[C]?X_(BLAS|LAPACK|MPI|BOOST)" autoconf;
    lines = [ ];
  }
]
