{
  requests = {
    conda = [
      "bdw-gc"
      "bzip2"
      "isa-l"
      "jansson"
      "kernel-headers_linux-64>=5.14"
      "libarchive"
      "libcurl"
      "libedit"
      "liblzma-devel"
      "libseccomp"
      "libsodium"
      "libsqlite"
      "openssl"
      "yaml"
      "zlib"
      "zstd"
    ];
  };
}
