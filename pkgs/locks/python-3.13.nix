{
  requests = {
    conda = [ "python=3.13" ];
    pypi = [ "cython" "numpy" ];
    pythonVersion = "3.13";
  };
}
