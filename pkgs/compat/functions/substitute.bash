# Editing files.
# shellcheck shell=bash disable=SC2154,SC2034 # Attributes arrive as variables, and readInterpreter sets others.

# substitute INPUT OUTPUT RULE...
substitute() {
  local input=$1 target=$2 content pattern replacement rule
  shift 2
  [[ -f $input ]] || fail "substitute: there is no file $input" || return
  ! IFS= read -rd '' content <"$input" || fail "substitute: $input is not text" || return
  while (($#)); do
    rule=$1
    case $rule in
      --replace | --replace-fail | --replace-warn | --replace-quiet) pattern=$2 replacement=$3 && shift 3 ;;
      --subst-var-by) pattern=@$2@ replacement=$3 && shift 3 ;;
      --subst-var) [[ -v $2 ]] && pattern=@$2@ replacement=${!2} && shift 2 ;;
      *) false ;;
    esac || fail "substitute: cannot follow: $*" || return
    if [[ $pattern && $content == *"$pattern"* ]]; then
      content=${content//"$pattern"/"$replacement"}
    elif [[ $rule == --replace-fail ]]; then
      fail "substitute: $input does not contain: $pattern" || return
    elif [[ $rule == --replace || $rule == --replace-warn ]]; then
      echo "warning: $input does not contain: $pattern" >&2
    fi
  done
  [[ ! -e $target ]] || chmod u+w "$target"
  printf %s "$content" >"$target"
}

# substituteInPlace FILE... RULE...
substituteInPlace() {
  local files=() file
  while (($#)) && [[ $1 != --* ]]; do files+=("$1") && shift; done
  ((${#files[@]})) || fail 'substituteInPlace: no file is named' || return
  for file in "${files[@]}"; do substitute "$file" "$file" "$@" || return; done
}

# Replaces each @name@ for which there is a variable that starts with a small letter.
substituteAll() {
  local variable rules=()
  while read -r variable; do
    [[ ! -v $variable ]] || rules+=(--subst-var-by "$variable" "${!variable}")
  done < <(grep -o '@[a-z][A-Za-z0-9_]*@' "$1" | tr -d @ | sort -u)
  substitute "$1" "$2" "${rules[@]}"
}

substituteAllInPlace() {
  substituteAll "$1" "$1"
}

# patchShebangs [--build | --host] [--update] PATH...
patchShebangs() {
  local tools=("${nativeBuildInputs[@]}" "${baseInputs[@]}") libraries=("${runtimeInputs[@]}" "${buildInputs[@]}")
  local inputs=("${tools[@]}" "${libraries[@]}") update='' file magic program arguments
  while [[ $1 == --* ]]; do
    case $1 in
      --host) inputs=("${libraries[@]}" "${baseInputs[@]}") ;;
      --update) update=1 ;;
      --build | --) ;;
      *) fail "patchShebangs: unknown option $1" || return ;;
    esac
    shift
  done
  for file; do [[ -e $file ]] || echo "warning: patchShebangs: there is no $file" >&2; done
  while IFS= read -rd '' file; do
    LC_ALL=C read -rn 2 magic <"$file" || true
    [[ $magic == '#!' ]] || continue
    readInterpreter "$file"
    [[ $program == "$NIX_STORE"/* && ! $update ]] || setInterpreter "$file" "${inputs[@]}" || true
  done < <(find "$@" -type f -perm -u+x -print0 2>/dev/null)
}
