{ requests.conda = [ "gcc_impl_linux-64=14" "gfortran_impl_linux-64=14" "gxx_impl_linux-64=14" "sysroot_linux-64=2.28" ]; }
