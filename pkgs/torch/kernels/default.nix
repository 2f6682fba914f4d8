# buildKernels: the variants of a Hugging Face kernel, each a derivation. doc/kernels.md describes it.
{
  lib,
  callPackage,
  cuda,
  linking,
  lockedCuda,
  stdenv,
  stdenvNoCC,
  torchTools,
  gpuTargets ? [ ],
}@scope:
{
  src,
  # One locked torch, or a list.
  torch,
  # Releases of CUDA. Each torch is paired with those of its major version; by default with its own.
  cudaVersions ? null,
  gpuTargets ? scope.gpuTargets or [ ],
  # A package for each of build.toml's `depends` other than torch.
  dependencies ? { },
}:
let
  manifest = import ./manifest.nix { inherit lib; } src;
  inherit (manifest) framework general module;
  digits = version: lib.concatStringsSep "" (lib.splitString "." (lib.majorMinor version));
  backends = lib.filter (backend: lib.elem backend manifest.backends) [ "cpu" "cuda" ];

  torches = lib.filter (tools: manifest.allows framework "" tools.torch.version) (
    map (one: torchTools [ one ]) (builtins.sort (a: b: builtins.compareVersions a.version b.version > 0) (lib.flatten torch))
  );
  toolkitsFor =
    tools:
    lib.filter (toolkit: lib.major toolkit.version == lib.major tools.cuda.version && manifest.allows general.cuda or { } "" toolkit.version) (
      if tools.cuda == null then [ ] else if cudaVersions == null then [ tools.cuda ] else map releaseOf cudaVersions
    );
  releaseOf = version: cuda.${lib.oneOf "an element of cudaVersions" lockedCuda.releases version};
  unpaired = lib.filter (
    version: !builtins.any (tools: tools.cuda != null && lib.major tools.cuda.version == lib.major (releaseOf version).version) torches
  ) (if cudaVersions == null then [ ] else cudaVersions);

  # A kernel that lists capabilities gets those that nvcc knows, and of them those of the same
  # generation as a target, if there are any.
  capabilitiesOf =
    toolkit: name: listed:
    let
      targetOf = capability: "sm_${builtins.replaceStrings [ "." "+PTX" ] [ "" "" ] capability}";
      generationOf = target: builtins.match "sm_([0-9]+)[0-9][a-z]?" target;
      known = lib.filter (capability: lib.elem (targetOf capability) toolkit.nvcc.gpuCompiler.targets) listed;
      near = lib.filter (capability: lib.elem (generationOf (targetOf capability)) (map generationOf gpuTargets)) known;
    in
    if known == [ ] then
      manifest.refuse "CUDA ${toolkit.version} knows none of the cuda-capabilities of [kernel.${name}]"
    else if near == [ ] then
      known
    else
      near;

  describe = backend: {
    inherit backend module;
    pyext = framework.pyext or [ "py" "pyi" ];
    metadata = builtins.intersectAttrs { source = null; upstream = null; } general // {
      name = builtins.replaceStrings [ "_" ] [ "-" ] general.name;
      version = general.version or 1;
      license = general.license or "unknown";
      python-depends = general.python-depends or [ ] ++ general.${backend}.python-depends or [ ];
    };
  };

  variant =
    name: plan: attributes:
    {
      inherit name;
      value = stdenv.mkDerivation (
        {
          name = "${module}-${name}";
          src = manifest.source;
          plan = builtins.toJSON plan;
          phases = [ "unpack" "build" "fixup" ];
          buildPhase = ''python3 ${./build_variant.py} compile "$out" ${./registration.h} <<<"$plan"'';
          postFixup = ''python3 ${./build_variant.py} finish "$out" <<<"$plan"'';
          # The process that loads it has them all, as the last step proves.
          allowedMissingLibraries = [ "*" ];
          allowedReferences = [ ];
        }
        // attributes
      );
    };

  compiled =
    backend: tools:
    let
      stableAbi = if builtins.isAttrs (framework.stable-abi or null) then framework.stable-abi.${backend} or null else framework.stable-abi or null;
      hasOldAbi = tools.torch.registry == "pypi" && lib.satisfies (lib.majorMinor tools.torch.version) "<2.7" && builtins.match ".*[+]cu126" tools.torch.version == null;
      abi = if stableAbi != null then "torch-stable-abi${digits stableAbi}" else "torch${digits tools.torch.version}-${if hasOldAbi then "cxx98" else "cxx11"}";
      kernels = lib.filterAttrs (
        _: kernel: kernel.backend == backend && (backend == "cpu" || manifest.allows kernel "cuda-" tools.cuda.version)
      ) manifest.kernels;
      needs = lib.filter (need: need != "torch") (lib.concatMap (kernel: kernel.depends or [ ]) (lib.attrValues kernels));
      part = name: kernel: {
        sources = kernel.src or [ ];
        includes = kernel.include or [ ];
        cxxFlags = kernel.cxx-flags or [ ];
        cudaFlags = kernel.cuda-flags or [ ];
        capabilities = lib.optionals (backend == "cuda" && kernel ? cuda-capabilities) (capabilitiesOf tools.cuda name kernel.cuda-capabilities);
      };
    in
    variant "${abi}-${if backend == "cpu" then "cpu" else "cu${digits tools.cuda.version}"}-x86_64-linux"
      (describe backend // { inherit stableAbi; parts = [ (part "torch" framework) ] ++ lib.mapAttrsToList part kernels; })
      {
        inherit gpuTargets;
        nativeBuildInputs = [
          (linking.linkPrefix "torch-prefix" [ tools.torch ] // { buildOnly = true; })
          tools
          (callPackage ../../toolchains/gcc/manylinux-libstdcxx.nix { })
        ];
        buildInputs = map (
          need: dependencies.${need} or (manifest.refuse "it depends on ${need}; give buildKernels dependencies.${need} = PACKAGE")
        ) needs;
      };

  interpreted =
    backend:
    variant "torch-${backend}" (describe backend // { parts = [ ]; archs = lib.optionals (backend == "cuda") framework.cuda-capabilities or [ ]; }) {
      nativeBuildInputs = [ (linking.linkPrefix "python-prefix" [ (builtins.head torches).python ]) ];
    };

  # Of several with one name, the first stays, which is for the newest torch.
  variants = builtins.listToAttrs (
    if manifest.isNoarch then
      lib.optionals (torches != [ ]) (map interpreted backends)
    else
      lib.concatMap (
        tools:
        lib.optional (lib.elem "cpu" backends) (compiled "cpu" (tools.withCuda null))
        ++ lib.optionals (lib.elem "cuda" backends) (map (toolkit: compiled "cuda" (tools.withCuda toolkit)) (toolkitsFor tools))
      ) torches
  );
in
if backends == [ ] then
  manifest.refuse "kiln builds the backends cpu and cuda, and this has ${toString manifest.backends}"
else if variants == { } then
  manifest.refuse "no locked torch suits its backends, minver and maxver; lock another, as with kiln add --pypi 'torch==${framework.maxver or framework.minver or "VERSION"}.*'"
else if unpaired != [ ] then
  throw "buildKernels: no torch is for CUDA ${lib.major (builtins.head unpaired)}, so there can be no variant for ${builtins.head unpaired}"
else
  stdenvNoCC.mkDerivation {
    pname = general.name;
    version = toString general.version or 1;
    phases = [ "install" ];
    installPhase = ''
      mkdir -p "$out/build"
      ${lib.concatStringsSep "\n" (lib.mapAttrsToList (name: path: ''cp -r ${path} "$out/build/${name}"'') variants)}
    '';
    passthru.variants = variants // { recurseForDerivations = true; };
  }
