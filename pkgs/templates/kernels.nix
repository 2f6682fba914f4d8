# `kiln build` builds the variants of the kernel in build.toml, and `kiln export --format kernels -o DIR`
# writes them for `get_local_kernel`. After editing `requests`, run `kiln lock`.
let
  # Naming your GPUs, as in gpuTargets = [ "sm_90" ], builds faster than for all of torch's.
  pkgs = import <kiln> { gpuTargets = null; };
in
rec {
  # Each further torch adds variants, as with environments.torch2_15.pypi = [ "torch==2.15.*" ]; here.
  requests = {
    conda = [ "python=3.12" ];
    pypi = [ "kernels" "numpy" "torch" ];
    debian = [ ];
  };
  locked = pkgs.loadLockFor requests ./kiln.lock;

  default = pkgs.buildKernels {
    src = ./.;
    torch = map (each: each.pypi.torch) ([ locked ] ++ builtins.attrValues locked.environments);
    # So does each release of CUDA, for every torch of its major version. By default, each torch's own:
    # cudaVersions = [ "13.0" "13.2" ];
  };

  environmentOf = locked: pkgs.mkEnvironment {
    packages = locked.all ++ [
      pkgs.cmake
      pkgs.pkg-config
      # The nvcc that suits the locked torch, and Ninja.
      (pkgs.torchTools locked.all)
    ];
    env = { };
    shellHook = "";
  };
  shell = environmentOf locked;
  environments = builtins.mapAttrs (_: environmentOf) locked.environments;

  tasks = { };
}
