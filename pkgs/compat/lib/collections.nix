# Lists and sets.
lib: with builtins; rec {
  singleton = element: [ element ];
  toList = value: if isList value then value else [ value ];
  range = first: last: genList (offset: first + offset) (lib.max 0 (last - first + 1));
  take = count: list: genList (elemAt list) (lib.min count (length list));
  drop = count: list: genList (at: elemAt list (at + count)) (lib.max 0 (length list - count));
  init = list: take (length list - 1) list;
  reverseList = list: genList (at: elemAt list (length list - at - 1)) (length list);
  imap0 = function: list: genList (at: function at (elemAt list at)) (length list);
  imap1 = function: imap0 (at: function (at + 1));
  forEach = list: function: map function list;
  foldl = foldl';
  foldr = function: start: list: foldl' (lib.flip function) start (reverseList list);
  count = test: list: length (filter test list);
  findFirst = test: otherwise: list: head (filter test list ++ [ otherwise ]);
  remove = unwanted: filter (element: element != unwanted);
  subtractLists = unwanted: filter (element: !elem element unwanted);
  intersectLists = wanted: filter (element: elem element wanted);
  intersperse = separator: list: drop 1 (concatMap (element: [ separator element ]) list);

  nameValuePair = name: value: { inherit name value; };
  attrsToList = lib.mapAttrsToList nameValuePair;
  mapAttrs' = function: set: listToAttrs (lib.mapAttrsToList function set);
  concatMapAttrs = function: set: lib.mergeAttrsList (lib.mapAttrsToList function set);
  getAttrs = names: set: lib.genAttrs names (name: set.${name});
  concatAttrValues = set: concatLists (attrValues set);
  attrVals = names: set: map (name: set.${name}) names;
  attrByPath =
    path: otherwise: set:
    if path == [ ] then set else if set ? ${head path} then attrByPath (tail path) otherwise set.${head path} else otherwise;
  recursiveUpdate =
    old: new:
    old
    // mapAttrs (
      name: value: if isAttrs value && isAttrs (old.${name} or null) then recursiveUpdate old.${name} value else value
    ) new;
  recurseIntoAttrs = set: set // { recurseForDerivations = true; };
}
