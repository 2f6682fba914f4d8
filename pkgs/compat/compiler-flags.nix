# NIX_CFLAGS_COMPILE and its like reach every compilation, whatever a Makefile does with CFLAGS. Only
# a package that names one gets the wrappers that this takes.
{ lib, bash, unpackArchives }:
let
  variables = [ "NIX_CFLAGS_COMPILE" "NIX_CFLAGS_LINK" "NIX_LDFLAGS" ];
  pattern = lib.concatStringsSep "|" variables;
  wrappers =
    compilers:
    unpackArchives {
      pname = "compiler-flags";
      version = "1";
      scripts = lib.genAttrs (map (name: "bin/${name}") compilers) (_: lib.readTemplate ./compiler-flags.bash { inherit bash; });
      passthru.setupHook = ''
        # For ${toString variables}, compilers are found on PATH.
        export CC=''${CC##*/} CXX=''${CXX##*/} ''${FC:+FC=''${FC##*/}}
        [[ ! $separateDebugInfo ]] || export NIX_CFLAGS_COMPILE+=' -g' NIX_LDFLAGS+=' --build-id'
      '';
    };
in
attributes:
let
  early = toString (map (hook: attributes.${hook} or "") [ "postPatch" "preConfigure" "configurePhase" "preBuild" "buildPhase" ]);
  isNamed =
    builtins.any (name: attributes ? ${name} || attributes ? env.${name}) variables
    || builtins.length (builtins.split pattern early) > 1;
  hasFortran = builtins.any (input: input ? environment.FC) attributes.nativeBuildInputs or [ ];
in
lib.optional (attributes.separateDebugInfo or false || isNamed) (
  wrappers ([ "cc" "gcc" "c++" "g++" ] ++ lib.optional hasFortran "gfortran")
)
