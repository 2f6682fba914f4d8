# Small things that recipes for nixpkgs call.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

# moveToOutput PATTERN FOLDER
moveToOutput() {
  moveFiles "$2" "$1"
}

appendToVar() {
  local -n list=$1
  if [[ -v $1 && ${list@a} != *a* ]]; then list+=" ${*:2}"; else list+=("${@:2}"); fi
}

prependToVar() {
  # shellcheck disable=SC2178 # It names either.
  local -n list=$1
  # shellcheck disable=SC2128,SC2178 # It is text in that branch.
  if [[ -v $1 && ${list@a} != *a* ]]; then list="${*:2} $list"; else list=("${@:2}" "${list[@]}"); fi
}

stripHash() {
  local name=${1%/}
  name=${name##*/}
  [[ ! $name =~ ^[a-z0-9]{32}- ]] || name=${name:33}
  echo "$name"
}

installBin() {
  local file
  for file; do install -Dm755 "$file" "$out/bin/$(stripHash "$file")"; done
}

installManPage() {
  local file page
  for file; do
    page=$(stripHash "$file")
    [[ ${page%.gz} =~ [.]([0-9n])[a-z]*$ ]] || fail "installManPage: $page does not end in its section" || return
    install -Dm644 "$file" "$out/share/man/man${BASH_REMATCH[1]}/$page"
  done
}

# installShellCompletion [--cmd COMMAND] ([--bash | --fish | --zsh] [--name NAME] FILE)...
installShellCompletion() {
  local command='' shell='' chosen='' kind file
  while (($#)); do
    case $1 in
      --bash | --fish | --zsh) shell=${1#--} ;;
      --cmd) command=$2 && shift ;;
      --name) chosen=$2 && shift ;;
      *)
        file=$(stripHash "$1")
        kind=${shell:-${file##*.}}
        file=${command:-${file%."$kind"}}
        case $kind in
          bash) file=bash-completion/completions/${chosen:-$file.bash} ;;
          fish) file=fish/vendor_completions.d/${chosen:-$file.fish} ;;
          zsh) file=zsh/site-functions/${chosen:-_${file#_}} ;;
          *) fail "installShellCompletion: say which shell $1 is for" || return ;;
        esac
        mkdir -p "$out/share/${file%/*}"
        cat "$1" >"$out/share/$file"
        chosen=''
        ;;
    esac
    shift
  done
}

# fixup gives every program the driver's folder.
addDriverRunpath() { :; }
