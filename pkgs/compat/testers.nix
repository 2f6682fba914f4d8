# Ready-made tests of a package.
lib: pkgs: rec {
  testVersion =
    { package, command ? "${lib.getExe package} --version", version ? package.version }:
    pkgs.runTest "${package.name}-version" { nativeBuildInputs = [ package ]; } ''
      { ${command}; } 2>&1 | grep -F -- ${lib.escapeShellArg version}
    '';

  hasPkgConfigModules =
    { package, moduleNames ? package.meta.pkgConfigModules, versionCheck ? false, version ? package.version }:
    pkgs.runTest "${package.name}-pkg-config" { nativeBuildInputs = [ pkgs.pkg-config ]; buildInputs = [ package ]; } ''
      pkg-config --print-errors ${if versionCheck then "--exact-version=${version}" else "--exists"} \
        ${lib.escapeShellArgs moduleNames}
    '';
  testMetaPkgConfig = package: hasPkgConfigModules { inherit package; };
}
