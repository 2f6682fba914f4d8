# Turns a lock file (doc/lock.md) into packages: one store path each, or one for a dependency cycle.
{
  lib,
  composePrefix,
  fetchurl,
  glibc,
  lockedTools,
  unpackArchives,
  unpackedArchive,
}:
file:
let
  quirks = import ./conda-quirks.nix;
  parsed = lib.readJson file;
  lock =
    if !builtins.isInt (parsed.version or null) then
      throw "${toString file} is not a lock file: it has no format version"
    else if parsed.version > 1 then
      throw ''
        ${toString file} has format version ${toString parsed.version},
        and this package set reads version 1; upgrade kiln''
    else
      parsed;

  # `layout` says how the registry's archives map to a prefix. `base` is what its packages
  # assume without saying so: `base.members` joins their prefixes, and `base.system` does not.
  # `base.requires` is the part of `base.members` that leads to the rest.
  # `base.partOf` and `base.environment` are as in conda-quirks.nix.
  section =
    registry: layout: base:
    let
      entries = lock.${registry}.packages or { };
      dependsOf =
        name:
        entries.${name}.depends or (throw ''
          ${toString file} needs the ${registry} package ${name} but does not list it;
          run 'kiln lock' to fix it'')
        ++ lib.optional (entries ? ${base.partOf.${name} or ""}) base.partOf.${name};
      closures = lib.mapAttrs (name: _: lib.closureBy (name: name) dependsOf [ name ]) entries;
      reaches = lib.mapAttrs (_: names: lib.genAttrs names (_: true)) closures;
      cycles = lib.mapAttrs (
        name: reached: lib.filter (other: reaches.${other} ? ${name}) (lib.attrNames reached)
      ) reaches;
      leaderOf = name: builtins.head cycles.${name};

      # Debian's mirrors drop superseded files, and its snapshot service needs a date.
      query = lib.optionalString (lock.${registry} ? snapshot) "?snapshot=${lock.${registry}.snapshot}";
      archives = lib.mapAttrs (
        name: entry:
        layout name entry
        // {
          pname = name;
          src = fetchurl {
            url = entry.url + query;
            inherit (entry) sha256;
          };
        }
      ) entries;

      dependencies = lib.mapAttrs (
        name: closure:
        map (other: paths.${other}) (
          lib.filter (other: other != name && leaderOf other == other) closure
        )
        ++ base.members or [ ]
      ) closures;

      plans = lib.mapAttrs (name: entry: {
        pname = name;
        inherit (entry) version;
        archives = map (member: archives.${member}) cycles.${name};
        dependencies = base.system or [ ] ++ dependencies.${name};
        files = lib.mergeAttrsList (map (member: archives.${member}.files or { }) cycles.${name});
        meta = lib.optionalAttrs (entry ? license) { inherit (entry) license; };
      }) entries;
      paths = lib.mapAttrs (_: unpackArchives) plans;
      packages = lib.mapAttrs toPackage entries;
      toPackage =
        name: entry:
        paths.${leaderOf name}
        // lib.optionalAttrs (registry == "conda" && name == "python") { sitePackages = sitePackages entry; }
        // {
          inherit registry;
          pname = name;
          inherit (entry) url version;
          archive = archives.${name};
          environment = base.environment.${name} or { };
          members = dependencies.${leaderOf name};
          repack = changes: unpackArchives (plans.${leaderOf name} // changes);
          prefix = composePrefix "${packages.${name}.name}-prefix" [ packages.${name} ];
          unpacked = unpackedArchive archives.${name};
          requires = map (other: packages.${other}) entry.depends ++ base.requires or [ ];
        };
    in
    packages;

  sitePackages =
    python:
    let
      freeThreaded = builtins.match ".*_cp[0-9]+t[.].*" (python.url or "") != null;
    in
    "lib/python${lib.majorMinor python.version}${lib.optionalString freeThreaded "t"}/site-packages";

  condaLayout = name: entry: {
    kind = "conda";
    # Packages for any version of Python leave the choice of these folders to the installer.
    moves = quirks.moves.${name} or [ ] ++ lib.optionals (lib.elem "python" entry.depends) [
      { "site-packages" = sitePackages lock.conda.packages.python; }
      { "python-scripts" = "bin"; }
    ];
    files = lib.optionalAttrs (entry.url == lock.conda.packages.python.url or null) {
      "${sitePackages entry}/kiln_bytecode.py" = builtins.readFile ./kiln_bytecode.py;
      "${sitePackages entry}/kiln_bytecode.pth" = "import kiln_bytecode\n";
    };
  };

  wheelLayout = python: _: _: {
    kind = "wheel";
    moves = [
      { "*.data/scripts" = "bin"; }
      { "*.data/headers" = "include"; }
      { "*.data/data" = ""; }
      { "*.data/purelib" = sitePackages python; }
      { "*.data/platlib" = sitePackages python; }
      { "" = sitePackages python; }
    ];
  };

  debianLayout = _: _: {
    kind = "debian";
    moves = [ { "usr" = ""; } ];
  };

  conda = section "conda" condaLayout {
    system = [ glibc ];
    inherit (quirks) environment partOf;
  };
  debian = section "debian" debianLayout { };

  pypiFor =
    python:
    let
      # The libraries that a manylinux wheel may expect of the system.
      expected = map (name: conda.${name} or lockedTools.${name}) [
        "libstdcxx"
        "libgcc"
        "libzlib"
      ];
    in
    section "pypi" (wheelLayout python) {
      system = [ glibc ];
      requires = [ python ] ++ expected;
      members = lib.uniqueBy (member: member.pname) ([ python ] ++ python.members ++ expected);
    };
  pypi = pypiFor (
    conda.python
      or (throw "${toString file} lists wheels but no Python to run them; run 'kiln add python'")
  );
in
{
  inherit
    conda
    debian
    pypi
    pypiFor
    ;
  all = lib.concatMap lib.attrValues [
    conda
    pypi
    debian
  ];
}
