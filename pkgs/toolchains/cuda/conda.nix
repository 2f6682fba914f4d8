# conda-forge's CUDA packages, a set by name, as the components that toolkit.nix takes.
lib: locked:
let
  target = "targets/x86_64-linux";
  moves = [
    # Links into the other half of the tree, which would point at themselves once it is merged.
    { "${target}/bin" = null; }
    { "${target}/nvvm" = null; }
    { ${target} = ""; }
  ];
  archives = names: map (name: locked.${name}.archive // { inherit moves; }) (lib.filter (name: locked ? ${name}) names);
  component = _: row: {
    inherit (locked.${builtins.head row.conda}) version;
    runtime = archives row.condaRuntime or [ ];
    development = archives row.conda;
  };
in
{
  version = lib.majorMinor (locked.cuda-nvcc-tools or locked.cuda-version).version;
  components = lib.mapAttrs component (
    lib.filterAttrs (_: row: locked ? ${builtins.head row.conda}) (import ./components.nix)
  );
}
