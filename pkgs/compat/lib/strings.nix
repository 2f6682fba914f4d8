# Strings, versions, and the flags of build systems.
lib:
with builtins;
let
  small = lib.stringToCharacters "abcdefghijklmnopqrstuvwxyz";
  capitals = lib.stringToCharacters "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  choose = yes: no: condition: if condition then yes else no;
  component = at: version: elemAt (splitVersion version) at;
in
rec {
  concatStrings = concatStringsSep "";
  concatMapStrings = lib.concatMapStringsSep "";
  concatLines = concatMapStrings (line: "${line}\n");
  stringToCharacters = text: genList (at: substring at 1 text) (stringLength text);
  toLower = replaceStrings capitals small;
  toUpper = replaceStrings small capitals;
  replaceString = from: to: replaceStrings [ from ] [ to ];
  trim = text: toString (match "[[:space:]]*(.*[^[:space:]])?[[:space:]]*" text);
  hasInfix = part: text: length (split (lib.escapeRegex part) "${text}") > 1;
  hasSuffix = suffix: text: substring (lib.max 0 (stringLength text - stringLength suffix)) (-1) text == suffix;
  removeSuffix = suffix: text: if hasSuffix suffix text then substring 0 (stringLength text - stringLength suffix) text else text;
  addContextFrom = source: text: substring 0 0 source + text;
  escape = characters: replaceStrings characters (map (character: "\\${character}") characters);
  escapeShellArgs = lib.concatMapStringsSep " " lib.escapeShellArg;
  boolToString = choose "true" "false";
  boolToYesNo = choose "yes" "no";
  toInt = text: if isInt (fromJSON text) then fromJSON text else throw ''"${text}" is not an integer'';
  fileContents = file: removeSuffix "\n" (readFile file);

  versionOlder = version: bound: compareVersions version bound < 0;
  versionAtLeast = version: bound: !versionOlder version bound;
  versions = {
    inherit (lib) major majorMinor splitVersion;
    minor = component 1;
    patch = component 2;
    pad = count: version: concatStringsSep "." (lib.take count (lib.splitString "." version ++ genList (_: "0") count));
  };

  enableFeature = on: feature: "--${choose "enable" "disable" on}-${feature}";
  enableFeatureAs = on: feature: value: enableFeature on feature + lib.optionalString on "=${value}";
  withFeature = on: feature: "--${choose "with" "without" on}-${feature}";
  withFeatureAs = on: feature: value: withFeature on feature + lib.optionalString on "=${value}";
  cmakeOptionType = type: name: value: "-D${name}:${toUpper type}=${value}";
  cmakeFeature = cmakeOptionType "string";
  cmakeBool = name: on: cmakeOptionType "bool" name (choose "TRUE" "FALSE" on);
  mesonOption = name: value: "-D${name}=${value}";
  mesonBool = name: on: mesonOption name (boolToString on);
  mesonEnable = name: on: mesonOption name (choose "enabled" "disabled" on);
}
