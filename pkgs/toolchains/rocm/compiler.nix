# clang, hipcc and HIP's headers in one prefix, which is what ROCm's tools and users call ROCM_PATH.
{
  lib,
  bash,
  composePrefix,
  coreutils,
  debian,
  driverFolder,
  perl,
  standalone,
  sysroot,
  unpackArchives,
  version,
}:
let
  libc = debian.named "libc6";
  llvmVersion = lib.removePrefix "clang-" (debian.named "clang-[0-9]+").pname;
  llvm = "lib/llvm-${llvmVersion}";
  folder = "lib/x86_64-linux-gnu";
  during = lib.optionalsFor version;

  runtime = map debian.named [
    "libamdhip64-[0-9]+"
    "libamd-comgr[0-9]+"
    "libhsa-runtime64-[0-9]+"
  ]
  ++ map debian.named (during ">=6" [ "libhiprtc[0-9]+" ]);
  runtimePath = lib.concatStringsSep ":" (
    map (path: "${path}/${folder}") [ libc (debian.named "libstdc[+][+]6") ] ++ [ driverFolder ]
  );

  clang =
    driver:
    lib.readTemplate ./clang.bash {
      inherit bash libc runtimePath sysroot;
      clang = "@out@/${llvm}/bin/${driver}";
      deviceLibraries = "@out@/amdgcn/bitcode";
    };
  # Before ROCm 6 these are Perl scripts, and hipcc asks `file` about the members of a static library.
  tool =
    name:
    lib.readTemplate ./tool.bash { inherit bash; }
    + (
      if lib.satisfies version ">=6" then
        ''
          exec '@out@/libexec/${name}' "$@"
        ''
      else
        ''
          export PATH=''${PATH:+$PATH:}'${coreutils}/bin:${debian.named "file"}/bin'
          export MAGIC='${debian.named "libmagic-mgc"}/lib/file/magic.mgc'
          LC_ALL=C exec '${perl}/bin/perl' -I '@out@/bin' '@out@/bin/${name}.pl' "$@"
        ''
    );
  llvmTools = lib.splitString " " (
    "clang-offload-bundler ld.lld llvm-ar llvm-nm llvm-objcopy llvm-objdump llvm-ranlib llvm-readelf"
  );

  editCMake = name: from: to: {
    file = "${folder}/cmake/${name}.cmake";
    inherit from to;
  };
  relocateTargets =
    name:
    editCMake "${name}/${name}-targets" ''set(_IMPORT_PREFIX "/usr")''
      ''set(_IMPORT_PREFIX "''${PACKAGE_PREFIX_DIR}")'';

  files = unpackArchives {
    pname = "rocm-compiler";
    inherit version;
    archives = debian.archivesOf [
      "clang-[0-9]+"
      "clang-tools-[0-9]+"
      "libclang-common-[0-9]+-dev"
      # The run-time library has a package of its own only in later suites.
      "libclang-(rt|common)-[0-9]+-dev"
      "lld-[0-9]+"
      "llvm-[0-9]+"
      "rocm-device-libs.*"
      "hipcc"
      "libamdhip64-dev"
      "libamd-comgr-dev"
      "libhsa-runtime-dev"
    ];
    dependencies = debian.closureOf (
      [
        "libclang-cpp.*"
        "libcurl.*"
        "libpfm[0-9]+"
        "libamdhip64-[0-9]+"
        "libhiprtc-builtins[0-9]+"
      ]
      ++ during ">=6" [ "libhiprtc[0-9]+" ]
    );
    moves = during ">=6" [
      { "bin/hipcc" = "libexec/hipcc"; }
      { "bin/hipconfig" = "libexec/hipconfig"; }
    ]
    ++ [
      { "bin/hip*.p[lm]" = true; }
      { bin = null; }
      { "lib/clang" = null; }
      { "share/hip" = true; }
      { share = null; }
    ];

    scripts =
      lib.genAttrs [ "bin/clang" "bin/cc" ] (_: clang "clang")
      // lib.genAttrs [ "bin/clang++" "bin/c++" "bin/clang++-${llvmVersion}" ] (_: clang "clang++")
      // {
        "bin/hipcc" = tool "hipcc";
        "bin/hipconfig" = tool "hipconfig";
        "bin/rocm_agent_enumerator" = lib.readTemplate ./enumerator.bash { inherit bash; };
        "libexec/ld" = lib.readTemplate ../gcc/ld.bash {
          inherit bash runtimePath;
          target = "rocm";
        };
      };

    links = lib.genAttrs (map (tool: "bin/${tool}") llvmTools) (file: "../${llvm}/${file}") // {
      # The program that ld.bash runs.
      "bin/rocm-ld" = "../${llvm}/bin/lld";
      # AMD's own layout, which its scripts and other people's builds assume.
      amdgcn = "${if lib.satisfies version "<5.7" then folder else "lib/clang/${llvmVersion}"}/amdgcn";
      "lib/clang" = "llvm-${llvmVersion}/lib/clang";
      "llvm/bin" = "../bin";
      "llvm/lib" = "../${llvm}/lib";
    };

    edits =
      during "5.7" [
        (relocateTargets "hip")
        (relocateTargets "hip-lang")
        (editCMake "AMDDeviceLibs/AMDDeviceLibsConfig" ''"/usr/'' ''"@out@/'')
      ]
      # CMake 4 refuses a file that asks for so old a version.
      ++ during "<5.7" [ (editCMake "hip/hip-config" "(VERSION 3.3)" "(VERSION 3.3...3.25)") ];
    passthru.buildOnly = true;
  };

  # CMake's files expect the libraries beside the headers. In bin/, @out@ now means this prefix.
  root = composePrefix "hip-${version}" ([ files ] ++ map standalone runtime);
in
root
// {
  pname = "hip";
  inherit version;
  runtime = builtins.head runtime;
  buildOnly = true;
  # Listed so that results are checked for references to them too.
  parts = [ files sysroot ];
  setupHook = ./setup-hook.bash;
  environment = {
    CC = "${root}/bin/clang";
    CXX = "${root}/bin/clang++";
    HIPCXX = "${root}/bin/clang++";
    HIP_PATH = root;
    HIP_PLATFORM = "amd";
    ROCM_PATH = root;
  };
}
