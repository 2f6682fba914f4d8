# Among nativeBuildInputs, this makes a configure script from configure.ac before it is run.
{
  autoconf,
  automake,
  libtool,
  m4,
  perl,
  pkg-config,
}:
autoconf
// {
  setupHook = ''
    runAutoreconf() {
      runHook preAutoreconf
      autoreconf ''${autoreconfFlags[*]:---install --force}
      runHook postAutoreconf
    }
    addHook preConfigure runAutoreconf
  '';
  propagatedNativeBuildInputs = [
    automake
    libtool
    m4
    perl
    pkg-config
  ];
  meta = autoconf.meta // {
    description = "Makes a configure script from configure.ac before a build runs it";
    mainProgram = "autoreconf";
  };
}
