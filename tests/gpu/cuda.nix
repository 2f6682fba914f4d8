# Programs that exercise the CUDA releases.
{
  manifest ? null,
}:
with import ../../pkgs { };
{
  saxpy = examples.cuda-saxpy.override { cuda = cuda."12.2"; };
  repacked = rec {
    release = cudaFromManifest manifest;
    saxpy = examples.cuda-saxpy.override { cuda = release; };
  };
  unwrapped = cuda.check.overrideAttrs {
    NVCC = "nvcc-unwrapped";
    preBuild = "make() { command make CASES='plain.o lines.o' \"$@\"; }";
  };
  native = runCommand "native" {
    nativeBuildInputs = [ cuda.nvcc ];
    gpuTargets = [ "sm_80" ];
  } "nvcc -arch=native ${examples.cuda-saxpy.src}/saxpy.cu -o $out";

  compilers = lib.genAttrs [ "13" "14" "15" ] (
    gccVersion:
    let
      pkgs = override { inherit gccVersion; cudaVersion = "13.2"; };
    in
    pkgs.runCommand "gcc-${gccVersion}-check" { nativeBuildInputs = [ pkgs.cuda.nvcc ]; gpuTargets = [ "sm_120" ]; } ''
      printf '#include <iostream>\n__global__ void kernel() {}\nint main() { std::cout << __GNUC__; }\n' >main.cu
      nvcc main.cu -o main
      ./main >$out
    ''
  );

  # The package names the locked nvcc as it would any other tool.
  locked = lib.genAttrs [ "conda" "pypi" ] (
    registry:
    let
      lock = loadLock (if registry == "conda" then ./nvcc.lock else ./nvcc-wheels.lock);
      nvcc = lock.conda.cuda-nvcc-impl or lock.pypi.nvidia-cuda-nvcc;
    in
    {
      inherit (cudaFromLock lock) check;
      saxpy = runCommand "saxpy" { nativeBuildInputs = [ nvcc ]; gpuTargets = [ "sm_120" ]; }
        "nvcc -lineinfo ${examples.cuda-saxpy.src}/saxpy.cu -o $out";
      shell = mkEnvironment { packages = [ nvcc cuda.nvcc cuda.cudart ]; gpuTargets = [ "sm_120" ]; };
    }
  );

  # With line tables, Thrust leaves the names of the compiler's headers in GPU code.
  libraries = stdenv.mkDerivation {
    name = "libraries";
    src = ./libraries;
    nativeBuildInputs = [ cmake cuda.nvcc ];
    buildInputs = with cuda; [ cublas cudnn cufft curand cusolver cusparse nccl nvtx ];
    gpuTargets = [ "sm_80" ];
  };
}
