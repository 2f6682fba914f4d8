# `kiln install` links the environment below to .kiln/envs/default, and `kiln develop` opens a shell
# in it. `kiln add` edits `requests` and locks them; after editing them yourself, run `kiln lock`.
let
  pkgs = import <kiln> { rocmVersion = "5.7"; };
in
rec {
  requests = {
    conda = [ ];
    pypi = [ ];
    debian = [ ];
  };
  locked = pkgs.loadLockFor requests ./kiln.lock;

  environmentOf = locked: pkgs.mkEnvironment {
    packages = locked.all ++ [
      pkgs.cmake
      pkgs.ninja
      pkgs.pkg-config
      pkgs.rocm.hipcc
      pkgs.rocm.rocm-cmake
    ];
    gpuTargets = [
      "gfx90a"
      "gfx942"
      "gfx1100"
    ];
    env = { };
    shellHook = "";
  };
  shell = environmentOf locked;
  environments = builtins.mapAttrs (_: environmentOf) locked.environments;

  tasks = { };
}
