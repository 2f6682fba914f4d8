# The headers and link libraries of Debian's glibc and libstdc++. HIP's runtime is built on those,
# so a program that uses it must be too.
{
  lib,
  debian,
  unpackArchives,
}:
let
  libc = debian.named "libc6";
  folder = "lib/x86_64-linux-gnu";
  hasCrypt = lib.elem "libcrypt-dev" (map (package: package.pname) (debian.named "libc6-dev").requires);
  # Linker scripts and clang.bash name these, and the linker looks for them under the sysroot.
  scripted = map (name: "${folder}/${name}") [
    "libc.so.6"
    "libm.so.6"
    "libmvec.so.1"
    "libgcc_s.so.1"
    "libpthread.so.0"
    "libdl.so.2"
    "librt.so.1"
    "libutil.so.1"
  ];
in
unpackArchives {
  pname = "rocm-sysroot";
  version = debian.upstreamVersion libc;
  archives = debian.archivesOf (
    [ "libc6-dev" ] ++ lib.optional hasCrypt "libcrypt-dev" ++ [ "linux-libc-dev" "libgcc-[0-9]+-dev" "libstdc[+][+]-[0-9]+-dev" ]
  );
  dependencies = debian.closureOf ([ "libstdc[+][+]6" "libatomic1" ] ++ lib.optional hasCrypt "libcrypt1");
  moves = [ { share = null; } ];
  links = lib.genAttrs (scripted ++ [ "lib64/ld-linux-x86-64.so.2" ]) (name: "${libc}/${name}") // {
    usr = ".";
  };
  passthru.buildOnly = true;
}
