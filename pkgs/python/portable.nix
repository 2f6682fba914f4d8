# The manylinux wheel of a folder that a lock builds. It is made of that build, and compiles nothing.
{ callPackage, python, runCommand }:
# `wheel` was built for `prefix`, and `settings` are those of wheel.nix.
{ name, wheel, prefix, settings }:
let
  dist = runCommand "${name}-unpacked" { nativeBuildInputs = [ python ]; dontFixup = true; } ''
    python3 ${./unpack_built.py} ${wheel} ${prefix} "$out"
  '';
  # A lock does not know a version that the back end computes, so the wheel's own counts.
  package = { inherit dist name; version = null; };
in
callPackage ./wheel.nix (settings // { inherit package python; dependencies = [ ]; })
