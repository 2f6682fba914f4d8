# The package set as an input of flakes. doc/flakes.md shows how it is used.
{
  description = "kiln's package set";

  outputs = _: {
    legacyPackages.x86_64-linux = import ./. { };

    lib = import ./lib // {
      # The value of a kiln.nix. A flake has no search path, so <kiln> is made to mean this input,
      # there and in the files that it imports.
      importProject =
        let
          here = toString ./.;
          isOurs = path: builtins.substring 0 (builtins.stringLength here + 1) "${toString path}/" == "${here}/";
          scope = {
            __nixPath = [
              {
                prefix = "kiln";
                path = here;
              }
            ];
            import = path: if isOurs path then import path else scopedImport scope path;
          };
        in
        scope.import;
    };
  };
}
