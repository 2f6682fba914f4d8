# A mock of NVIDIA's driver. Load it after common.bash.

# install_driver FOLDER [RELEASE [COMPILER FLAG...]] also puts libraries there that are not to be lent.
install_driver() {
    local folder=$1 release=${2:-550.54.15} library
    mkdir -p "$folder"
    # With no C library at link time it names no glibc version, and so loads on an older one.
    cc -shared -fPIC -nostdlib -DRELEASE="\"$release\"" -Wl,-soname,libcuda.so.1 \
        -o "$folder/libcuda.so.$release" "$PROJECT/tests/support/mock_cuda_device.c" "${@:3}"
    ln -sf "libcuda.so.$release" "$folder/libcuda.so.1"
    for library in "libnvidia-gpucomp.so.$release" libnvidia-container.so.1 libhostonly.so.1; do
        cc -shared -nostdlib -x c /dev/null -o "$folder/$library"
    done
}
