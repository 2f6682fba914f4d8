# Each case is a pair that must be equal. The result lists those that are not.
let
  pkgs = import ../../pkgs { };
  inherit (pkgs) lib;
  satisfied = constraint: lib.filter (version: lib.satisfies version constraint);
  versions = [ "5.2.3" "11.8" "12" "12.4.131" "12.10" "13.0" ];
  cudaOf = package: (builtins.head package.buildInputs).release.version;
  saxpy = pkgs.examples.cuda-saxpy;

  cases = {
    range = [ (satisfied ">=12,<13" versions) [ "12" "12.4.131" "12.10" ] ];
    prefix = [ (satisfied "12.4" versions) [ "12.4.131" ] ];
    wildcard = [ (satisfied "12.0.*" versions) [ "12" ] ];
    inclusive = [ (satisfied " > 11.8 , <= 12.4 " versions) [ "12" "12.4.131" ] ];
    alternatives = [ (satisfied "<6|>=12.5,!=13" versions) [ "5.2.3" "12.10" ] ];
    conditional = [ (lib.optionalsFor "1.2" "<1.10" [ 1 ] ++ lib.optionalsFor "2" "<2" [ 2 ]) [ 1 ] ];
    sameMinor = [ (lib.requireSameMinor pkgs.cuda.cudart "12.4.0") pkgs.cuda.cudart ];
    newest = [ (lib.selectVersion "x" "1" { "1.9" = { }; "1.10" = { }; "2" = { }; }).version "1.10" ];
    table = [ (pkgs.ucx.override { version = "1.17"; }).meta.built false ];
    variant = [ (lib.oneOf "kind" [ "a" "b" ] "b") "b" ];
    matrix = [
      (lib.matrix {
        axes = { cuda = [ "12.2" "12.4" ]; debug = [ false true ]; };
        exclude = [ { cuda = "12.2"; debug = true; } (row: row.cuda == "12.4" && !row.debug) ];
      } (row: row.cuda))
      { cuda-12_2-debug-false = "12.2"; cuda-12_4-debug-true = "12.4"; recurseForDerivations = true; }
    ];

    flags = [
      [ (lib.cmakeBool "A" true) (lib.mesonEnable "b" false) (lib.enableFeature false "c") (lib.withFeatureAs true "d" "e") ]
      [ "-DA:BOOL=TRUE" "-Db=disabled" "--disable-c" "--with-d=e" ]
    ];
    cudaByName = [ (map (set: set.cudaMajorMinorVersion) (with pkgs; [ cudaPackages_12 cudaPackages_13_0 ])) [ "12.4" "13.0" ] ];
    searchPath = [ (lib.makeBinPath [ "/a" null { outPath = "/b"; outputs = [ "out" "bin" ]; bin = "/c"; } ]) "/a/bin:/c/bin" ];
    licences = [ (saxpy.overrideAttrs { meta.license = with lib.licenses; [ mit gpl2Plus ]; }).meta.license "MIT AND GPL-2.0-or-later" ];
    lists = [ [ (lib.take 5 [ 1 ]) (lib.drop 5 [ 1 ]) (lib.range 2 1) (lib.intersperse 0 [ 1 2 ]) ] [ [ 1 ] [ ] [ ] [ 1 0 2 ] ] ];
    strings = [ [ (lib.removeSuffix ".c" "c") (lib.trim " a b\n") (lib.versions.pad 3 "1.2") ] [ "c" "a b" "1.2.0" ] ];

    override = [ (saxpy.override { gpuTargets = [ "sm_90" "gfx942" "sm_75" ]; }).env.CUDAARCHS "75-real;90" ];
    overrideBoth = [
      ((saxpy.overrideAttrs (old: { version = "${old.version}.1"; })).override { cuda = pkgs.cuda."12.2"; }).name
      "cuda-saxpy-1.0.1"
    ];
    overlay = [ (cudaOf (pkgs.extend (_: old: { cuda = old.cuda."12.3"; })).examples.cuda-saxpy) "12.3" ];
    wholeSet = [ (cudaOf (pkgs.override { cudaVersion = "12.2"; }).examples.cuda-saxpy) "12.2" ];
    wholeSetTargets = [ (pkgs.override { gpuTargets = [ "sm_89" ]; }).examples.cuda-saxpy.env.CUDAARCHS "89" ];
    metadataIsFree = [ (saxpy.overrideAttrs { meta.maintainers = [ "someone" ]; }).drvPath saxpy.drvPath ];
    nestedFlags = [ (saxpy.overrideAttrs { cmakeFlags = [ "-a" [ "-b" ] "" null ]; }).cmakeFlags [ "-a" "-b" ] ];
    split = [ (map (separator: lib.splitString separator "a${separator}b") [ "." "\\|" "[^]" "{(*+?$)}" ]) (map (_: [ "a" "b" ]) [ 1 2 3 4 ]) ];
    program = [ (baseNameOf (lib.getExe (pkgs.runCommand "tool-1.0" { } ""))) "tool" ];
    overrideFinal = [ (saxpy.overrideAttrs (final: old: { version = "2"; pname = old.pname + final.version; })).name "cuda-saxpy2-2" ];
    settings = [
      (pkgs.python.buildPackage { pname = "a"; version = "1"; configSettings = { b = false; c = [ "d" 1 ]; }; }).configSettingFlags
      [ "-Cb=false" "-Cc=d" "-Cc=1" ]
    ];
    sameAttributes = [
      (map (release: lib.filter (name: !pkgs.cuda.${release} ? ${name}) [ "nvcc" "cudart" "nvrtc" "nvml" "cuobjdump" ])
        [ "12.2" "12.3" "12.4" ])
      [ [ ] [ ] [ ] ]
    ];
  };
in
lib.filterAttrs (_: pair: builtins.head pair != lib.last pair) cases
