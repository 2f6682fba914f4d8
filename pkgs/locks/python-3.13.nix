{
  requests = {
    conda = [ "python=3.13" ];
    pypi = [ "cffi" "cython" "jinja2" "numpy" "pyyaml" "scipy" ];
    pythonVersion = "3.13";
  };
}
