#!@bash@/bin/bash
# nvcc, for the GPUs in gpuTargets unless the command names others, and reproducible in a build.
# shellcheck shell=bash

# nvcc prints the name that it was called by, and build systems look for "nvcc:".
run() {
  exec -a '@out@/bin/nvcc' '@out@/bin/nvcc-unwrapped' "$@"
}

IFS=';' read -ra targets <<<"${CUDAARCHS-}"

# Many a setup.py lists every GPU that its author knew. With this variable such a list gives way to
# those of gpuTargets that are no older than its oldest. One GPU is a requirement, not a list, and so
# are those with a suffix, such as 90a.
replaced=''
if [[ ${KILN_NVCC_REPLACES_LISTS-} ]]; then
  listed=() kept=() suitable=()
  for argument; do
    if [[ $argument =~ ^(-gencode=|--generate-code=)?arch=compute_([1-9][0-9]*), ]]; then
      listed[BASH_REMATCH[2]]=${BASH_REMATCH[2]}
      [[ ${BASH_REMATCH[1]} ]] || unset 'kept[-1]'
    else
      kept+=("$argument")
    fi
  done
  listed=("${listed[@]}")
  for target in "${targets[@]}"; do
    [[ ${target%%[!0-9]*} -lt ${listed[0]-0} ]] || suitable+=("$target")
  done
  if ((${#listed[@]} > 1 && ${#suitable[@]} > 0)); then
    replaced=1 targets=("${suitable[@]}")
    set -- "${kept[@]}"
  fi
fi

output='' keeps='' has_targets='' single_target='' probes='' previous='' compiles='' late='' others=()
for argument; do
  case $previous in
    -o | --output-file) output=$argument ;;
    -arch | --gpu-architecture) [[ $argument != native ]] || probes=1 ;;
  esac
  case $argument in
    -o=* | --output-file=*) output=${argument#*=} ;;
    -keep | --keep | -keep-dir* | --keep-dir* | -save-temps | --save-temps) keeps=1 ;;
    -arch=native | --gpu-architecture=native) probes=1 has_targets=1 ;;
    -arch* | --gpu-architecture* | -gencode* | --generate-code*) has_targets=1 ;;
    -ptx | --ptx | -cubin | --cubin | -E | --preprocess | -M | -MM | -optix-ir | --optix-ir) single_target=1 ;;
    -c | --compile | -dc | --device-c) compiles=1 ;;
    -dlto | --dlink-time-opt | -lto | --lto) late=1 && continue ;;
  esac
  previous=$argument others+=("$argument")
done

flags=()
if [[ $replaced || ! $has_targets ]]; then
  [[ ! $single_target ]] || targets=("${targets[@]:0:1}")
  for target in "${targets[@]}"; do
    number=${target%-*}
    if [[ $target == all* || $target == native ]]; then
      flags+=("-arch=$target")
      [[ $target != native ]] || probes=1
    elif [[ $single_target || ($late && ${#targets[@]} == 1) ]]; then
      flags+=("-arch=sm_$number")
    elif [[ $late && $compiles ]]; then
      # nvcc refuses -dlto when it compiles for several GPUs, and wants this in its place.
      flags+=(-gencode "arch=compute_$number,code=lto_$number")
      set -- "${others[@]}"
    else
      [[ $target == *-virtual ]] || flags+=(-gencode "arch=compute_$number,code=sm_$number")
      [[ $target == *-real ]] || flags+=(-gencode "arch=compute_$number,code=compute_$number")
    fi
  done
fi

# A developer's shell shares its folders with other work, so fixed names are not safe there.
[[ ${NIX_BUILD_TOP-} ]] || run "${flags[@]}" "$@"

if [[ $probes ]]; then
  echo 'nvcc: -arch=native would make the result depend on the machine that builds it; use gpuTargets' >&2
  exit 1
fi
if [[ $compiles && ! $has_targets && ! ${CUDAARCHS-} ]]; then
  echo "nvcc: warning: the package has no gpuTargets, so this is built for nvcc's default GPU" >&2
fi

# nvcc names its temporary files after its process id, and the names reach the object. Files that it
# is told to keep have fixed names. The folder must differ between commands that run side by side.
read -r identity _ < <('@coreutils@/bin/cksum' <<<"$PWD ${output:-$*}")
flags+=(-Xarchive=-D '-Xcompiler=-ffile-prefix-map=@out@=/cuda')
export KILN_NVCC_PROCESS=$((identity % 4000000 + 2)) LD_PRELOAD='@shim@'
[[ ! $keeps ]] || run "${flags[@]}" "$@"

folder=$NIX_BUILD_TOP/.nvcc-$identity
'@coreutils@/bin/mkdir' -p "$folder" || exit
trap '"@coreutils@/bin/rm" -rf "$folder"' EXIT
(run --keep --keep-dir "$folder" "${flags[@]}" "$@")
