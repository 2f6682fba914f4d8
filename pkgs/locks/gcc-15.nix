{ requests.conda = [ "gcc_impl_linux-64=15" "gfortran_impl_linux-64=15" "gxx_impl_linux-64=15" "sysroot_linux-64=2.28" ]; }
