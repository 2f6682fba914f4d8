# shellcheck shell=bash disable=SC2154,SC2034 # Attributes arrive as variables, and the builder reads those set here.

# It reads cmakeFlags and cmakeFlagsArray.
cmakeConfigurePhase() {
  local generator='Unix Makefiles' flags source=${cmakeDir:-.} testing=()
  [[ ! ${configureFlags[*]} ]] || fail 'CMake does not read configureFlags' 'Use cmakeFlags.'
  [[ $dontUseNinjaBuild ]] || ! type -P ninja >/dev/null || generator=Ninja
  : "${cmakeBuildFolder:=${cmakeBuildDir:-build}}"
  # In nixpkgs it starts from the build folder.
  [[ $source != ..* ]] || source=$(realpath -m "$cmakeBuildFolder/$source")
  # Tests that nothing runs would only ask for more inputs.
  [[ $doCheck$doInstallCheck ]] || grep -qs ctest "$NIX_ATTRS_SH_FILE" || testing=(-DBUILD_TESTING=OFF)
  collectFlags cmake
  configuredIn=$PWD buildFolder=$(realpath -m "$cmakeBuildFolder")
  # CMake 4 would refuse a project that asks for a version before 3.5.
  export CMAKE_POLICY_VERSION_MINIMUM=${CMAKE_POLICY_VERSION_MINIMUM:-3.5}
  cmake -S "$source" -B "$cmakeBuildFolder" -G "$generator" -Wno-unused-cli \
    -DCMAKE_BUILD_TYPE="${cmakeBuildType:-Release}" \
    -DCMAKE_INSTALL_PREFIX="$out" \
    -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_EXPORT_NO_PACKAGE_REGISTRY=ON \
    "${testing[@]}" "${flags[@]}"
}

cmakeFolder() {
  echo "${buildFolder:-${cmakeBuildFolder:-build}}"
}

# cmakeBuild ARGUMENT... hands `flags` to make or ninja.
cmakeBuild() {
  cmake --build "$(cmakeFolder)" --parallel "${NIX_BUILD_CORES:-1}" "$@" ${flags[0]+--} "${flags[@]}"
}

# It reads ninjaFlags. buildFlags are CMake's own if they start with an option, and else name targets.
cmakeBuildPhase() {
  local flags own
  collectFlags build
  own=("${flags[@]}")
  if [[ -e $(cmakeFolder)/build.ninja ]]; then
    [[ ! ${makeFlags[*]} ]] || fail 'Ninja does not read makeFlags' 'Use cmakeFlags or ninjaFlags.'
    collectFlags ninja
  else
    collectFlags make
  fi
  [[ ${own[0]} == -* ]] || { flags+=("${own[@]}") && own=(); }
  cmakeBuild "${own[@]}"
}

cmakeCheckPhase() {
  local flags
  collectFlags check
  if [[ $checkTarget && $checkTarget != test ]]; then
    cmakeBuild --target "$checkTarget"
  else
    ctest --test-dir "$(cmakeFolder)" --parallel "$(checkJobs)" --output-on-failure --no-tests=error "${flags[@]}"
  fi
}

cmakeInstallPhase() {
  local flags
  collectFlags install
  if [[ ${installTargets[*]} ]]; then
    cmakeBuild --target "${installTargets[@]}"
  else
    cmake --install "$(cmakeFolder)" "${flags[@]}"
  fi
}

[[ $dontUseCmakeConfigure ]] || addBuildSystem cmake CMakeLists.txt
