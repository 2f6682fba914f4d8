{
  requests = {
    conda = [ "python=3.10" ];
    pypi = [ "cython" "numpy" ];
    pythonVersion = "3.10";
  };
}
