{
  requests = {
    conda = [ "python=3.11" ];
    pypi = [ "cffi" "cython" "jinja2" "numpy" "pyyaml" "scipy" ];
    pythonVersion = "3.11";
  };
}
