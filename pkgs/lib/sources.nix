# A working folder as the source of a package.
rec {
  # Leaves out version control, kiln's own files, and what building by hand has left. A build folder
  # is known by its contents, since one that is called `build` may well hold sources.
  isProjectSource =
    root: path: type:
    let
      name = baseNameOf path;
      isAtTop = toString (dirOf path) == toString root;
      holds = mark: builtins.pathExists (path + "/${mark}");
      everywhere = "[.](git|hg|svn|jj|kiln|direnv|deps|libs)|autom4te[.]cache|__pycache__|CMakeFiles|CMakeCache[.]txt"
        + "|config[.](log|status)|.*[.](o|lo|la)|.*~|[.].*[.]sw[a-p]";
    in
    type != "unknown"
    && builtins.match everywhere name == null
    && !(isAtTop && builtins.match "kiln([.]nix|[.]lock|-pkgs[.]nar[.]zst)" name != null)
    && !(isAtTop && type == "symlink" && builtins.match "result(-.*)?" name != null)
    && !(type == "directory" && builtins.any holds [ "CACHEDIR.TAG" "CMakeCache.txt" "meson-private" "pyvenv.cfg" ]);

  projectSource =
    root:
    builtins.path {
      name = "source";
      path = root;
      filter = isProjectSource root;
    };
}
