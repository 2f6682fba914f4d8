# ccache from the lock. In a shell, CMake sends every compilation through it.
{
  lib,
  bash,
  coreutils,
  linking,
  loadLock,
  standalone,
  unpackArchives,
}:
let
  inherit ((loadLock ../locks/ccache.lock).conda) ccache;

  # ccache tells compilers apart by size and time, and every file in the store has the same time.
  # A store path says it all, but for the GPUs that the wrappers take from the environment.
  identify = unpackArchives {
    pname = "ccache-identify";
    inherit (ccache) version;
    scripts.identify = ''
      #!${bash}/bin/bash
      ${coreutils}/bin/realpath "$1" && echo "$CUDAARCHS $HCC_AMDGPU_TARGET"
    '';
  };

  variablesWith =
    program: check:
    lib.genAttrs (map (language: "CMAKE_${language}_COMPILER_LAUNCHER") [ "C" "CXX" "CUDA" "HIP" ]) (_: program)
    // { CCACHE_COMPILERCHECK = "${check} %compiler%"; };
in
lib.describe "Keeps what compilers made, for an edit-and-rebuild loop" (standalone ccache)
// {
  environment = variablesWith (lib.getExe ccache) "${identify}/identify";
  # There a compiler keeps its path from one version to the next.
  inEnvironment = {
    members = (linking.asTool ccache).members ++ [
      {
        kind = "text";
        name = "ccache";
        scripts."bin/ccache-identify" = ''
          #!/bin/sh
          "$1" --version && echo "$CUDAARCHS $HCC_AMDGPU_TARGET"
        '';
      }
    ];
    variables = variablesWith "@prefix@/bin/ccache" "ccache-identify";
  };
}
