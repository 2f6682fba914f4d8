# Builds against the torch among the inputs. The argument is Python's folder in a prefix.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

for input in "${nativeBuildInputs[@]}" "${buildInputs[@]}"; do
  [[ ${torchSite-} || ! -d $input/$1/torch ]] || torchSite=$input/$1
  [[ $input != *-torch-tools-* ]] || torchLinkerNames=$input/lib/stubs
done
[[ ${torchSite-} ]] || fail "torchTools is among the inputs, and torch is not"

addToSearchPath CMAKE_PREFIX_PATH "$torchSite/torch"
if type -P nvcc >/dev/null; then
  CUDA_HOME=$(type -P nvcc)
  export CUDA_HOME=${CUDA_HOME%/bin/nvcc}
  addToSearchPath C_INCLUDE_PATH "$torchSite"/nvidia/*/include
  addToSearchPath CPLUS_INCLUDE_PATH "$torchSite"/nvidia/*/include
  addToSearchPath LIBRARY_PATH "$torchLinkerNames" "$torchSite"/nvidia/*/lib
  addToSearchPath CMAKE_LIBRARY_PATH "$torchLinkerNames"
fi

# The GPUs that torch itself has code for, as TORCH_CUDA_ARCH_LIST names them.
torchTargets() {
  python3 -c '
import torch
names = [name[3:] for name in torch._C._cuda_getArchFlags().split() if name[3:].isdigit()]
print(";".join(f"{name[:-1]}.{name[-1]}" for name in names) + "+PTX")'
}

chooseTorchTargets() {
  local target targets=()
  [[ ${TORCH_CUDA_ARCH_LIST-} ]] || TORCH_CUDA_ARCH_LIST=$(torchTargets)
  export TORCH_CUDA_ARCH_LIST
  # The package may have set that variable itself, even to names such as "Ampere".
  for target in ${TORCH_CUDA_ARCH_LIST//;/ }; do
    [[ $target =~ ^([0-9]+)[.]([0-9][a-z]?)([+]PTX)?$ ]] || return 0
    targets+=("${BASH_REMATCH[1]}${BASH_REMATCH[2]}")
    [[ ${BASH_REMATCH[3]} ]] || targets[-1]+=-real
  done
  local IFS=';'
  export CUDAARCHS="${targets[*]}" KILN_NVCC_REPLACES_LISTS=${KILN_NVCC_REPLACES_LISTS-1}
}

prepareTorchBuild() {
  local variable
  export MAX_JOBS=${MAX_JOBS:-$NIX_BUILD_CORES}
  # conda's Python would choose a linker of its own, past the wrapper that sets RPATHs.
  export LDSHARED=${LDSHARED:-$CC -shared} LDCXXSHARED=${LDCXXSHARED:-$CXX -shared}
  # Releases before 2.7 have the old layout of std::string.
  if grep -qs -- -D_GLIBCXX_USE_CXX11_ABI=0 "$torchSite/torch/share/cmake/Torch/TorchConfig.cmake"; then
    export CXXFLAGS="-D_GLIBCXX_USE_CXX11_ABI=0 ${CXXFLAGS-}" NVCC_PREPEND_FLAGS="-D_GLIBCXX_USE_CXX11_ABI=0 ${NVCC_PREPEND_FLAGS-}"
  fi
  # By convention these make a setup.py compile, where it would download a wheel, or look for a GPU
  # and quietly leave its kernels out.
  while read -r variable; do
    export "$variable=${!variable-TRUE}"
  done < <(grep -Eohs '\b[A-Z][A-Z0-9_]*_FORCE_BUILD\b' setup.py)
  if [[ ${CUDA_HOME-} ]]; then
    export FORCE_CUDA=${FORCE_CUDA-1}
    chooseTorchTargets
  fi
}
addHook preBuild prepareTorchBuild

# pointAtTorch FOLDER: makes the libraries in it, which is installed beside torch, find torch's there.
pointAtTorch() {
  local file up needed library folder folders
  while IFS= read -rd '' file; do
    needed=$(patchelf --print-needed "$file" 2>/dev/null) || continue
    up=/$(realpath --relative-to="${file%/*}" "$1")
    folders=()
    for folder in "$torchSite"/torch/lib "$torchSite"/nvidia/*/lib; do
      for library in $needed; do
        # The links there are the prefix's own, to the C library and the like.
        [[ ! -e $folder/$library || -L $folder/$library ]] || { folders+=("\$ORIGIN${up%/.}${folder#"$torchSite"}") && break; }
      done
    done
    while IFS= read -r folder; do
      [[ $folder == "${torchSite%/lib/*}"/* ]] || folders+=("$folder")
    done < <(patchelf --print-rpath "$file" | tr : '\n')
    patchelf --force-rpath --set-rpath "$(IFS=: && echo "${folders[*]}")" "$file"
  done < <(find "$1" -type f \( -name '*.so' -o -name '*.so.*' -o -perm -u+x \) -print0)
}
