# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

# Bytecode records the order of sets.
export PYTHONHASHSEED=0
# manylinux_2_28 promises only GCC 8's C++ library, so an extension carries the parts that it uses.
export LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,libstdc++.a${LDFLAGS:+ $LDFLAGS}"
# An assertion in a header names its file, and a wheel may name no store path.
for input in "${nativeBuildInputs[@]}" "${buildInputs[@]}"; do
  export CPPFLAGS="${CPPFLAGS-} -fmacro-prefix-map=$input=/${input#*-}"
  export NVCC_APPEND_FLAGS="${NVCC_APPEND_FLAGS-} -Xcompiler=-fmacro-prefix-map=$input=/${input#*-}"
done
# There is no Git history here to count releases in.
export SETUPTOOLS_SCM_PRETEND_VERSION=${SETUPTOOLS_SCM_PRETEND_VERSION:-$version} PDM_BUILD_SCM_VERSION=$version

# shellcheck disable=SC2034 # The builder reads these.
interpreterInputs=("${pythonInterpreter%/bin/*}") portableOutput=$dist
# What is tested is what was installed.
[[ -v phases ]] || phases=(unpack patch configure build install fixup imports ${doCheck:+check} ${doInstallCheck:+installCheck})

# Stripping, and each other step of fixup, changes what RECORD describes.
# shellcheck disable=SC2016 # The hook expands it.
addHook postFixup 'python "$recordUpdater" "$out/$sitePackages" "$dist"'

configurePhase() {
  :
}

buildPhase() {
  local flags
  collectFlags pypaBuild # It reads pypaBuildFlags.
  [[ ! ${maturinBuildFlags[*]} ]] || flags+=("-Cmaturin.build-args=${maturinBuildFlags[*]}")
  # meson-python and scikit-build-core would choose a random folder, whose name compilers record.
  [[ ${configSettingFlags[*]} == *build-dir=* ]] || ! grep -qs '^build-backend.*mesonpy' pyproject.toml ||
    flags+=(-Cbuild-dir=build)
  SKBUILD_BUILD_DIR=${SKBUILD_BUILD_DIR:-$PWD/build} CMAKE_BUILD_PARALLEL_LEVEL=${NIX_BUILD_CORES:-1} \
    python -m build --wheel --no-isolation --outdir built-wheel "${configSettingFlags[@]}" "${flags[@]}"
}

importsPhase() {
  local module tools
  tools=$(type -P python)
  export PATH=$out/bin:$PATH PYTHONDONTWRITEBYTECODE=1
  export PYTHONPATH=$out/$sitePackages:${tools%/bin/*}/$sitePackages${PYTHONPATH:+:$PYTHONPATH}
  for module in "${pythonImportsCheck[@]}"; do
    (cd "$out" && python -c 'import importlib, sys; importlib.import_module(sys.argv[1])' "$module")
  done
}

# It reads pytestFlags and pytestFlagsArray.
checkPhase() {
  local flags test without='' unmarked=''
  if ! type -P pytest >/dev/null; then
    [[ $mayLackTests ]] || fail "$name has no checkPhase" 'Write one, or add python.packages.pytest to nativeCheckInputs.'
    return
  fi
  collectFlags pytest
  for test in "${disabledTests[@]}"; do without+="${without:+ and }not ($test)"; done
  for test in "${disabledTestMarks[@]}"; do unmarked+="${unmarked:+ and }not ($test)"; done
  for test in "${disabledTestPaths[@]}"; do
    if [[ $test == *::* ]]; then flags+=("--deselect=$test"); else flags+=("--ignore-glob=$test"); fi
  done
  # Unlike `python -m pytest`, this leaves the source off the search path.
  pytest -p no:cacheprovider ${without:+-k "$without"} ${unmarked:+-m "$unmarked"} "${flags[@]}" "${enabledTestPaths[@]}"
}

installPhase() {
  local file
  python -m wheel unpack --dest unpacked-wheel built-wheel/*.whl
  mv unpacked-wheel/* "$dist"
  python -m installer --prefix "$out" --compile-bytecode 0 built-wheel/*.whl
  # The installer names the interpreter that it runs on, whose prefix holds the build's tools.
  [[ ! -d $out/bin ]] || sed -i "1s|^#!$NIX_STORE/.*/bin/python.*|#!$pythonInterpreter|" "$out"/bin/*
  [[ ${makeWrapperArgs[*]} && -d $out/bin ]] || return 0
  # Each element holds words, as a shell would read them.
  for file in "$out"/bin/*; do eval "wrapProgram ${file@Q} ${makeWrapperArgs[*]}"; done
}
