# What `kiln lock` solves with. Each has one script, which runs the command that it is given with the
# solver's programs in reach. kiln takes the `realFolder` wherever the host's C library can run it.
{ linking, loadLock, unpackArchives }:
let
  inherit (loadLock ../locks/solvers.lock) conda debian;

  solver =
    packages: links: arguments:
    let
      inherit (builtins.head packages) pname version;
      name = "with-${pname}";
      launcher = unpackArchives {
        pname = name;
        inherit links version;
        scripts."bin/${name}" = ''
          #!/bin/sh
          prefix=''${0%/bin/*}
          PATH=$prefix/bin:$PATH exec "$@" ${toString arguments}
        '';
      };
    in
    linking.linkPrefix name ([ launcher ] ++ packages)
    // {
      inherit (launcher) pname version meta;
      realFolder = linking.toolFolder name { } ([ launcher ] ++ packages);
    };
in
{
  micromamba = solver [ conda.micromamba ] { } [ ];

  # uv wants a Python even when it builds nothing.
  uv = solver [ conda.uv conda.python ] { } [ ];

  apt = solver [ debian.apt ] { "share/keyrings" = "../debian/share/keyrings"; } [
    ''-o "Dir::Bin::methods=$prefix/debian/lib/apt/methods"''
    ''-o "Dir::Bin::apt-key=$prefix/bin/apt-key"''
  ];
}
