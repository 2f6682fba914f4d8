# With doInstallCheck: the installed program must print the package's version.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

checkVersion() {
  local program=${versionCheckProgram:-${!outputBin}/bin/$pname} argument printed programs=("${!outputBin}"/bin/*)
  [[ -e $program || $versionCheckProgram ]] || program=${programs[0]}
  for argument in ${versionCheckProgramArg:---version --help}; do
    printed=$("$program" "$argument" 2>&1) || true
    [[ $printed != *"$version"* ]] || return 0
  done
  fail "$program does not print the version $version" "$printed"
}

addHook preInstallCheck checkVersion
