# What a project's `requests` ask of each solver (doc/projects.md).
{
  lib,
  loadLock ? null,
  readFile ? builtins.readFile,
}:
let
  pyproject = import ./pyproject.nix { inherit lib readFile; };
  inherit (pyproject) nameIn;
  staleness = import ./staleness.nix { inherit lib nameIn; };

  registries = [ "conda" "pypi" "debian" ];
  toSet = list: lib.attrNames (lib.genAttrs list (_: null));
  # A field that has its default is left out, so that a new one makes no lock stale.
  withoutDefaults = lib.filterAttrs (_: value: !lib.elem value [ null false [ ] { } ]);

  # An environment has the project's requests, but for the packages that it names itself.
  inherited =
    base: own:
    let
      packageIn = request: if builtins.match " *[A-Za-z0-9].*" request == null then request else nameIn (lib.last (lib.splitString "::" request));
      replace =
        key:
        lib.filter (request: !lib.elem (packageIn request) (map packageIn own.${key} or [ ])) base.${key} or [ ] ++ own.${key} or [ ];
    in
    if own.standalone or false then
      own
    else
      base
      // own
      // lib.genAttrs registries replace
      // lib.genAttrs [ "constraints" "extras" "groups" "indexes" ] (key: own.${key} or [ ] ++ base.${key} or [ ])
      // { uv = base.uv or { } // own.uv or { }; };

  channelsOf =
    requests:
    let
      channels = map (
        channel:
        if !builtins.isString channel then
          channel
        else if builtins.match ".*://.*" channel != null then
          { name = baseNameOf channel; url = channel; }
        else
          { name = channel; }
      ) requests.channels or [ ];
    in
    lib.optionals (channels != [ { name = "conda-forge"; } ]) channels;

  pypiInput =
    folder: manifest: requests:
    let
      selected =
        if requests.pyproject or null == null then
          { requests = [ ]; uv = { }; }
        else
          manifest.select { extras = requests.extras or [ ]; groups = requests.groups or [ ]; };
      about = lib.optionalAttrs (requests.pyproject or null != null) manifest;
      wanted = toSet (selected.requests ++ requests.pypi or [ ]);

      listed = map (index: if builtins.isString index then { url = index; } else index) (requests.indexes or [ ] ++ about.indexes or [ ]);
      indexes = builtins.genList (
        position: { name = "index${toString (position + 1)}"; } // builtins.elemAt listed position
      ) (builtins.length listed);

      uv = selected.uv // requests.uv or { };
      sources = withoutDefaults (
        selected.uv.sources or { }
        // lib.mapAttrs (_: lib.flatten) (pyproject.withNormalNames requests.uv.sources or { })
        // lib.mergeAttrsList (
          map (index: lib.genAttrs (map pyproject.normalName index.packages or [ ]) (_: [ { index = index.name; } ])) indexes
        )
      );

      # Pure evaluation cannot read what is outside the project.
      folders = lib.filter (path: builtins.match "/.*|(.*/)?[.][.](/.*)?" path == null) (
        map (parts: builtins.elemAt parts 1) (lib.filter (parts: parts != null) (map pathIn wanted))
        ++ builtins.catAttrs "path" (lib.flatten (lib.attrValues sources))
        ++ about.members or [ ]
      );
      pathIn = request: builtins.match "(-e +|[^@]*@ *)?([.]([^[;]*[^[; ])?)" (builtins.head (lib.splitAtMatches " *[[;]" request));
      digestOf =
        path:
        if !builtins.pathExists (folder + "/${path}") then
          "missing"
        else if builtins.match ".*[.](whl|zip|tar[.][a-z0-9]+)" path != null then
          builtins.substring 0 16 (builtins.hashFile "sha256" (folder + "/${path}"))
        else
          pyproject.digestOfNeeds (folder + "/${path}");
    in
    {
      requests = wanted;
      python = requests.pythonVersion or null;
      glibc = requests.glibc or null;
      constraints = toSet requests.constraints or [ ];
      indexes = map (
        index:
        withoutDefaults {
          inherit (index) name url;
          default = index.default or false;
          explicit = index.explicit or (index ? packages);
          flat = index.flat or false;
        }
      ) indexes;
      inherit sources;
      uv = withoutDefaults (removeAttrs uv [ "sources" ]);
      paths = lib.genAttrs folders digestOf;
      project = about.project or null;
      requiresPython = about.requiresPython or null;
    };

  # For each environment and each registry: the input of the solver.
  inputsOf =
    folder: requests:
    let
      manifest = pyproject.read folder requests.pyproject;
      base = lib.optionalAttrs (requests.pyproject or null != null) { groups = manifest.defaultGroups; } // requests;
      sections = requests: {
        conda = {
          requests = toSet requests.conda or [ ];
          channels = channelsOf requests;
          cudaDriver = requests.cudaDriver or null;
          glibc = requests.glibc or null;
        };
        pypi = pypiInput folder manifest requests;
        debian = {
          requests = toSet requests.debian or [ ];
          suite = requests.debianSuite or "trixie";
        };
      };
    in
    lib.mapAttrs (_: own: sections (inherited base own)) requests.environments or { } // { default = sections base; };

  # An input as a lock records it: without the credentials of any address.
  withoutCredentials =
    input:
    builtins.fromJSON (
      lib.concatMapStringsSep "" (part: if builtins.isString part then part else lib.concatStringsSep "" (lib.filter builtins.isString (map (builtins.elemAt part) [ 0 2 ]))) (
        builtins.split ''(https?://)([^/" ]*@)?([^/"@ ]*)(/t/[^/"]+)?'' (builtins.toJSON input)
      )
    );

  # The solvers' `inputs`, what a lock would have `recorded` of them, and the verdict on this lock.
  inspect =
    { requests, folder, lock }:
    let
      everyInput = lib.mapAttrs (_: lib.mapAttrs (_: withoutDefaults)) (inputsOf folder requests);
      inputs = lib.mapAttrs (_: lib.filterAttrs (_: input: input ? requests || input ? project)) everyInput;
      recorded = withoutCredentials inputs;
      byDriver = map (
        name:
        let
          own = requests // requests.environments.${name} or { };
        in
        withoutDefaults { environment = name; cudaDriver = own.cudaDriver or null; amdDriver = own.amdDriver or false; }
      ) requests.byDriver or [ ];
    in
    staleness.judge { inherit recorded byDriver lock; }
    // {
      inherit byDriver inputs recorded;
      # A search needs the channels and indexes even before anything is requested of them.
      searched = everyInput.default;
      defaultGroups = lib.optionals (requests.pyproject or null != null) (pyproject.read folder requests.pyproject).defaultGroups;
    };
in
{
  inherit inspect;
  inherit (staleness) digests;

  loadLockFor =
    requests: file:
    let
      lock = if builtins.pathExists file then lib.readJson file else throw "${toString file} does not exist\nhint: run 'kiln lock'";
      inherit (inspect { inherit requests lock; folder = dirOf file; }) summary;
    in
    # loadLock says what is wrong with any other version.
    if !lib.elem (lock.version or null) [ 1 2 ] || summary == "" then
      loadLock file
    else
      throw "${toString file} is stale: ${summary}\nhint: run 'kiln lock'";
}
