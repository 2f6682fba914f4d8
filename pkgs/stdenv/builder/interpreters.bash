# Points the first line of scripts at interpreters in the store.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

# Sets `program` and `arguments` from a script's first line, past any `env`.
readInterpreter() {
  local line
  IFS= read -r line <"$1" || true
  line=${line%$'\r'}
  read -r program arguments <<<"${line#\#!}"
  if [[ $program == */bin/env && $arguments ]]; then
    arguments=${arguments#-S }
    # Only env can set variables, or split several arguments.
    [[ $arguments == -* || ${arguments%% *} == *=* || $arguments == *' '*' '* ]] || read -r program arguments <<<"$arguments"
  fi
}

# setInterpreter FILE PREFIX...: takes `program` from the first prefix that has it.
setInterpreter() {
  local file=$1 input line
  shift
  for input; do
    if [[ -f $input/bin/${program##*/} ]]; then
      line="#!$input/bin/${program##*/}${arguments:+ $arguments}"
      [[ $program != */bin/env ]] || line=${line/ / -S }
      # With a new time, make would want to generate again what comes from the file.
      touch -r "$file" "$NIX_BUILD_TOP/.time" && sed -i "1c${line//\\/\\\\}" "$file" &&
        touch -r "$NIX_BUILD_TOP/.time" "$file" && rm "$NIX_BUILD_TOP/.time"
      return
    fi
  done
  return 1
}

# A setup hook may name more prefixes in `interpreterInputs`, and an output to leave in `portableOutput`.
fixInterpreter() {
  local program arguments
  [[ ! $dontPatchShebangs && $output != "$portableOutput" ]] || return 0
  readInterpreter "$1"
  ! setInterpreter "$1" "${runtimeInputs[@]}" || return 0
  [[ $program != "$NIX_STORE"/* ]] || return 0
  ! setInterpreter "$1" "${interpreterInputs[@]}" "${buildInputs[@]}" "${baseInputs[@]}" "$out" || return 0

  local problem="would run the host's ${program##*/}." advice='Add its package to runtimeInputs, or set dontPatchShebangs = true.'
  if [[ $1 != "$output"/bin/* && $1 != "$output"/sbin/* ]]; then
    # An example is no reason to fail, or to keep a build tool.
    echo "warning: $1 $problem $advice" >&2
  elif [[ $strictDeps ]] || ! setInterpreter "$1" "${nativeBuildInputs[@]}"; then
    noteFault "$1" "$problem" "$advice"
  fi
}
