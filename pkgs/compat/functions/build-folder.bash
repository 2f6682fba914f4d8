# After CMake or Meson has run, a package's own commands start in the source here, and in the build
# folder in nixpkgs. Commands that can only be meant for the build folder start there.
# shellcheck shell=bash disable=SC2154 # The build system sets buildFolder.

isForBuildFolder() {
  [[ $buildFolder && $PWD == "$configuredIn" && $PWD != "$buildFolder" ]] || return 1
  local words word here there meant=''
  read -rd '' -a words <<<"${1//[\"\';()|&<>]/ }" || true
  for word in "${words[@]}"; do
    case $word in
      make) word=Makefile ;;
      ninja) word=build.ninja ;;
      ctest) word=CTestTestfile.cmake ;;
      *cmakeBuildFolder* | *buildFolder*) return 1 ;;
      # Variables and absolute paths tell nothing, and `test` and `install` are commands too.
      /* | -* | *'$'* | . | .. | test | install) continue ;;
    esac
    # Of bin/{a,b}, the first will do.
    [[ ! $word =~ ^(.*)\{([^,]*),.*\}(.*)$ ]] || word=${BASH_REMATCH[1]}${BASH_REMATCH[2]}${BASH_REMATCH[3]}
    here=$(compgen -G "$word") || true
    there=$(cd "$buildFolder" && compgen -G "$word") || true
    [[ ! $here || $there ]] || return 1
    [[ $here || ! $there ]] || meant=1
  done
  [[ $meant ]]
}
