# A CUDA release from one of NVIDIA's manifests, redistrib_VERSION.json, or a part of one.
{
  lib,
  callPackage,
  fetchurl,
}:
file:
let
  platform = "linux-x86_64";
  listing = lib.readJson file;
  # Later manifests drop the prefix.
  manifest = lib.optionalAttrs (listing ? cccl) { cuda_cccl = listing.cccl; } // listing;
  label =
    manifest.release_label or manifest.cuda_cudart.version
      or (throw "${toString file} is not a manifest of CUDA: it has no release_label");
  version =
    if lib.satisfies label ">=12" then
      lib.majorMinor label
    else
      throw "${toString file} describes CUDA ${label}, which is too old for GCC 12; use 12.0 or later";

  listed = lib.filter (name: manifest ? ${name}.${platform}.relative_path);
  archives =
    moves: names:
    map (
      name:
      let
        inherit (manifest.${name}.${platform}) relative_path sha256;
      in
      {
        inherit moves;
        src = fetchurl {
          inherit sha256;
          # The second lets the mirror be a plain folder of archives.
          urls = [
            "mirror://nvidia/${relative_path}"
            "mirror://nvidia/${baseNameOf relative_path}"
          ];
        };
      }
    ) (listed names);

  # Each archive is one folder, and holds a library's run-time and development files together.
  whole = [
    { "*/pkg-config" = null; }
    { "*/nvml/example" = null; }
    { "*" = ""; }
  ];
  headersOfCrt = [
    { "*/include/crt" = "include/crt"; }
    { "" = null; }
  ];
  component = name: row: rec {
    inherit (manifest.${builtins.head row.redist}) version;
    runtime = archives (if name == "crt" then headersOfCrt else whole) row.redist;
    development = runtime;
  };
in
callPackage ./toolkit.nix {
  inherit version;
  components = lib.mapAttrs component (
    lib.filterAttrs (_: row: row ? redist && listed [ (builtins.head row.redist) ] != [ ]) (import ./components.nix)
  );
}
