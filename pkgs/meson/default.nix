# Meson, on a Python of its own. Among nativeBuildInputs, it builds a source that has a meson.build.
{ linking, ninja, python, unpackArchives }:
let
  inherit (python.packages) meson;
in
unpackArchives {
  pname = "meson-program";
  inherit (meson) version;
  links."bin/meson" = "${meson.prefix}/bin/meson";
  meta = { description = "Generates builds from meson.build"; mainProgram = "meson"; };
  passthru = {
    setupHook = ./setup-hook.bash;
    propagatedNativeBuildInputs = [ ninja ];
    inEnvironment.members = [
      {
        kind = "text";
        name = "meson";
        links."bin/meson" = "${linking.toolFolder "meson" { } [ meson ]}/bin/meson";
      }
    ];
  };
}
