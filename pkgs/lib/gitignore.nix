# Which files the .gitignore files of a folder leave out. It needs no Git and no repository.
lib:
let
  matchesOf = regex: text: map builtins.head (lib.filter builtins.isList (builtins.split "(${regex})" text));
  class = "[[]:(alnum|alpha|blank|digit|graph|lower|print|punct|space|upper|xdigit):]";
  printable = matchesOf "." " !\"#$%&'()*+,-.0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~";

  # Git takes sets that are no regular expression, such as [a-Z], so their members are spelt out.
  regexOfSet =
    text:
    let
      groups = builtins.match "[[]([!^]?)(.*)]" text;
      negated = builtins.head groups != "";
      items = matchesOf "${class}|\\\\.|[^\\\\]-[^\\\\]|." (lib.last groups);
      has =
        character: item:
        let
          at = index: builtins.substring index 1 item;
        in
        if builtins.stringLength item > 3 then
          builtins.match "[${item}]" character != null
        else if builtins.stringLength item == 3 then
          character == at 0 || (at 0 < character && character <= at 2)
        else
          character == at (builtins.stringLength item - 1);
      members = lib.filter (character: builtins.any (has character) items != negated) printable;
      beyondAscii = if negated then [ "[^ -~]" ] else lib.filter (item: builtins.match "[^ -~]" item != null) items;
    in
    # No path has "//", which stands in for a set without members.
    "(${lib.concatStringsSep "|" ([ "//" ] ++ map lib.escapeRegex members ++ beyondAscii)})";

  token = "\\\\.|[[][!^]?(${class}|\\\\.|[^/\\\\])(${class}|\\\\.|[^]/\\\\])*]|[*][*]+/|[*][*]+$|[*?]";
  translate =
    pattern:
    let
      parts = builtins.split "(${token})" pattern;
      # Two stars cross folders only where they are a whole name.
      regexAt =
        index:
        let
          part = builtins.elemAt parts index;
          text = builtins.head part;
          startsName = builtins.match "(.*/)?" (lib.concatStrings (map (part: if builtins.isList part then builtins.head part else part) (lib.take index parts))) != null;
        in
        if builtins.isString part then
          lib.escapeRegex part
        else if lib.hasPrefix "\\" text then
          lib.escapeRegex (lib.removePrefix "\\" text)
        else if lib.hasPrefix "[" text then
          regexOfSet text
        else if text == "?" then
          "[^/]"
        else if lib.hasSuffix "/" text then
          if startsName then "(.*/)?" else "[^/]*/"
        else if text != "*" && startsName then
          ".*"
        else
          "[^/]*";
    in
    lib.concatStrings (builtins.genList regexAt (builtins.length parts));

  ruleOf =
    line:
    let
      pattern = lib.removeSuffix "/" (lib.removePrefix "!" line);
    in
    {
      ignores = !lib.hasPrefix "!" line;
      onlyFolders = lib.hasSuffix "/" line;
      regex = lib.optionalString (!lib.hasInfix "/" pattern) "(.*/)?" + translate (lib.removePrefix "/" pattern);
    };

  rulesOf =
    file:
    let
      text = lib.removePrefix (builtins.fromJSON ''"\ufeff"'') (builtins.readFile file);
      trim = line: builtins.head (builtins.match "((\\\\.|[^\\\\]|\\\\$)*(\\\\.|[^ ])|) *" line);
      lines = map trim (lib.splitAtMatches "\r?\n" text);
    in
    map ruleOf (lib.filter (line: line != "" && !lib.hasPrefix "#" line) lines);

  # A lazy tree, so that each file is read once and not once for all that lies below it.
  treeOf =
    folder:
    let
      entries = builtins.readDir folder;
    in
    {
      rules = lib.optionals (entries.".gitignore" or null == "regular") (rulesOf (folder + "/.gitignore"));
      below = lib.mapAttrs (name: _: treeOf (folder + "/${name}")) entries;
    };
in
{
  # A filter for builtins.path. The last rule that matches decides, and deeper files come later.
  isNotIgnored =
    root:
    let
      top = treeOf root;
    in
    path: type:
    let
      ignored =
        before: tree: names:
        let
          relative = lib.concatStringsSep "/" names;
          matches = rule: (type == "directory" || !rule.onlyFolders) && builtins.match rule.regex relative != null;
          here = builtins.foldl' (verdict: rule: if matches rule then rule.ignores else verdict) before tree.rules;
        in
        if builtins.length names == 1 then here else ignored here tree.below.${builtins.head names} (builtins.tail names);
    in
    !ignored false top (lib.splitString "/" (lib.removePrefix "${toString root}/" (toString path)));
}
