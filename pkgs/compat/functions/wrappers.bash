# Scripts that start a program with other variables or arguments.
# shellcheck shell=bash disable=SC2154,SC2016 # Attributes arrive as variables, and the wrapper expands the quoted ones.

# makeWrapper PROGRAM WRAPPER OPTION...
makeWrapper() {
  local program=$1 wrapper=$2 lines='' line argv0='' before='' after='' count
  shift 2
  [[ -f $program && -x $program ]] || fail "cannot wrap $program, which is not an executable file" || return
  while (($#)); do
    line='' count=2
    [[ ! $1 =~ ^--(set|set-default|unset|prefix|suffix)$ || $2 =~ ^[A-Za-z_][A-Za-z0-9_]*$ ]] ||
      fail "$1 takes the name of a variable, not $2" || return
    case $1 in
      --set) count=3 && printf -v line 'export %s=%q' "$2" "$3" ;;
      --set-default) count=3 && printf -v line '[[ -v %s ]] || export %s=%q' "$2" "$2" "$3" ;;
      --unset) line="unset $2" ;;
      # An empty element would put the current folder on a search path.
      --prefix) count=4 && { [[ ! $4 ]] || printf -v line 'export %s=%q${%s:+%q"$%s"}' "$2" "$4" "$2" "$3" "$2"; } ;;
      --suffix) count=4 && { [[ ! $4 ]] || printf -v line 'export %s=${%s:+"$%s"%q}%q' "$2" "$2" "$2" "$3" "$4"; } ;;
      --chdir) printf -v line 'cd %q || exit' "$2" ;;
      --run) line=$2 ;;
      --add-flags) before+=" $2" ;;
      --append-flags) after+=" $2" ;;
      --add-flag) before+=" ${2@Q}" ;;
      --append-flag) after+=" ${2@Q}" ;;
      --argv0) argv0=${2:+ -a ${2@Q}} ;;
      --inherit-argv0) count=1 argv0=' -a "$0"' ;;
      --resolve-argv0) count=1 argv0=' -a "$(type -P "$0")"' ;;
      *)
        [[ $1 =~ ^[A-Za-z_][A-Za-z0-9_]*= ]] || fail "a wrapper takes NAME=VALUE and options such as --set, not $1" || return
        count=1 && printf -v line 'export %q' "$1"
        ;;
    esac
    shift "$count" || fail "$1 takes $((count - 1)) arguments" || return
    lines+=${line:+$line$'\n'}
  done
  mkdir -p "$(dirname "$wrapper")"
  program=$(realpath --no-symlinks "$program")
  printf '#!%s\n%sexec%s %q%s "$@"%s\n' "$builder" "$lines" "$argv0" "$program" "$before" "$after" >"$wrapper"
  chmod +x "$wrapper"
}

# wrapProgram FILE OPTION...: puts a wrapper in the file's place, with runtimeInputs on PATH.
wrapProgram() {
  local real input path=''
  [[ -f $1 && -x $1 ]] || fail "cannot wrap $1, which is not an executable file" || return
  real=$(realpath --no-symlinks "$1")
  real=${real%/*}/.${real##*/}-wrapped
  while [[ -e $real ]]; do real+=-again; done
  for input in "${runtimeInputs[@]}"; do
    [[ ! -d $input/bin ]] || path+=${path:+:}$input/bin
  done
  mv "$1" "$real"
  makeWrapper "$real" "$1" --inherit-argv0 --prefix PATH : "$path" "${@:2}"
}

makeShellWrapper() { makeWrapper "$@"; }
makeBinaryWrapper() { makeWrapper "$@"; }
wrapProgramShell() { wrapProgram "$@"; }
