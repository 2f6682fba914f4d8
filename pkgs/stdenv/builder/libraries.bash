# Checks that every shared library that an output needs is in its closure, and cuts each RPATH down
# to the folders that really hold them.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

# The host's driver provides these.
isDriverLibrary() {
  [[ $1 == libcuda.so.1 || $1 == libnvcuvid.so.1 || $1 == libnvoptix.so.1 || $1 == libnvidia-*.so.* ]]
}

mayBeMissing() {
  local pattern
  for pattern in "${allowedMissingLibraries[@]}"; do
    # shellcheck disable=SC2053 # It is a pattern.
    [[ $1 != $pattern ]] || return 0
  done
  return 1
}

keepFolder() {
  [[ :$kept: == *:"$1":* ]] || kept+=${kept:+:}$1
}

# keepLibrary NAME: keeps the folder that really holds it, past the links of toolchains and prefixes.
keepLibrary() {
  local folder real
  for folder in "${candidates[@]}"; do
    [[ -e ${folder//\$ORIGIN/$origin}/$1 ]] || continue
    if [[ $folder != \$ORIGIN* ]]; then
      real=$(realpath "$folder/$1")
      [[ ! -e ${real%/*}/$1 ]] || folder=${real%/*}
      keepFolder "$folder"
    fi
    return 0
  done
  return 1
}

# Sorts an RPATH into the folders to search and the folders that the package itself asked for.
readRpath() {
  local folders folder output
  IFS=: read -ra folders <<<"${1//\$\{ORIGIN\}/\$ORIGIN}"
  for folder in "${folders[@]}"; do
    case $folder in
      */stubs | */stubs/*) ;;
      \$ORIGIN*) candidates+=("$folder") && keepFolder "$folder" ;;
      "$NIX_STORE"/*) candidates+=("$folder") && { [[ ! $dontPatchELF ]] || keepFolder "$folder"; } ;;
    esac
  done
  for output in "${outputs[@]}" "${runtimeInputs[@]}" "${buildInputs[@]}" "${systemLibraries[@]}"; do
    candidates+=("$output/lib")
  done
}

# A package may keep a library of its own in any folder.
keepOwnLibrary() {
  local found
  found=$(find "$output" -name "$1" -xtype f | sort | sed -n 1p)
  [[ $found ]] && keepFolder "${found%/*}"
}

# A wheel keeps its libraries among its modules, as PyTorch does.
keepWheelLibrary() {
  local input found
  for input in "${buildInputs[@]}"; do
    found=$(find -L "$input"/lib/python*/site-packages -name "$1" -type f 2>/dev/null | sort | sed -n 1p) || true
    [[ $found ]] || continue
    found=$(realpath "$found")
    keepFolder "${found%/*}"
    return 0
  done
  return 1
}

adviceForMissing() {
  local input
  for input in "${nativeBuildInputs[@]}"; do
    [[ ! -e $input/lib/$1 ]] || { echo "${input#*-} in nativeBuildInputs has it: add its package to buildInputs." && return; }
  done
  if [[ $(find "$NIX_BUILD_TOP" -name "$1" -print -quit) ]]; then
    echo "The build made it: install it in \$out/lib."
  else
    echo 'Add its package to buildInputs or, if it is optional, its name to allowedMissingLibraries.'
  fi
}

# Keeps the folders that dlopen needs, which no list of needed libraries shows.
keepProgramFolders() {
  keepFolder "${1%/*}"
  # glibc loads this when a thread exits.
  keepLibrary libgcc_s.so.1 || true
  keepFolder "$driverFolder"
}

fixLibraryPaths() {
  local file=$1 origin=${1%/*} kept='' candidates=() needed library interpreter input
  needed=$(patchelf --print-needed "$file" 2>/dev/null) || return 0
  [[ $needed ]] || return 0

  readRpath "$(patchelf --print-rpath "$file")"
  for library in $needed; do
    [[ $library == "$NIX_STORE"/* && -e $library ]] || isDriverLibrary "$library" || keepLibrary "$library" ||
      mayBeMissing "$library" || keepOwnLibrary "$library" || keepWheelLibrary "$library" ||
      noteFault "$file" "needs $library, which none of its inputs has." "$(adviceForMissing "$library")"
  done
  # Whoever links the lib output wants the libraries alone.
  if [[ $output != "${outputs[lib]-}" ]]; then
    for input in "${runtimeInputs[@]}"; do
      [[ ! -d $input/lib ]] || keepFolder "$input/lib"
    done
  fi
  for input in "${appendRunpaths[@]}"; do keepFolder "$input"; done
  if interpreter=$(patchelf --print-interpreter "$file" 2>/dev/null); then
    if [[ $interpreter != "$NIX_STORE"/* && $replacesLoader ]]; then
      interpreter=${systemLibraries[0]}/lib/ld-linux-x86-64.so.2
      patchelf --set-interpreter "$interpreter" "$file"
    fi
    [[ $interpreter == "$NIX_STORE"/* ]] ||
      noteFault "$file" "runs on the host's loader, $interpreter." 'Add autoPatchelfHook to nativeBuildInputs.'
    keepProgramFolders "$interpreter"
  fi
  for input in "${buildOnlyInputs[@]}"; do
    [[ $kept != *"$input"* ]] ||
      noteFault "$file" "needs a library of $input, which is meant for building only." \
        'Link the run-time package that has it, or set keepsCompilers = true.'
  done
  patchelf --force-rpath --set-rpath "$kept" "$file"
}
