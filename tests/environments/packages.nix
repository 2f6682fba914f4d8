{
  requests = {
    conda = [ "openjdk" "python=3.12" "r-base" "r-jsonlite" ];
    pypi = [ "debugpy" "ipykernel" "jupyter-client" "pre-commit" ];
    debian = [ "coinor-csdp" ];
  };
}
