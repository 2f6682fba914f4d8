{ lib, stdenv, fetchurl, installShellFiles, mpi, mpiCheckPhaseHook, openssh }:
stdenv.mkDerivation (finalAttrs: {
  pname = "netpipe";
  version = "3.7.2";
  src = fetchurl {
    url = "mirror://debian/pool/main/n/netpipe/netpipe_${finalAttrs.version}.orig.tar.gz";
    sha256 = "13dac884ff52951636f651c421f5ff4a853218a95aa28a4a852402ee385a2ab8";
  };
  nativeBuildInputs = [ installShellFiles ];
  buildInputs = [ mpi ];
  env.NIX_CFLAGS_COMPILE = toString [ "-Wno-error=implicit-function-declaration" "-fcommon" ];
  makeFlags = [ "MPICC=${lib.getDev mpi}/bin/mpicc" ];
  buildFlags = [ "tcp" "mpi" ];
  doCheck = true;
  nativeCheckInputs = [ mpi mpiCheckPhaseHook openssh ];
  checkPhase = ''
    runHook preCheck
    mpirun -np 2 ./NPmpi -u 4 -n 5 -p 0
    runHook postCheck
  '';
  installPhase = ''
    runHook preInstall
    install -Dm755 -t $out/bin NPtcp NPmpi
    installManPage dox/netpipe.1
    runHook postInstall
  '';
  meta = { description = "Measures a network's latency and throughput"; license = lib.licenses.gpl1Plus; };
})
