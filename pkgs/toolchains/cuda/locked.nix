# The nvcc in a project's own lock, from conda-forge or PyPI, as a toolkit like the package set's.
{
  lib,
  callPackage,
  cuda,
}:
let
  # The locked packages among `inputs`, and all that they need: { conda = { NAME = package; }; pypi = ...; }.
  # A linked prefix stands for its packages. A `standalone` tool keeps what it needs to itself.
  lockedIn =
    inputs:
    let
      isLocked = package: package ? archive && package ? members;
      packages = lib.closureBy (package: "${package.registry} ${package.pname}") (package: package.requires) (
        lib.filter isLocked (lib.concatMap (input: input.linked or [ input ]) inputs)
      );
    in
    lib.genAttrs [ "conda" "pypi" ] (
      registry:
      builtins.listToAttrs (
        map (value: { name = value.pname; inherit value; }) (lib.filter (package: package.registry == registry) packages)
      )
    );

  releases = lib.filter (name: builtins.match "[0-9.]+" name != null) (lib.attrNames cuda);

  # The package set's release that suits code for `version`: the newest that is no newer, and else
  # the oldest of that major version. 12.3 is passed over, since it needs NVIDIA's own site.
  nearest =
    version:
    let
      alike = builtins.sort (a: b: builtins.compareVersions a b < 0) (
        lib.filter (name: lib.major name == lib.major version && name != "12.3") releases
      );
    in
    if alike == [ ] then
      throw "CUDA ${version} is needed, and the package set has only ${toString releases}"
    else
      cuda.${lib.last ([ (builtins.head alike) ] ++ lib.filter (name: lib.satisfies name "<=${version}") alike)};

  # nvcc's packages do not always ask for the driver's stub, or for the headers that the runtime's include.
  toolkitOf =
    { version, components }:
    callPackage ./toolkit.nix {
      inherit version;
      isLocked = true;
      components = { inherit ((nearest version).components) cccl driver; } // components;
    };

  ofWheels =
    locked:
    let
      release = import ./wheels.nix lib locked;
      # nvcc's wheel asks for any version of these, and fails on what another one writes.
      others = lib.filter (part: lib.majorMinor part.version != release.version) (
        lib.concatMap (name: lib.optional (locked ? ${name}) locked.${name}) [ "nvidia-nvvm" "nvidia-cuda-crt" "nvidia-cuda-runtime" ]
      );
      describe = spell: separator: lib.concatMapStringsSep separator spell others;
    in
    if others == [ ] then
      toolkitOf release
    else
      throw ''
        nvidia-cuda-nvcc ${locked.nvidia-cuda-nvcc.version} cannot work with ${describe (part: "${part.pname} ${part.version}") " and "}.
        Lock one release: kiln add --pypi ${describe (part: "'${part.pname}==${release.version}.*'") " "}'';

  # The toolkit among these inputs, or null. JAX and the like need only the ptxas of nvcc's wheel,
  # so that wheel does not count if such a package brought it.
  find =
    inputs:
    let
      inherit (lockedIn inputs) conda pypi;
      users = lib.filter (package: lib.elem "nvidia-cuda-nvcc" (map (need: need.pname) package.requires)) (lib.attrValues pypi);
    in
    if conda ? cuda-nvcc-impl then
      toolkitOf (import ./conda.nix lib conda)
    else if pypi ? nvidia-cuda-nvcc && builtins.all (user: user.pname == "cuda-toolkit") users then
      ofWheels pypi
    else
      null;
in
{
  inherit find lockedIn nearest releases;

  cudaFromLock =
    locked:
    if locked.conda ? cuda-nvcc-impl then
      toolkitOf (import ./conda.nix lib locked.conda)
    else if locked.pypi ? nvidia-cuda-nvcc then
      ofWheels locked.pypi
    else
      throw "cudaFromLock: the lock has no nvcc; run 'kiln add cuda-nvcc-impl' or 'kiln add --pypi nvidia-cuda-nvcc'";

  # A build's tools. A locked nvcc among them comes first, as a toolkit, unless they name another.
  adoptInBuild =
    tools: libraries:
    let
      named = lib.filter (tool: tool.component or null == "nvcc") tools;
    in
    if named != [ ] then
      lib.filter (nvcc: nvcc.isLocked) named ++ tools
    else if find tools == null then
      tools
    else
      [ (find (tools ++ libraries)).nvcc ] ++ tools;

  # A shell's inputs. What the user locks takes the place of the same parts from the package set.
  adoptInShell =
    shell:
    let
      present = lib.filter (input: input != null);
      toolkit = find (present (shell.nativeBuildInputs ++ shell.buildInputs));
      replace = inputs: map (input: toolkit.${input.component or ""} or input) (present inputs);
    in
    shell
    // {
      nativeBuildInputs = if toolkit == null then shell.nativeBuildInputs else [ toolkit.nvcc ] ++ replace shell.nativeBuildInputs;
      buildInputs = if toolkit == null then shell.buildInputs else replace shell.buildInputs;
    };
}
