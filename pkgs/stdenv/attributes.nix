# A package's attributes as the builder takes them. What it would misread is refused.
{ lib, mistakes, vocabulary }:
name: given:
let
  # "-C src" can only mean two arguments.
  splitOption =
    flag:
    if builtins.isString flag && builtins.match "-[-A-Za-z0-9_]+ +[^ ]+" flag != null then
      map (lib.addContextFrom flag) (lib.splitAtMatches " +" flag)
    else
      [ flag ];
  isPlainSet = value: builtins.isAttrs value && !value ? outPath && !value ? __toString;

  prepare =
    key: value:
    let
      refuse = message: mistakes.refuse given key "${name}: ${key} ${message}";
      items = lib.flatten value;
    in
    if value == null || key == "meta" || key == "passthru" || key == "tests" then
      value
    else if vocabulary.inputLists ? ${key} then
      mistakes.packagesIn name given key
    else if builtins.any builtins.isFunction items then
      refuse "holds a function; put a call in parentheses, or keep the function in passthru"
    else if vocabulary.foreign ? ${key} && !lib.elem value [ false "" [ ] ] then
      refuse "has no effect in this package set; use ${vocabulary.foreign.${key}}"
    else if vocabulary.flagLists ? ${key} && !builtins.isList value then
      refuse ''must be a list, one argument an element, as in [ "-a" "-b" ]''
    else if key != "env" && key != "outputChecks" && key != "exportReferencesGraph" && key != "unsafeDiscardReferences"
      && (vocabulary.all ? ${key} || vocabulary.flagLists ? ${key}) && builtins.any isPlainSet items then
      refuse "holds a set that is not a package"
    else if vocabulary.flagLists ? ${key} then
      lib.concatMap splitOption (lib.filter (flag: flag != null && flag != "") items)
    else if vocabulary.phaseLists ? ${key} then
      lib.filter (phase: phase != "") (lib.splitAtMatches "[[:space:]]+" (toString value))
    else if key == "outputs" && !(builtins.isList value && lib.elem "out" value) then
      refuse ''must include "out", where everything is installed first''
    else if key == "env" then
      if !builtins.isAttrs value then
        refuse ''must be a set, as in { NAME = "value"; }''
      else
        lib.mapAttrs (
          variable: text:
          if isPlainSet text || builtins.isFunction text then refuse "gives ${variable} a value that is not text" else text
        ) value
    else if lib.elem value [ "false" "no" "0" 0 ] && builtins.match "(do|dont|enable)[A-Z].*" key != null then
      refuse "would count as true; write false, without quotes"
    # A list that holds a list would not reach bash at all.
    else if builtins.isList value then
      items
    else
      value;
in
lib.mapAttrs prepare given
