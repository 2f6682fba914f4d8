#!@bash@/bin/bash
# clang on Debian's C library. It builds HIP for the GPUs in gpuTargets unless the command names
# others, and never for a guess.
# shellcheck shell=bash

[[ $1 != -cc1* ]] || exec '@clang@' "$@"

# As GCC does in a build: see ../gcc/default.nix.
if [[ ${NIX_BUILD_TOP-} ]]; then
  kept=()
  for argument; do
    case $argument in
      -march=native | -mtune=native | -mcpu=native)
        echo "clang: note: a build ignores $argument. Name a processor, as in -march=x86-64-v3" >&2
        ;;
      *) kept+=("$argument") ;;
    esac
  done
  set -- "${kept[@]}"
fi

is_hip='' has_input='' has_targets='' links=1 previous=''
for argument; do
  case $argument in
    --offload-arch=native | --cuda-gpu-arch=native)
      if [[ ${NIX_BUILD_TOP-} ]]; then
        echo "clang: $argument would make the result depend on the machine that builds it; use gpuTargets" >&2
        exit 1
      fi
      has_targets=1
      ;;
    --offload-arch=* | --cuda-gpu-arch=* | --cuda-host-only | --offload-host-only) has_targets=1 ;;
    -c | -S | -E | -M | -MM | -fsyntax-only | -r | -static | -static-pie) links='' ;;
    --cuda-device-only | --offload-device-only) links='' ;;
    -xhip | -fgpu-rdc) is_hip=1 ;;
    hip) [[ $previous != -x ]] || is_hip=1 ;;
    -?*) ;;
    *.hip) is_hip=1 has_input=1 ;;
    *) has_input=1 ;;
  esac
  previous=$argument
done

flags=(
  '--sysroot=@sysroot@' '--dyld-prefix=@libc@' '--ld-path=@out@/libexec/ld'
  '--rocm-path=@out@' '--hip-device-lib-path=@deviceLibraries@'
)
# The names of headers reach results through assert and debug information.
if [[ ${NIX_BUILD_TOP-} ]]; then
  flags+=('-ffile-prefix-map=@out@=/rocm' '-ffile-prefix-map=@sysroot@=/sysroot')
fi

if [[ $is_hip && ! $has_targets ]]; then
  if [[ ! ${HCC_AMDGPU_TARGET-} ]]; then
    echo 'clang: no AMD GPU to build for; add rocm.hipcc and gpuTargets, or pass --offload-arch' >&2
    exit 1
  fi
  for target in ${HCC_AMDGPU_TARGET//,/ }; do flags+=("--offload-arch=$target"); done
fi

if [[ $links && $has_input ]]; then
  flags+=('-L@out@/lib/x86_64-linux-gnu' '-Wl,-rpath,@runtimePath@')
  # A library built on the package set's older glibc would bring that glibc's copies of these, which
  # do not work with Debian's. The loader keeps the first of each name.
  flags+=('-Wl,--push-state,--no-as-needed'
    '-Wl,-l:libm.so.6,-l:libpthread.so.0,-l:libdl.so.2,-l:librt.so.1,-l:libutil.so.1,--pop-state')
fi
exec '@clang@' -no-canonical-prefixes --start-no-unused-arguments "${flags[@]}" --end-no-unused-arguments "$@"
