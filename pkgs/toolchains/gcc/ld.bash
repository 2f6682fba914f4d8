#!@bash@/bin/bash
# The linker, with every store folder that it may take a library from added to the RPATH, so that
# programs run where they are built. Driver stubs serve the link only.
# shellcheck shell=bash

arguments=() flags=() folders=: dynamic=

add_folder() {
  local folder=${1%/}
  folder=${folder%/../lib}
  case $folder in
    @out@/*) ;;
    # A library that needs the driver names it libcuda.so.1, which the stubs themselves do not offer.
    */stubs) flags+=(-rpath-link "$folder/sonames") ;;
    /nix/store/*) [[ $folders == *:"$folder":* ]] || folders+=$folder: ;;
  esac
}

while (($#)); do
  case $1 in
    -rpath)
      # The toolchain's own folders go last, so that a dependency can bring a newer libstdc++.
      if [[ $2 == '@runtimePath@' ]]; then
        dynamic=1
        shift 2
        continue
      fi
      ;;
    @*) dynamic=1 ;;
    # See manylinux-libstdcxx.nix.
    -lstdc++)
      if [[ ${KILN_LIBSTDCXX-} && " ${arguments[*]} " != *' -static '* ]]; then
        arguments+=(--push-state -Bdynamic "$KILN_LIBSTDCXX" --pop-state '--exclude-libs=libstdc++.a')
        shift
        continue
      fi
      ;;
    -L) add_folder "$2" ;;
    -L*) add_folder "${1#-L}" ;;
    /nix/store/*.so | /nix/store/*.so.*) [[ ${arguments[*]: -1} == -plugin ]] || add_folder "${1%/*}" ;;
  esac
  arguments+=("$1")
  shift
done

if [[ $dynamic ]]; then
  # A response file hides the -L options, so the variables are read as well.
  IFS=: read -ra inherited <<<"${KILN_OUTPUT_LIBRARIES-}:${LIBRARY_PATH-}"
  for folder in "${inherited[@]}"; do add_folder "$folder"; done
  # One option, because the linker drops a repeated folder and CMake deletes its own when installing.
  flags+=(--disable-new-dtags -rpath "${folders#:}"'@runtimePath@')
fi
exec '@out@/bin/@target@-ld' "${arguments[@]}" "${flags[@]}"
