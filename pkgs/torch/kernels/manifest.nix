# A kernel's build.toml, checked, and with the older editions brought to one shape.
{ lib }:
src:
let
  file = src + "/build.toml";
  refuse = problem: throw "${toString file}: ${problem}";
  toml = builtins.addErrorContext "while reading ${toString file}" (
    (import ../../binaries/pyproject.nix { inherit lib; }).parseToml (builtins.readFile file)
  );
  general = toml.general or (refuse "there is no [general]");
  name = general.name or (refuse "[general] has no name");
  isNoarch = toml ? torch-noarch || general.universal or toml.torch.universal or false;
  framework = toml.torch-noarch or toml.torch or { };
  # The first editions knew CUDA alone.
  kernels = lib.mapAttrs (_: kernel: { backend = "cuda"; } // kernel) toml.kernel or { };
  parts = [ framework ] ++ lib.attrValues kernels;

  inProject =
    path:
    if builtins.match "/.*|(.*/)?[.][.](/.*)?" path != null then
      refuse "${path} is outside the project"
    else if !builtins.pathExists (src + "/${path}") then
      refuse "${path} does not exist"
    else
      toString (src + "/${path}");
  module = builtins.replaceStrings [ "-" ] [ "_" ] name;
  listed = map inProject ([ "torch-ext/${module}" ] ++ lib.concatMap (part: part.src or [ ]) parts);
in
if toml ? tvm-ffi then
  refuse "kiln builds kernels for torch, and this one is for tvm-ffi"
else if builtins.match "[A-Za-z][-_A-Za-z0-9]*" name == null then
  refuse "'${name}' cannot be the name of a Python module"
else if !builtins.isInt (general.version or 1) then
  refuse "version must be a whole number, without quotes"
else
  {
    inherit framework general isNoarch kernels module refuse;
    backends = general.backends or (if isNoarch then [ "cpu" "cuda" ] else lib.unique (builtins.catAttrs "backend" (lib.attrValues kernels)));

    # Whether a version is within the `minver` and `maxver` of a section, whose keys have this prefix.
    allows =
      section: prefix: version:
      lib.satisfies (lib.majorMinor version) ">=${section."${prefix}minver" or "0"},<=${section."${prefix}maxver" or "9999"}";

    # Only what the file names, so that other edits rebuild nothing. As with their own builder, that
    # must include every header.
    source = builtins.path {
      path = src;
      name = "${module}-source";
      filter =
        path: _:
        baseNameOf path != "__pycache__"
        && builtins.any (root: path == root || lib.hasPrefix "${root}/" path || lib.hasPrefix "${path}/" root) listed;
    };
  }
