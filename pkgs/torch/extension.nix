# buildTorchExtension: python.buildPackage against a locked torch. doc/torch.md describes the arguments.
{
  lib,
  callPackage,
  cmake,
  linking,
  loadLock,
  torchTools,
}:
{
  torch ? throw "buildTorchExtension needs a locked torch, as in torch = locked.pypi.torch;",
  # A release, as in cuda."13.0". By default a locked nvcc among the tools, or else torch's release.
  cuda ? null,
  buildSystem ? [ ],
  dependencies ? [ ],
  nativeBuildInputs ? [ ],
  wheel ? { },
  ...
}@arguments:
let
  usual = torchTools ([ torch ] ++ nativeBuildInputs);
  tools = if cuda == null then usual else usual.withCuda cuda;
  python = lib.withMainProgram "python3" tools.python // {
    packages = (loadLock ../locks/python-tools.lock).pypiFor tools.python;
  };

  # Linking shares torch's gigabytes with the project's environment, where patching would copy them.
  prefix = linking.linkPrefix "torch-build-prefix" (
    buildSystem ++ [ torch ] ++ dependencies ++ (with python.packages; [ build installer scikit-build-core setuptools ])
    ++ [ python.packages.wheel ]
  );

  needs = [ torch ] ++ dependencies;
in
callPackage ../python/package.nix { inherit python; } (
  removeAttrs arguments [ "cuda" "dependencies" "torch" ]
  // {
    buildSystem = [ ];
    nativeBuildInputs = [
      (prefix // { buildOnly = true; })
      tools
      cmake
      (callPackage ../toolchains/gcc/manylinux-libstdcxx.nix { })
    ]
    ++ nativeBuildInputs;
    # Projects list cmake and ninja, which here are no Python packages.
    pypaBuildFlags = [ "--skip-dependency-check" ] ++ arguments.pypaBuildFlags or [ ];
    preBuild = ''
      ${arguments.preBuild or ""}
      if [[ ! -e pyproject.toml && ! -e setup.py ]]; then
        printf '[build-system]\nrequires = []\nbuild-backend = "scikit_build_core.build"\n[project]\nname = "%s"\nversion = "%s"\n' \
          "$pname" "$version" >pyproject.toml
      fi
    '';
    preFixup = ''
      ${arguments.preFixup or ""}
      pointAtTorch "$out/${python.sitePackages}"
      pointAtTorch "$dist"
    '';
    allowedMissingLibraries = tools.provided ++ arguments.allowedMissingLibraries or [ ];
    wheel = tools.wheelSettings arguments.version wheel;
    passthru = {
      requires = needs;
      members = lib.uniqueBy (member: member.outPath) (lib.concatMap (package: [ package ] ++ package.members or [ ]) needs);
    }
    // arguments.passthru or { };
  }
)
