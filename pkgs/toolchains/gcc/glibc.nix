# The loader and shared libraries of glibc: all of the C library that a result refers to.
{ lockedTools, unpackArchives }:
let
  sysroot = lockedTools.sysroot_linux-64;
  only = folder: place: [
    { "*/sysroot/${folder}" = place; }
    { "" = null; }
  ];

  # iconv's modules for all but the simplest character sets.
  converters = unpackArchives {
    pname = "gconv";
    inherit (sysroot) version;
    archives = [ sysroot.archive ];
    moves = only "usr/lib64/gconv" "lib";
  };
in
unpackArchives {
  pname = "glibc";
  inherit (sysroot) version;
  archives = [ sysroot.archive ];
  moves = only "lib64" "lib";
  # Under its usual name, the variable would give these modules to the host's programs too.
  edits = [
    {
      file = "lib/libc.so.6";
      from = "GCONV_PATH";
      to = "GCONV_KILN";
    }
  ];
  passthru.environment.GCONV_KILN = "${converters}/lib";
  meta = {
    description = "The GNU C library's run-time files";
    license = "LGPL-2.1-or-later";
  };
}
