{ requests.conda = [ "gcc_impl_linux-64=13" "gfortran_impl_linux-64=13" "gxx_impl_linux-64=13" "sysroot_linux-64=2.28" ]; }
