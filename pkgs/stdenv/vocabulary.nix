# The attributes that mkDerivation and its builder act on. A setup hook may read others.
{ lib }:
let
  words = lib.splitString " ";
  setOf = names: lib.genAttrs names (_: null);
in
rec {
  phases = words "unpack patch configure build check install fixup installCheck";
  # The attributes that replace a phase, or run around it.
  commandsOf =
    phase:
    let
      capital = lib.toUpper (builtins.substring 0 1 phase) + builtins.substring 1 (-1) phase;
    in
    [ "${phase}Phase" "pre${capital}" "post${capital}" ];
  commands = setOf (lib.concatMap commandsOf phases);

  phaseLists = setOf (
    words "phases prePhases preConfigurePhases preBuildPhases preInstallPhases preFixupPhases preDistPhases postPhases"
  );

  inputLists = setOf (
    words "nativeBuildInputs buildInputs runtimeInputs propagatedBuildInputs propagatedNativeBuildInputs"
    ++ words "nativeCheckInputs checkInputs nativeInstallCheckInputs installCheckInputs depsBuildBuild"
  );

  flagLists = setOf (
    map (tool: "${tool}Flags") (words "build check cmake configure install installCheck make meson ninja patch")
  );

  outputChecks = words "allowedReferences allowedRequisites disallowedReferences disallowedRequisites";

  others = setOf (
    outputChecks
    ++ map (tool: "${tool}FlagsArray") (words "build check configure install installCheck make")
    ++ words "name pname version src srcs sourceRoot setSourceRoot unpackCmd patches outputs env gpuTargets"
    ++ words "meta passthru tests setupHook shellHook buildCommand passAsFile strictDeps buildSystemName"
    ++ words "configureScript prefix prefixKey makefile checkTarget installTargets installCheckTarget"
    ++ words "doCheck doInstallCheck enableParallelBuilding enableParallelChecking"
    ++ words "dontUnpack dontPatch dontConfigure dontBuild dontCheck dontInstall dontFixup dontStrip"
    ++ words "dontAddPrefix dontPatchELF dontPatchShebangs dontPruneLibtoolFiles"
    ++ words "allowedMissingLibraries appendRunpaths keepsCompilers forgetReferences outputChecks"
    ++ words "separateDebugInfo outputBin outputDev outputDoc outputInfo outputLib outputMan"
    # kiln itself reads these.
    ++ words "requiredSystemFeatures preferLocalBuild allowSubstitutes impureEnvVars exportReferencesGraph"
    ++ words "outputHash outputHashAlgo outputHashMode unsafeDiscardReferences"
    # What these ask for is always so.
    ++ words "hardeningDisable configurePlatforms enableParallelInstalling noAuditTmpdir stripDebugList"
    ++ words "dontAddStaticConfigureFlags dontDisableStatic dontFixLibtool dontGzipMan dontWrapQtApps"
    ++ words "dontUpdateAutotoolsGnuConfigScripts"
  );

  all = commands // phaseLists // inputLists // removeAttrs flagLists (words "cmakeFlags mesonFlags ninjaFlags") // others;
  unknownIn = attributes: lib.filter (name: !all ? ${name}) (lib.attrNames attributes);

  # Attributes that other package sets act on, and what does their job here.
  foreign = {
    args = "runCommand, or derivation";
    builder = "runCommand, or derivation";
    hardeningEnable = "CFLAGS and LDFLAGS";
    propagatedUserEnvPkgs = "runtimeInputs";
    realBuilder = "runCommand, or derivation";
    setupHooks = "setupHook, which may source several files";
  };
}
