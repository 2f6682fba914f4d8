#!@bash@/bin/bash
# The next compiler of this name on PATH, with the flags of nixpkgs' variables.
# shellcheck shell=bash disable=SC2206 # The variables hold words.

set -f
added=(${NIX_CFLAGS_COMPILE-}) links=''
for argument; do
  case $argument in
    -c | -E | -S | -M | -MM) links='' && break ;;
    -*) ;;
    *) links=1 ;;
  esac
done
if [[ $links ]]; then
  added+=(${NIX_CFLAGS_LINK-})
  for word in ${NIX_LDFLAGS-}; do added+=(-Xlinker "$word"); done
fi
PATH=${PATH//'@out@/bin:'/} exec "${0##*/}" "$@" "${added[@]}"
