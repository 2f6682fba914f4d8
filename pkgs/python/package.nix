# Builds a PEP 517 project without the network. `out` is the installed package, and `dist` its wheel
# as a folder, where the store can see what it refers to. doc/python.md describes the arguments.
{
  lib,
  callPackage,
  composePrefix,
  python,
  stdenv,
}:
let
  mistakes = import ../stdenv/mistakes.nix { inherit lib; };

  attributesFor =
    final:
    {
      buildSystem ? [ python.packages.setuptools ],
      dependencies ? [ ],
      configSettings ? { },
      wheel ? { },
      passthru ? { },
      ...
    }@arguments:
    let
      # Last among the tools, so that its phases replace those of CMake, which the back end drives.
      frontEnd = python.packages.build // {
        setupHook = ./setup-hook.bash;
      };

      toSetting = value: if builtins.isBool value || builtins.isInt value then builtins.toJSON value else "${value}";
      # A list repeats the setting.
      settingFlags = name: value: map (item: "-C${name}=${toSetting item}") (lib.flatten value);

      # The back end, not stdenv, runs the build tools.
      replaced = {
        build-system = "buildSystem";
        buildFlags = "configSettings";
        cmakeBuildType = "configSettings";
        cmakeFlags = "configSettings, or CMAKE_ARGS";
        configureFlags = "configSettings";
        makeFlags = "configSettings";
        name = "pname and version";
        propagatedBuildInputs = "dependencies";
      };
      misplaced = lib.attrNames (builtins.intersectAttrs replaced arguments);
      first = builtins.head misplaced;
      packagesIn = mistakes.packagesIn "python.buildPackage" (arguments // { inherit buildSystem; });
    in
    assert
      misplaced == [ ]
      || mistakes.refuse arguments first "python.buildPackage does not take ${first}; use ${replaced.${first}}";
    removeAttrs arguments [
      "buildSystem"
      "configSettings"
      "dependencies"
      "wheel"
    ]
    // {
      name = "python${lib.majorMinor python.version}-${final.pname}-${final.version}";
      outputs = [
        "out"
        "dist"
      ];
      nativeBuildInputs =
        lib.concatMap packagesIn [ "nativeBuildInputs" "buildSystem" "dependencies" ]
        ++ [
          python.packages.installer
          python.packages.wheel
          frontEnd
        ];
      configSettingFlags = lib.concatLists (lib.mapAttrsToList settingFlags configSettings);
      recordUpdater = ./update_record.py;
      pythonInterpreter = lib.getExe python;
      inherit (python) sitePackages;
      passthru = {
        # With these it joins the prefix of its Python, as a locked wheel does.
        registry = "pypi";
        members = lib.uniqueBy (member: member.outPath) (
          lib.concatMap (package: [ package ] ++ package.members or [ ]) (dependencies ++ [ python ])
        );
        prefix = composePrefix "${final.name}-prefix" [ final.finalPackage ];
        wheels = callPackage ./wheel.nix (
          wheel
          // {
            inherit python dependencies;
            package = final.finalPackage;
          }
        );
      }
      // passthru;
    };
in
definition:
stdenv.mkDerivation (
  final:
  let
    arguments = if builtins.isFunction definition then definition (arguments // final) else definition;
  in
  attributesFor final arguments
)
