# conda-forge packages that need more than their usual patching to work from a path of their own.
# A real folder uses none of this. It stays for recipes that name such a path, and must not grow:
# a package that needs its prefix belongs in an environment.
{
  # These find a dependency's files from where their own really are, past any link. So the
  # dependency, named here, shares their store path.
  partOf = {
    # The linker takes the paths in libc.so to be in the sysroot only if that file really is.
    kernel-headers_linux-64 = "sysroot_linux-64";
    libpq = "postgresql";
    rust-std-x86_64-unknown-linux-gnu = "rust";
  };

  moves = {
    # Its kernel would start a Python that sees no packages. Without one, Jupyter starts its own.
    ipykernel = [ { "share/jupyter/kernels" = null; } ];
  };

  environment = {
    # Run from here, its default store of job data asks mmap for an impossible address.
    libpmix.PMIX_MCA_gds = "hash";
  };
}
