# The ROCm releases. Each is the set of packages in one of Debian's suites.
{ callPackage, loadLock }:
let
  fromDebian = lock: callPackage ./toolkit.nix { locked = (loadLock lock).debian; };
in
{
  "5.2" = fromDebian ../../locks/rocm-5.2.lock;
  "5.7" = fromDebian ../../locks/rocm-5.7.lock;
  "6.4" = fromDebian ../../locks/rocm-6.4.lock;
}
