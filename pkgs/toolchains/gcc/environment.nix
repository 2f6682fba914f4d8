# GCC in a real folder. It is conda-forge's as it comes, which links for the host's loader. Wrappers
# add the environment's headers and libraries, so that neither they nor what they compile need a shell.
{
  lib,
  drivers,
  folder,
  plainNames,
  requires,
  variables,
}:
let
  wrapped = map (driver: "bin/${driver}") drivers;
  wrapper = name: ''
    #!/bin/sh
    export GCC_KILN_PREFIX='@prefix@'
    exec '${folder}/${name}' "-specs=$GCC_KILN_PREFIX/lib/kiln/gcc.specs" "$@" \
      -isystem "$GCC_KILN_PREFIX/include" "-L$GCC_KILN_PREFIX/lib" "-L$GCC_KILN_PREFIX/lib/stubs"
  '';
  # mpicc, R, Perl and Ruby from conda-forge call the compiler that built them, by its long name.
  withLongNames = set: set // builtins.listToAttrs (lib.mapAttrsToList (name: value: { name = "bin/${plainNames.${name}}"; inherit value; }) set);
in
{
  inherit requires variables;
  members = [
    {
      kind = "text";
      name = "gcc";
      scripts = withLongNames (lib.genAttrs wrapped wrapper);
      links = withLongNames (lib.mapAttrs (name: _: "${folder}/${name}") (removeAttrs plainNames wrapped));
      # As options, these would make `gcc -v` link. Here they also come after the user's own.
      files."lib/kiln/gcc.specs" = ''
        *link_libgcc:
        + %{!static:%{!static-pie:%{!r:--disable-new-dtags -rpath %:getenv(GCC_KILN_PREFIX /lib) -rpath-link %:getenv(GCC_KILN_PREFIX /lib/stubs/sonames)}}}

      '';
    }
  ];
}
