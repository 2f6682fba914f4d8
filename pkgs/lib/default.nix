# Functions for package authors. None of them needs a package.
let
  lib =
    import ../compat/lib lib
    // import ./basics.nix
    // import ./overrides.nix lib
    // import ./packages.nix lib
    // import ./gitignore.nix lib
    // import ./sources.nix
    // import ./versions.nix lib
    // import ./variants.nix lib
    // import ./gpu.nix lib;
in
lib
