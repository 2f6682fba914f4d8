# Moves what was installed in $out to the other outputs.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

# outputBin and its like name the output that takes each kind of file, as in ${!outputDev}/include.
for kind in bin dev doc info lib man; do
  output=output${kind^}
  if [[ -v $output ]]; then
    [[ -v outputs[${!output}] || $1 != runPhases ]] || fail "$output is ${!output}, which is not among the outputs"
  elif [[ -v outputs[$kind] ]]; then
    declare "$output=$kind"
  elif [[ $kind =~ info|man ]]; then
    declare "$output=$outputDoc"
  else
    declare "$output=out"
  fi
done

# Like mv -T, but it joins two folders.
mergeInto() {
  local entry
  if [[ -d $1 && ! -L $1 && -d $2 ]]; then
    while IFS= read -rd '' entry; do
      mergeInto "$1/$entry" "$2/$entry"
    done < <(find "$1" -mindepth 1 -maxdepth 1 -printf '%f\0' | sort -z)
    rmdir "$1"
  else
    [[ ! -e $2 ]] || cmp -s "$1" "$2" ||
      fail "$1 belongs in another output, but a different $2 is there" 'Install only one of them.'
    mkdir -p "${2%/*}"
    mv -T "$1" "$2"
  fi
}

# moveFiles FOLDER PATTERN...: moves what matches in $out to the same place in that folder.
moveFiles() {
  local destination=$1 pattern path
  shift
  [[ $destination != "$out" ]] || return 0
  for pattern; do
    while IFS= read -r path; do
      path=${path#"$out/"}
      mergeInto "$out/$path" "$destination/$path"
      (cd "$out" && rmdir -p "$(dirname "$path")" 2>/dev/null) || true
    done < <(compgen -G "$out/$pattern")
  done
}

moveUsualFiles() {
  local taker=output${1^} destination
  destination=${outputs[${!taker:-$1}]-}
  [[ $destination && ! -v ${!taker:-$1}Files ]] || return 0
  case $1 in
    bin) moveFiles "$destination" bin sbin ;;
    dev) moveFiles "$destination" include {lib,share}/{cmake,'*/cmake',pkgconfig} share/aclocal 'lib/*.a' ;;
    devdoc) moveFiles "$destination" share/gtk-doc share/devhelp ;;
    doc) moveFiles "$destination" share/doc ;;
    info | man) moveFiles "$destination" "share/$1" "$1" ;;
    lib) moveFiles "$destination" 'lib/*.so' 'lib/*.so.*' ;;
    static) moveFiles "$destination" 'lib/*.a' ;;
  esac
  [[ ! $1 =~ ^(dev|doc|lib)$ || $destination == "$out" ]] || mkdir -p "$destination"
}

# installProducts FOLDER: installs the programs and libraries in a build folder.
installProducts() {
  local file magic
  while IFS= read -rd '' file; do
    LC_ALL=C IFS= read -rd '' -n 4 magic <"$file" || true
    case $file in
      *.so | *.so.[0-9]* | *.a) mkdir -p "$out/lib" && cp -P "$file" "$out/lib" ;;
      *) [[ $magic != $'\177ELF' || ! -x $file ]] || install -Dt "$out/bin" "$file" ;;
    esac
  done < <(find "$1" \( -name CMakeFiles -o -name 'meson-*' -o -name '*.p' \) -prune -o -xtype f -print0 | sort -z)
  [[ -d $out ]] || fail "$name built no program and no library in $1"
}

splitOutputs() {
  local output patterns
  # The package's own patterns choose first.
  for output in "${!outputs[@]}"; do
    patterns="${output}Files[@]"
    moveFiles "${outputs[$output]}" "${!patterns}"
  done
  for output in bin devdoc info man static dev doc lib; do
    moveUsualFiles "$output"
  done
  for output in "${!outputs[@]}"; do
    [[ -e ${outputs[$output]} ]] ||
      fail "nothing went to the output $output" "Say what it takes from \$out with ${output}Files = [ \"PATTERN\" ]."
  done
  # The package's own files, such as those for CMake, still expect the libraries in $out.
  [[ ! -v outputs[lib] || ! -d $lib/lib ]] || cp -rsn "$lib/lib" "$out"
}

# Build systems expect headers and libraries under one prefix, so dev links to the rest. That also
# pins it to the very build that it came from.
completeDevOutput() {
  local folder
  for folder in "$out"/*/ ${outputs[bin]:+"$bin"/*/}; do
    [[ ! -d $folder || $folder == */kiln-support/ ]] || cp -rsn "${folder%/}" "$dev"
  done
  find "$dev" -type f \( -name '*.pc' -o -name '*.cmake' \) -exec sed -i "s|$out|$dev|g" {} +
  mkdir -p "$dev/kiln-support"
  echo "$out" >"$dev/kiln-support/out"
}
