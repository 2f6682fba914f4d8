# `kiln install` links the environment below to .kiln/envs/default, and `kiln develop` opens a shell
# in it. `kiln add` edits `requests` and locks them; after editing them yourself, run `kiln lock`.
let
  # Naming your GPUs, as in gpuTargets = [ "sm_90" ], makes extensions build faster than for all of torch's.
  pkgs = import <kiln> { gpuTargets = null; };
in
rec {
  requests = {
    conda = [ "python=3.12" ];
    pypi = [ "numpy" "torch" ];
    debian = [ ];
  };
  locked = pkgs.loadLockFor requests ./kiln.lock;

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
