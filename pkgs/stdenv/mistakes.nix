# Refusals that name the file and line of the attribute at fault.
{ lib }:
let
  packageSet = "${toString ../.}/";
in
rec {
  # Where `key` is set. If a function of this package set did that, where the user called it.
  positionOf =
    given: key:
    let
      known = lib.filter (position: position != null) (
        map (key: builtins.unsafeGetAttrPos key given) ([ key "pname" "name" ] ++ lib.attrNames given)
      );
    in
    builtins.head (lib.filter (position: !lib.hasPrefix packageSet position.file) known ++ known ++ [ null ]);

  placeOf =
    given: key:
    let
      position = positionOf given key;
    in
    lib.optionalString (position != null) "${position.file}:${toString position.line}: ";

  refuse = given: key: message: throw (placeOf given key + message);

  # The packages in the list `given.${key}`.
  packagesIn =
    name: given: key:
    let
      value = given.${key} or null;
      members = set: lib.filter (member: set.${member} ? outPath) (lib.attrNames set);
      check =
        input:
        if input ? outPath || input ? inEnvironment then
          input
        else
          refuse given key (
            "${name}: ${key} holds a ${builtins.typeOf input} that is not a package"
            + lib.optionalString (input ? recurseForDerivations) "; name its members, such as ${toString (members input)}"
            + lib.optionalString (builtins.isString input) "; write a package's name without quotes"
            + lib.optionalString (builtins.isFunction input) "; put a call in parentheses"
          );
    in
    if value == null || builtins.isList value then
      map check (lib.filter (input: input != null) (lib.flatten value))
    else
      refuse given key "${name}: ${key} must be a list, as in [ zlib ]";
}
