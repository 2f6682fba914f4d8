# GCC, binutils and the C library's headers in one path, since they find each other by relative
# paths. What they link refers to glibc and GCC's run-time libraries, and never to this path.
{
  lib,
  bash,
  driverFolder,
  glibc,
  linking,
  loadLock,
  lockedTools,
  unpackArchives,
  gccVersion ? "12",
  fortran ? false,
}:
let
  releases = lib.genAttrs [ "13" "14" "15" ] (major: { locked = (loadLock ../../locks/gcc-${major}.lock).conda; }) // {
    "12".locked = lockedTools;
  };
  release = (lib.selectVersion "GCC" gccVersion releases).locked;
  inherit (release.gcc_impl_linux-64) version;
  target = "x86_64-conda-linux-gnu";
  support = "lib/gcc/${target}/${version}";
  # All releases share binutils and the run-time libraries, so that their results can be mixed.
  locked = map (name: (if release.${name}.version == version then release else lockedTools).${name});

  parts = locked (
    [
      "gcc_impl_linux-64"
      "gxx_impl_linux-64"
      "libgcc-devel_linux-64"
      "libstdcxx-devel_linux-64"
      "binutils_impl_linux-64"
      "ld_impl_linux-64"
      "sysroot_linux-64"
      "kernel-headers_linux-64"
    ]
    ++ lib.optional fortran "gfortran_impl_linux-64"
  );
  runtime = locked (
    [
      "libgcc"
      "libstdcxx"
      "libgomp"
      "libsanitizer"
    ]
    ++ lib.optional fortran "libgfortran5"
  );
  runtimePath = lib.concatStringsSep ":" (
    map (path: "${path}/lib") ([ glibc ] ++ runtime) ++ [ driverFolder ]
  );

  drivers = lib.splitString " " "gcc cc g++ c++ cpp" ++ lib.optional fortran "gfortran";
  utilities =
    lib.splitString " " "gcov gcc-ar gcc-nm gcc-ranlib"
    ++ lib.splitString " " "addr2line as c++filt nm objcopy objdump readelf size strings strip";
  plainNames = builtins.listToAttrs (
    map (program: {
      name = "bin/${program}";
      value = "${target}-${program}";
    }) (drivers ++ utilities ++ [ "ar" "ld" "ranlib" ])
  );
  variablesIn =
    prefix:
    {
      CC = "${prefix}/bin/gcc";
      CXX = "${prefix}/bin/g++";
    }
    // lib.optionalAttrs fortran { FC = "${prefix}/bin/gfortran"; };

  # Archives record times and owners unless told not to.
  deterministic = program: ''
    #!${bash}/bin/bash
    exec @out@/bin/${target}-${program} -D "$@"
  '';

  # Code for the building machine's processor would differ from one machine to the next, and crash on
  # some. Many projects ask for it by default, so a build drops the option. A shell keeps it.
  # A condition's value joins the command line, and that of `gt` is empty.
  inBuild = "%:gt(%:if-exists-then-else(/build/.attrs.sh 1 0) 0)";
  withoutNative = lib.concatMapStringsSep " " (
    option:
    "%{${option}=native:%{${inBuild}:%<${option}=native %na build ignores -${option}=native. Name a processor, as in -march=x86-64-v3\n}}"
  ) [ "march" "mtune" "mcpu" ];

  gcc = unpackArchives {
    pname = if fortran then "gfortran" else "gcc";
    inherit version;
    archives = map (package: package.archive) parts;
    dependencies = [ glibc ] ++ runtime ++ locked [ "zstd" ];

    moves = map (pattern: { ${pattern} = null; }) [
      # Second copies of the run-time libraries, which would draw results to this path.
      "${target}/sysroot/lib64"
      "${target}/lib/libgcc_s.so*"
      "${target}/lib/libstdc++.so*"
      # 350 MB that C and C++ do not need.
      "${target}/sysroot/usr/lib64/locale/locale-archive.tmpl"
      "${target}/sysroot/usr/share"
      "libexec/gcc/*/*/cc1obj*"
      "${support}/plugin"
      "share"
    ];

    scripts = {
      "${target}/bin/ld" = lib.readTemplate ./ld.bash { inherit bash runtimePath target; };
      "${target}/bin/ar" = deterministic "ar";
      "${target}/bin/ranlib" = deterministic "ranlib";
    };

    links = plainNames // {
      "bin/ld" = "../${target}/bin/ld";
      "bin/ar" = "../${target}/bin/ar";
      "bin/ranlib" = "../${target}/bin/ranlib";
      "${support}/libgcc_s.so.1" = "${lockedTools.libgcc}/lib/libgcc_s.so.1";
      "${target}/sysroot/lib64" = "${glibc}/lib";
      # The linker looks for a library's own dependencies under the sysroot.
      "${target}/sysroot${builtins.storeDir}" = builtins.storeDir;
    };

    edits = [
      {
        file = "${support}/specs";
        from = "/lib64/ld-linux-x86-64.so.2";
        to = "${glibc}/lib/ld-linux-x86-64.so.2";
      }
      {
        # Unlike a RUNPATH, an RPATH also serves the libraries that a program loads, such as the driver.
        file = "${support}/specs";
        from = "%{!static:-rpath @out@/lib}";
        to = "%{!static:%{!static-pie:%{!r:--disable-new-dtags -rpath ${runtimePath}}}}";
      }
    ];

    # The names of headers reach results through assert and debug information, and
    # without a seed, the sections of an object for link-time optimisation get random names.
    files."${support}/conda.specs" = ''
      *cc1:
      + -ffile-prefix-map=@out@=/gcc %{flto*:%{!frandom-seed*:-frandom-seed=%b}}

      *self_spec:
      + ${withoutNative}

    '';

    passthru = {
      inherit glibc runtime;
      buildOnly = true;
      sysroot = "${target}/sysroot";
      environment = variablesIn gcc;
      inEnvironment = import ./environment.nix {
        inherit lib drivers plainNames;
        folder = linking.toolFolder gcc.pname plainNames parts;
        # The sanitizers' libraries go with the compiler.
        requires = lib.filter (package: package.pname != "libsanitizer") runtime;
        variables = variablesIn "@prefix@";
      };
    };
    meta = {
      description = "The GNU compilers for C and C++${lib.optionalString fortran " and Fortran"}, with binutils";
      license = "GPL-3.0-only WITH GCC-exception-3.1";
    };
  };
in
gcc
