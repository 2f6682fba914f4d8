# A folder with the manylinux wheel of a Python package: what `kiln export --format wheel` copies.
{
  lib,
  runCommand,
  python,
  package,
  dependencies,
  # Patterns for libraries to leave to the user's system, besides the driver's.
  excludeLibraries ? [ ],
  excludeOpenMP ? false,
  # Requirements to add to those that the project declares.
  requires ? [ ],
  versionSuffix ? "",
  revision ? null,
}:
let
  driver = [
    "libcuda.so.1"
    "libnvidia-*.so.*"
    "libvulkan.so.1"
  ];
  openMP = [
    "libgomp.so.1"
    "libomp.so*"
    "libiomp5.so"
  ];
  exportedVersion = package.version + versionSuffix;

  plan = {
    inherit requires revision versionSuffix;
    inherit (package) version;
    tree = package.dist;
    excluded = driver ++ lib.optionals excludeOpenMP openMP ++ excludeLibraries;
    pins = builtins.listToAttrs (
      map (dependency: {
        name = dependency.pname;
        value = dependency.wheels.exportedVersion;
      }) (lib.filter (dependency: dependency ? wheels) dependencies)
    );
  };
in
runCommand "${package.name}-wheels"
  {
    nativeBuildInputs = [
      python.packages.auditwheel
      python.packages.wheel
    ];
    plan = builtins.toJSON plan;
    allowedReferences = [ ];
    passthru = { inherit exportedVersion; };
  }
  ''
    python ${./make_wheel.py} "$out" <<<"$plan"
  ''
