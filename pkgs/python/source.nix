# Builds the Python packages that a lock has only as source (doc/projects.md).
{
  lib,
  callPackage,
  cmake,
  linking,
  ninja,
  pkg-config,
  stdenv,
  torchTools,
}:
let
  # What tools leave in a project's folder, and kiln's own files, are no reason to build it again.
  isSource =
    root:
    let
      isNotIgnored = lib.isNotIgnored root;
    in
    path: type:
    let
      name = baseNameOf path;
      isAtTop = dirOf path == toString root;
    in
    builtins.match "[.](git|hg|kiln|venv|pixi|direnv|tox|.*_cache)|__pycache__|.*[.]egg-info|.*[.](cpython-[^.]*|abi3)[.]so" name == null
    && !(isAtTop && builtins.match "build|dist|result(-.*)?|kiln[.]nix|.*[.]lock|.*-pkgs[.]nar[.]zst" name != null)
    && isNotIgnored path type;

  torchToolsFor = packages: lib.optional (builtins.any (package: lib.elem package.pname [ "torch" "pytorch" ]) packages) (torchTools packages);

  backendOf = name: entry: {
    inherit name;
    backend = entry.build.backend or "setuptools.build_meta:__legacy__";
    backendPath = entry.build.backendPath or [ ];
  };
in
rec {
  # A lock's `path`, for a lock in `folder`.
  locate = folder: path: if lib.hasPrefix "/" path then /. + path else folder + "/${path}";

  # The source of an entry that has no `url`.
  localSource =
    folder: name: entry:
    if entry ? git then
      builtins.fetchGit {
        url = entry.git;
        inherit (entry) rev narHash;
        allRefs = true;
        submodules = true;
      }
    else if entry ? sha256 then
      builtins.path {
        path = locate folder entry.path;
        recursive = false;
        inherit (entry) sha256;
      }
    else
      builtins.path {
        path = locate folder entry.path;
        name = "${name}-source";
        filter = isSource (locate folder entry.path);
      };

  # A wheel, as one file. `packages` are locked ones, and `changes` are for mkDerivation.
  buildWheel =
    { name, entry, src, packages, settings, variables, changes }:
    let
      prefix = linking.linkPrefix "${name}-build-prefix" packages;
      tools = torchToolsFor packages;
      # A folder is the user's own code, which they may want to ship.
      isFolder = entry ? path && !entry ? sha256;
      wheelSettings = builtins.foldl' (settings: tools: tools.wheelSettings "" settings) changes.wheel or { } tools;
    in
    stdenv.mkDerivation (
      final:
      removeAttrs changes [ "conda" "wheel" ]
      // {
        name = "${name}-${lib.concatStringsSep "_" (lib.splitString "!" entry.version)}.whl";
        src = changes.src or src;
        sourceRoot = entry.subdirectory or null;
        nativeBuildInputs =
          changes.nativeBuildInputs or [ ] ++ [ prefix cmake ninja pkg-config ] ++ tools
          ++ lib.optional isFolder (callPackage ../toolchains/gcc/manylinux-libstdcxx.nix { });
        buildInputs = changes.buildInputs or [ ] ++ [ prefix ];
        env = variables // changes.env or { };
        plan = builtins.toJSON (
          backendOf name entry
          // {
            inherit settings prefix;
            inherit (entry) version;
          }
        );
        phases = [ "unpack" "patch" "build" ];
        # Some source archives are zips, which tar cannot read.
        unpackPhase = if builtins.match ".*[.]zip" "${src}" == null then null else ''
          python3 -m zipfile -e "$src" unpacked
          mv unpacked/* source
          cd "source/''${sourceRoot-}"
        '';
        buildPhase = ''python3 ${./pep517.py} wheel "$out" <<<"$plan"'';
        passthru = changes.passthru or { } // lib.optionalAttrs isFolder {
          wheels = callPackage ./portable.nix { } {
            inherit name prefix;
            wheel = final.finalPackage;
            settings = wheelSettings;
          };
        };
      }
    );

  # What `kiln install` needs to make an entry importable from its own folder.
  describeEditable =
    { folder, name, entry, packages, settings, variables }:
    let
      compilers = torchToolsFor packages;
      # Pure evaluation cannot read what is outside the project.
      isInside = builtins.match "/.*|[.][.](/.*)?" entry.path == null;
      manifests = lib.filter builtins.pathExists (
        map (file: locate folder entry.path + "/${file}") (lib.optionals isInside [ "pyproject.toml" "setup.cfg" "setup.py" ])
      );
    in
    backendOf name entry
    // {
      inherit settings variables;
      inherit (entry) path;
      inherit compilers;
      torchWithCuda = builtins.any (tools: tools.cuda != null) compilers;
      tools = linking.toolFolder "${name}-build-tools" { } packages;
      manifests = map (builtins.hashFile "sha256") manifests;
    };
}
