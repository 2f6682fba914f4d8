# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

# Points Cargo at the crates in cargoDeps, in a copy, so that no result names the store's.
useVendoredCrates() {
  [[ $isBuild ]] || return 0
  export CARGO_HOME=$NIX_BUILD_TOP/.cargo CARGO_NET_OFFLINE=true CARGO_BUILD_JOBS=$NIX_BUILD_CORES
  mkdir -p "$CARGO_HOME"
  [[ $cargoDeps ]] || return 0
  cp -rT --no-preserve=ownership "$cargoDeps" "$NIX_BUILD_TOP/vendor"
  chmod -R u+w "$NIX_BUILD_TOP/vendor"
  mv "$NIX_BUILD_TOP/vendor/.config.toml" "$CARGO_HOME/config.toml"
}

runCargo() {
  local features=("${buildFeatures[@]}") choice=(${buildNoDefaultFeatures:+--no-default-features})
  [[ $1 != test ]] || features+=("${checkFeatures[@]}")
  [[ ! ${features[*]} ]] || choice+=(--features "${features[*]}")
  cargo "$1" --manifest-path "${buildAndTestSubdir:-${cargoRoot:-.}}/Cargo.toml" --target-dir target \
    --profile "${cargoProfile:=${buildType:-release}}" "${choice[@]}" "${@:2}"
}

cargoConfigurePhase() {
  [[ $cargoDeps ]] || ! grep -qs '^source = ' "${cargoRoot:-.}/Cargo.lock" ||
    fail "$name needs crates, and a build has no network" 'Add cargoDeps = vendorCrates { lockFile = ./Cargo.lock; }.'
}

cargoBuildPhase() {
  local flags products
  collectFlags cargoBuild
  runCargo build "${flags[@]}"
  # Tests would build them again, with other features.
  mapfile -t products < <(find "target/${cargoProfile/#dev/debug}" -maxdepth 1 -type f \( -executable -o -name '*.a' \) | sort)
  mkdir -p target/products
  ((${#products[@]} == 0)) || cp "${products[@]}" target/products
}

cargoCheckPhase() {
  local flags forCargo
  collectFlags cargoTest
  forCargo=("${flags[@]}")
  collectFlags check
  runCargo test "${forCargo[@]}" -- --test-threads "$(checkJobs)" "${flags[@]}"
}

cargoInstallPhase() {
  installProducts target/products
}

# It reads cargoBuildFlags and cargoTestFlags. A Makefile that calls Cargo stays in charge.
addHook postPatch useVendoredCrates
addHook postPatch "hasMakefile || [[ ! -e \${cargoRoot:-.}/Cargo.toml ]] || addBuildSystem cargo Cargo.toml"
