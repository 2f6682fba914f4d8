# Pure Python, and solved for the oldest version, which needs the most: so one lock serves all.
{
  requests = {
    pythonVersion = "3.10";
    pypi = [
      "attrs"
      "auditwheel"
      "build"
      "flit-core"
      "hatch-vcs"
      "hatchling"
      "installer"
      "maturin"
      "meson"
      "meson-python"
      "mock"
      "nanobind"
      "pdm-backend"
      "pip"
      "poetry-core"
      "pybind11"
      "pytest"
      "pytest-mock"
      "pytest-xdist"
      "scikit-build"
      "scikit-build-core"
      "setuptools"
      "setuptools-rust"
      "setuptools-scm"
      "six"
      "versioneer"
      "wheel"
    ];
  };
}
