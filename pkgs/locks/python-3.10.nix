{
  requests = {
    conda = [ "python=3.10" ];
    pypi = [ "cffi" "cython" "jinja2" "numpy" "pyyaml" "scipy" ];
    pythonVersion = "3.10";
  };
}
