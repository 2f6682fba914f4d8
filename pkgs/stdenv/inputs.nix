# From the dependencies that a package declares to the paths that its build sees.
{ lib, composePrefix, lockedCuda }:
name: attributes:
let
  declared =
    kind: package:
    map (
      input:
      if input ? outPath then
        input
      else
        throw "${name}: ${kind} holds a ${builtins.typeOf input} that is not a package"
    ) (lib.filter (input: input != null) (package.${kind} or [ ]));

  onlyIf = switch: kind: lib.optionals (attributes.${switch} or false) (declared kind attributes);

  # A tool passes on both its tools and its libraries; a library passes on its libraries.
  propagate = kind: lib.closureBy (input: input.outPath) (declared kind);
  ownHost = propagate "propagatedBuildInputs" (
    declared "buildInputs" attributes
    ++ declared "propagatedBuildInputs" attributes
    ++ onlyIf "doCheck" "checkInputs"
    ++ onlyIf "doInstallCheck" "installCheckInputs"
  );
  native = lockedCuda.adoptInBuild tools ownHost;
  tools = propagate "propagatedNativeBuildInputs" (
    declared "nativeBuildInputs" attributes
    ++ declared "depsBuildBuild" attributes
    ++ onlyIf "doCheck" "nativeCheckInputs"
    ++ onlyIf "doInstallCheck" "nativeInstallCheckInputs"
    ++ lib.concatMap (declared "propagatedNativeBuildInputs") ([ attributes ] ++ ownHost)
  );
  host = propagate "propagatedBuildInputs" (
    ownHost ++ lib.concatMap (declared "propagatedBuildInputs") native
  );

  # Locked packages expect to share a prefix with the others from their registry: Python finds its
  # modules that way. Debian's have a C library of their own, and so a prefix of their own.
  composed =
    inputs:
    let
      locked = builtins.partition (input: input ? members) inputs;
      byLibrary = builtins.groupBy (
        input: if input.registry == "debian" then "debian-prefix" else "conda-prefix"
      ) locked.right;
    in
    locked.wrong ++ lib.mapAttrsToList composePrefix byLibrary;

  withOutput =
    output: input:
    [ input ] ++ lib.optional (lib.elem output input.outputs or [ ] && input.outputName or "" != output) input.${output};

  all = lib.uniqueBy (input: input.outPath) (native ++ host);

  # The parts of a toolchain, marked with release = { toolchain; version; }, only fit each other.
  mixed = lib.filter (releases: builtins.length releases > 1) (
    lib.attrValues (
      builtins.groupBy (release: release.toolchain) (
        lib.uniqueBy builtins.toJSON (builtins.catAttrs "release" all)
      )
    )
  );
in
assert
  mixed == [ ]
  || throw "${name} mixes ${
    lib.concatMapStringsSep " and " (release: "${release.toolchain} ${release.version}") (
      builtins.head mixed
    )
  }; take all of its inputs from one release";
{
  inherit all;
  gpuCompilers = lib.filter (input: input ? gpuCompiler) native;
  # What locked packages need, whose variables they need too.
  required = lib.closureBy (input: input.pname) (input: input.requires or [ ]) (
    lib.concatMap (input: input.requires or [ ]) (lib.filter (input: input ? members) all)
  );
  native = composed (lib.concatMap (withOutput "bin") native);
  host = composed (lib.concatMap (withOutput "dev") host);
  runtime = composed (lib.concatMap (withOutput "bin") (declared "runtimeInputs" attributes));
}
