# Shares the installed files among the outputs, and leaves them referring only to what they need at
# run time.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

fixupPhase() {
  local output file magic
  local -A faults=()
  [[ -e $out ]] || fail "$name made nothing" "It must create the file or folder \$out."
  # What is copied from the store is read-only.
  for output in "${outputs[@]}"; do
    [[ ! -e $output || -L $output ]] || chmod -R u+w "$output"
  done
  # libtool's files name the compiler's folders, and shared libraries do not need them.
  [[ $dontPruneLibtoolFiles || ! -d $out/lib ]] || find "$out/lib" -name '*.la' -type f -delete
  [[ ! $separateDebugInfo ]] || mkdir -p "$debug"
  splitOutputs
  for output in "${outputs[@]}"; do
    [[ ! $separateDebugInfo || $output != "$debug" ]] || continue
    while IFS= read -rd '' file; do
      LC_ALL=C IFS= read -rd '' -n 7 magic <"$file" || true
      case $magic in
        $'\177ELF'* | '!<arch>') fixBinary "$file" ;;
        '#!'*) [[ ! -x $file ]] || fixInterpreter "$file" ;;
      esac
    done < <(find "$output" -type f -print0 | sort -z)
  done
  reportFaults
  dropCompilerFolders
  forgetPaths forgetReferences "${outputs[@]}"
  recordRuntimeInputs
  [[ ! -v outputs[dev] ]] || completeDevOutput
}

# noteFault FILE PROBLEM ADVICE: fails the build once every file has been looked at.
noteFault() {
  faults[$2$'\n'$3]+=${1#"$NIX_STORE"/*/}$'\n'
}

reportFaults() {
  local fault files others
  ((${#faults[@]})) || return 0
  for fault in "${!faults[@]}"; do
    mapfile -t files <<<"${faults[$fault]%$'\n'}"
    others=''
    ((${#files[@]} == 1)) || others=" (like $((${#files[@]} - 1)) more)"
    printf 'error: %s%s %s\n' "${files[0]}" "$others" "${fault/$'\n'/ }"
  done | sort >&2
  return 1
}

# Debuggers look for it by the file's build id.
saveDebugInfo() {
  [[ $(readelf --notes "$1" 2>/dev/null) =~ Build\ ID:\ (..)([0-9a-f]+) ]] || return 0
  local folder=$debug/lib/debug/.build-id/${BASH_REMATCH[1]} file=${BASH_REMATCH[2]}.debug
  mkdir -p "$folder"
  objcopy --only-keep-debug "$1" "$folder/$file"
  forgetPaths buildOnlyInputs "$folder/$file"
}

fixBinary() {
  [[ ! $separateDebugInfo ]] || saveDebugInfo "$1"
  if [[ ! $dontStrip ]] && type -P strip >/dev/null; then
    # It refuses code for other processors, such as a GPU's, which is then left as it is.
    strip --enable-deterministic-archives --strip-debug "$1" 2>/dev/null || true
  fi
  fixLibraryPaths "$1"
  # What is left of a compiler's path is the name of a header, or a record of the flags.
  forgetPaths buildOnlyInputs "$1"
}

# configure notes the compiler's own folders among the flags for dependents, whose compiler has them.
dropCompilerFolders() {
  ((${#buildOnlyInputs[@]})) || return 0
  local IFS='|'
  find "${outputs[@]}" -type f \( -name '*.pc' -o -name '*.cmake' -o -name '*.settings' -o -path '*/bin/*-config' \) -print0 |
    { xargs -0r grep -IlZE -e "-[IL](${buildOnlyInputs[*]//+/[+]})" || true; } |
    xargs -0r sed -Ei "s,-[IL](${buildOnlyInputs[*]//+/[+]})[^[:space:]\"';)]* ?,,g"
}

# forgetPaths ARRAY FILE...: blanks the hashes of store paths that the files only mention.
forgetPaths() {
  local -n paths=$1
  local path hashes=()
  for path in "${paths[@]}"; do
    hashes+=("${path:${#NIX_STORE}+1:32}")
  done
  ((${#hashes[@]})) || return 0
  local IFS='|'
  { grep -rlZE "${hashes[*]}" "${@:2}" || true; } |
    LC_ALL=C xargs -0r sed -Ei "s/${hashes[*]}/${hashes[0]//?/e}/g"
}

recordRuntimeInputs() {
  if [[ ${#runtimeInputs[@]} != 0 && -d $out ]]; then
    mkdir -p "$out/kiln-support"
    printf '%s\n' "${runtimeInputs[@]}" >"$out/kiln-support/runtime-inputs"
  fi
}
