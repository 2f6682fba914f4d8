# The standard build environment: GCC, the usual Unix tools, and the phases in ./builder.
{
  lib,
  bash,
  bzip2,
  composePrefix,
  coreutils,
  diffutils,
  driverFolder,
  findutils,
  gawk,
  gcc,
  glibc,
  grep,
  gzip,
  linking,
  make,
  patch,
  patchelf,
  sed,
  tar,
  xz,
  # The C compiler, or null for none.
  cc ? gcc,
}:
let
  compilers = lib.optional (cc != null) cc;
  tools = [
    bash
    coreutils
    diffutils
    findutils
    gawk
    grep
    make
    patch
    patchelf
    sed
    tar
    gzip
    bzip2
    xz
  ];
  prepareAttributes = import ./attributes.nix { inherit lib; };
  resolveInputs = import ./inputs.nix { inherit lib composePrefix; };

  # A derivation that runs a function of the scripts in ./builder.
  runBuilder =
    function: attributes:
    derivation (
      attributes
      // {
        system = "x86_64-linux";
        builder = "${bash}/bin/bash";
        args = [
          "${./builder}/main.bash"
          function
        ];
        __structuredAttrs = true;
        __ignoreNulls = true;
        __sandboxLinks = [
          "/bin/sh=${bash}/bin/bash"
          "/bin/bash=${bash}/bin/bash"
          "/usr/bin/env=${coreutils}/bin/env"
        ];
        inherit driverFolder;
      }
    );

  variablesOf = lib.filterAttrs (name: _: builtins.match "[A-Z][A-Z0-9_]*" name != null);
  toVariable = value: if builtins.isPath value then "${value}" else toString value;
  toCommand = hook: if builtins.isString hook then hook else "source ${hook}";

  # What the builder needs to know about the inputs of `attributes`, with `base` after them on PATH.
  describeInputs =
    name: base: attributes:
    let
      inputs = resolveInputs name attributes;
    in
    {
      nativeBuildInputs = inputs.native;
      buildInputs = inputs.host;
      runtimeInputs = inputs.runtime;
      baseInputs = base;
      buildOnlyInputs = lib.optionals (!attributes.keepsCompilers or false) (
        lib.filter (input: input.buildOnly or false) (base ++ inputs.all)
      );
      setupHooks = map toCommand (builtins.catAttrs "setupHook" inputs.all);
      env = lib.mapAttrs (_: toVariable) (
        lib.mergeAttrsList (
          builtins.catAttrs "environment" ([ glibc ] ++ base ++ inputs.all)
          ++ map (lib.gpuEnvironment name (attributes.gpuTargets or [ ])) inputs.gpuCompilers
          ++ [
            (variablesOf attributes)
            (attributes.env or { })
          ]
        )
      );
    };

  # The environment of `attributes` as a file that `kiln develop` reads.
  environmentOf =
    name: attributes:
    runBuilder "writeEnvironment" (
      removeAttrs attributes [
        "outputChecks"
        "requiredSystemFeatures"
      ]
      // {
        name = "${name}-environment";
        packageOutputs = attributes.outputs or [ ];
        outputs = [
          "out"
          "functions"
        ];
      }
    );

  pick = names: builtins.intersectAttrs (lib.genAttrs names (_: null));

  # These say something about a package without changing what is built.
  descriptive = [
    "meta"
    "passthru"
    "tests"
    "setupHook"
    "propagatedBuildInputs"
    "propagatedNativeBuildInputs"
  ];
  declaredInputs = [
    "nativeBuildInputs"
    "buildInputs"
    "runtimeInputs"
  ];
  outputCheckNames = [
    "allowedReferences"
    "allowedRequisites"
    "disallowedReferences"
    "disallowedRequisites"
  ];

  mkDerivation =
    definition:
    let
      define = final: if builtins.isFunction definition then definition final else definition;
      given = define (given // { finalPackage = package; });
      attributes = prepareAttributes name given;
      nameless = throw "mkDerivation needs pname and version, or name";
      name = given.name or "${given.pname or nameless}-${given.version or nameless}";
      outputs = attributes.outputs or [ "out" ];
      inputs = describeInputs name (compilers ++ tools) attributes;

      checks = pick outputCheckNames attributes // {
        disallowedRequisites = attributes.disallowedRequisites or [ ] ++ inputs.buildOnlyInputs;
      };
      complete =
        # Variables travel in `env` alone: bash cannot export a name that a list has made an array.
        removeAttrs attributes (
          descriptive
          ++ outputCheckNames
          ++ [ "checkInputs" "nativeCheckInputs" ]
          ++ lib.attrNames (variablesOf attributes)
        )
        // inputs
        // {
          inherit name outputs;
          outputChecks = lib.genAttrs outputs (
            output: checks // attributes.outputChecks.${output} or { }
          );
          sysroot = lib.optionalString (cc ? sysroot) "${cc}/${cc.sysroot}";
        };
      built = runBuilder "runPhases" complete;

      labels =
        lib.genAttrs declaredInputs (_: [ ])
        // pick (descriptive ++ declaredInputs) attributes
        // attributes.passthru or { }
        // lib.genAttrs outputs (output: built.${output} // labels)
        // lib.optionalAttrs (attributes ? tests) {
          tests = attributes.tests // {
            recurseForDerivations = true;
          };
        }
        // {
          meta = attributes.meta or { };
          # The source may be the developer's own project, which a shell must not copy.
          devEnvironment = environmentOf name (
            removeAttrs complete [
              "src"
              "patches"
            ]
          );
          devEnvironmentWithSource = environmentOf name complete;
          overrideAttrs =
            change:
            mkDerivation (
              final:
              let
                previous = define final;
                changed = if builtins.isFunction change then change previous else change;
              in
              previous // (if builtins.isFunction changed then change final previous else changed)
            );
        };
      package = built // labels;
    in
    package;

  # A derivation that runs `command` in place of the phases from unpack to install.
  runCommand =
    name: attributes: command:
    mkDerivation (
      attributes
      // {
        inherit name;
        phases = [
          "build"
          "fixup"
        ];
        buildPhase = command;
      }
    );

  # A derivation that can be built only if `command` succeeds.
  runTest =
    name: attributes: command:
    runCommand name attributes ''
      ${command}
      touch "$out"
    '';

  # The arguments of mkShell and mkEnvironment, with each input in one of two lists.
  shellInputs =
    {
      name ? "shell",
      packages ? [ ],
      nativeBuildInputs ? [ ],
      buildInputs ? [ ],
      inputsFrom ? [ ],
      env ? { },
      shellHook ? "",
      gpuTargets ? lib.concatMap (package: package.gpuTargets or [ ]) inputsFrom,
      meta ? { },
      ...
    }@arguments:
    let
      inherited = lib.concatMap (kind: lib.concatLists (builtins.catAttrs kind inputsFrom));
    in
    {
      inherit name gpuTargets meta shellHook;
      # As in Nix, any other argument is a variable.
      env = removeAttrs arguments (lib.attrNames (builtins.functionArgs shellInputs)) // env;
      nativeBuildInputs =
        packages
        ++ nativeBuildInputs
        ++ inherited [
          "nativeBuildInputs"
          "propagatedNativeBuildInputs"
          "runtimeInputs"
        ];
      buildInputs =
        packages
        ++ buildInputs
        ++ inherited [
          "buildInputs"
          "propagatedBuildInputs"
        ];
    };
  shellBase = compilers ++ [ make ];
  environments = import ./environment.nix {
    inherit lib linking mkShell resolveInputs shellInputs toCommand toVariable;
    baseInputs = shellBase;
  };

  # A developer shell. It adds a compiler and make to `packages`, and leaves the rest to the host.
  mkShell =
    arguments:
    let
      shell = shellInputs arguments;
      inherit (shell) name meta shellHook;
      devEnvironment = environmentOf name (describeInputs name shellBase (environments.withPrefix shell) // { inherit shellHook; });
    in
    devEnvironment
    // {
      inherit devEnvironment meta;
      devEnvironmentWithSource = devEnvironment;
    };
in
{
  inherit
    cc
    mkDerivation
    mkShell
    runCommand
    runTest
    ;
  inherit (environments) mkEnvironment;
}
