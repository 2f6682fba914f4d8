# Packages, their sources and their metadata.
lib: with builtins; rec {
  getBin = lib.getOutput "bin";
  getMan = lib.getOutput "man";
  getStatic = lib.getOutput "static";
  getInclude = lib.getDev;
  # The libraries of a GPU toolchain have their run-time part in a package of its own.
  getLib = package: if package ? runtime.outPath then package.runtime else lib.getOutput "lib" package;
  # Lets a recipe write zlib.dev, though the package is not split.
  withOutputNames =
    package:
    if isDerivation package then lib.genAttrs [ "bin" "dev" "include" "lib" "static" ] (_: package) // package else package;
  getExe' = package: program: "${getBin package}/bin/${program}";
  getName = package: package.pname or (parseDrvName package.name or package).name;
  getVersion = package: package.version or (parseDrvName package.name or package).version;
  isDerivation = value: value.type or null == "derivation";

  makeSearchPath = folder: packages: lib.concatMapStringsSep ":" (package: "${package}/${folder}") (lib.remove null packages);
  makeSearchPathOutput = output: folder: packages: makeSearchPath folder (map (lib.getOutput output) packages);
  makeBinPath = makeSearchPathOutput "bin" "bin";
  makeIncludePath = makeSearchPathOutput "dev" "include";
  makeLibraryPath = packages: makeSearchPath "lib" (map getLib packages);

  # For impureEnvVars, in a derivation that downloads.
  proxyVariables = concatMap (name: [ name (lib.toUpper name) ]) [ "all_proxy" "http_proxy" "https_proxy" "no_proxy" ];
  fakeHash = "sha256-${lib.concatStrings (genList (_: "A") 43)}=";
  fakeSha256 = lib.concatStrings (genList (_: "0") 64);

  cleanSourceWith =
    { src, filter ? _: _: true, name ? "source" }:
    path { inherit filter name; path = src; };
  # Without what version control, editors, kiln and compilers leave in a working folder.
  cleanSourceFilter =
    file: type:
    let
      name = baseNameOf file;
    in
    type != "unknown"
    && match "[.](git|hg|svn|jj|kiln|direnv)|__pycache__|.*~|[.].*[.]sw[a-p]|.*[.](o|so)" name == null
    && !(type == "symlink" && lib.hasPrefix "result" name);
  cleanSource = src: cleanSourceWith { inherit src; filter = cleanSourceFilter; };

  platforms = rec {
    linux = x86_64 ++ aarch64;
    x86_64 = [ "x86_64-linux" ];
    x86 = x86_64;
    aarch64 = [ "aarch64-linux" ];
    darwin = [ "aarch64-darwin" "x86_64-darwin" ];
    windows = [ "x86_64-windows" ];
    unix = linux ++ darwin;
    all = unix ++ windows;
  };
  sourceTypes = lib.genAttrs [ "fromSource" "binaryBytecode" "binaryFirmware" "binaryNativeCode" ] lib.id;
  maintainers = { };
  teams = { };
}
