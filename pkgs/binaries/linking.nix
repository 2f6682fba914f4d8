# Links locked packages into the one prefix that they were built for. doc/environments.md has the
# format of a description.
{
  lib,
  glibc,
  unpackArchives,
  unpackedArchive,
}:
let
  isLocked = package: package ? unpacked;

  # A package that kiln built has some packages among its `members`, and also bare store paths.
  requires = package: package.requires or (lib.filter (member: member ? registry) package.members or [ ]);
  keyOf = package: if package ? registry then "${package.registry} ${package.pname}" else package.outPath;

  kindOf = {
    conda = "conda";
    pypi = "wheel";
    debian = "debian";
  };
  toMember =
    package:
    if isLocked package then
      {
        kind = kindOf.${package.registry};
        name = package.pname;
        path = package.unpacked;
      }
    else
      {
        kind = "built";
        name = package.pname or package.name or (baseNameOf package);
        path = "${package}";
      };

  sitePackagesOf =
    packages:
    let
      pythons = lib.filter (package: package.pname or null == "python" && package ? sitePackages) (
        packages ++ lib.concatMap requires packages
      );
      distinct = lib.uniqueBy (python: python.sitePackages) pythons;
    in
    if builtins.length distinct > 1 then
      throw "one environment cannot hold packages for Python ${
        lib.concatMapStringsSep " and " (python: python.version) distinct
      }; choose one, with pythonVersion and in the project's requests"
    else
      lib.optionalAttrs (distinct != [ ]) { inherit (builtins.head distinct) sitePackages; };
in
rec {
  # These packages and all that they need. Of two with one name, the nearer stays.
  withRequired = lib.closureBy keyOf requires;

  # The members that stand for the `archives` and `moves` of unpackArchives.
  archiveMembers =
    laterMoves:
    map (archive: {
      inherit laterMoves;
      kind = archive.kind or "plain";
      name = archive.pname or archive.src.name;
      path = unpackedArchive archive;
      moves = archive.moves or [ ];
    });

  # What both kinds of prefix are linked from.
  contentsOf = packages: { members = map toMember packages; } // sitePackagesOf packages;

  # The store path that describes a real folder. In a text, it stands for that folder.
  describeFolder =
    name: description:
    unpackArchives {
      pname = name;
      version = "environment";
      # Its builder would take @out@ for its own path.
      files."environment.json" = builtins.replaceStrings [ "@out@" ] [ "@\\u006fut@" ] (
        builtins.toJSON (
          {
            version = 1;
            glibc = glibc.version;
          }
          // description
        )
      );
    };

  # A folder of their own for tools, whose libraries must not mix with a project's.
  toolFolder =
    name: links: packages:
    let
      contents = contentsOf (withRequired packages);
    in
    describeFolder name (contents // { members = [ { kind = "text"; inherit name links; } ] ++ contents.members; });

  # The `inEnvironment` of a locked package that is there only for its programs.
  asTool = package: {
    members = [
      {
        kind = "programs";
        name = package.pname;
        path = toolFolder package.pname { } [ package ];
        programsOf = package.unpacked;
      }
    ];
  };

  # What `kiln run` and `kiln shell` take in place of `prefix` where namespaces are refused.
  realFolderOf =
    package:
    toolFolder package.pname { } [ package ]
    // {
      withoutDependencies = describeFolder "${package.pname}-programs" (asTool package);
    };

  # The same prefix as a store path, on the pinned C library.
  linkPrefix =
    name: packages:
    let
      linked = withRequired packages;
      contents = contentsOf linked;
      ownFiles = {
        kind = "text";
        name = "kiln";
        # Without the digests, which would keep the members in the prefix's closure.
        files = {
          ".members" = lib.concatMapStringsSep "" (member: "${member.name}\n") contents.members;
        }
        // lib.optionalAttrs (contents ? sitePackages) {
          "${contents.sitePackages}/kiln_bytecode.py" = builtins.readFile ./kiln_bytecode.py;
          "${contents.sitePackages}/kiln_bytecode.pth" = "import kiln_bytecode\n";
        };
      };
      prefix = derivation {
        inherit name;
        builder = "builtin:link-1";
        system = "builtin";
        plan = builtins.toJSON (
          contents
          // {
            inherit glibc;
            members = contents.members ++ [ ownFiles ];
          }
        );
      };
    in
    prefix
    // {
      inherit linked;
      environment = lib.mergeAttrsList (builtins.catAttrs "environment" linked) // { CONDA_PREFIX = prefix; };
      setupHook = ./activate.bash;
    };
}
