# Turns a lock file (doc/lock.md) into packages: one store path each, or one for a dependency cycle.
{
  lib,
  composePrefix,
  fetchurl,
  glibc,
  linking,
  lockedTools,
  pythonSources,
  unpackArchives,
  unpackedArchive,
}:
file:
let
  quirks = import ./conda-quirks.nix;
  inherit (import ./pyproject.nix { inherit lib; }) lowerCase normalName;
  parsed = lib.readJson file;
  whole =
    if !builtins.isInt (parsed.version or null) then
      throw "${toString file} is not a lock file: it has no format version\nhint: restore it from version control, or delete it and run 'kiln lock'"
    else if parsed.version > 2 then
      throw ''
        ${toString file} has format version ${toString parsed.version},
        and this package set reads up to version 2
        hint: upgrade kiln''
    else if parsed.platform or "linux-64" != "linux-64" then
      throw "${toString file} is for ${parsed.platform}, and this package set installs only for linux-64"
    else
      parsed;

  # `layout` says how the registry's archives map to a prefix. `base` is what its packages
  # assume without saying so: `base.members` joins their prefixes, and `base.system` does not.
  # `base.requires` is the part of `base.members` that leads to the rest.
  # `base.needs` gives an entry's packages of another section, and `base.extend` its further attributes.
  # `base.partOf` and `base.environment` are as in conda-quirks.nix.
  section =
    registry: solved: layout: base:
    let
      entries = solved.packages or { };
      dependsOf =
        name:
        entries.${name}.depends or (throw ''
          ${toString file} needs the ${registry} package ${name} but does not list it
          hint: run 'kiln lock' to fix it'')
        ++ lib.optional (entries ? ${base.partOf.${name} or ""}) base.partOf.${name};
      closures = lib.mapAttrs (name: _: lib.closureBy (name: name) dependsOf [ name ]) entries;
      reaches = lib.mapAttrs (_: names: lib.genAttrs names (_: true)) closures;
      cycles = lib.mapAttrs (
        name: reached: lib.filter (other: reaches.${other} ? ${name}) (lib.attrNames reached)
      ) reaches;
      leaderOf = name: builtins.head cycles.${name};

      # Debian's mirrors drop superseded files, and its snapshot service needs a date.
      query = lib.optionalString (solved ? snapshot) "?snapshot=${solved.snapshot}";
      download =
        name: entry:
        fetchurl {
          url = entry.url + query;
          inherit (entry) sha256;
          about = {
            pname = name;
            inherit (entry) version;
          }
          // builtins.intersectAttrs { license = null; } entry
          // builtins.intersectAttrs { suite = null; } solved;
        };
      archives = lib.mapAttrs (name: entry: { pname = name; src = download name entry; } // layout name entry) entries;
      needsOf = name: base.needs or (_: [ ]) entries.${name};

      withMembers =
        needs:
        if needs == [ ] then
          base.members or [ ]
        else
          lib.uniqueBy (member: member.pname) (base.members ++ lib.concatMap (package: [ package ] ++ package.members) needs);
      dependencies = lib.mapAttrs (
        name: closure:
        map (other: paths.${other}) (
          lib.filter (other: other != name && leaderOf other == other) closure
        )
        ++ withMembers (lib.concatMap needsOf closure)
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
        // builtins.intersectAttrs { url = null; } entry
        // base.extend or (_: _: { }) name entry
        // {
          inherit registry;
          pname = name;
          inherit (entry) version;
          archive = archives.${name};
          environment = base.environment.${name} or { };
          members = dependencies.${leaderOf name};
          repack = changes: unpackArchives (plans.${leaderOf name} // changes);
          prefix = composePrefix "${packages.${name}.name}-prefix" [ packages.${name} ];
          realFolder = linking.realFolderOf packages.${name};
          unpacked = unpackedArchive archives.${name};
          requires = map (other: packages.${other}) entry.depends ++ needsOf name ++ base.requires or [ ];
        };
    in
    packages;

  sitePackages =
    python:
    let
      freeThreaded = builtins.match ".*_cp[0-9]+t[.].*" (python.url or "") != null;
    in
    "lib/python${lib.majorMinor python.version}${lib.optionalString freeThreaded "t"}/site-packages";

  condaLayout = python: name: entry: {
    kind = "conda";
    # Packages for any version of Python leave the choice of these folders to the installer.
    moves = quirks.moves.${name} or [ ] ++ lib.optionals (lib.elem "python" entry.depends) [
      { "site-packages" = sitePackages python; }
      { "python-scripts" = "bin"; }
    ];
    files = lib.optionalAttrs (entry.url == python.url or null) {
      "${sitePackages entry}/kiln_bytecode.py" = builtins.readFile ./kiln_bytecode.py;
      "${sitePackages entry}/kiln_bytecode.pth" = "import kiln_bytecode\n";
    };
  };

  wheelLayout = python: {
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

  # One environment. `builds` is the argument of withBuilds.
  load =
    builds: lock:
    let
      conda = section "conda" lock.conda or { } (condaLayout lock.conda.packages.python or { }) {
        system = [ glibc ];
        inherit (quirks) environment partOf;
      };
      debian = section "debian" lock.debian or { } debianLayout { };
      fromConda = entry: map (name: conda.${name}) entry.condaDepends or [ ];

      # The requested conda packages that are not Python's: libraries, compilers and tools.
      libraries = lib.filter (name: conda ? ${name} && !lib.elem "python" lock.conda.packages.${name}.depends) (
        map (request: lowerCase (lib.last (builtins.match "(.*::)? *([-_.+A-Za-z0-9]+).*" request))) lock.conda.requests or [ ]
      );

      wheelsFor =
        python: solved:
        let
          # The libraries that a manylinux wheel may expect of the system.
          expected = map (name: conda.${name} or lockedTools.${name}) [
            "libstdcxx"
            "libgcc"
            "libzlib"
          ];
          uv = lock.pypi.uv or { };
          ownSetting = key: name: lib.mergeAttrsList (lib.attrValues (lib.filterAttrs (spelled: _: normalName spelled == name) uv.${key} or { }));
          buildOf =
            name: entry:
            let
              seesRuntime = uv.no-build-isolation or false || lib.elem name (map normalName uv.no-build-isolation-package or [ ]);
              runtime = lib.attrValues (lib.filterAttrs (other: _: !lock.pypi.packages.${other} ? build) pypi);
            in
            {
              inherit name entry;
              packages =
                lib.optionals seesRuntime (runtime ++ lib.attrValues conda)
                ++ lib.attrValues (wheelsFor python entry.build)
                ++ fromConda entry.build
                ++ [ python ];
              settings = uv.config-settings or { } // ownSetting "config-settings-package" name;
              variables = ownSetting "extra-build-variables" name;
            };
          sourceOf =
            name: entry:
            if entry ? url then fetchurl { inherit (entry) url sha256; } else pythonSources.localSource (dirOf file) name entry;
          builtWheel =
            name: entry:
            let
              build = buildOf name entry;
              changes = builds.${name} or { };
            in
            pythonSources.buildWheel (
              build
              // {
                inherit changes;
                src = sourceOf name entry;
                packages = build.packages ++ map (library: conda.${library}) changes.conda or libraries ++ expected;
              }
            );
          layout =
            name: entry:
            wheelLayout python
            // lib.optionalAttrs (entry ? build || !entry ? url) {
              name = "${name}-${lib.concatStringsSep "_" (lib.splitString "!" entry.version)}";
              src = if entry ? build then builtWheel name entry else sourceOf name entry;
            };
        in
        section "pypi" solved layout {
          system = [ glibc ];
          requires = [ python ] ++ expected;
          members = lib.uniqueBy (member: member.pname) ([ python ] ++ python.members ++ expected);
          # What was built here may be linked against any of the libraries.
          needs = entry: fromConda entry ++ lib.optionals (entry ? build) (map (name: conda.${name}) libraries);
          extend =
            name: entry:
            lib.optionalAttrs (entry ? build) { wheel = builtWheel name entry; }
            // lib.optionalAttrs (entry.editable or false) {
              editable = pythonSources.describeEditable (buildOf name entry // { folder = dirOf file; });
            };
        };
      pypiFor = python: wheelsFor python lock.pypi or { };
      pypi = pypiFor (
        conda.python
          or (throw "${toString file} lists wheels but no Python to run them\nhint: run 'kiln add python'")
      );
    in
    {
      inherit
        conda
        debian
        pypi
        pypiFor
        ;
      # The package in the lock's own folder.
      project =
        pypi.${
          lib.findFirst (name: lock.pypi.packages.${name}.path or null == ".")
            (throw "${toString file} does not have this folder as a package; run 'kiln add --pypi --editable .'")
            (lib.attrNames lock.pypi.packages or { })
        };
      all = lib.concatMap lib.attrValues [
        conda
        pypi
        debian
      ];
    };

  # Where an environment has the default one's package, it says just that.
  inFull = lib.mapAttrs (
    registry: solved:
    solved // { packages = lib.mapAttrs (name: entry: if builtins.isString entry then whole.${registry}.packages.${name} else entry) solved.packages; }
  );

  withBuilds =
    builds:
    load builds whole
    // {
      inherit withBuilds;
      environments = lib.mapAttrs (_: lock: load builds (inFull lock)) whole.environments or { };
    };
in
withBuilds { }
