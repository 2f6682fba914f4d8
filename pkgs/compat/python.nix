# python3 and python3Packages, for one interpreter.
lib: pkgs: python:
let
  pythonVersion = lib.majorMinor python.version;
  quoteIfNeeded = word: if builtins.match "[^[:space:]'\"\\]*" word == null then lib.escapeShellArg word else word;

  translate =
    recipe:
    let
      propagated = builtins.partition (input: input ? members) (lib.remove null (lib.flatten recipe.propagatedBuildInputs or [ ]));
    in
    assert lib.assertMsg (!recipe.disabled or false) "${recipe.pname} is disabled for Python ${pythonVersion}";
    removeAttrs recipe [
      "build-system" "cmakeFlags" "disabled" "format" "mesonFlags" "optional-dependencies" "propagatedBuildInputs" "pyproject"
      "pythonNamespaces" "pythonPath" "stdenv"
      # Nothing checks the wheel's requirements, so there is nothing to relax.
      "dontCheckRuntimeDeps" "pythonRelaxDeps" "pythonRemoveDeps"
    ]
    // {
      buildSystem = recipe.build-system or [ ] ++ [ packages.setuptools ];
      dependencies = lib.remove null (lib.flatten [ recipe.dependencies or [ ] recipe.pythonPath or [ ] ]) ++ propagated.right;
      buildInputs = recipe.buildInputs or [ ] ++ propagated.wrong;
      configSettings = lib.optionalAttrs (recipe ? mesonFlags) { setup-args = recipe.mesonFlags; };
      # The package set has one version of each tool, whichever the project asks for.
      pypaBuildFlags = [ "--skip-dependency-check" ] ++ recipe.pypaBuildFlags or [ ];
      doCheck = recipe.doCheck or true;
      mayLackTests = true;
      passthru = { optional-dependencies = recipe.optional-dependencies or { }; } // recipe.passthru or { };
    }
    # Both scikit-builds read this, and so does many a setup.py that runs CMake itself.
    // lib.optionalAttrs (recipe ? cmakeFlags) { CMAKE_ARGS = map quoteIfNeeded (lib.flatten recipe.cmakeFlags); }
    // lib.optionalAttrs (recipe.format or null == "wheel") {
      dontUnpack = true;
      buildPhase = ''install -D "$src" "built-wheel/$(stripHash "$src")"'';
    };

  # Its commands find their modules without the prefix that `kiln run` would give them.
  asApplication =
    recipe:
    let
      modules = pkgs.composePrefix "${recipe.pname}-modules" (recipe.dependencies ++ [ python ]);
      path = "${placeholder "out"}/${python.sitePackages}:${modules}/${python.sitePackages}";
    in
    recipe // { makeWrapperArgs = [ "--prefix PYTHONPATH : ${path}" ] ++ recipe.makeWrapperArgs or [ ]; };

  # A function that can be overridden, as in buildPythonPackage.override { stdenv = ...; }.
  builder = adjust: settings: {
    override = changes: builder adjust (settings // changes);
    __functor =
      _: recipe:
      let
        chosen = settings // lib.optionalAttrs (recipe ? stdenv) { inherit (recipe) stdenv; };
        attributesOf = given: adjust (translate given);
      in
      pkgs.callPackage ../python/package.nix (chosen // { inherit python; }) (
        if builtins.isFunction recipe then final: attributesOf (recipe (final // recipe final)) else attributesOf recipe
      );
  };

  packages = python.packages // {
    inherit (pkgs) cmake fetchPypi ninja;
    buildPythonApplication = builder asApplication { };
    buildPythonPackage = builder lib.id { };
    callPackage = lib.callPackageWith (pkgs // packages);
    python = interpreter;
    pythonAtLeast = lib.versionAtLeast pythonVersion;
    pythonOlder = lib.versionOlder pythonVersion;
    isPy27 = false;
    isPy3k = true;
    isPyPy = false;
    pytestCheckHook = python.packages.pytest;
    unittestCheckHook = pkgs.setupHookPackage "unittest-check" {
      setupHook = ''
        checkPhase=''${checkPhase:-'python -m unittest discover "''${unittestFlags[@]}" "''${unittestFlagsArray[@]}"'}
      '';
    };
  };

  interpreter = python // {
    inherit pythonVersion;
    pkgs = packages;
    executable = "python${pythonVersion}";
    interpreter = lib.getExe python;
    libPrefix = "python${pythonVersion}";
    pythonOnBuildForHost = interpreter;
    withPackages = choose: python.withPackages (if builtins.isFunction choose then choose packages else choose);
  };
in
interpreter
