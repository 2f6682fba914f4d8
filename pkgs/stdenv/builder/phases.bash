# The phases of a build. The attribute NAMEPhase replaces a phase, and preName and postName surround it.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

declare -A hooks=() givenFlags=()
buildSystems=()

fail() {
  printf 'error: %s\n' "$1" >&2
  shift
  (($# == 0)) || printf '       %s\n' "$@" >&2
  return 1
}

# addHook NAME COMMAND: lets a setup hook run a command at preConfigure, postInstall and so on.
addHook() {
  hooks[$1]+=$2$'\n'
}

# addBuildSystem NAME FILE: offers the functions NAMEConfigurePhase, NAMEBuildPhase and so on, for a
# source that has this file.
addBuildSystem() {
  buildSystems+=("$1" "$2")
}

# The first on offer whose file is there, else the first on offer, else Make.
runBuildSystem() {
  local index
  for ((index = 0; index < ${#buildSystems[@]}; index += 2)); do
    [[ $buildSystemName || ! -e ${buildSystems[index + 1]} ]] || buildSystemName=${buildSystems[index]}
  done
  "${buildSystemName:=${buildSystems[0]:-make}}$1Phase"
}

configurePhase() { runBuildSystem Configure; }
buildPhase() { runBuildSystem Build; }
checkPhase() { runBuildSystem Check; }
installPhase() { runBuildSystem Install; }

# collectFlags NAME...: sets `flags` to the elements of each NAMEFlags and NAMEFlagsArray.
collectFlags() {
  local kind first list elements words
  flags=()
  for kind; do
    first=${kind}Flags list="${kind}Flags[@]"
    elements=("${!list}")
    # Text that a hook has added, as in makeFlags+=" A=1", lands in the first element.
    if [[ -v $first && (${!first@a} != *a* || ${!first} == "${givenFlags[$first]-} "*) ]]; then
      read -rd '' -a words <<<"${!first#"${givenFlags[$first]-}"}" || true
      elements=(${givenFlags[$first]:+"${givenFlags[$first]}"} "${elements[@]:1}" "${words[@]}")
    fi
    list="${kind}FlagsArray[@]"
    flags+=("${elements[@]}" "${!list}")
  done
}

# runCommands ATTRIBUTE: runs one text, or a list of them.
runCommands() {
  local commands="$1[@]" command origin=$PWD
  for command in "${!commands}"; do
    if isForBuildFolder "$command"; then
      echo "running $1 in $buildFolder"
      cd "$buildFolder" || return
      eval "$command"
      [[ $PWD != "$buildFolder" ]] || cd "$origin" || return
    else
      eval "$command"
    fi
  done
}

# A hook runs once in a phase, even if the phase calls it too, as those written for nixpkgs do.
runHook() {
  [[ "${hooksRun-} " != *" $1 "* ]] || return 0
  [[ ! -v hooksRun ]] || hooksRun+=" $1"
  runCommands "$1"
  eval "${hooks[$1]-}"
}

runPhase() {
  set -- "${1%Phase}"
  local phase=$1Phase hooksRun=''
  runHook "pre${1^}"
  if [[ -v $phase ]]; then
    runCommands "$phase"
  elif declare -F "$phase" >/dev/null; then
    "$phase"
  elif [[ -v $1 ]]; then
    runCommands "$1"
  else
    declare -F "$1" >/dev/null || fail "$name has no phase $1" "Define it with the attribute $phase."
    "$1"
  fi
  runHook "post${1^}"
  [[ $1 != unpack ]] || enterSourceRoot
}

runRemainingPhases() {
  local skip
  while ((${#remainingPhases[@]})); do
    currentPhase=${remainingPhases[0]%Phase}
    skip=dont${currentPhase^}
    if [[ ! ${!skip} ]]; then
      echo "phase: $currentPhase"
      runPhase "$currentPhase"
    fi
    remainingPhases=("${remainingPhases[@]:1}")
  done
}

runPhases() {
  local phase before list
  trap '(($? == 0)) || saveFailedBuild' EXIT
  setUpBuild
  for list in $(compgen -A arrayvar -X '!*Flags'); do givenFlags[$list]=${!list-}; done
  if [[ -v buildCommand ]]; then
    phases=(buildCommand fixup)
  elif [[ ! -v phases ]]; then
    phases=(unpack patch configure build ${doCheck:+check} install fixup ${doInstallCheck:+installCheck})
  fi
  remainingPhases=("${prePhases[@]}")
  for phase in "${phases[@]%Phase}"; do
    before="pre${phase^}Phases[@]"
    remainingPhases+=("${!before}" "$phase")
  done
  remainingPhases+=("${preDistPhases[@]}" "${postPhases[@]}")
  runRemainingPhases
}
