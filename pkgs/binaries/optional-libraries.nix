# For common packages, the libraries that only an optional part needs. Nearly every environment lacks
# them and works, so they draw no warning. Names and libraries are patterns.
{
  # For tkinter, which every Python brings.
  tk = [ "libX11.so.*" ];
  # For torch's plug-ins that talk to other machines.
  "nvidia-cufile*" = [ "libibverbs.so.*" "libmlx5.so.*" "librdmacm.so.*" ];
  "nvidia-nvshmem*" = [ "libfabric.so.*" "libmlx5.so.*" "libmpi.so.*" "liboshmem.so.*" "libpmix.so.*" "libuc[ps].so.*" ];
  torch = [ "libnccl_ep.so.*" ];
}
