{
  requests = {
    debianSuite = "forky";
    debian = [ "hipcc" "librocprim-dev" "librocsparse-dev" "rocm-cmake" ];
  };
}
