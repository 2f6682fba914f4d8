# Pure Python, and solved for the oldest version, which needs the most: so one lock serves all.
{
  requests = {
    pythonVersion = "3.10";
    pypi = [
      "auditwheel"
      "build"
      "flit-core"
      "hatch-vcs"
      "hatchling"
      "installer"
      "maturin"
      "meson"
      "meson-python"
      "nanobind"
      "poetry-core"
      "pybind11"
      "pytest"
      "scikit-build-core"
      "setuptools"
      "setuptools-scm"
      "wheel"
    ];
  };
}
