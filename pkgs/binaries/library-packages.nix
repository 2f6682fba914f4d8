# The conda-forge package that has a library which wheels often expect of the system. The first
# pattern that matches the library's name decides.
let
  xorg = name: [ "libX${name}.so.*" "xorg-libx${name}" ];
  named = package: map (library: [ "${library}.so*" package ]);
in
map xorg (
  [ "11" "au" "composite" "cursor" "damage" "dmcp" "ext" "fixes" "ft" "i" "inerama" "randr" ]
  ++ [ "render" "t" "tst" "xf86vm" ]
)
++ builtins.concatLists (
  builtins.attrValues (
    builtins.mapAttrs named {
      alsa-lib = [ "libasound" ];
      bzip2 = [ "libbz2" ];
      cairo = [ "libcairo*" ];
      cuda-cudart = [ "libcudart" ];
      cuda-cupti = [ "libcupti" ];
      cuda-nvrtc = [ "libnvrtc" ];
      cudnn = [ "libcudnn*" ];
      dbus = [ "libdbus-1" ];
      ffmpeg = [ "libav*" "libswresample" "libswscale" ];
      fontconfig = [ "libfontconfig" ];
      freetype = [ "libfreetype" ];
      gtk3 = [ "libgtk-3" "libgdk-3" ];
      hdf5 = [ "libhdf5*" ];
      krb5 = [ "libkrb5" "libgssapi_krb5" ];
      libcublas = [ "libcublas*" ];
      libcufft = [ "libcufft*" ];
      libcufile = [ "libcufile" ];
      libcurand = [ "libcurand" ];
      libcurl = [ "libcurl" ];
      libcusolver = [ "libcusolver*" ];
      libcusparse = [ "libcusparse" ];
      libdrm = [ "libdrm*" ];
      libegl = [ "libEGL" ];
      libexpat = [ "libexpat" ];
      libfabric = [ "libfabric" ];
      libgcc = [ "libgcc_s" "libatomic" "libquadmath" ];
      libgfortran = [ "libgfortran" ];
      libgl = [ "libGL" ];
      libglib = [ "libglib-2.0" "libgthread-2.0" "libgobject-2.0" "libgio-2.0" "libgmodule-2.0" ];
      libglu = [ "libGLU" ];
      libglx = [ "libGLX" ];
      libgomp = [ "libgomp" ];
      libhwloc = [ "libhwloc" ];
      liblzma = [ "liblzma" ];
      libnuma = [ "libnuma" ];
      libnvjitlink = [ "libnvJitLink" ];
      libopengl = [ "libOpenGL" ];
      libpmix = [ "libpmix" ];
      libpq = [ "libpq" ];
      libsndfile = [ "libsndfile" ];
      libstdcxx = [ "libstdc++" ];
      libuuid = [ "libuuid" ];
      libvulkan-loader = [ "libvulkan" ];
      libxcb = [ "libxcb" "libxcb-*" ];
      libxcrypt1 = [ "libcrypt" ];
      libxkbcommon = [ "libxkbcommon*" ];
      libxml2 = [ "libxml2" ];
      libzlib = [ "libz" ];
      nccl = [ "libnccl" ];
      nspr = [ "libnspr4" ];
      nss = [ "libnss3" "libnssutil3" "libsmime3" ];
      ocl-icd = [ "libOpenCL" ];
      openmpi = [ "libmpi" "liboshmem" ];
      openssl = [ "libssl" "libcrypto" ];
      pulseaudio-client = [ "libpulse*" ];
      rdma-core = [ "libibverbs" "libmlx5" "librdmacm" "libefa" ];
      tbb = [ "libtbb" ];
      ucx = [ "libuc[mpst]" ];
      wayland = [ "libwayland-*" ];
      xorg-libice = [ "libICE" ];
      xorg-libsm = [ "libSM" ];
      xorg-libx11 = [ "libX11-xcb" ];
      zstd = [ "libzstd" ];
    }
  )
)
