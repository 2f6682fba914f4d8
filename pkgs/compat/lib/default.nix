# The functions of nixpkgs' lib that recipes commonly use, under the same names.
lib:
import ./collections.nix lib
// import ./strings.nix lib
// import ./packages.nix lib
// {
  licenses = import ./licenses.nix;
  # nixpkgs has each function in one of these too.
  asserts = lib;
  attrsets = lib;
  lists = lib;
  meta = lib;
  strings = lib;
  trivial = lib;

  id = value: value;
  const = value: _: value;
  flip = function: a: b: function b a;
  pipe = builtins.foldl' (value: function: function value);
  min = a: b: if b < a then b else a;
  max = a: b: if b > a then b else a;
  mod = a: b: a - a / b * b;
  assertMsg = holds: message: holds || throw message;
  assertOneOf = name: value: allowed: builtins.seq (lib.oneOf name allowed value) true;
  throwIf = condition: message: value: if condition then throw message else value;
  throwIfNot = condition: lib.throwIf (!condition);
  warn = message: builtins.trace "warning: ${message}";
  warnIf = condition: message: if condition then lib.warn message else lib.id;
  importJSON = lib.readJson;
  importTOML = file: builtins.fromTOML (builtins.readFile file);
}
// {
  inherit (builtins)
    all any catAttrs compareVersions elemAt foldl' functionArgs genList getAttr groupBy hasAttr head
    intersectAttrs isAttrs isBool isFunction isInt isList isPath isString length listToAttrs map match partition
    pathExists readFile removeAttrs replaceStrings sort splitVersion stringLength substring tail zipAttrsWith
    ;
}
