# The GPUs that both a release's clang and its device libraries know.
lib: version:
let
  during = constraint: words: lib.optionalsFor version constraint (lib.splitString " " words);
in
during ">=5" "gfx803 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90c"
++ during ">=5" "gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"
++ during "<6" "gfx940"
++ during "5.7" "gfx941"
++ during ">=5.7" "gfx942 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151"
++ during ">=6.4" "gfx950 gfx1152 gfx1153 gfx1200 gfx1201"
++ [ "gfx90a" ]
