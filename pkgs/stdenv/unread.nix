# Refuses an attribute that looks like an instruction to the build, but that nothing would read.
{ lib, mistakes, vocabulary }:
let
  instruction = "(do|pre|post|deps|strip)[A-Z].*|.*(Flags|FlagsArray|Phases?|Inputs|Targets?|Hooks?)|.*-.*";
  # For an attribute that starts with one of these, the input whose setup hook reads it.
  readers = {
    autoreconf = "autoreconfHook";
    cargo = "cargo";
    cmake = "cmake";
    maturin = "maturin";
    meson = "meson";
    ninja = "cmake or meson";
    pytest = "python3Packages.pytestCheckHook";
  };
  isForPython = key: builtins.match "build-system|buildSystem|pyproject|pythonImport.*|(dis|en)abledTest.*" key != null;

  # Two names that share one of these differ by a slip of one letter, or two letters swapped.
  shortenings =
    name:
    let
      word = lib.toLower name;
      without = at: builtins.substring 0 at word + builtins.substring (at + 1) (-1) word;
    in
    [ word ] ++ builtins.genList without (builtins.stringLength word);
  # Short names resemble too many words.
  longNames = lib.filter (name: builtins.stringLength name > 6) (lib.attrNames (vocabulary.all // vocabulary.flagLists));
  namesByShortening = builtins.zipAttrsWith (_: names: names) (map (name: lib.genAttrs (shortenings name) (_: name)) longNames);
  resembling = key: lib.remove key (lib.concatMap (word: namesByShortening.${word} or [ ]) (shortenings key));

  mentions = key: text: builtins.length (builtins.split "(^|[^A-Za-z0-9_])${lib.escapeRegex key}($|[^A-Za-z0-9_])" text) / 2;
  # What another file reads cannot be known before the build.
  sourcesFile = text: builtins.length (builtins.split "(^|[\n;&]) *(source|[.]) +[^ ]" text) > 1;
  textOfHook =
    hook: if builtins.isPath hook then builtins.readFile hook else if builtins.isString hook then hook else "source ${hook}";
in
{
  name,
  given,
  attributes,
  setupHooks,
}:
let
  running = map (lib.removeSuffix "Phase") attributes.phases or vocabulary.phases;
  idle = lib.optionals (attributes ? phases) (lib.concatMap vocabulary.commandsOf (lib.subtractLists running vocabulary.phases));
  ownPhases = lib.remove null (lib.flatten (lib.attrValues (builtins.intersectAttrs vocabulary.phaseLists attributes)));
  read = lib.concatMap (phase: [ phase ] ++ vocabulary.commandsOf (lib.removeSuffix "Phase" phase)) ownPhases;
  unknown = lib.subtractLists read (vocabulary.unknownIn attributes);

  # To look at the source would fetch or copy it, which a package's shell must not.
  searched = removeAttrs attributes [ "meta" "passthru" "tests" "src" "patches" ];
  texts = map textOfHook setupHooks ++ lib.filter builtins.isString (lib.flatten (lib.attrValues searched));
  # With `rec` or finalAttrs, the package's own file may use it.
  isReused =
    key:
    let
      file = (builtins.unsafeGetAttrPos key given).file or "";
      text = builtins.readFile file;
    in
    lib.hasPrefix "/" file && mentions key text > builtins.length (builtins.split "${lib.escapeRegex key} *=[^=]" text) / 2;
  isRead = key: builtins.any (text: mentions key text > 0 || sourcesFile text) texts || isReused key;
  isOff = key: lib.elem attributes.${key} [ null false "" [ ] ];

  readerOf = key: lib.filter (tool: builtins.match "${tool}[A-Z].*" key != null) (lib.attrNames readers);
  isSuspect = key: builtins.match instruction key != null || readerOf key != [ ] || isForPython key || resembling key != [ ];
  unread =
    lib.filter (key: !isOff key && isSuspect key && !isRead key) unknown
    # A phase that is switched off may keep its commands, but a script has no such phase at all.
    ++ lib.filter (key: attributes ? ${key} && !isOff key && !isRead key) idle;

  advice =
    key:
    if lib.elem key idle then
      "the phases are ${toString running}"
    else if readerOf key != [ ] then
      "it takes ${readers.${builtins.head (readerOf key)}} in nativeBuildInputs, and a name that its hook knows"
    else if resembling key != [ ] then
      "did you mean ${builtins.head (resembling key)}?"
    else if isForPython key then
      "it takes python.buildPackage, and a name that doc/python.md lists"
    else
      "if it is a variable for the build's programs, move it to env";
in
unread == [ ]
|| throw (
  lib.concatMapStringsSep "\n" (key: "${mistakes.placeOf given key}${name}: nothing reads ${key}; ${advice key}") unread
)
