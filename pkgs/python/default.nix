# The chosen CPython, with every version under its own name. doc/python.md describes them.
{
  lib,
  callPackage,
  cargo,
  composePrefix,
  loadLock,
  ninja,
  pythonVersion,
}:
let
  tools = loadLock ../locks/python-tools.lock;

  release =
    version:
    let
      locked = loadLock ../locks/python-${version}.lock;
      interpreter = locked.conda.python;
      pure = tools.pypiFor interpreter;
      meta = { mainProgram = "python3"; description = "The CPython interpreter"; };
      python = lib.withMeta meta interpreter // {
        sitePackages = "lib/python${version}/site-packages";
        packages = pure // locked.pypi // {
          maturin = pure.maturin // { propagatedNativeBuildInputs = [ cargo ]; };
          meson-python = pure.meson-python // { propagatedNativeBuildInputs = [ ninja ]; };
        };
        buildPackage = callPackage ./package.nix { inherit python; };
        withPackages =
          packages:
          lib.withMainProgram "python3" (composePrefix "python-${version}-environment" (packages ++ [ python ]));
      };
    in
    python;

  releases = lib.genAttrs [ "3.10" "3.11" "3.12" "3.13" ] release;
in
releases.${(lib.selectVersion "Python" pythonVersion releases).version} // releases
