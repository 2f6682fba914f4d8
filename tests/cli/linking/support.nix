# Environments of the archives that packages.py writes into $ARCHIVES.
{ folder, hashes }:
with import <kiln> { };
rec {
  download = file: fetchurl { url = "file://${folder}/${file}"; sha256 = hashes.${file}; };
  kindOf =
    file:
    let
      ends = ending: builtins.match ".*[.]${ending}" file != null;
    in
    if ends "conda.tar" then "conda" else if ends "whl" then "wheel" else if ends "deb" then "debian" else "plain";
  unpacked = file: unpackedArchive { src = download file; kind = kindOf file; };
  contents = files: {
    sitePackages = "lib/python3.11/site-packages";
    members = map (file: {
      kind = kindOf file;
      name = builtins.head (lib.splitString "." file);
      path = unpacked file;
    }) files;
  };

  environmentWith =
    changes: files:
    let
      description = linking.describeFolder "test" (
        contents files
        // {
          libraryPackages = [ [ "libGL.so*" "libgl" ] ];
          shell = {
            variables.CONDA_PREFIX = "@prefix@";
            overrides.CHOSEN = "user";
            prepend = { PATH = [ "@prefix@/bin" ]; C_INCLUDE_PATH = [ "@prefix@/include" ]; };
          };
        }
        // changes
      );
    in
    description // { devEnvironment = description; };
  environment = environmentWith { };

  inStore =
    files:
    derivation {
      name = "prefix";
      builder = "builtin:link-1";
      system = "builtin";
      plan = builtins.toJSON (contents files // { glibc = unpacked "system.tar"; });
    };
  inherit unpackArchives;
}
