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
  lockedCuda,
  make,
  patch,
  patchelf,
  sed,
  tar,
  unpackArchives,
  xz,
  # For packages and shells that name none of their own.
  gpuTargets ? [ ],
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
  vocabulary = import ./vocabulary.nix { inherit lib; };
  mistakes = import ./mistakes.nix { inherit lib; };
  prepareAttributes = import ./attributes.nix { inherit lib mistakes vocabulary; };
  readsEverything = import ./unread.nix { inherit lib mistakes vocabulary; };
  flagWrappersFor = import ../compat/compiler-flags.nix { inherit lib bash unpackArchives; };
  defaultTargets = gpuTargets;
  resolveInputs = import ./inputs.nix { inherit lib composePrefix lockedCuda; };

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
        compatFunctions = ../compat/functions;
      }
    );

  # CFLAGS, PMIX_MCA_gds and ac_cv_func_fork are named as variables are, and no other attribute is.
  variablesOf = lib.filterAttrs (
    name: value:
    builtins.match "[A-Z][A-Za-z0-9_]*" name != null && (!builtins.isAttrs value || value ? outPath)
    || builtins.match "[a-z][A-Za-z0-9]*_[A-Za-z0-9_]*" name != null && builtins.isString value
  );
  toVariable = value: if builtins.isPath value then "${value}" else toString value;
  toCommand = hook: if builtins.isString hook then hook else "source ${hook}";

  # What the builder needs to know about the inputs of `attributes`, with `base` after them on PATH.
  describeInputs =
    name: base: attributes: inputs:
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
          builtins.catAttrs "environment" ([ glibc ] ++ base ++ inputs.required ++ inputs.all)
          ++ map (lib.gpuEnvironment name (attributes.gpuTargets or gpuTargets)) inputs.gpuCompilers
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

  mkDerivation =
    definition:
    let
      define = final: if builtins.isFunction definition then definition final else definition;
      given = define (given // { finalPackage = package; });
      attributes = prepareAttributes name given;
      nameless = mistakes.refuse given "pname" "mkDerivation needs pname and version, or name";
      textOf =
        key:
        if builtins.isString (given.${key} or nameless) then
          given.${key}
        else
          mistakes.refuse given key "${key} must be a string, in quotes";
      name = if given ? name then textOf "name" else "${textOf "pname"}-${textOf "version"}";
      outputs = lib.unique (attributes.outputs or [ "out" ] ++ lib.optional (attributes.separateDebugInfo or false) "debug");

      # An error about the inputs as a whole, or about the targets, has no position of its own.
      locate = key: builtins.addErrorContext "${mistakes.placeOf given key}in the package ${name}";
      resolved = locate "buildInputs" (
        resolveInputs name (
          attributes // { nativeBuildInputs = flagWrappersFor attributes ++ attributes.nativeBuildInputs or [ ]; }
        )
      );
      inputs = describeInputs name (compilers ++ tools) attributes resolved;

      checks = pick vocabulary.outputChecks attributes // {
        disallowedRequisites = attributes.disallowedRequisites or [ ] ++ inputs.buildOnlyInputs;
      };
      # Variables travel in `env` alone: bash cannot export a name that a list has made an array.
      plain = removeAttrs attributes (lib.attrNames (variablesOf attributes));
      complete =
        removeAttrs plain (descriptive ++ vocabulary.outputChecks ++ lib.attrNames vocabulary.inputLists)
        // inputs
        // {
          inherit name outputs;
          env = locate "gpuTargets" inputs.env;
          setupHooks =
            assert readsEverything {
              inherit name given;
              attributes = plain;
              setupHooks = builtins.catAttrs "setupHook" resolved.all;
            };
            inputs.setupHooks;
          ownAttributes = vocabulary.unknownIn plain;
          systemLibraries = [ glibc ] ++ cc.runtime or [ ];
          outputChecks = lib.genAttrs outputs (
            output: checks // attributes.outputChecks.${output} or { }
          );
          sysroot = lib.optionalString (cc ? sysroot) "${cc}/${cc.sysroot}";
        };
      built = runBuilder "runPhases" complete;

      labels =
        lib.genAttrs declaredInputs (_: [ ])
        // { doCheck = false; doInstallCheck = false; }
        // pick (descriptive ++ declaredInputs ++ [ "doCheck" "doInstallCheck" ]) attributes
        // attributes.passthru or { }
        // lib.genAttrs outputs (output: built.${output} // labels)
        // lib.optionalAttrs (attributes ? tests) {
          tests = attributes.tests // {
            recurseForDerivations = true;
          };
        }
        // {
          meta = lib.mapAttrs (
            key: value: if key == "license" && builtins.isList value then lib.concatStringsSep " AND " value else value
          ) attributes.meta or { };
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
            let
              changesTo = previous: if builtins.isFunction change then change previous else change;
              changes = changesTo given;
            in
            # Only what depends on the final attributes has to be computed anew for each later override.
            if !builtins.isFunction definition && !builtins.isFunction changes then
              mkDerivation (given // changes)
            else
              mkDerivation (
                final:
                let
                  previous = define final;
                  changed = changesTo previous;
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
      gpuTargets ? lib.concatMap (package: package.gpuTargets or defaultTargets) (if inputsFrom == [ ] then [ { } ] else inputsFrom),
      meta ? { },
      ...
    }@arguments:
    let
      inherited = lib.concatMap (kind: lib.concatLists (builtins.catAttrs kind inputsFrom));
      own = kind: lib.concatMap (mistakes.packagesIn name arguments) [ "packages" kind ];
    in
    lockedCuda.adoptInShell {
      inherit name gpuTargets meta shellHook;
      # As in Nix, any other argument is a variable.
      env = removeAttrs arguments (lib.attrNames (builtins.functionArgs shellInputs)) // env;
      nativeBuildInputs =
        own "nativeBuildInputs"
        ++ inherited [
          "nativeBuildInputs"
          "propagatedNativeBuildInputs"
          "runtimeInputs"
        ];
      buildInputs =
        own "buildInputs"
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
      inputs = environments.withPrefix shell;
      devEnvironment = environmentOf name (
        describeInputs name shellBase inputs (resolveInputs name inputs) // { inherit shellHook; }
      );
    in
    devEnvironment
    // {
      inherit devEnvironment meta;
      devEnvironmentWithSource = devEnvironment;
    };
in
import ../compat/stdenv.nix { inherit bash cc glibc; }
// {
  inherit
    mkDerivation
    mkShell
    runCommand
    runTest
    ;
  inherit (environments) mkEnvironment;
}
