# What it takes to compile against the PyTorch among some locked packages: an input for a build, a
# shell or an environment. doc/torch.md describes it.
{
  lib,
  linking,
  lockedCuda,
  ninja,
  unpackArchives,
}:
packages:
let
  locked = lockedCuda.lockedIn packages;
  torch = locked.pypi.torch or locked.conda.pytorch or (throw "torchTools: there is no torch among the packages; run 'kiln add --pypi torch'");
  own = lockedCuda.lockedIn [ torch ];
  inherit (own.conda.python) sitePackages;

  # NVIDIA's libraries that come with torch's wheel, as rows of the table of components.
  libraries = lib.mapAttrs (_: row: row // { wheel = wheelOf row; }) (
    lib.filterAttrs (_: row: row ? shared && wheelOf row != null) (import ../toolchains/cuda/components.nix)
  );
  wheelOf = row: lib.cudaWheel own.pypi (builtins.head row.wheels);
  # Those that do not name a release in their own name share its folder.
  folderOf =
    row:
    if row.wheel.pname == "nvidia-${builtins.head row.wheels}" then
      "cu${lib.major cudaVersion}"
    else
      builtins.replaceStrings [ "-" ] [ "_" ] (builtins.head row.wheels);
  # For each name that the linker looks for, what `spell row soname` makes of it.
  linkerNames =
    folder: spell:
    lib.mergeAttrsList (
      lib.concatMap (
        row: map (name: { "${folder}/lib${name}.so" = spell row "lib${name}.so.${lib.major row.wheel.version}"; }) row.shared
      ) (lib.attrValues besideToolkit)
    );
  besideToolkit = removeAttrs libraries [ "cudart" ];
  onlyHeaders = [ { "nvidia/*/include/__init__.py" = null; } { "nvidia/*/include" = "include"; } { "" = null; } ];

  cudaVersion =
    if libraries ? cudart then
      lib.majorMinor libraries.cudart.wheel.version
    else if own.conda ? libcublas then
      lib.majorMinor own.conda.cuda-version.version
    else
      null;

  withCuda =
    cuda:
    let
      # torch's headers include theirs.
      lacking = lib.filter (name: !libraries ? ${name} && cuda ? ${name}) [ "cublas" "curand" "cusolver" "cusparse" ];
      series = lib.majorMinor torch.version;
      label = "${if cuda == null then "cpu" else "cu${lib.concatStringsSep "" (lib.splitString "." cuda.version)}"}torch${series}";
    in
    assert
      cuda == null
      || lib.major cuda.version == lib.major cudaVersion
      || throw ''
        torch ${torch.version} is for CUDA ${cudaVersion}, and refuses the nvcc of CUDA ${cuda.version}.
        Lock an nvcc of CUDA ${lib.major cudaVersion}, or none.'';
    unpackArchives {
      pname = "torch-tools";
      inherit (torch) version;
      files = linkerNames "lib/stubs" (_: soname: "INPUT(-l:${soname})\n");
      passthru = rec {
        inherit cuda torch withCuda;
        inherit (own.conda) python;
        cudart = libraries.cudart.wheel or null;
        # Patterns for the libraries that a process has once it has imported torch.
        provided =
          [ "libc10*.so" "libcaffe2*.so" "libshm.so" "libtorch*.so" "libgomp.so.1" ]
          ++ map (name: "lib${name}.so.*") (lib.concatMap (row: row.shared) (lib.attrValues libraries));
        # The user's settings for the wheel of an extension, with what ties it to this torch.
        wheelSettings =
          version: own:
          { versionSuffix = (if lib.hasInfix "+" version then "." else "+") + label; }
          // own
          // {
            excludeLibraries = provided ++ own.excludeLibraries or [ ];
            requires = [ "torch==${series}.*" ] ++ lib.optional (cudart != null) "${cudart.pname}~=${cuda.version}" ++ own.requires or [ ];
          };
        buildOnly = true;
        setupHook = "source ${./setup-hook.bash} ${sitePackages}";
        # Without gpuTargets a build takes torch's own, and a shell leaves the choice to torch.
        propagatedNativeBuildInputs =
          [ ninja ] ++ lib.optional (cuda != null) (cuda.nvcc // { gpuCompiler = cuda.nvcc.gpuCompiler // { needsTargets = false; }; });
        propagatedBuildInputs = lib.optionals (cuda != null) (map (name: cuda.${name}) lacking);
        # The wheels' headers and libraries, where a toolkit has them.
        inEnvironment = {
          members =
            linking.archiveMembers [ ] (map (row: row.wheel.archive // { moves = onlyHeaders; }) (lib.attrValues besideToolkit))
            ++ [
              {
                kind = "text";
                name = "torch-tools";
                links = linkerNames "lib" (row: soname: "../${sitePackages}/nvidia/${folderOf row}/lib/${soname}");
              }
            ];
          prepend.CMAKE_PREFIX_PATH = [ "@prefix@/${sitePackages}/torch" ];
        };
      };
      meta.description = "The compilers and headers that suit torch ${torch.version}";
    };

  chosen = lockedCuda.find packages;
in
withCuda (
  if cudaVersion == null then
    null
  else if chosen != null then
    chosen
  else
    lockedCuda.nearest cudaVersion
)
