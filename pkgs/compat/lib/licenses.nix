# nixpkgs' names for licences, as the SPDX expressions that meta.license takes.
let
  gnu = name: id: { ${name} = "${id}-only"; "${name}Only" = "${id}-only"; "${name}Plus" = "${id}-or-later"; };
in
gnu "agpl3" "AGPL-3.0"
// gnu "fdl12" "GFDL-1.2"
// gnu "fdl13" "GFDL-1.3"
// gnu "gpl1" "GPL-1.0"
// gnu "gpl2" "GPL-2.0"
// gnu "gpl3" "GPL-3.0"
// gnu "lgpl2" "LGPL-2.0"
// gnu "lgpl21" "LGPL-2.1"
// gnu "lgpl3" "LGPL-3.0"
// {
  artistic1 = "Artistic-1.0";
  artistic2 = "Artistic-2.0";
  asl20 = "Apache-2.0";
  boost = "BSL-1.0";
  bsd0 = "0BSD";
  bsd1 = "BSD-1-Clause";
  bsd2 = "BSD-2-Clause";
  bsd2Patent = "BSD-2-Clause-Patent";
  bsd3 = "BSD-3-Clause";
  bsd3Lbnl = "BSD-3-Clause-LBNL";
  bsdOriginal = "BSD-4-Clause";
  bzip2 = "bzip2-1.0.6";
  cc-by-30 = "CC-BY-3.0";
  cc-by-40 = "CC-BY-4.0";
  cc-by-nc-40 = "CC-BY-NC-4.0";
  cc-by-sa-40 = "CC-BY-SA-4.0";
  cc0 = "CC0-1.0";
  cddl = "CDDL-1.0";
  cecill-b = "CECILL-B";
  cecill-c = "CECILL-C";
  cecill21 = "CECILL-2.1";
  curl = "curl";
  epl10 = "EPL-1.0";
  epl20 = "EPL-2.0";
  eupl12 = "EUPL-1.2";
  free = "LicenseRef-Free";
  isc = "ISC";
  libpng = "Libpng";
  mit = "MIT";
  mit0 = "MIT-0";
  mpl11 = "MPL-1.1";
  mpl20 = "MPL-2.0";
  ncsa = "NCSA";
  nvidiaCuda = "LicenseRef-NVIDIA-End-User-License-Agreement";
  ofl = "OFL-1.1";
  openssl = "OpenSSL";
  psfl = "Python-2.0";
  publicDomain = "LicenseRef-Public-Domain";
  tcltk = "TCL";
  unfree = "LicenseRef-Proprietary";
  unfreeRedistributable = "LicenseRef-Proprietary-Redistributable";
  unlicense = "Unlicense";
  wtfpl = "WTFPL";
  x11 = "X11";
  zlib = "Zlib";
  zpl21 = "ZPL-2.1";
}
