# What recipes for nixpkgs ask stdenv about the machine and the compiler.
{ bash, cc, glibc }:
let
  all = value: names: builtins.listToAttrs (map (name: { inherit name value; }) names);
  kinds =
    all true [ "isLinux" "isUnix" "isx86" "isx86_64" "is64bit" "isLittleEndian" "isGnu" "isElf" "hasSharedLibraries" ]
    // all false (
      [ "isDarwin" "isMacOS" "isiOS" "isWindows" "isMinGW" "isCygwin" "isBSD" "isFreeBSD" "isNetBSD" "isOpenBSD" ]
      ++ [ "isSunOS" "isAndroid" "isWasm" "isWasi" "isMusl" "isStatic" "useLLVM" "is32bit" "isBigEndian" "isi686" ]
      ++ [ "isx86_32" "isAarch" "isAarch32" "isAarch64" "isMips" "isPower" "isPower64" "isRiscV" "isRiscV64" ]
      ++ [ "isS390x" "isLoongArch64" ]
      # A result runs on any x86-64 processor.
      ++ map (set: "${set}Support") [ "sse3" "ssse3" "sse4_1" "sse4_2" "aes" "avx" "avx2" "avx512" "fma" "fma4" ]
    );
  platform = kinds // {
    system = "x86_64-linux";
    config = "x86_64-unknown-linux-gnu";
    libc = "glibc";
    linuxArch = "x86_64";
    uname = { system = "Linux"; processor = "x86_64"; };
    parsed = { cpu = { name = "x86_64"; bits = 64; }; kernel.name = "linux"; };
    extensions = { sharedLibrary = ".so"; library = ".so"; staticLibrary = ".a"; executable = ""; };
    rust = { rustcTarget = platform.config; rustcTargetSpec = platform.config; cargoShortTarget = platform.config; };
    canExecute = other: other.system == platform.system;
    emulator = _: "";
    emulatorAvailable = _: true;
  };
  naming = {
    targetPrefix = "";
    dynamicLinker = "${glibc}/lib/ld-linux-x86-64.so.2";
  };
  libstdcxx = builtins.head (builtins.filter (library: library.pname == "libstdcxx") cc.runtime);
in
kinds
// {
  inherit (platform) system;
  buildPlatform = platform;
  hostPlatform = platform;
  targetPlatform = platform;
  shell = "${bash}/bin/bash";
  hasCC = cc != null;
  cc =
    if cc == null then
      null
    else
      naming
      // {
        isGNU = true;
        isClang = false;
        libc = glibc;
        bintools = cc // naming // { isGNU = true; isLLVM = false; };
        # Recipes name it for its C++ library, and a result must not keep the compiler.
        cc = libstdcxx // { inherit (cc) version; lib = libstdcxx; };
      }
      // cc;
}
