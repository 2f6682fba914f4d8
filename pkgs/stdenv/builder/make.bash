# The build system of a package that names no other: ./configure and make.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

makeConfigurePhase() {
  local flags script
  collectFlags configure
  read -ra script <<<"${configureScript:-./configure}"
  if [[ $configureScript || -x ./configure ]]; then
    # shellcheck disable=SC2206 # The key may end in a space.
    [[ $dontAddPrefix ]] || script+=(${prefixKey:---prefix=}"${prefix:-$out}")
    "${script[@]}" "${flags[@]}"
  elif ((${#flags[@]})); then
    fail "$name has configureFlags, but no executable ./configure" \
      'To make one from configure.ac, add autoreconfHook to nativeBuildInputs.'
  fi
}

hasMakefile() {
  [[ $makefile || -e Makefile || -e makefile || -e GNUmakefile ]]
}

# Runs make with `flags`.
runMake() {
  local place=(PREFIX="${prefix:-$out}" prefix="${prefix:-$out}")
  # DESTDIR goes in front of the prefix, and must not double it.
  [[ ! " ${flags[*]}" =~ \ DESTDIR=(\$[\({]out|"$out") ]] || place=()
  make -j"${NIX_BUILD_CORES:-1}" ${makefile:+-f "$makefile"} "${place[@]}" "${flags[@]}" "$@"
}

makeBuildPhase() {
  local flags
  collectFlags make build
  # The flags may name one, with -C or -f.
  if hasMakefile || ((${#flags[@]})); then runMake; fi
}

checkJobs() {
  if [[ ${enableParallelChecking-1} ]]; then echo "${NIX_BUILD_CORES:-1}"; else echo 1; fi
}

makeCheckPhase() {
  local flags targets
  collectFlags make check
  read -ra targets <<<"${checkTarget[*]:-check}"
  if [[ ! $checkTarget && $(LC_ALL=C runMake --question check 2>&1) == *"No rule to make target 'check'"* ]]; then
    targets=(test)
  fi
  runMake -j"$(checkJobs)" "${targets[@]}"
}

makeInstallPhase() {
  local flags targets
  collectFlags make install
  hasMakefile || ((${#flags[@]})) ||
    fail "$name has no Makefile to install with" \
      'Add cmake, meson or autoreconfHook to nativeBuildInputs if it needs one of them, or write an installPhase.'
  read -ra targets <<<"${installTargets[*]:-install}"
  mkdir -p "$out"
  # Many a Makefile's install rules race with each other.
  runMake -j1 "${targets[@]}"
}

installCheckPhase() {
  local flags
  # An input may have brought the check.
  [[ $installCheckTarget || ! ${hooks[preInstallCheck]-}${hooks[postInstallCheck]-} ]] || return 0
  collectFlags make installCheck
  runMake "${installCheckTarget:-installcheck}"
}
