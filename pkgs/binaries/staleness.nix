# Whether a lock was made for some requests. This is the only place that decides it: loading a lock,
# `kiln lock`, its `--check` and the listing commands all go by `judge`.
{ lib, nameIn }:
let
  registries = [ "conda" "pypi" "debian" ];

  # On disk, an environment says only "default" where it has the default one's package.
  environmentsOf =
    lock:
    lib.mapAttrs (
      _:
      lib.mapAttrs (
        registry: section:
        section // { packages = lib.mapAttrs (name: entry: if builtins.isString entry then lock.${registry}.packages.${name} or entry else entry) section.packages; }
      )
    ) lock.environments or { }
    // { default = lock; };

  # One line that every change of a section changes. So two branches that each solved it conflict in
  # Git, where their packages would merge into something that no solver chose.
  digestOf =
    environment: registry:
    let
      section = removeAttrs environment.${registry} [ "digest" ];
      ground = lib.optionalAttrs (registry == "pypi" && environment ? conda) { conda = environment.conda.packages; };
    in
    builtins.substring 0 16 (builtins.hashString "sha256" (builtins.toJSON (section // ground)));

  # Only plain numbers and bounds are judged, since the solvers differ about the rest.
  contradictions =
    registry: packages: request:
    let
      number = "[0-9]+([.][0-9]+)*";
      clause = " *(<|<=|>|>=|=|==) *${number}([.][*])? *";
      parts = builtins.match " *([-_.A-Za-z0-9]+)(${clause}(,${clause})*)" request;
      name = if registry == "pypi" then nameIn request else builtins.head parts;
      version = packages.${name}.version or "";
      # `satisfies` takes 1.2.5 for 1.2, which ">1.2" would then rule out.
      bounds = builtins.replaceStrings [ ">=" ">" ] [ ">=" ">=" ] (builtins.elemAt parts 1);
    in
    lib.optional (
      registry != "debian" && parts != null && builtins.match number version != null && !lib.satisfies version bounds
    ) "${registry} has ${name} ${version}, against the request '${request}'";

  # Why a section cannot be what a solver wrote. One of format 1 has no digest to vouch for it.
  damageIn =
    environment: registry:
    let
      section = environment.${registry};
      packages = section.packages or { };
      absent = lib.filter (name: !packages ? ${name}) (lib.concatMap (entry: entry.depends or [ ]) (lib.attrValues packages));
      faults =
        map (name: "${registry} needs the package ${name} but does not list it") (lib.unique absent)
        ++ lib.concatMap (contradictions registry packages) section.requests or [ ];
    in
    if !environment ? ${registry} || (section ? digest && section.digest == digestOf environment registry) then
      [ ]
    else if faults == [ ] && section ? digest then
      [ "the ${registry} packages were edited or merged, not solved" ]
    else
      faults;

  fields = {
    channels = "the channels have";
    constraints = "the constraints have";
    cudaDriver = "cudaDriver has";
    glibc = "glibc has";
    indexes = "the indexes have";
    paths = "the needs of a local package have";
    project = "the project has";
    python = "pythonVersion has";
    requiresPython = "requires-python has";
    sources = "the sources have";
    suite = "debianSuite has";
    uv = "uv's settings have";
  };

  differences =
    registry: wanted: solved:
    let
      missingFrom = these: those: lib.attrNames (removeAttrs (lib.genAttrs those.requests or [ ] (_: null)) these.requests or [ ]);
      changed = lib.filter (field: wanted.${field} or null != solved.${field} or null) (lib.attrNames fields);
    in
    map (request: "${registry} '${request}' is not locked") (missingFrom solved wanted)
    ++ map (request: "${registry} '${request}' is no longer requested") (missingFrom wanted solved)
    ++ lib.optionals (wanted.requests or [ ] == solved.requests or [ ] || (wanted != { } && solved != { })) (
      map (field: "${fields.${field}} changed for ${registry}") changed
    );
in
{
  # The digest of each section of each environment.
  digests =
    lock:
    lib.mapAttrs (
      _: environment: lib.genAttrs (lib.filter (registry: environment ? ${registry}) registries) (digestOf environment)
    ) (environmentsOf lock);

  # `stale` has, for each environment of the requests or the lock, each registry's reasons to be
  # solved again. `summary` puts them in one sentence, which is empty if there are none.
  judge =
    { recorded, byDriver, lock }:
    let
      solved = environmentsOf lock;
      stale = lib.mapAttrs (
        name: _:
        lib.genAttrs registries (
          registry:
          differences registry recorded.${name}.${registry} or { } solved.${name}.${registry} or { }
          ++ damageIn solved.${name} or { } registry
        )
      ) (recorded // solved);
      reasonsIn = name: lib.concatMap (registry: stale.${name}.${registry}) registries;
      describe =
        name:
        if !solved ? ${name} then
          [ "the environment '${name}' is not locked" ]
        else if !recorded ? ${name} then
          [ "the environment '${name}' is no longer requested" ]
        else
          map (reason: "${reason} in the environment '${name}'") (lib.filter (reason: !lib.elem reason (reasonsIn "default")) (reasonsIn name));
    in
    {
      inherit stale;
      summary = lib.concatStringsSep ", " (
        reasonsIn "default"
        ++ lib.concatMap describe (lib.attrNames stale)
        ++ lib.optional (byDriver != lock.byDriver or [ ]) "byDriver has changed"
      );
    };
}
