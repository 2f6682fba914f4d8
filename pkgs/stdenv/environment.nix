# mkEnvironment: what mkShell takes, as a real folder (doc/environments.md).
#
# A package joins it in one of these ways:
#   locked, or built by kiln   its files, and those of all that it needs, are linked into the prefix
#   locked and `standalone`    a tool: it gets a folder of its own, and the prefix links to its programs
#   with `inEnvironment`       as that says: { members; requires; variables; prepend; yieldsTo; }, and also
#                              `hides`, files to leave out of other packages by their names, and `python`,
#                              files for Python's folder if there is one
{
  lib,
  linking,
  mkShell,
  resolveInputs,
  # From mkShell's arguments to { name, nativeBuildInputs, buildInputs, env, gpuTargets, ... }.
  shellInputs,
  baseInputs,
  toCommand,
  toVariable,
}:
let
  isLocked = package: package ? unpacked;
  isTool = package: isLocked package && !package ? members && package.registry == "conda";

  searchPaths = lib.mapAttrs (_: map (folder: "@prefix@${folder}")) {
    PATH = [ "/bin" ];
    ACLOCAL_PATH = [ "/share/aclocal" ];
    CMAKE_PREFIX_PATH = [ "" ];
    CPLUS_INCLUDE_PATH = [ "/include" ];
    C_INCLUDE_PATH = [ "/include" ];
    LIBRARY_PATH = [ "/lib" ];
    PKG_CONFIG_PATH = [ "/lib/pkgconfig" "/share/pkgconfig" ];
  };

  # A package that goes straight into a prefix is not resolved as an input, but may hand some on.
  withHandedOn =
    isLinked: shell:
    let
      linked = lib.filter (input: input != null && isLinked input) (shell.nativeBuildInputs ++ shell.buildInputs);
      nativeBuildInputs = lib.concatLists (builtins.catAttrs "propagatedNativeBuildInputs" linked);
      buildInputs = lib.concatLists (builtins.catAttrs "propagatedBuildInputs" linked);
      more = withHandedOn isLinked { inherit nativeBuildInputs buildInputs; };
    in
    shell
    // lib.optionalAttrs (nativeBuildInputs ++ buildInputs != [ ]) {
      nativeBuildInputs = shell.nativeBuildInputs ++ more.nativeBuildInputs;
      buildInputs = shell.buildInputs ++ more.buildInputs;
    };

  # `base` comes after what the user names. Unless `inPlace`, editable packages are built like others.
  describe =
    base: inPlace: named:
    let
      shell = withHandedOn isLocked named;
      inherit (shell) name;
      given = lib.filter (input: input != null) (shell.nativeBuildInputs ++ shell.buildInputs);
      isEditable = package: inPlace && package ? editable;
      # These are compiled in the environment, which therefore needs what their sandbox would have.
      compilers = lib.concatMap (package: package.editable.compilers) (lib.filter isEditable given);
      # Telling a locked package from another by its own path would compute that path for nothing.
      unlocked = lib.filter (input: !isLocked input);
      others = resolveInputs name {
        nativeBuildInputs = unlocked shell.nativeBuildInputs ++ compilers;
        buildInputs = unlocked shell.buildInputs;
      };
      # The first to write a file keeps it, so what shares the prefix stays in the user's order.
      inputs = lib.filter (input: isLocked input || !input ? inEnvironment) given ++ others.all ++ base;

      apart = builtins.partition (input: input ? inEnvironment || isTool input) inputs;
      requested = linking.withRequired (apart.wrong ++ map lib.getDev (unlocked apart.wrong));
      has = pname: lib.elem pname (builtins.catAttrs "pname" requested);
      parts = lib.filter (part: !has part.inEnvironment.yieldsTo or null) (
        map (input: input // { inEnvironment = input.inEnvironment or (linking.asTool input); }) apart.right
      );
      ofParts = attribute: builtins.catAttrs attribute (builtins.catAttrs "inEnvironment" parts);
      linked = builtins.partition isEditable (linking.withRequired (requested ++ lib.concatLists (ofParts "requires")));
      contents = linking.contentsOf linked.wrong;
      hidden = lib.mergeAttrsList (ofParts "hides");
      hideFiles = member: member // lib.optionalAttrs (hidden ? ${member.name}) { moves = map (file: { ${file} = null; }) hidden.${member.name}; };
      pythonFiles = lib.mergeAttrsList (ofParts "python");
      editables = map (package: removeAttrs package.editable [ "compilers" ]) linked.right;
      installer = { kind = "text"; name = "kiln"; files."share/kiln/pep517.py" = builtins.readFile ../python/pep517.py; };
      activation = {
        kind = "text";
        name = "kiln";
        files."${contents.sitePackages}/kiln_activation.py" = builtins.readFile ../binaries/kiln_activation.py;
        files."${contents.sitePackages}/kiln_activation.pth" = "import kiln_activation\n";
      };

      built = lib.uniqueBy (input: input.outPath) (unlocked apart.wrong);
      variables =
        [ { CONDA_PREFIX = "@prefix@"; } ]
        ++ lib.optional (has "cuda-nvcc-tools") (lib.genAttrs lib.cudaHomeVariables (_: "@prefix@"))
        # The first input to name a variable has its way.
        ++ builtins.foldl' (later: part: [ part.inEnvironment.variables or part.environment or { } ] ++ later) [ ] parts
        ++ builtins.catAttrs "environment" built
        ++ map (lib.gpuEnvironment name shell.gpuTargets) others.gpuCompilers;
    in
    linking.describeFolder name (
      contents
      // {
        members =
          map hideFiles contents.members
          ++ lib.optional (contents ? sitePackages && pythonFiles != { }) {
            kind = "text";
            name = "kiln";
            files = lib.mergeAttrsList (lib.mapAttrsToList (file: text: { "${contents.sitePackages}/${file}" = text; }) pythonFiles);
          }
          ++ lib.optional (editables != [ ]) installer
          ++ lib.optional (contents ? sitePackages) activation
          ++ lib.uniqueBy builtins.toJSON (
            map (member: member // { yields = true; }) (lib.concatLists (ofParts "members"))
          );
        libraryPackages = import ../binaries/library-packages.nix;
        optionalLibraries = import ../binaries/optional-libraries.nix;
        shell = lib.optionalAttrs (editables != [ ]) { inherit editables; } // {
          variables = lib.mapAttrs (_: toVariable) (lib.mergeAttrsList variables);
          overrides = lib.mapAttrs (_: toVariable) shell.env;
          prepend = builtins.zipAttrsWith (_: lib.concatLists) (ofParts "prepend" ++ [ searchPaths ]);
          unset = lib.optionals (contents ? sitePackages) [ "PYTHONHOME" "VIRTUAL_ENV" ];
          setupHooks = map toCommand (builtins.catAttrs "setupHook" built);
          hook = shell.shellHook;
        };
      }
    );

  # One prefix, as a store path, for the locked packages among a shell's inputs; and the others.
  inStore =
    named:
    let
      shell = withHandedOn (input: input ? members) named;
      split = inputs: builtins.partition (input: input ? members) (lib.filter (input: input != null) inputs);
      native = split shell.nativeBuildInputs;
      host = split shell.buildInputs;
      locked = native.right ++ host.right;
    in
    {
      prefix = linking.linkPrefix "${shell.name}-prefix" locked;
      isEmpty = locked == [ ];
      native = native.wrong;
      host = host.wrong;
    };
in
{
  # A shell's inputs as the view of the store has them. What the user locked comes first.
  withPrefix =
    shell:
    let
      parts = inStore shell;
      prefix = lib.optional (!parts.isEmpty) parts.prefix;
    in
    shell
    // {
      nativeBuildInputs = prefix ++ parts.native;
      buildInputs = prefix ++ parts.host;
    };

  mkEnvironment =
    arguments:
    let
      shell = shellInputs arguments;
      parts = inStore shell;
      devEnvironment = describe baseInputs true shell;
    in
    parts.prefix
    // {
      inherit devEnvironment;
      inherit (shell) meta;
      devEnvironmentWithSource = devEnvironment;
      devEnvironmentWithoutEditables = describe baseInputs false shell;
      hermeticEnvironment = (mkShell arguments).devEnvironment;
      propagatedNativeBuildInputs = parts.native;
      propagatedBuildInputs = parts.host;
    };
}
