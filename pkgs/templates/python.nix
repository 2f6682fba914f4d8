# `kiln install` links the environment below to .kiln/envs/default, and `kiln develop` opens a shell
# in it. `kiln add` edits `requests` and locks them; after editing them yourself, run `kiln lock`.
let
  pkgs = import <kiln> { };
in
rec {
  requests = {
    conda = [ "python=3.12" ];
    pypi = [ ];
    debian = [ ];
  };
  locked = pkgs.loadLockFor requests ./kiln.lock;

  environmentOf = locked: pkgs.mkEnvironment {
    packages = locked.all ++ [
      pkgs.cmake
      pkgs.ninja
      pkgs.pkg-config
    ];
    env = { };
    shellHook = "";
  };
  shell = environmentOf locked;
  environments = builtins.mapAttrs (_: environmentOf) locked.environments;

  tasks = { };
}
