{ lib, config, python3Packages, fetchPypi, cmake, ninja, swig, cudaPackages, cudaSupport ? config.cudaSupport or true }:
python3Packages.buildPythonPackage.override { stdenv = cudaPackages.backendStdenv; } rec {
  pname = "cuvec";
  version = "6.0.1";
  pyproject = true;
  src = fetchPypi {
    inherit pname version;
    sha256 = "bd6c1e4f3704372e9e60fa9234e9c420620bef1376e774903ded004959ae0e29";
  };
  build-system = with python3Packages; [ scikit-build-core setuptools-scm pybind11 ];
  nativeBuildInputs = [ cmake ninja swig ] ++ lib.optionals cudaSupport [ cudaPackages.cuda_nvcc ];
  buildInputs = lib.optionals cudaSupport [ cudaPackages.cuda_cudart ];
  dontUseCmakeConfigure = true;
  cmakeFlags = [
    (lib.cmakeBool "CUVEC_CUDA_OPTIONAL" (!cudaSupport))
    (lib.cmakeFeature "CMAKE_CUDA_ARCHITECTURES" cudaPackages.flags.cmakeCudaArchitecturesString)
  ];
  dependencies = [ python3Packages.numpy ];
  pythonImportsCheck = [ "cuvec" ];
  meta = { description = "Arrays in CUDA's managed memory"; license = lib.licenses.mpl20; };
}
