#!@bash@/bin/bash
# Runs hipcc or hipconfig on this ROCm, whatever another one has left in the environment.
# shellcheck shell=bash
export HIP_PLATFORM=amd HIP_PATH='@out@' ROCM_PATH='@out@' HIP_CLANG_PATH='@out@/bin'
export HIP_LIB_PATH='@out@/lib/x86_64-linux-gnu' DEVICE_LIB_PATH='@out@/amdgcn/bitcode'
unset HIP_ROCCLR_HOME
