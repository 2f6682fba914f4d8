# NVIDIA's Python wheels, a set by name, as the components that toolkit.nix takes. Before CUDA 13
# they have ptxas, but no nvcc.
lib: locked:
let
  find = lib.cudaWheel locked;
  version = lib.majorMinor (locked.nvidia-cuda-nvcc or (find "cuda-runtime")).version;

  component = folders: row: rec {
    inherit (find (builtins.head row.wheels)) version;
    runtime = map (wheel: {
      inherit (wheel.archive) src;
      # The wheel's rule makes what lies in bin/ executable.
      kind = "wheel";
      moves =
        [ { "nvidia/*/*/__init__.py" = null; } ]
        # Where nvlink looks for it, to optimise at link time.
        ++ lib.optional (wheel.pname == "nvidia-nvvm") { "nvidia/*/lib/libnvvm.so.*" = "nvvm/lib64/libnvvm.so"; }
        ++ map (folder: { "nvidia/*/${folder}" = folder; }) folders
        ++ [ { "" = null; } ];
    }) (lib.filter (wheel: wheel != null) (map find row.wheels));
    development = runtime;
    # A wheel cannot hold the link by which the linker knows a library.
    links = lib.mergeAttrsList (
      map (name: { "lib/lib${name}.so" = "lib${name}.so.${lib.major version}"; }) row.shared or [ ]
    );
  };

  rows = lib.filterAttrs (_: row: row ? wheels && find (builtins.head row.wheels) != null) (import ./components.nix);
  all = lib.mapAttrs (name: component (if name == "crt" then [ "include" ] else [ "bin" "include" "lib" "nvvm" ])) rows;
in
{
  inherit version;
  components =
    if lib.satisfies version ">=13" then
      all
    else
      removeAttrs all [ "nvcc" ] // lib.optionalAttrs (rows ? nvcc) { ptxas = component [ "bin" ] rows.nvcc; };
}
