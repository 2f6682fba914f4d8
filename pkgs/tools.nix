# The everyday tools and libraries, as locks/tools.lock has them.
{ lib, linking, lockedTools, standalone }:
let
  descriptions = {
    autoconf = "Makes configure scripts";
    automake = "Makes the Makefile.in that a configure script fills in";
    bash = "The GNU shell";
    bzip2 = "Compresses files as .bz2";
    coreutils = "GNU's basic commands for files and text";
    diffutils = "Compares files: diff and cmp";
    findutils = "Searches folders: find and xargs";
    gawk = "GNU awk";
    grep = "Searches text";
    gzip = "Compresses files as .gz";
    libtool = "Builds shared libraries for automake";
    m4 = "The macro processor behind autoconf";
    make = "GNU Make";
    ninja = "A fast runner of generated builds";
    patch = "Applies the output of diff";
    patchelf = "Changes the loader and RPATH of a program";
    perl = "The Perl interpreter";
    pkg-config = "Tells the compiler flags of installed libraries";
    rdma-core = "User-space libraries for InfiniBand and RDMA";
    sed = "Edits streams of text";
    tar = "Makes and unpacks tar archives";
    xz = "Compresses files as .xz";
    zlib = "The library for deflate compression";
  };

  adapted = {
    inherit (lockedTools) rdma-core;
    zlib = lib.withOutputNames lockedTools.zlib;
    bash = lockedTools.bash.repack { links."bin/sh" = "bash"; };
    # Its scripts name the sed and grep of the machine that built them.
    libtool = lockedTools.libtool.repack {
      edits = map (file: {
        inherit file;
        from = "=\"/usr/bin/";
        to = "=\"";
      }) [ "bin/libtool" "bin/libtoolize" ];
    };
    # conda's wrapper would add the host's folders to the search.
    pkg-config = lockedTools.pkg-config.repack { links."bin/pkg-config" = "pkg-config.bin"; } // {
      inEnvironment.members = [
        {
          kind = "text";
          name = "pkg-config";
          links."bin/pkg-config" = "${linking.toolFolder "pkg-config" { } [ lockedTools.pkg-config ]}/bin/pkg-config.bin";
        }
      ];
    };
    xz = lib.withMainProgram "xz" (standalone lockedTools.xz-tools);
  };
in
lib.mapAttrs (
  name: description:
  let
    package = adapted.${name} or (standalone lockedTools.${name});
  in
  # What was repacked for builds needs no such help in an environment.
  lib.describe description package
  // lib.optionalAttrs (!package ? unpacked && !package ? inEnvironment) {
    inEnvironment = linking.asTool lockedTools.${name};
    realFolder = lockedTools.${name}.realFolder.withoutDependencies;
  }
) descriptions
