# The builder of every mkDerivation: runs the function that is named by its argument.
# shellcheck shell=bash source-path=SCRIPTDIR disable=SC2154 # Attributes arrive as variables.
set -eo pipefail
shopt -s inherit_errexit

# shellcheck source=/dev/null
source "$NIX_ATTRS_SH_FILE"
for output in "${!outputs[@]}"; do
  export "$output=${outputs[$output]}"
done

builderFolder=${BASH_SOURCE[0]%/*}
source "$builderFolder/environment.bash"
source "$builderFolder/phases.bash"
source "$builderFolder/unpack.bash"
source "$builderFolder/make.bash"
source "$builderFolder/outputs.bash"
source "$builderFolder/fixup.bash"
source "$builderFolder/interpreters.bash"
source "$builderFolder/libraries.bash"
source "$builderFolder/shell.bash"
for file in "$compatFunctions"/*.bash; do
  # shellcheck source=/dev/null
  source "$file"
done

# Setup hooks run for shells too.
# shellcheck disable=SC2034
[[ $1 != runPhases ]] || isBuild=1
setUpEnvironment
"$1"
