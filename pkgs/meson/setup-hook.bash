# shellcheck shell=bash disable=SC2154,SC2034 # Attributes arrive as variables, and the builder reads those set here.

# It reads mesonFlags, mesonFlagsArray, ninjaFlags, mesonCheckFlags and mesonInstallFlags.
mesonConfigurePhase() {
  local flags
  [[ ! ${configureFlags[*]} ]] || fail 'Meson does not read configureFlags' 'Use mesonFlags.'
  collectFlags meson
  configuredIn=$PWD buildFolder=$PWD/${mesonBuildDir:-build}
  meson setup "$buildFolder" --prefix="$out" --libdir=lib --buildtype="${mesonBuildType:-release}" \
    --wrap-mode="${mesonWrapMode:-nodownload}" --auto-features="${mesonAutoFeatures:-auto}" "${flags[@]}"
}

mesonBuildPhase() {
  local flags
  [[ ! ${makeFlags[*]} ]] || fail 'Meson does not read makeFlags' 'Use mesonFlags or ninjaFlags.'
  collectFlags ninja build
  TERM=dumb ninja -C "${buildFolder:-build}" -j"${NIX_BUILD_CORES:-1}" "${flags[@]}"
}

mesonCheckPhase() {
  local flags
  collectFlags mesonCheck check
  # A busy machine is no reason for a test to fail.
  meson test -C "${buildFolder:-build}" --num-processes "$(checkJobs)" --print-errorlogs --timeout-multiplier 0 "${flags[@]}"
}

mesonInstallPhase() {
  local flags
  collectFlags mesonInstall install
  meson install -C "${buildFolder:-build}" --no-rebuild "${flags[@]}"
}

# Meson looks for Boost in the host's folders unless it is told where.
for input in "${buildInputs[@]}"; do
  [[ $BOOST_ROOT || ! -d $input/include/boost ]] || export BOOST_ROOT=$input
done
[[ $dontUseMesonConfigure ]] || addBuildSystem meson meson.build
