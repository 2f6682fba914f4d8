# ccache from the lock. In a shell, it stands in for cc, gcc, c++ and g++, and is CMake's launcher.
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

  drivers = [ "cc" "gcc" "c++" "g++" ];
  standIns = valueOf: lib.listToAttrs (map (driver: lib.nameValuePair "lib/ccache/${driver}" (valueOf driver)) drivers);
  compilersIn = prefix: { CC = "${prefix}/lib/ccache/gcc"; CXX = "${prefix}/lib/ccache/g++"; };

  # ccache tells compilers apart by size and time, and every file in the store has the same time.
  # A store path says it all, but for the GPUs that the wrappers take from the environment.
  helpers = unpackArchives {
    pname = "ccache-helpers";
    inherit (ccache) version;
    scripts.identify = ''
      #!${bash}/bin/bash
      # A stand-in runs the next program of its name.
      mapfile -t namesakes < <([[ $1 != */lib/ccache/* ]] || type -ap "''${1##*/}")
      ${coreutils}/bin/realpath "$1" "''${namesakes[@]}" && echo "$CUDAARCHS $HCC_AMDGPU_TARGET"
    '';
    links = standIns (_: lib.getExe ccache);
  };

  variablesWith =
    program: check:
    lib.genAttrs (map (language: "CMAKE_${language}_COMPILER_LAUNCHER") [ "C" "CXX" "CUDA" "HIP" ]) (_: program)
    // { CCACHE_COMPILERCHECK = "${check} %compiler%"; };
in
lib.describe "Keeps what compilers made, for an edit-and-rebuild loop" (standalone ccache)
// {
  environment = variablesWith (lib.getExe ccache) "${helpers}/identify";
  setupHook = ''
    if [[ ! $isBuild ]]; then
      searchPaths[PATH]=${helpers}/lib/ccache:''${searchPaths[PATH]}
      export PATH=''${searchPaths[PATH]} CC=${(compilersIn helpers).CC} CXX=${(compilersIn helpers).CXX}
    fi
  '';
  # There a compiler keeps its path from one version to the next.
  inEnvironment = {
    members = (linking.asTool ccache).members ++ [
      {
        kind = "text";
        name = "ccache";
        scripts = standIns (driver: "#!/bin/sh\nexec '@prefix@/bin/ccache' '@prefix@/bin/${driver}' \"$@\"\n") // {
          "bin/ccache-identify" = ''
            #!/bin/sh
            CCACHE_DISABLE=1 "$1" --version && echo "$CUDAARCHS $HCC_AMDGPU_TARGET"
          '';
        };
      }
    ];
    variables = variablesWith "@prefix@/bin/ccache" "ccache-identify" // compilersIn "@prefix@";
    prepend.PATH = [ "@prefix@/lib/ccache" ];
  };
}
