{ lib, python3Packages, fetchurl, cudaPackages, autoAddDriverRunpath }:
python3Packages.buildPythonPackage rec {
  pname = "pycudwt";
  version = "1.0.2";
  pyproject = true;
  src = fetchurl {
    url = "mirror://debian/pool/contrib/p/python-pycudwt/python-pycudwt_${version}.orig.tar.gz";
    sha256 = "e11e1bcc13f9fac0b242b57960f1bc007b9a556070ff97758da13199d0f3b0ac";
  };
  build-system = with python3Packages; [ setuptools cython numpy ];
  nativeBuildInputs = [ cudaPackages.cuda_nvcc autoAddDriverRunpath ];
  buildInputs = with cudaPackages; [ cuda_cudart cuda_cccl libcublas ];
  dependencies = [ python3Packages.numpy ];
  env.PYCUDWT_CC = cudaPackages.flags.dropDots (lib.head cudaPackages.flags.cudaCapabilities);
  doCheck = false; # The tests need a GPU.
  pythonImportsCheck = [ "pycudwt" ];
  meta = { description = "Wavelet transforms with CUDA"; license = lib.licenses.bsd3; };
}
