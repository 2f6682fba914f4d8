{ requests = { conda = [ "python=3.12" ]; pypi = [ "cuda-toolkit[nvcc]==13.2.*" ]; }; }
