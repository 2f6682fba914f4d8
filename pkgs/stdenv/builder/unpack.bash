# The phases that lay out the source.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

# Copies a folder of the store, or unpacks an archive, in the current folder.
unpackFile() {
  local name=${1#"$NIX_STORE"/*-}
  if [[ -d $1 ]]; then
    cp -rT --preserve=timestamps "$1" "${name##*/}"
  elif [[ $unpackCmd ]]; then
    curSrc=$1 eval "$unpackCmd"
  elif [[ $1 =~ [.](zip|whl|jar)$ ]]; then
    type -P unzip >/dev/null || fail "$1 is a zip archive" 'Add unzip to nativeBuildInputs.'
    unzip -qq "$1"
  else
    tar -xf "$1" --no-same-owner ||
      fail "$1 is not a folder, or a tar archive with gzip, bzip2 or xz" \
        'Pass another archive through unpackArchives. For a single file, set dontUnpack = true.'
  fi
  chmod -R u+w .
}

# Sources always land in /build/source, because compilers hash and record the path. Several keep
# their own names below it.
unpackPhase() {
  local archive entries top=source
  [[ $src || ${srcs[*]} ]] || fail "$name has no src" 'Give it one, or set dontUnpack = true.'
  mkdir unpacked
  for archive in ${src:+"$src"} "${srcs[@]}"; do (
    cd unpacked || exit
    unpackFile "$archive"
  ); done
  mapfile -d '' entries < <(find unpacked -mindepth 1 -maxdepth 1 -print0)
  if [[ ${#entries[@]} == 1 && -d ${entries[0]} ]]; then
    top=${entries[0]#*/}
    mv "${entries[0]}" source
    rmdir unpacked
  else
    mv unpacked source
  fi
  runCommands setSourceRoot
  # It may begin with the top folder's own name, as in nixpkgs.
  [[ -d source/$sourceRoot || ! ${sourceRoot%%/*} =~ ^(source|"$top")$ ]] || sourceRoot=.${sourceRoot#"${sourceRoot%%/*}"}
  cd "source/$sourceRoot" || fail "the source has no folder ${sourceRoot#./}" "At its top it has: $(cd source && echo *)"
  sourceRoot=$PWD enteredRoot=$PWD
}

# For an unpackPhase or a postUnpack that has only said where the source is.
enterSourceRoot() {
  [[ $enteredRoot || $PWD == "$NIX_BUILD_TOP" ]] || return 0
  [[ $sourceRoot == "$enteredRoot" || ! -d $sourceRoot ]] || cd "$sourceRoot" || return
}

patchPhase() {
  local file reader flags
  collectFlags patch
  ((${#flags[@]})) || flags=(-p1)
  for file in "${patches[@]}"; do
    case $file in
      *.gz) reader=(gzip -dc) ;;
      *.bz2) reader=(bzip2 -dc) ;;
      *.xz) reader=(xz -dc) ;;
      *) reader=(cat) ;;
    esac
    echo "applying $file"
    "${reader[@]}" "$file" | patch "${flags[@]}" --no-backup-if-mismatch
  done
}
