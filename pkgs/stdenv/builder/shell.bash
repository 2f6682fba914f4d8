# Records a build environment for `kiln develop`: its variables as JSON in $out, and its phases as a
# file that bash can source in $functions.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

jsonString() {
  local text=${1//\\/\\\\} escape
  text=${text//\"/\\\"}
  while [[ $text =~ [[:cntrl:]] ]]; do
    printf -v escape '\\u%04x' "'${BASH_REMATCH[0]}"
    text=${text//"${BASH_REMATCH[0]}"/"$escape"}
  done
  printf '"%s"' "$text"
}

# jsonJoin FUNCTION ITEM...: prints each item with the function, and commas between them.
jsonJoin() {
  local function=$1 separator='' item
  shift
  for item; do
    printf %s "$separator"
    "$function" "$item"
    separator=,
  done
}

jsonVariable() {
  jsonString "$1"
  printf :
  jsonString "${!1}"
}

jsonSearchPath() {
  local folders
  IFS=: read -ra folders <<<"${!1}"
  printf '"%s":[' "$1"
  jsonJoin jsonString "${folders[@]}"
  printf ']'
}

isShellVariable() {
  [[ ! -v searchPaths[$1] ]] &&
    [[ -v env[$1] || $'\n'$exportedBeforeHooks$'\n' != *$'\n'"$1"$'\n'* ]]
}

# The attributes and the phases, with outputs in the folder where the developer sources them.
printFunctions() {
  local output attributes
  attributes=$(<"$NIX_ATTRS_SH_FILE")
  printf '%s\n' "${attributes//"$out"/}" 'declare -A outputs=()'
  for output in "${packageOutputs[@]}"; do
    # shellcheck disable=SC2016 # The developer's shell expands these.
    printf 'outputs[%q]=$PWD/outputs/%q\nexport %q="${outputs[%q]}"\n' "$output"{,,,}
  done
  declare -p hooks buildSystems givenFlags
  declare -f
}

# Leaves what `kiln build --shell-on-failure` starts its shell with.
saveFailedBuild() {
  local variable
  {
    for variable in $(compgen -v); do
      case $variable in
        # Those of bash itself, and of the functions that failed.
        BASH* | COMP_* | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS | HISTCMD | IFS | LINENO | PIPESTATUS | PPID) ;;
        PS[0-9] | PWD | *RANDOM | SECONDS | SHELLOPTS | SHLVL | TERM | UID | _ | hooksRun | variable) ;;
        *) declare -p "$variable" ;;
      esac
    done
    declare -f
    printf 'unset BASH_ENV\nPS1=%q\ncd %q\n' "[$name] \\w\\$ " "$PWD"
    printf 'echo %q >&2\n' "The phase $currentPhase failed here. 'retry' runs it again, and 'resume' the rest too."
  } >"$NIX_BUILD_TOP/.failed-build"
}

# These two stop at the first command that fails, as the build did, but leave the shell open.
retry() {
  (
    set -eo pipefail
    runPhase "$currentPhase"
  )
}

resume() {
  (
    set -eo pipefail
    runRemainingPhases
  )
}

writeEnvironment() {
  local variable variables=()
  for variable in $(compgen -e); do
    ! isShellVariable "$variable" || variables+=("$variable")
  done
  {
    printf '{"version":1,"variables":{'
    jsonJoin jsonVariable "${variables[@]}"
    printf '},"prepend":{'
    jsonJoin jsonSearchPath "${!searchPaths[@]}"
    printf '},"hook":'
    jsonString "${shellHook-}"
    if ((${#packageOutputs[@]})); then printf ',"package":true'; fi
    printf ',"functions":"%s"}\n' "$functions"
  } >"$out"
  printFunctions >"$functions"
}
