# What `./dev release` hands out. All but the image hold one prefix, which runs on the host's glibc.
{
  lib,
  stdenvNoCC,
  bash,
  coreutils,
  glibc,
  lockedTools,
  patchelf,
  python,
}:
{
  kiln,
  # The locked packages that it links or loads, with all that they need.
  libraries,
  # The names under which it opens some of them.
  loadedNames,
}:
let
  make =
    name: attributes: command:
    stdenvNoCC.runCommand "${name}-${kiln.version}" ({ dontFixup = true; } // attributes) command
    // {
      pname = name;
      inherit (kiln) meta version;
    };
in
rec {
  portable =
    make "kiln" {
      inherit kiln loadedNames;
      allowedReferences = [ ];
      nativeBuildInputs = [ patchelf ];
      hostLibraries = "${glibc}/lib";
      licensed = map (library: library.unpacked) libraries;
    } "source ${./portable.bash}"
    // {
      export.conda.depends = [ "__glibc >=${glibc.version}" ];
    };

  # The archive, the wheel and the Debian package.
  packages = make "kiln-packages" { nativeBuildInputs = [ python ]; } ''
    python3 ${./packages.py} ${portable} "$out" ${kiln.version} ${glibc.version} ${lib.escapeShellArg kiln.meta.description}
  '';

  # With a shell, for the hooks of environments and for CI services that run scripts in an image.
  image =
    make "kiln" { } ''
      mkdir -p "$out/bin"
      ln -s ${kiln}/bin/kiln ${bash}/bin/{bash,sh} ${coreutils}/bin/* "$out/bin"
    ''
    // {
      export.oci.env.SSL_CERT_FILE = "${lockedTools.ca-certificates}/ssl/cacert.pem";
    };
}
