# The crates of a Cargo.lock, as a folder that Cargo can build from. Each is a download of its own,
# pinned by the lock's checksum.
{ lib, cargo, curl, fetchurl, stdenvNoCC }:
{
  lockFile ? throw "vendorCrates needs a lockFile",
  lockFileContents ? builtins.readFile lockFile,
  # From a registry's index, as the lock names it, to the address below which NAME/VERSION/download is.
  extraRegistries ? { },
}:
let
  crates = lib.filter (crate: crate ? source) (builtins.fromTOML lockFileContents).package or [ ];
  indexOf = crate: lib.removePrefix "registry+" crate.source;
  nameOf = crate: "${crate.name}-${crate.version}";

  download =
    crate:
    let
      name = "${nameOf crate}.crate";
      sha256 = crate.checksum or (throw ''
        ${nameOf crate} comes from ${crate.source}, and only a registry's crates can be vendored.
        Put it in the source, with a [patch] in Cargo.toml'');
    in
    if extraRegistries ? ${indexOf crate} then
      fetchurl { inherit name sha256; url = "${extraRegistries.${indexOf crate}}/${crate.name}/${crate.version}/download"; }
    else
      stdenvNoCC.runCommand name
        {
          nativeBuildInputs = [ (cargo // { setupHook = ""; }) curl ];
          inherit (crate) version;
          crate = crate.name;
          index = lib.optionalString (!isDefault (indexOf crate)) (indexOf crate);
          dontFixup = true;
          outputHash = sha256;
          outputHashAlgo = "sha256";
          outputHashMode = "flat";
          impureEnvVars = [ "KILN_CARGO_INDEX" ] ++ lib.proxyVariables;
        }
        "source ${./download.bash}";
  isDefault = index: builtins.match ".*/rust-lang/[^/]*-index" index != null;

  replacement =
    index:
    (if isDefault index then "[source.crates-io]\n" else "[source.${builtins.toJSON index}]\nregistry = ${builtins.toJSON index}\n")
    + ''replace-with = "vendored"'';
in
stdenvNoCC.runCommand "cargo-vendor"
  {
    crates = lib.concatMap (crate: [ (nameOf crate) (download crate) crate.checksum ]) crates;
    # Cargo takes a relative folder to start above its home.
    settings = lib.concatLines (
      map replacement (lib.unique (map indexOf crates)) ++ [ "[source.vendored]" ''directory = "vendor"'' ]
    );
    dontFixup = true;
  }
  ''
    mkdir "$out" && cd "$out"
    printf %s "$settings" >.config.toml
    set -- "''${crates[@]}"
    while (($#)); do
      mkdir "$1"
      tar -xf "$2" -C "$1" --strip-components 1
      echo "{\"files\":{},\"package\":\"$3\"}" >"$1/.cargo-checksum.json"
      shift 3
    done
  ''
