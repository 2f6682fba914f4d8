{
  requests = {
    conda = [ "python=3.12" ];
    pypi = [ "cython" "numpy" ];
    pythonVersion = "3.12";
  };
}
