# rustPlatform.
lib: pkgs:
let
  inherit (pkgs) cargo vendorCrates;

  # The lock pins every crate, so a hash of them all would add nothing.
  fetchCargoVendor =
    { src, patches ? [ ], ... }@arguments:
    vendorCrates {
      lockFile = pkgs.stdenvNoCC.mkDerivation (
        builtins.intersectAttrs { postPatch = 0; sourceRoot = 0; } arguments
        // {
          inherit src patches;
          name = "Cargo.lock";
          phases = [ "unpack" "patch" "install" ];
          installPhase = ''cp ${arguments.cargoRoot or "."}/Cargo.lock "$out"'';
        }
      );
    };

  translate =
    recipe:
    removeAttrs recipe [ "cargoHash" "cargoLock" "cargoPatches" "cargoSha256" "useFetchCargoVendor" ]
    // {
      cargoDeps =
        recipe.cargoDeps or (
          if recipe ? cargoLock then
            vendorCrates recipe.cargoLock
          else
            fetchCargoVendor (recipe // { patches = recipe.cargoPatches or [ ]; postPatch = ""; })
        );
      patches = recipe.cargoPatches or [ ] ++ recipe.patches or [ ];
      nativeBuildInputs = [ cargo ] ++ recipe.nativeBuildInputs or [ ];
      buildSystemName = "cargo";
      doCheck = recipe.doCheck or true;
    };
in
{
  inherit fetchCargoVendor;
  importCargoLock = vendorCrates;
  buildRustPackage =
    recipe: pkgs.stdenv.mkDerivation (if builtins.isFunction recipe then final: translate (recipe final) else translate recipe);
  cargoSetupHook = cargo;
  maturinBuildHook = pkgs.maturin;
}
