# Runs the activation scripts of a linked prefix, which are not written for a shell that stops at
# the first failure.
# shellcheck shell=bash

activationOptions=$(set +o)
set +eu +o pipefail
for activationScript in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
  # shellcheck source=/dev/null
  [[ ! -e $activationScript ]] || source "$activationScript"
done
eval "$activationOptions"
set -e
