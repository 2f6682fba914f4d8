{ lib, python3Packages, fetchPypi }:
python3Packages.buildPythonPackage (finalAttrs: {
  pname = "ujson";
  version = "6.1.0";
  pyproject = true;
  disabled = python3Packages.pythonOlder "3.10";
  src = fetchPypi {
    inherit (finalAttrs) pname version;
    sha256 = "aef7ea4cd9e2e9f8a35c4538a9780d58c80d76c5da66a8dad269b4cc6d930c29";
  };
  build-system = with python3Packages; [ setuptools setuptools-scm ];
  nativeCheckInputs = with python3Packages; [ pytestCheckHook ];
  disabledTests = [ "leak" ];
  pythonImportsCheck = [ "ujson" ];
  meta = {
    description = "A fast JSON encoder and decoder";
    license = with lib.licenses; [ bsd3 tcltk ];
  };
})
