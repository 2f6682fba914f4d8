# For `kiln init`: the `default` package of a folder that has a build system, or null.
#   text      the attribute, as it goes into kiln.nix
#   template  the one to start from
#   tools     what the environment needs to build the project by hand
#   conda     the libraries that its build files ask for, as requests
folder:
let
  lib = import ../../lib;
  has = name: builtins.pathExists (folder + "/${name}");
  read = file: lib.concatStrings (lib.splitAtMatches "(^|\n)[ \t]*(#|dnl )[^\n]*|\r" (builtins.readFile file));
  # The last group of each match.
  find = pattern: text: map lib.last (lib.filter builtins.isList (builtins.split pattern text));

  filesBelow =
    depth: parent:
    lib.concatLists (
      lib.mapAttrsToList (
        name: type:
        let
          path = parent + "/${name}";
        in
        if lib.hasPrefix "." name || !lib.isProjectSource folder path type then
          [ ]
        else if type == "directory" then
          lib.optionals (depth > 0) (filesBelow (depth - 1) path)
        else
          lib.optional (type == "regular") path
      ) (builtins.readDir parent)
    );
  files = filesBelow 3 folder;
  named = pattern: lib.filter (file: builtins.match pattern (baseNameOf file) != null) files;
  textOf = pattern: lib.concatMapStringsSep "\n" read (lib.sort (a: b: dirOf a < dirOf b) (named pattern));

  systems = lib.filter (system: builtins.any has system.marks) (import ./build-systems.nix { inherit lib find folder has textOf; });
  system = builtins.head systems;
  # A back end of Python's drives those, with settings of its own.
  isPython = has "setup.py" || has "pyproject.toml" && lib.hasInfix "build-backend" (read (folder + "/pyproject.toml"));

  uses = language: lib.elem language (map lib.toLower system.languages or [ ]);
  gpu =
    if uses "cuda" then
      { template = "cuda"; tools = [ "cuda.nvcc" ]; targets = [ "sm_80" "sm_90" ]; }
    else if uses "hip" then
      { template = "rocm"; tools = [ "rocm.hipcc" ]; targets = [ "gfx90a" "gfx942" ]; }
    else
      { template = "c"; tools = [ ]; targets = [ ]; };
  tools = map (tool: "pkgs.${tool}") (system.tools ++ gpu.tools ++ lib.optional (uses "fortran") "gfortran");

  quote = text: lib.replaceString "\${" "\\\${" (builtins.toJSON text);
  plain = text: lib.concatStringsSep "-" (lib.remove "" (lib.splitAtMatches "[^A-Za-z0-9_+]+" text));
  pname = lib.findFirst (name: name != "") "package" (map plain (system.names ++ [ (baseNameOf folder) ]));
  programs = lib.filter (program: program == pname) system.programs ++ system.programs;
  lines =
    [
      "pname = ${quote pname};"
      "version = ${quote (lib.findFirst (version: builtins.match "[0-9][-+.0-9A-Za-z]*" version != null) "0" system.versions)};"
      "src = pkgs.lib.projectSource ./.;"
      "nativeBuildInputs = [ ${toString tools} ];"
      "buildInputs = locked.all;"
    ]
    ++ lib.optional (gpu.targets != [ ]) "gpuTargets = [ ${toString (map quote gpu.targets)} ];"
    ++ system.lines
    ++ lib.optional (programs != [ ] && builtins.head programs != pname) "meta.mainProgram = ${quote (builtins.head programs)};";
  libraries = import ./libraries.nix;
in
if systems == [ ] || isPython then
  null
else
  {
    system = system.name;
    inherit (gpu) template;
    inherit tools;
    conda = lib.unique (lib.concatMap (name: lib.toList libraries.${lib.toLower name} or [ ]) system.libraries or [ ]);
    text = lib.concatLines (
      [ "  # What `kiln build` builds. `kiln add` gives it more libraries." "  default = pkgs.stdenv.mkDerivation {" ]
      ++ map (line: "    ${line}") lines
      ++ [ "  };" ]
    );
  }
