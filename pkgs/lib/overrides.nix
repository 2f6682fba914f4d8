# Calling packages with their dependencies, and calling them again with others.
lib: rec {
  fix =
    function:
    let
      self = function self;
    in
    self;

  # Applies an overlay, `final: previous: { ... }`, to a function that `fix` will tie.
  extends =
    base: overlay: final:
    let
      previous = base final;
    in
    previous // overlay final previous;

  # Calls `function`, and gives its result an `override` that calls it again with changed arguments.
  makeOverridable = function: arguments: withOverride function arguments (function arguments);
  withOverride =
    function: arguments: result:
    let
      override =
        changes:
        makeOverridable function (
          arguments // (if builtins.isFunction changes then changes arguments else changes)
        );
      overrideAttrs =
        change: withOverride (again: (function again).overrideAttrs change) arguments (result.overrideAttrs change);
    in
    if builtins.isAttrs result then
      result
      // { inherit override; }
      // lib.optionalAttrs (result ? overrideAttrs) { inherit overrideAttrs; }
    else
      result;

  # Calls the function in `file` with the members of `scope` that it names.
  callWith = scope: file: import file (argumentsFrom scope (import file));
  argumentsFrom = scope: function: builtins.intersectAttrs (builtins.functionArgs function) scope;

  # Likewise for a function or a file, with further `arguments`, and the result can be overridden.
  callPackageWith =
    scope: package: arguments:
    let
      function = if builtins.isFunction package then package else import package;
      given = argumentsFrom scope function // arguments;
      wanted = builtins.functionArgs function;
      missing = lib.filter (name: !wanted.${name}) (lib.attrNames (removeAttrs wanted (lib.attrNames given)));
      first = builtins.head missing;
      position = builtins.unsafeGetAttrPos first wanted;
      place = lib.optionalString (position != null) "${position.file}:${toString position.line}: ";
    in
    if missing == [ ] then
      makeOverridable function given
    else
      throw ''
        ${place}the package set has no ${lib.concatStringsSep ", " missing}.
        Give callPackage each one. After `kiln add ${first}`, that is { ${first} = locked.conda.${first}; }'';
}
