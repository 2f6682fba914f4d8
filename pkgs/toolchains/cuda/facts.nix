# What differs between releases of CUDA: a row for each that changed something. A release takes the
# last row that is not newer than it, and `check` holds that row against nvcc itself.
lib: version:
let
  rows = [
    { since = "12.0"; newestGcc = "12"; adds = "50 52 53 60 61 62 70 72 75 80 86 87 89 90a 90"; }
    { since = "12.4"; newestGcc = "13"; }
    { since = "12.8"; newestGcc = "14"; adds = "100a 100 101a 101 120a 120"; }
    { since = "12.9"; newestGcc = "14"; adds = "100f 101f 103a 103f 103 120f 121a 121f 121"; }
    { since = "13.0"; newestGcc = "15"; adds = "88 110a 110f 110"; drops = "50 52 53 60 61 62 70 72 101 101a 101f"; }
  ];
  applicable = lib.filter (row: lib.satisfies version ">=${row.since}") rows;
  listed = column: lib.concatMap (lib.splitString " ") (builtins.catAttrs column applicable);
  sort = builtins.sort (a: b: builtins.compareVersions a b < 0);

  # Code for "90a" runs on that GPU alone, and for "100f" on that family, even as PTX.
  isPortable = number: builtins.match "[0-9]+" number != null;
  dotted = number: lib.concatStringsSep "." (builtins.match "([0-9]+)([0-9][a-z]?)" number);
in
assert applicable != [ ] || throw "CUDA ${version} is too old for GCC 12; use 12.0 or later";
{
  inherit (lib.last applicable) newestGcc;

  gpuCompiler = {
    vendor = "nvidia";
    targets = map (number: "sm_${number}") (sort (lib.filter (number: !lib.elem number (listed "drops")) (listed "adds")));
    example = "sm_90";

    environment =
      targets:
      let
        numbers = sort (map (lib.removePrefix "sm_") targets);
        # The newest portable target also gets PTX, which the driver can compile for later GPUs.
        withPtx = lib.last ([ null ] ++ lib.filter isPortable numbers);
        list = spell: lib.concatMapStringsSep ";" (number: spell number (number == withPtx)) numbers;
      in
      {
        # CMake reads this variable, and so does the wrapper around nvcc.
        CUDAARCHS = list (number: ptx: number + lib.optionalString (!ptx) "-real");
        TORCH_CUDA_ARCH_LIST = list (number: ptx: dotted number + lib.optionalString ptx "+PTX");
      };
  };
}
