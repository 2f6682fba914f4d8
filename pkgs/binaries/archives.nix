# Pinned archives become store paths through kiln's built-in builders, with no host program.
{ lib }:
let
  # The multi-architecture folder is Debian's.
  libraryFolders = [
    "lib"
    "lib/x86_64-linux-gnu"
  ];

  builtin =
    builder: name: plan:
    derivation {
      inherit name;
      builder = "builtin:${builder}";
      system = "builtin";
      plan = builtins.toJSON plan;
    };

  # Registries allow characters, such as ~ and :, that a store path does not.
  storeName = name: lib.concatStringsSep "_" (lib.splitAtMatches "[^-+._=A-Za-z0-9]" name);
in
rec {
  # Where kiln exposes the host's GPU driver. It is on the RPATH of every program.
  driverFolder = "/nix/var/kiln/driver/lib";

  fetchurl =
    {
      url ? builtins.head urls,
      # Addresses to try in order.
      urls ? if arguments ? url then [ url ] else throw "fetchurl needs a url",
      name ? baseNameOf (builtins.head (lib.splitAtMatches "[?#]" url)),
      sha256 ? throw "fetchurl needs the sha256 or the hash of ${url}",
      hash ? sha256,
      # What a bill of materials says of a locked package: pname, version, license and suite.
      about ? { },
    }@arguments:
    derivation (
      about
      // {
        inherit url urls;
        name = storeName name;
        builder = "builtin:fetchurl";
        system = "builtin";
        outputHashMode = "flat";
        outputHashAlgo = "sha256";
        outputHash = hash;
      }
    );

  # One entry of `archives`, unpacked as it is into a store path that depends on nothing else.
  unpackedArchive =
    archive:
    derivation {
      inherit (archive) src;
      kind = archive.kind or "plain";
      name = builtins.head (lib.splitAtMatches "[.](conda|deb|whl|zip|tar[.a-z0-9]*)$" archive.name or archive.src.name);
      builder = if archive.src.builder or null == "builtin:fetchurl" then "builtin:archive-1" else "builtin:stored-archive-1";
      system = "builtin";
    };

  # Unpacks archives into one store path, and makes their programs run from there on `dependencies`.
  # doc/binaries.md describes the arguments.
  unpackArchives =
    {
      pname,
      version,
      archives ? [ ],
      dependencies ? [ ],
      moves ? [ ],
      files ? { },
      scripts ? { },
      links ? { },
      edits ? [ ],
      meta ? { },
      passthru ? { },
    }:
    builtin "unpack-1" (storeName "${pname}-${version}") {
      archives = map (archive: {
        path = archive.src;
        kind = archive.kind or "plain";
        moves = archive.moves or [ ];
      }) archives;
      inherit
        dependencies
        driverFolder
        edits
        files
        libraryFolders
        links
        moves
        scripts
        ;
    }
    // {
      inherit pname version meta dependencies;
      sources = map (archive: archive.src) archives;
    }
    // passthru;

  # One prefix, made of links, that holds the files of `packages` and of all that they depend on.
  composePrefix =
    name: packages:
    builtin "compose-1" name {
      members = lib.uniqueBy (member: member.outPath) (
        packages ++ lib.concatMap (package: package.members or [ ]) packages
      );
    };

  # Marks a locked package as working from its own path, so that it needs no composed prefix.
  standalone =
    package:
    removeAttrs package [
      "members"
      "prefix"
    ]
    // lib.optionalAttrs (package ? realFolder.withoutDependencies) { realFolder = package.realFolder.withoutDependencies; };
}
