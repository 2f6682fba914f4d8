# Extensions for a locked torch.
let
  pkgs = import ../../pkgs { gpuTargets = [ "sm_120" ]; };
in
rec {
  requests = {
    conda = [ "python=3.12" ];
    # numba-cuda uses a function that NumPy 2.5 has dropped.
    pypi = [ "cupy-cuda13x" "kernels" "numba" "numba-cuda" "numpy<2.5" "torch==2.16.0" ];
  };
  locked = pkgs.loadLockFor requests ./packages.lock;
  inherit (locked.pypi) torch;

  extension = attributes: pkgs.buildTorchExtension ({
    inherit torch;
    pname = "increment";
    version = "1.0";
    src = ./extension;
  } // attributes);
  withSetup = extension { };
  withCMake = extension { postPatch = "rm setup.py"; };

  kernel = pkgs.buildKernels { inherit torch; src = ../../pkgs/examples/softsign-kernel; cudaVersions = [ "13.0" "13.2" ]; };
  shell = pkgs.mkEnvironment { packages = locked.all ++ [ (pkgs.torchTools locked.all) ]; };
  environments.built = pkgs.mkEnvironment { packages = [ withSetup ]; };
}
