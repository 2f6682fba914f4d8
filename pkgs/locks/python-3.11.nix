{
  requests = {
    conda = [ "python=3.11" ];
    pypi = [ "cython" "numpy" ];
    pythonVersion = "3.11";
  };
}
