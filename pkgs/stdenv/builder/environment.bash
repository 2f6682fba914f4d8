# The variables through which compilers and build systems find a derivation's inputs.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

declare -A searchPaths=()

# addToSearchPath VARIABLE FOLDER...: appends those of the folders that exist.
addToSearchPath() {
  local variable=$1 folder
  shift
  for folder; do
    if [[ -d $folder && :${searchPaths[$variable]-}: != *:"$folder":* ]]; then
      searchPaths[$variable]+=${searchPaths[$variable]:+:}$folder
      export "$variable=${searchPaths[$variable]}"
    fi
  done
}

addLibrary() {
  # A prefix that brings another C library has programs to offer, but nothing that GCC can link.
  [[ ! -e $1/lib/x86_64-linux-gnu/libc.so.6 ]] || return 0
  addToSearchPath C_INCLUDE_PATH "$1/include"
  addToSearchPath CPLUS_INCLUDE_PATH "$1/include"
  addToSearchPath LIBRARY_PATH "$1/lib" "$1/lib/stubs"
  addToSearchPath PKG_CONFIG_PATH "$1/lib/pkgconfig" "$1/share/pkgconfig"
  addToSearchPath CMAKE_PREFIX_PATH "$1"
}

setUpEnvironment() {
  local input variable hook
  for input in "${nativeBuildInputs[@]}" "${baseInputs[@]}" "${runtimeInputs[@]}"; do
    addToSearchPath PATH "$input/bin"
  done
  for input in "${buildInputs[@]}"; do
    addLibrary "$input"
    # Such as mpicc, and the NAME-config scripts.
    [[ $strictDeps ]] || addToSearchPath PATH "$input/bin"
  done
  # CMake finds a tool's modules by way of PATH, but modules alone, such as rocm-cmake, are not on it.
  for input in "${nativeBuildInputs[@]}"; do
    [[ -d $input/bin || ! -d $input/share ]] || addToSearchPath CMAKE_PREFIX_PATH "$input"
  done
  for input in "${nativeBuildInputs[@]}" "${buildInputs[@]}"; do
    addToSearchPath ACLOCAL_PATH "$input/share/aclocal"
  done
  for variable in "${!env[@]}"; do
    export "$variable=${env[$variable]}"
  done
  # shellcheck disable=SC2034 # shell.bash reads it.
  exportedBeforeHooks=$(compgen -e)
  for hook in "${setupHooks[@]}"; do
    eval "$hook"
  done
}

# What only a build has: a shell keeps the user's clock and locale.
setUpBuild() {
  local output attribute
  # 1980, the earliest time that a zip file can hold.
  export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-315532800}
  [[ ${enableParallelBuilding-1} ]] || export NIX_BUILD_CORES=1
  export SHELL=$builder CONFIG_SHELL=$builder
  for attribute in "${ownAttributes[@]}"; do
    # No program would start with a very long variable.
    if [[ $attribute =~ ^[A-Za-z][A-Za-z0-9_]*$ && -v $attribute && ! ${!attribute:32768} ]]; then export "${attribute?}"; fi
  done
  for attribute in "${passAsFile[@]}"; do
    export -n "${attribute?}"
    export "${attribute}Path=$NIX_BUILD_TOP/.attribute-$attribute"
    output="${attribute}[*]"
    printf %s "${!output}" >"$NIX_BUILD_TOP/.attribute-$attribute"
  done
  # A build that asks for a GPU finds nvidia-smi here.
  addToSearchPath PATH /nix/var/kiln/driver/bin
  if [[ $sysroot ]]; then
    export LOCPATH=$sysroot/usr/lib64/locale
  fi
  for output in "${outputs[@]}"; do
    export KILN_OUTPUT_LIBRARIES+=$output/lib:
  done
}
