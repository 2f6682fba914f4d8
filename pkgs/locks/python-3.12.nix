{
  requests = {
    conda = [ "python=3.12" ];
    pypi = [ "cffi" "cython" "jinja2" "numpy" "pyyaml" "scipy" ];
    pythonVersion = "3.12";
  };
}
